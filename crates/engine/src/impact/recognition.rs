//! Finds the state that a plan was made for. A plan does not name its backend or its lineage, so
//! its prior state is compared with each watched state.

use std::collections::HashMap;

use zonedrift_model::plan_effects::PlanEffects;
use zonedrift_model::{Declared, Inventory, State, listed, listed_briefly};

/// Bounds the work, since plans of one module are all compared with each state that uses it.
const MAX_PLANS: usize = 1000;

/// Why the plans cannot be assigned to states.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("plan {0} fits several states: {states}; say which with --state NAME", states = listed(.1))]
    Ambiguous(usize, Vec<String>),
    #[error("--state names {0}, but the states are {states}", states = listed_briefly(.1))]
    NoSuchState(String, Vec<String>),
    #[error("--state names {0}, but the plan has none of its resources, and fits {1}")]
    Contradicted(String, String),
    #[error("two plans are for the state {0}, and only one can be applied; pass one of them")]
    TwoPlans(String),
    #[error("there are more than {MAX_PLANS} plans; pass fewer at once")]
    TooManyPlans,
}

/// How much a state has in common with a plan's prior state.
struct Likeness<'a> {
    state: &'a str,
    /// The resources with the same address and the same cloud object on both sides.
    shared: usize,
    /// Those of them whose values are equal too.
    equal: usize,
    /// The number of resources on the larger side.
    size: usize,
}

/// The state of each plan, or `None` for a new state. `named` are the user's choices.
pub fn recognise(
    inventory: &Inventory,
    plans: &[PlanEffects],
    named: &[String],
) -> Result<Vec<Option<String>>, StateError> {
    if plans.len() > MAX_PLANS {
        return Err(StateError::TooManyPlans);
    }
    let known = Vec::from_iter(inventory.states().map(|(name, _)| name.to_owned()));
    if let Some(name) = named.iter().find(|name| !known.contains(name)) {
        return Err(StateError::NoSuchState(name.clone(), known));
    }
    let mut states = Vec::new();
    for (number, likenesses) in (1..).zip(likenesses(inventory, plans)) {
        let mut fitting = best_fits(&likenesses);
        if let ([_], [name]) = (plans, named) {
            let is_related = likenesses
                .iter()
                .any(|each| each.state == name && each.shared > 0);
            let is_read = likenesses.iter().any(|each| each.state == name);
            if is_read && !is_related && !fitting.is_empty() {
                return Err(StateError::Contradicted(name.clone(), listed(fitting)));
            }
            fitting = vec![name.clone()];
        } else if fitting.iter().any(|state| named.contains(state)) {
            fitting.retain(|state| named.contains(state));
        }
        match fitting.pop() {
            Some(last) if !fitting.is_empty() => {
                fitting.push(last);
                return Err(StateError::Ambiguous(number, fitting));
            }
            Some(state) if states.contains(&Some(state.clone())) => {
                return Err(StateError::TwoPlans(state));
            }
            state => states.push(state),
        }
    }
    Ok(states)
}

/// For each plan, its likeness to each state that has been read. The states are walked only once.
fn likenesses<'a>(inventory: &'a Inventory, plans: &[PlanEffects]) -> Vec<Vec<Likeness<'a>>> {
    let mut prior: HashMap<_, HashMap<usize, &Declared>> = HashMap::new();
    let mut sizes = vec![0; plans.len()];
    for (index, plan) in plans.iter().enumerate() {
        for (address, declared) in plan
            .resources
            .iter()
            .filter_map(|each| each.in_saved_state())
        {
            prior.entry(address).or_default().insert(index, declared);
            sizes[index] += 1;
        }
    }
    let mut likenesses = Vec::from_iter(plans.iter().map(|_| Vec::new()));
    for (state, observation) in inventory.states() {
        let Some(State { resources, .. }) = observation.declared() else {
            continue;
        };
        let unrelated = |size: &usize| Likeness {
            state,
            shared: 0,
            equal: 0,
            size: resources.len().max(*size),
        };
        let mut by_plan = Vec::from_iter(sizes.iter().map(unrelated));
        for resource in resources {
            for (&index, &declared) in prior.get(&*resource.address).into_iter().flatten() {
                if is_same_object(declared, &resource.declared) {
                    by_plan[index].shared += 1;
                    by_plan[index].equal += usize::from(*declared == resource.declared);
                }
            }
        }
        likenesses
            .iter_mut()
            .zip(by_plan)
            .for_each(|(all, likeness)| all.push(likeness));
    }
    likenesses
}

/// Workspaces may share a few records, and a state may have changed since the plan was made. So a
/// state fits if most resources match, and one that matches exactly is preferred.
fn best_fits(likenesses: &[Likeness<'_>]) -> Vec<String> {
    let tests: [fn(&&Likeness<'_>) -> bool; 3] = [
        |each| each.equal == each.size,
        |each| each.shared == each.size,
        |each| 2 * each.shared > each.size,
    ];
    let fitting = tests.map(|test| {
        let related = likenesses.iter().filter(|each| each.shared > 0);
        Vec::from_iter(related.filter(test).map(|each| each.state.to_owned()))
    });
    fitting
        .into_iter()
        .find(|states| !states.is_empty())
        .unwrap_or_default()
}

fn is_same_object(a: &Declared, b: &Declared) -> bool {
    let identity = |declared| {
        let key = Declared::record(declared).map(|(_, set)| &set.key);
        (
            Declared::zone(declared),
            key,
            Declared::object(declared).map(|object| &object.id),
        )
    };
    identity(a) == identity(b)
}

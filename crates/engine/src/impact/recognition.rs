//! Finds the state that a plan was made for. A plan does not name its backend or its lineage, so
//! its prior state is compared with each watched state.

use std::collections::HashMap;

use zonedrift_model::plan_effects::PlanEffects;
use zonedrift_model::{Declared, Inventory, listed, listed_briefly};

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
    let known = Vec::from_iter(inventory.states().map(|(name, _)| name.to_owned()));
    if let Some(name) = named.iter().find(|name| !known.contains(name)) {
        return Err(StateError::NoSuchState(name.clone(), known));
    }
    let mut states = Vec::new();
    for (number, plan) in (1..).zip(plans) {
        let likenesses = likenesses(inventory, plan);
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

fn likenesses<'a>(inventory: &'a Inventory, plan: &PlanEffects) -> Vec<Likeness<'a>> {
    let prior: HashMap<_, _> = plan
        .resources
        .iter()
        .filter_map(|each| each.in_saved_state())
        .collect();
    let likeness = |state, resources: &[zonedrift_model::Resource]| {
        let mut likeness = Likeness {
            state,
            shared: 0,
            equal: 0,
            size: resources.len().max(prior.len()),
        };
        for resource in resources {
            if let Some(declared) = prior
                .get(&*resource.address)
                .filter(|each| is_same_object(each, &resource.declared))
            {
                likeness.shared += 1;
                likeness.equal += usize::from(**declared == resource.declared);
            }
        }
        likeness
    };
    let states = inventory.states();
    states
        .filter_map(|(name, state)| Some(likeness(name, &state.declared()?.resources)))
        .collect()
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

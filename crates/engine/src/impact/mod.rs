//! Predicts what plans would break or repair, anywhere in the estate.
//!
//! The plans are laid over their states and over the live data, and the usual checks run on the
//! estate before and after. There is no second set of checks.

mod causes;
mod change;
mod cloud;
mod collisions;
mod dependents;
mod difference;
mod doubts;
mod gaps;
mod overlay;
mod placement;
mod recognition;
mod resolve;
mod result;
mod states;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zonedrift_model::plan_effects::{Action, PlanEffects, ResourceEffect};
use zonedrift_model::{Declared, Detection, Inventory, RecordKey, Target, listed};

use self::causes::{Causes, affected_states};
use self::change::Change;
use self::dependents::Dependents;
use self::doubts::Doubts;
use self::overlay::{Overlay, StatePlan};
pub use self::recognition::StateError;
pub use self::result::{
    AffectedState, Cause, Impact, ImpactError, PredictedFinding, Unjudged, Warning, WarningKind,
};
use crate::advice::{Invocation, advise};
use crate::checks::Checker;
use crate::estate::{Estate, Focus};
use crate::evaluation::{Evaluation, targets};
use crate::options::Options;

/// The plans to lay over the estate together. `explain --server` sends this as JSON.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ImpactRequest {
    /// The compared attributes of each plan, in a form that only zonedrift writes.
    #[schema(value_type = Vec<Object>)]
    pub plans: Vec<PlanEffects>,
    /// The states that the user says the plans are for.
    #[serde(default)]
    pub states: Vec<String>,
}

impl ImpactRequest {
    /// The largest request that the daemon accepts.
    pub const MAX_MIB: usize = 16;

    /// What to read: the estate, and whatever else the plans refer to.
    pub fn targets(
        &self,
        inventory: &Inventory,
        options: &Options,
        now: Timestamp,
    ) -> Result<Vec<Target>, StateError> {
        let watched = self.watched_plans(options);
        let plans = self.with_states(&watched, inventory)?;
        let overlay = Overlay::new(inventory, &plans, now);
        let scope_of = |inventory| {
            let estate = Estate::new(inventory);
            estate.scope(&estate.public_dns(), options)
        };
        let mut scope = scope_of(&overlay.after);
        scope.retain(|part, _| !overlay.is_simulated(part));
        scope.extend(scope_of(&overlay.before));
        Ok(targets(&scope))
    }

    pub fn assess(
        &self,
        inventory: &Inventory,
        options: &Options,
        now: Timestamp,
    ) -> Result<Impact, StateError> {
        let watched = self.watched_plans(options);
        let plans = self.with_states(&watched, inventory)?;
        let overlay = Overlay::new(inventory, &plans, now);
        let (mut before, mut after) = (Estate::new(&overlay.before), Estate::new(&overlay.after));
        before.share_sensitive_sets(&mut after, sensitive_records(&overlay.changes));
        before.focus = Some(affected_zones(&overlay, &before, &after));
        after.focus.clone_from(&before.focus);
        let evaluations = [&before, &after].map(|estate| estate.evaluate(options, now));
        let doubts = Doubts::about(&overlay.changes);
        let [introduced, resolved] =
            difference::compare(evaluations.each_ref(), &after, &overlay.changes, &doubts);

        let dns = [before.public_dns(), after.public_dns()];
        let causes = Causes::new(&overlay);
        let planned = Vec::from_iter(plans.iter().map(|plan| plan.state.as_str()));
        let predict = |detection: &Detection, estate, advice| PredictedFinding {
            finding: detection.finding.clone(),
            advice,
            causes: causes.of(detection, estate, dns.each_ref()),
            affects: affected_states(estate, &detection.finding, &planned),
        };
        let mut dependents = Dependents::new(
            Checker::new(&after, &dns[1], options, now),
            &overlay.changes,
        );
        dependents.of_released_targets(&plans);
        dependents.of_deleted_zones(&dns[0]);
        dependents.of_removed_addresses();
        dependents.of_new_delegations(&before, &doubts);
        let mut warnings = dependents.into_warnings();
        warnings.extend(collisions::warnings(
            [&before, &after],
            &overlay.changes,
            options,
        ));
        let states = Vec::from_iter(
            plans
                .iter()
                .map(|plan| (!plan.is_new).then(|| plan.state.clone())),
        );
        let mut impact = Impact {
            state: states.first().cloned().flatten(),
            states,
            complete: true,
            introduced: introduced
                .iter()
                .map(|each| predict(each, &after, advise(&each.finding, &Invocation::default())))
                .collect(),
            resolved: resolved
                .iter()
                .map(|each| predict(each, &before, Vec::new()))
                .collect(),
            warnings,
            unjudged: Vec::new(),
            errors: Vec::new(),
            notes: notes(&evaluations),
        };
        gaps::add_gaps(&mut impact, inventory, &overlay, &evaluations, options);
        for (number, _) in (1..).zip(&*watched).filter(|(_, plan)| plan.is_partial) {
            let cause = "it failed, is unfinished or has no values, so changes may be missing; pass what `terraform show -json` prints for a plan that succeeded";
            impact.add_error(&format!("plan {number}"), cause);
        }
        Ok(impact)
    }

    /// The resources of a provider that is turned off count as unsupported, as they do in the states.
    fn watched_plans(&self, options: &Options) -> Cow<'_, [PlanEffects]> {
        let is_off = |effect: &ResourceEffect| {
            let after = effect.after.as_ref().map(|after| &after.declared);
            let mut sides = effect.saved.iter().chain(&effect.before).chain(after);
            sides.any(|declared| options.providers_off.contains(&declared.provider()))
        };
        let mut plans = Cow::from(&self.plans);
        if self
            .plans
            .iter()
            .flat_map(|plan| &plan.resources)
            .any(is_off)
        {
            for PlanEffects { resources, .. } in plans.to_mut() {
                resources.retain(|effect| effect.action != Action::Keep || !is_off(effect));
                for effect in resources.iter_mut().filter(|effect| is_off(effect)) {
                    (effect.saved, effect.before, effect.after) = (None, None, None);
                    effect.unknown.clear();
                }
            }
        }
        plans
    }

    fn with_states<'p>(
        &self,
        plans: &'p [PlanEffects],
        inventory: &Inventory,
    ) -> Result<Vec<StatePlan<'p>>, StateError> {
        let states = recognition::recognise(inventory, plans, &self.states)?;
        let plans = (1..).zip(plans).zip(states);
        let plan = |((number, effects), state): ((usize, _), Option<String>)| StatePlan {
            is_new: state.is_none(),
            state: state.unwrap_or_else(|| format!("(the new state of plan {number})")),
            effects,
        };
        Ok(plans.map(plan).collect())
    }
}

/// The zones whose records, owners or existence the plans change.
fn affected_zones<'a>(overlay: &'a Overlay<'_>, before: &Estate<'a>, after: &Estate<'a>) -> Focus {
    let sides = overlay
        .changes
        .iter()
        .flat_map(|change| [&change.effect.saved, &change.old, &change.new]);
    let mut zones = BTreeSet::from_iter(
        sides
            .flatten()
            .filter_map(Declared::zone)
            .map(|zone| before.canonical_id(zone)),
    );
    for record in before
        .service_records
        .symmetric_difference(&after.service_records)
    {
        zones.extend(before.zones_containing(record.name()).map(|(id, _)| id));
    }
    let scopes = zones
        .iter()
        .flat_map(|zone| [before.zones.get(zone), after.zones.get(zone)]);
    let names = scopes.filter_map(|scope| Some(scope?.name.as_ref()?.as_str().to_owned()));
    Focus {
        names: names.collect(),
        zones: zones.into_iter().cloned().collect(),
    }
}

/// The records whose values a plan marks as sensitive, which its state may not do yet.
fn sensitive_records<'c>(changes: &'c [Change<'_>]) -> impl Iterator<Item = &'c RecordKey> {
    changes.iter().flat_map(|change| {
        let is_marked = |declared: &&Declared| {
            let fields = declared.provider().dialect().records.answer_fields;
            change
                .effect
                .sensitive
                .iter()
                .any(|name| fields.contains(&name.as_str()))
        };
        let sides = change.old.iter().chain(&change.new).filter(is_marked);
        sides.flat_map(Declared::sets).map(|set| &set.key)
    })
}

fn notes([before, after]: &[Evaluation; 2]) -> Vec<String> {
    let already: HashSet<_> = before
        .shared
        .iter()
        .map(|each| (&each.zone, &each.key))
        .collect();
    let newly_shared = after
        .shared
        .iter()
        .filter(|each| !already.contains(&(&each.zone, &each.key)));
    let notes = newly_shared.map(|each| {
        let states = listed(BTreeSet::from_iter(
            each.owners.iter().map(|owner| &owner.state),
        ));
        format!(
            "{states} would share {}: whichever destroys it takes it from the others.",
            each.key
        )
    });
    before.notes.iter().cloned().chain(notes).collect()
}

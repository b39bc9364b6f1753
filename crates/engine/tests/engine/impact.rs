//! For random plans, the prediction equals the difference between scans before and after the apply.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};
use zonedrift_engine::Options;
use zonedrift_engine::impact::{ImpactRequest, PredictedFinding};
use zonedrift_model::FindingId;
use zonedrift_model::plan::Plan;
use zonedrift_terraform::read_plans;

use crate::support::*;

const NAMES: [&str; 5] = ["a", "b", "*", "x.a", "*.b"];
const OWN: &str = "own";

/// A CNAME to one of the names or, past their end, an address.
type Content = usize;

/// One name: what the plan's state and another have, and what the plan makes of it.
#[derive(Clone, Debug)]
struct Slot {
    own: Option<Content>,
    other: Option<Content>,
    planned: Option<Content>,
    forgets: bool,
}

fn slot() -> impl Strategy<Value = Slot> {
    let content = || prop::option::of(0..NAMES.len() + 2);
    (content(), content(), content(), any::<bool>()).prop_map(|(own, other, planned, forgets)| {
        Slot {
            own,
            other,
            planned,
            forgets,
        }
    })
}

fn record(index: usize, content: Content) -> Resource {
    let name = format!("{}.example.com", NAMES[index]);
    let record = match NAMES.get(content) {
        Some(target) => aws_zone().record(
            &name,
            "CNAME",
            &[&format!("{}.example.com", target.replace('*', "any"))],
        ),
        None => aws_zone().record(&name, "A", &[&format!("192.0.2.{content}")]),
    };
    record
        .named(&format!("r{index}"))
        .with("allow_overwrite", true)
}

fn change(index: usize, actions: &[&str], sides: [Option<&Resource>; 2]) -> Value {
    let [before, after] =
        sides.map(|side| side.map(|each| &each.json()["instances"][0]["attributes"]));
    json!({
        "address": format!("aws_route53_record.r{index}"), "mode": "managed", "type": "aws_route53_record",
        "change": {"actions": actions, "before": before, "after": after},
    })
}

fn finding_ids(world: &World) -> BTreeSet<FindingId> {
    world
        .scan()
        .all()
        .iter()
        .map(|each| each.id.clone())
        .collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_prediction_equals_a_scan_after_the_apply(slots in prop::array::uniform5(slot())) {
        let anchor = aws_zone().host("anchor.example.com");
        let mut before = World::of(&[&aws_zone()]).declare_in(OWN, &anchor).create(&anchor);
        let mut after = before.clone();
        let mut changes = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let [own, other, planned] = [slot.own, slot.other, slot.planned].map(|each| Some(record(index, each?)));
            if let Some(other) = &other {
                before = before.declare_in("other", other).create(other);
                after = after.declare_in("other", other).create(other);
            }
            if let Some(own) = &own {
                before = before.declare_in(OWN, own).create(own);
                after = after.create(own);
            }
            let actions: &[&str] = match (&own, &planned) {
                (None, None) => continue,
                (None, Some(_)) => &["create"],
                (Some(_), None) if slot.forgets => &["forget"],
                (Some(_), None) => &["delete"],
                (Some(_), Some(_)) if slot.forgets => &["create", "forget"],
                (Some(_), Some(_)) => &["delete", "create"],
            };
            if let Some(own) = own.as_ref().filter(|_| !slot.forgets) {
                after = after.delete(own);
            }
            if let Some(planned) = &planned {
                after = after.declare_in(OWN, planned).create(planned);
            }
            changes.push(change(index, actions, [own.as_ref(), planned.as_ref()]));
        }
        let plan = json!({"format_version": "1.2", "resource_changes": changes}).to_string();
        let plans = read_plans(plan.as_bytes()).unwrap().into_iter().map(Plan::into_effects);
        let request = ImpactRequest { plans: plans.collect(), states: vec![OWN.into()] };
        let impact = request.assess(&before.read_clouds(before.read_states()), &Options::default(), NOW).unwrap();

        let ids = |list: &[PredictedFinding]| BTreeSet::from_iter(list.iter().map(|each| each.finding.id.clone()));
        let (before, after) = (finding_ids(&before), finding_ids(&after));
        prop_assert!(impact.complete);
        prop_assert_eq!(ids(&impact.introduced), &after - &before);
        prop_assert_eq!(ids(&impact.resolved), &before - &after);
        for each in impact.introduced.iter().chain(&impact.resolved) {
            prop_assert!(!each.causes.is_empty(), "no cause for {}", each.finding.title());
        }
    }
}

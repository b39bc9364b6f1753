//! When a state that has vanished, emptied or changed lineage is accepted.

use serde_json::json;
use zonedrift_engine::Estate;
use zonedrift_model::{Inventory, Observation, Reading, Snapshot, SourceId};

use crate::support::*;

fn www() -> Resource {
    aws_zone().host("www.example.com")
}

/// The state `old` declared `resource`, and has vanished since.
fn vanished(resource: &Resource, now: World) -> Inventory {
    let source = SourceId::state("old");
    let before = World::default().declare_in("old", resource).read_states();
    let former = before.get(&source).and_then(|state| state.snapshot.clone());
    let gone = Observation::current(Snapshot::of(state("old"), Reading::Gone), NOW);
    let mut inventory = now.read_states();
    let latest = inventory.get(&source).cloned().unwrap_or(gone);
    inventory.insert(source, Observation { former, ..latest });
    now.read_clouds(inventory)
}

fn is_accepted(resource: &Resource, now: World) -> bool {
    Estate::new(&vanished(resource, now))
        .orphaned_resources()
        .get("old")
        .is_some_and(|left| left.is_empty())
}

#[test]
fn a_state_that_leaves_resources_behind_is_not_accepted_and_gives_no_finding() {
    let inventory = vanished(&www(), World::of(&[&aws_zone()]).create(&www()));
    let estate = Estate::new(&inventory);
    assert_eq!(estate.orphaned_resources()["old"].len(), 1);
    let outcome = Outcome::new(estate.evaluate(&Default::default(), NOW));
    assert_eq!(outcome.lines(), NOTHING);
    assert_eq!(outcome.suspended(), ["old"]);
}

#[test]
fn it_is_accepted_once_all_it_held_is_destroyed_moved_or_declared_anew() {
    let certificate = acm_certificate(&["example.org"]);
    for (resource, part) in [
        (www(), aws_zone().listing()),
        (certificate.clone(), certificate.details()),
    ] {
        let destroyed = World::of(&[&aws_zone()]);
        let left = destroyed.clone().create(&resource);
        assert!(!is_accepted(&resource, left.clone()));
        assert!(is_accepted(&resource, destroyed.clone()));
        assert!(is_accepted(
            &resource,
            left.clone().declare_in("other", &resource)
        ));
        assert!(is_accepted(&resource, left.declare_in("old", &resource)));
        assert!(
            !is_accepted(&resource, destroyed.deny(part)),
            "unreadable is not destroyed"
        );
    }
}

#[test]
fn a_record_goes_with_its_zone_and_the_apex_ns_never_goes() {
    assert!(is_accepted(&www(), World::default()));
    let zone = aws_zone();
    let servers = |name| zone.record(name, "NS", &zone.name_servers());
    let world = World::of(&[&zone]).create(&servers("sub.example.com"));
    assert!(is_accepted(&servers("example.com"), world.clone()));
    assert!(!is_accepted(&servers("sub.example.com"), world));
}

#[test]
fn a_vpc_that_is_still_attached_is_something_left_behind() {
    let (zone, both) = (
        aws_zone().private(),
        aws_zone().attached_to(&["vpc-1", "vpc-2"]),
    );
    let association = zone.association("vpc-2");
    let attached = World::of(&[&zone]).create(&both);
    assert!(!is_accepted(&association, attached.clone()));
    assert!(is_accepted(&association, World::of(&[&zone])));
    assert!(is_accepted(&association, attached.declare(&association)));
    assert!(is_accepted(&association, World::of(&[&both])));
}

#[test]
fn a_state_whose_latest_read_failed_is_not_accepted() {
    let other = Resource::new("null_resource", "it", json!({}));
    let world = World::of(&[&aws_zone()]).declare_in("old", &other);
    assert!(is_accepted(&www(), world.clone()));
    assert!(!is_accepted(&www(), world.stale(state("old"))));
}

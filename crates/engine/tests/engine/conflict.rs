//! `conflict`: several owners of one record set.

use serde_json::json;

use crate::support::*;

const CONFLICT: &str = "warning conflict www.example.com CNAME";

fn www(target: &str) -> Resource {
    aws_zone()
        .record("www.example.com", "CNAME", &[target])
        .named("www")
}

fn claimed_as(first: &str, second: &str) -> World {
    World::of(&[&aws_zone()])
        .declare_in("one", &www(first))
        .declare_in("two", &www(second))
}

#[test]
fn owners_that_agree_but_for_spelling_are_no_conflict() {
    let world = claimed_as("a.example.net", "A.example.net.").create(&www("a.example.net"));
    assert_eq!(world.findings(), NOTHING);
}

#[test]
fn owners_that_agree_are_each_compared_with_the_cloud() {
    let outcome = claimed_as("a.example.net", "a.example.net")
        .create(&www("b.example.net"))
        .scan();
    assert_eq!(
        outcome.lines(),
        ["critical changed www.example.com CNAME: records"; 2]
    );
    let mut states: Vec<_> = outcome
        .all()
        .iter()
        .map(|each| each.state.as_deref())
        .collect();
    states.sort();
    assert_eq!(states, [Some("one"), Some("two")]);
}

#[test]
fn duplicate_resources_in_one_state_each_get_their_own_finding() {
    let record = www("a.example.net");
    let world = World::of(&[&aws_zone()])
        .declare(&record)
        .declare(&record.clone().named("twin"));
    assert_eq!(
        world.findings(),
        ["critical missing www.example.com CNAME"; 2]
    );
}

#[test]
fn owners_that_disagree_give_one_conflict_and_no_change_whichever_the_cloud_matches() {
    for live in ["a.example.net", "b.example.net", "c.example.net"] {
        let world = claimed_as("a.example.net", "b.example.net").create(&www(live));
        assert_eq!(world.findings(), [CONFLICT], "{live}");
    }
}

#[test]
fn one_differing_resource_in_the_same_state_is_enough() {
    let record = www("a.example.net");
    let world = World::of(&[&aws_zone(), &record, &record.clone().named("x")]);
    assert_eq!(
        world.declare(&record.with("ttl", 60).named("y")).findings(),
        [CONFLICT]
    );
}

#[test]
fn a_conflict_shows_what_each_owner_declares_in_the_disputed_fields() {
    let outcome = claimed_as("a.example.net", "b.example.net")
        .create(&www("a.example.net"))
        .scan();
    let claim = |state, target| {
        let fields = json!({ "records": [target] });
        json!({
            "state": state, "address": "aws_route53_record.www", "fields": fields,
            "working_directory": { "tool": "terraform", "path": null, "workspace": null, "backend_matches": false, "shared": false },
        })
    };
    let claims = json!([claim("one", "a.example.net"), claim("two", "b.example.net")]);
    assert_eq!(json!(outcome.only().claims), claims);
}

#[test]
fn a_disputed_record_that_is_gone_is_also_missing() {
    let missing = "critical missing www.example.com CNAME";
    assert_eq!(
        claimed_as("a.example.net", "b.example.net").findings(),
        [missing, missing, CONFLICT]
    );
}

#[test]
fn a_conflict_needs_no_cloud_but_needs_both_states() {
    let world = claimed_as("a.example.net", "b.example.net").create(&www("a.example.net"));
    assert_eq!(
        world.clone().deny(aws_zone().listing()).findings(),
        [CONFLICT]
    );
    assert_eq!(world.stale(state("two")).findings(), NOTHING);
}

//! No all-clear is given for something that is still wrong.

use serde_json::json;
use zonedrift_engine::ignore::IgnoreRule;
use zonedrift_model::Event::*;
use zonedrift_model::Resolution::*;

use super::*;

#[test]
fn a_finding_is_replaced_in_the_evaluation_in_which_its_successor_opens() {
    type Edit = fn(World) -> World;
    let certificate = || acm_certificate(&["www.example.com"]);
    let table: [(Edit, Edit); 5] = [
        (
            |world| world.create(&redirected()),
            |world| world.delete(&www()),
        ),
        (
            |world| world.delete(&www()),
            |world| world.create(&redirected()),
        ),
        (
            |world| world.create(&redirected()),
            |world| world.declare_in("other", &slowed()),
        ),
        (
            |world| {
                world.edit_certificate(&acm_certificate(&["www.example.com"]), |live| {
                    live.expires = in_days(3);
                })
            },
            |world| {
                world.edit_certificate(&acm_certificate(&["www.example.com"]), |live| {
                    live.status = "EXPIRED".into();
                })
            },
        ),
        (
            |world| world.create(&aws_zone().host("stray.example.com")),
            |world| world.delete(&aws_zone()),
        ),
    ];
    for (row, (first, second)) in table.into_iter().enumerate() {
        let token = aws_zone().record("_token.www.example.com", "CNAME", &[ACM_PROOF]);
        let mut watch = Watch::of(World::of(&[&aws_zone(), &www(), &certificate(), &token]));
        assert_eq!(watch.change(first).polls(3).events(), [Opened], "row {row}");
        assert_eq!(watch.change(second).polls(2).events(), [], "row {row}");
        let mut events = watch.polls(1).events();
        assert!(events.contains(&Opened), "row {row}");
        events.retain(|event| *event != Opened);
        assert_eq!(events, [Resolved(Replaced)], "row {row}");
    }
}

#[test]
fn it_resolves_as_usual_if_the_successor_clears_before_it_opens() {
    let mut watch = opened_by(&redirected());
    watch.change(|world| world.delete(&www())).polls(2);
    let changes = watch.change(|world| world.create(&www())).polls(2);
    assert_eq!(
        changes.alerts(),
        ["ops: Resolved(CloudRestored) www.example.com A"]
    );
}

#[test]
fn a_deletion_that_is_ignored_is_not_a_restoration() {
    let rule = IgnoreRule {
        matcher: matcher(json!({"kind": "missing"})),
        fields: Vec::new(),
        reason: "why".into(),
        expires: None,
    };
    let mut watch = opened_by(&redirected());
    watch.change(|world| {
        world
            .configure(|options| options.ignore = vec![rule].into())
            .delete(&www())
    });
    assert_eq!(watch.next_event().1, Resolved(Ignored));
}

#[test]
fn a_destination_gets_the_successor_of_what_it_was_sent_even_if_that_is_milder() {
    let mut watch = quiet();
    watch.policy.routes[0].min_severity = zonedrift_model::Severity::Critical;
    watch.change(|world| world.create(&redirected())).polls(3);
    let changes = watch
        .change(|world| world.declare_in("other", &slowed()))
        .polls(3);
    assert_eq!(
        changes.alerts(),
        [
            "ops: Opened www.example.com A (existing)",
            "ops: Resolved(Replaced) www.example.com A"
        ]
    );
}

#[test]
fn a_dangling_record_that_is_pointed_elsewhere_by_hand_is_replaced() {
    let link = |target: &str| aws_zone().record("app.example.com", "CNAME", &[target]);
    let mut watch = Watch::of(World::of(&[&aws_zone(), &www()]));
    assert_eq!(
        watch
            .change(|world| world.apply(&link("gone.example.com")))
            .polls(3)
            .events(),
        [Opened]
    );
    let events = watch
        .change(|world| world.create(&link("www.example.com")))
        .polls(3)
        .events();
    assert!(events.contains(&Resolved(Replaced)), "{events:?}");
}

#[test]
fn a_conflict_that_cannot_be_checked_does_not_resolve_the_change() {
    let mut watch = opened_by(&redirected());
    watch
        .change(|world| world.declare_in("other", &slowed()))
        .polls(1);
    for _ in 0..4 {
        watch
            .wait(1)
            .read_states()
            .read_clouds()
            .fail(&state("other"));
        assert_eq!(watch.evaluate().events(), []);
    }
}

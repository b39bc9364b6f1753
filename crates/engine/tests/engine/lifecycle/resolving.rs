use serde_json::json;
use zonedrift_engine::ignore::IgnoreRule;
use zonedrift_model::Event::{Opened, Resolved};
use zonedrift_model::FieldPath;
use zonedrift_model::Resolution::*;

use super::*;

fn ignoring(world: World, fields: &[&str]) -> World {
    let fields = fields.iter().map(|field| FieldPath::parse(field)).collect();
    let rule = IgnoreRule {
        matcher: matcher(json!({})),
        fields,
        reason: "why".into(),
        expires: None,
    };
    world.configure(|options| options.ignore = vec![rule].into())
}

fn stray() -> Resource {
    aws_zone().host("stray.example.com")
}

#[test]
fn a_resolution_says_which_side_moved_and_only_a_decision_needs_no_second_read() {
    type Remedy = fn(World) -> World;
    let table: [(Resource, Remedy, _, _); 9] = [
        (slowed(), |world| world.create(&www()), CloudRestored, 2),
        (
            slowed(),
            |world| world.redeclare(&slowed()),
            StateUpdated,
            2,
        ),
        (
            slowed(),
            |world| world.forget(&www()).delete(&www()),
            StateUpdated,
            2,
        ),
        (slowed(), |world| ignoring(world, &[]), Ignored, 1),
        (slowed(), |world| ignoring(world, &["ttl"]), Ignored, 1),
        (slowed(), |world| world.without_state("main"), OutOfScope, 3),
        (stray(), |world| world.delete(&stray()), CloudRestored, 2),
        (stray(), |world| world.declare(&stray()), StateUpdated, 2),
        (
            stray(),
            |world| world.forget(&www()).forget(&aws_zone()),
            OutOfScope,
            3,
        ),
    ];
    for (row, (fault, remedy, reason, polls)) in table.into_iter().enumerate() {
        let mut watch = opened_by(&fault);
        // As in the daemon, the fix is first evaluated after the reads that show it.
        watch
            .change(remedy)
            .wait(1)
            .read_states()
            .read_clouds()
            .wait(1);
        let first = watch.evaluate().events().first().map(|event| (1, *event));
        let found = first.unwrap_or_else(|| {
            let (further, event) = watch.next_event();
            (1 + further, event)
        });
        assert_eq!(found, (polls, Resolved(reason)), "row {row}");
    }
}

#[test]
fn a_renewed_certificate_clears_its_condition() {
    let certificate = acm_certificate(&["example.org"]);
    let mut watch = Watch::of(World::of(&[&certificate]));
    for (days, event) in [(10, Opened), (200, Resolved(ConditionCleared))] {
        watch.change(|world| {
            world.edit_certificate(&certificate, |live| live.expires = in_days(days))
        });
        assert_eq!(watch.next_event().1, event);
    }
}

#[test]
fn a_key_that_is_put_right_is_restored_though_another_is_ignored() {
    let tagged = |tags| aws_zone().with("tags", tags);
    let mut watch = Watch::of(ignoring(World::of(&[&aws_zone()]), &["tags.cost"]));
    watch.change(|world| world.create(&tagged(json!({"cost": "1", "team": "web"}))));
    assert_eq!(watch.next_event().1, Opened);
    watch.change(|world| world.create(&tagged(json!({"cost": "1"}))));
    assert_eq!(watch.next_event().1, Resolved(CloudRestored));
}

#[test]
fn a_new_reading_that_agrees_with_an_old_one_resolves_nothing() {
    let mut watch = opened_by(&slowed());
    watch.change(|world| world.create(&www()).redeclare(&redirected()));
    for _ in 0..5 {
        assert_eq!(watch.wait(1).read_clouds().evaluate().events(), []);
    }
    assert!(watch.only().clearing_since.is_some());
    watch.polls(1);
    assert_eq!(watch.only().clearing_since, None);
}

#[test]
fn a_lock_holds_a_resolution_too() {
    let mut watch = opened_by(&slowed());
    assert_eq!(
        watch
            .lock("main")
            .change(|world| world.create(&www()))
            .polls(10)
            .events(),
        []
    );
    let changes = watch.unlock("main").polls(1);
    assert_eq!(
        changes.alerts(),
        ["ops: Resolved(CloudRestored) www.example.com A"]
    );
}

#[test]
fn a_finding_that_comes_back_keeps_its_id_and_must_stay_clear_ever_longer() {
    let mut watch = opened_by(&slowed());
    let id = watch.only().finding().id.clone();
    for polls in [1, 5, 9, 17, 33, 61, 61] {
        let restored = watch.change(|world| world.create(&www())).next_event();
        assert_eq!(restored, (polls, Resolved(CloudRestored)));
        let changes = watch.change(|world| world.create(&redirected())).polls(3);
        assert_eq!(changes.alerts(), ["ops: Opened www.example.com A"]);
        assert_eq!(watch.only().finding().id, id);
    }
}

#[test]
fn a_finding_that_keeps_flapping_stays_open_in_silence() {
    let mut watch = opened_by(&slowed());
    let mut alerts = Vec::new();
    for live in [www(), slowed()].iter().cycle().take(20) {
        alerts.extend(watch.change(|world| world.create(live)).polls(4).alerts());
    }
    assert_eq!(
        alerts.len(),
        2,
        "resolved once, and opened again: {alerts:?}"
    );
}

#[test]
fn a_quiet_hour_forgets_the_flaps() {
    let mut watch = opened_by(&slowed());
    watch.change(|world| world.create(&www())).polls(62);
    watch.change(|world| world.create(&slowed())).polls(3);
    assert_eq!(watch.only().flaps, 0);
}

use zonedrift_engine::Estate;
use zonedrift_engine::lifecycle::{Policy, Route, trouble_changes};
use zonedrift_model::{
    Condition, Inventory, Observation, Ongoing, SourceId, TrackedTrouble, TroubleChange,
    TroubleKind,
};

use crate::support::*;

const LONG_UP: i64 = 1_000;

fn going_on(for_minutes: i64, detail: &str) -> Option<Ongoing> {
    Some(Ongoing {
        since: NOW - minutes(for_minutes),
        detail: detail.into(),
    })
}

fn blind(for_minutes: i64, cause: &str) -> Condition {
    Condition {
        outage: going_on(for_minutes, cause),
        ..Condition::default()
    }
}

fn locked(for_minutes: i64) -> Condition {
    Condition {
        lock: going_on(for_minutes, "ci@runner"),
        ..Condition::default()
    }
}

fn changes(condition: Condition, known: &[TrackedTrouble], up: i64) -> Vec<TroubleChange> {
    let mut inventory = Inventory::default();
    inventory.insert(
        SourceId::state("main"),
        Observation {
            condition,
            ..Observation::default()
        },
    );
    let routes = vec![
        route("ops"),
        Route {
            troubles: false,
            ..route("team")
        },
    ];
    let estate = Estate::new(&inventory);
    let evaluation = estate.evaluate(&Default::default(), NOW);
    trouble_changes(
        &estate,
        &evaluation,
        known,
        &Policy { routes, ..policy() },
        (minutes(up), Some(NOW - minutes(up))),
        NOW,
    )
}

#[track_caller]
fn only(mut changes: Vec<TroubleChange>) -> TroubleChange {
    assert_eq!(changes.len(), 1, "{changes:?}");
    changes.remove(0)
}

#[test]
fn a_trouble_alerts_once_past_its_limit_and_again_when_it_ends() {
    for (kind, early, late, detail) in [
        (
            TroubleKind::Blind,
            blind(14, "denied"),
            blind(15, "denied"),
            "denied",
        ),
        (TroubleKind::StuckLock, locked(29), locked(30), "ci@runner"),
    ] {
        assert_eq!(changes(early, &[], LONG_UP), []);
        let began = only(changes(late.clone(), &[], LONG_UP));
        assert_eq!((began.tracked.trouble.kind, began.ended), (kind, false));
        assert_eq!(began.notify, ["ops"]);
        assert!(began.tracked.trouble.message.contains(detail));

        let known = [began.tracked];
        assert_eq!(changes(late, &known, LONG_UP), []);
        let end = only(changes(Condition::default(), &known, LONG_UP));
        assert_eq!((end.ended, end.notify), (true, vec!["ops".into()]));
    }
}

#[test]
fn a_new_cause_is_recorded_without_a_new_alert() {
    let known = [only(changes(blind(20, "denied"), &[], LONG_UP)).tracked];
    let update = only(changes(blind(1, "timed out"), &known, LONG_UP));
    assert!(!update.ended && update.notify.is_empty());
    assert!(update.tracked.trouble.message.contains("timed out"));
    assert_eq!(update.tracked.trouble.since, known[0].trouble.since);
}

#[test]
fn a_restart_neither_raises_a_trouble_nor_ends_one() {
    assert_eq!(changes(blind(600, "overdue"), &[], 1), []);
    let known = [only(changes(blind(600, "overdue"), &[], 2)).tracked];
    assert_eq!(changes(blind(600, "overdue"), &known, 0), []);
}

#[test]
fn a_stuck_lock_is_over_when_another_run_holds_a_new_one() {
    let known = [only(changes(locked(40), &[], LONG_UP)).tracked];
    assert!(only(changes(locked(1), &known, LONG_UP)).ended);
}

#[test]
fn a_lock_is_not_stuck_because_the_clock_has_jumped() {
    assert_eq!(changes(locked(65), &[], 5), []);
}

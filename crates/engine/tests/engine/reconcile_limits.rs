//! When the daemon writes, waits and gives up.

use jiff::{SignedDuration, Timestamp};
use zonedrift_engine::reconcile::{Candidate, Decision, ReconcileLimits};
use zonedrift_model::providers::aws;
use zonedrift_model::{PastRepair, RecordData, RecordKey, Repair, RepairOutcome, Swap};

const CAP: usize = 2;
const CONFIRM_AFTER: SignedDuration = SignedDuration::from_mins(2);

fn minute(count: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_mins(count)
}

/// A candidate that restores a record's TTL, from a read in the given minute.
fn candidate(label: &str, live_ttl: i64, read_in: i64) -> Candidate {
    let data = |ttl| {
        Some(RecordData {
            ttl: Some(ttl),
            ..RecordData::default()
        })
    };
    let swap = Swap {
        finding: serde_json::from_value(label.into()).expect("an id"),
        key: RecordKey::new(
            format!("{label}.example.com").parse().expect("a name"),
            "A",
            None,
        ),
        before: data(live_ttl),
        after: data(300),
        sensitive: false,
    };
    let repair = Repair {
        zone: aws::zone_id("Z1"),
        placement: Default::default(),
        swaps: vec![swap],
    };
    Candidate {
        repair,
        states: Vec::new(),
        obstacle: None,
        read_at: minute(read_in),
    }
}

fn past(label: &str, outcome: RepairOutcome, at: i64, is_current: bool) -> PastRepair {
    let repair = candidate(label, 60, 0).repair;
    PastRepair {
        subject: repair.subject(&repair.swaps[0]),
        at: minute(at),
        outcome,
        is_current,
    }
}

/// The decision at minute 100, for a swap that has been stable for a long time.
fn decision(past: Vec<PastRepair>) -> Decision {
    let (mut limits, www) = (
        ReconcileLimits::new(CAP, CONFIRM_AFTER),
        [candidate("www", 60, 100)],
    );
    limits.observe(&www, Vec::new(), minute(0));
    limits.observe(&www, past, minute(100));
    limits.decide(&www[0])
}

#[test]
fn each_new_value_waits_for_a_read_that_confirms_it() {
    let mut limits = ReconcileLimits::new(CAP, CONFIRM_AFTER);
    for (ttl, read_in, now, expected) in [
        (60, 0, 0, Decision::Wait),
        (60, 0, 10, Decision::Wait),
        (30, 10, 10, Decision::Wait),
        (30, 11, 11, Decision::Wait),
        (30, 13, 13, Decision::Write),
    ] {
        let www = [candidate("www", ttl, read_in)];
        limits.observe(&www, Vec::new(), minute(now));
        assert_eq!(limits.decide(&www[0]), expected, "in minute {now}");
    }
}

#[test]
fn a_record_that_may_have_been_written_or_was_fought_over_is_not_written_again() {
    use RepairOutcome::{Deferred, Done, Failed, InDoubt, Stopped};
    for (outcome, at, is_current, expected) in [
        (Done, 99, true, Decision::Wait),
        (Done, 10, true, Decision::Stop),
        (Done, 10, false, Decision::Stop),
        (InDoubt, 10, true, Decision::Wait),
        (InDoubt, 10, false, Decision::Stop),
        (Stopped, 10, true, Decision::Wait),
        (Stopped, 10, false, Decision::Stop),
        (Failed, 50, true, Decision::Wait),
        (Failed, 10, true, Decision::Write),
        (Deferred, 99, true, Decision::Write),
    ] {
        let decided = decision(vec![past("www", outcome, at, is_current)]);
        assert_eq!(
            decided, expected,
            "{outcome:?} in minute {at}, current: {is_current}"
        );
    }
}

#[test]
fn only_writes_of_the_last_hour_use_the_cap_up() {
    let others = |outcome, at| vec![past("a", outcome, at, true), past("b", outcome, at, true)];
    assert!(matches!(
        decision(others(RepairOutcome::Done, 50)),
        Decision::Defer(_)
    ));
    assert!(matches!(
        decision(others(RepairOutcome::InDoubt, 50)),
        Decision::Defer(_)
    ));
    assert_eq!(decision(others(RepairOutcome::Done, 30)), Decision::Write);
    assert_eq!(decision(others(RepairOutcome::Failed, 50)), Decision::Write);
}

//! Leases, on a real Postgres.

use std::time::{Duration, Instant};
use zonedrift_model::{ExtraReads, Memo, Outcome, ReadResult, SourceId, Target};
use zonedrift_store::{EvaluationResult, Schedule, SourceToRead, Store, StoreError};

use super::{LEASE_DURATION, with_store};

/// Adds the states as sources, and returns a schedule under which they are all due.
async fn add_sources(store: &Store, states: &[&str]) -> Result<Schedule, StoreError> {
    let lease = store
        .acquire("evaluate", LEASE_DURATION)
        .await?
        .expect("a free lease");
    let target = |name: &&str| Target {
        source: SourceId::state(name),
        wanted: Vec::new(),
    };
    let sources = Vec::from_iter(states.iter().map(|name| SourceToRead {
        location: None,
        lane: "lane".into(),
        target: target(name),
        label_sets: Default::default(),
    }));
    store.set_sources(&lease, &sources).await?;
    Ok(Schedule {
        interval: LEASE_DURATION,
        slow_after: LEASE_DURATION,
        configured_at: Instant::now(),
        polling_since: Instant::now(),
        lease_term: LEASE_DURATION,
    })
}

fn outcome(result: ReadResult) -> Outcome {
    Outcome::new(result, Memo::default())
}

#[track_caller]
fn assert_lost<T>(outcome: Result<T, StoreError>) {
    let error = outcome.err();
    assert!(matches!(error, Some(StoreError::LeaseLost)), "{error:?}");
}

#[tokio::test]
async fn a_lease_that_was_taken_over_cannot_write_late() {
    with_store(async |store| {
        let schedule = add_sources(&store, &["main"]).await.unwrap();
        let job = store.due(schedule, 1).await.unwrap().remove(0);
        let stalled = store.acquire(&job, Duration::ZERO).await.unwrap().unwrap();
        let read = store.begin_read(&stalled, schedule).await.unwrap().unwrap();
        let successor = store.acquire(&job, LEASE_DURATION).await.unwrap().unwrap();

        let (denied, as_of) = (
            outcome(ReadResult::Failed("denied".into())),
            store.status().await.unwrap().now,
        );
        let (changes, troubles, no_longer_new) = Default::default();
        let result = EvaluationResult {
            loaded_at: jiff::Timestamp::now(),
            changes,
            troubles,
            no_longer_new,
            complete: true,
            as_of,
            valid_for: LEASE_DURATION,
        };
        assert!(
            store
                .begin_read(&stalled, schedule)
                .await
                .unwrap()
                .is_none()
        );
        assert_lost(
            store
                .finish_read(&stalled, &read, &denied, schedule, |_, _| String::new())
                .await,
        );
        assert_lost(store.set_sources(&stalled, &[]).await);
        assert_lost(store.set_zones(&stalled, &[]).await);
        assert_lost(store.accept_state(&stalled, "main", "").await);
        assert_lost(store.commit_evaluation(&stalled, &result).await);
        assert_lost(store.prune(&stalled, LEASE_DURATION, &[]).await);
        assert_lost(store.begin_attempt(&stalled, "slack").await);
        assert_lost(store.renew(&stalled, LEASE_DURATION).await);
        store.release(&stalled).await.unwrap();
        assert_eq!(
            store.source_health(&Default::default()).await.unwrap()[0]
                .error
                .as_deref(),
            Some("not read yet")
        );
        assert_eq!(store.coverage().await.unwrap().as_of, None);

        store
            .finish_read(&successor, &read, &denied, schedule, |_, _| String::new())
            .await
            .unwrap();
        store.commit_evaluation(&successor, &result).await.unwrap();
        assert_eq!(
            store.source_health(&Default::default()).await.unwrap()[0]
                .error
                .as_deref(),
            Some("denied")
        );
        assert_eq!(store.coverage().await.unwrap().as_of, Some(as_of));
    })
    .await;
}

#[tokio::test]
async fn of_many_who_ask_at_once_only_one_gets_a_lease() {
    with_store(async |store| {
        let mut contenders = tokio::task::JoinSet::new();
        for store in std::iter::repeat_n(store.clone(), 8) {
            contenders.spawn(async move { store.acquire("job", LEASE_DURATION).await.unwrap() });
        }
        assert_eq!(contenders.join_all().await.into_iter().flatten().count(), 1);
        assert!(
            store
                .acquire("job", LEASE_DURATION)
                .await
                .unwrap()
                .is_none()
        );
        assert!(
            store
                .acquire("another job", LEASE_DURATION)
                .await
                .unwrap()
                .is_some()
        );
    })
    .await;
}

#[tokio::test]
async fn a_late_renewal_does_not_take_back_a_released_lease() {
    with_store(async |store| {
        let lease = store.acquire("job", LEASE_DURATION).await.unwrap().unwrap();
        store.release(&lease).await.unwrap();
        assert_lost(store.renew(&lease, LEASE_DURATION).await);
        assert!(
            store
                .acquire("job", LEASE_DURATION)
                .await
                .unwrap()
                .is_some()
        );
    })
    .await;
}

#[tokio::test]
async fn a_successor_waits_for_as_long_as_the_destination_asked() {
    with_store(async |store| {
        let wait = async || {
            store
                .wait_on_takeover("slack", 2 * LEASE_DURATION)
                .await
                .unwrap()
        };
        assert_eq!(wait().await, Duration::ZERO);
        store
            .record_failed_delivery("slack", "HTTP 429", false, LEASE_DURATION, None)
            .await
            .unwrap();
        assert!((LEASE_DURATION / 2..=LEASE_DURATION).contains(&wait().await));
        store
            .record_failed_delivery("slack", "HTTP 404", true, Duration::ZERO, None)
            .await
            .unwrap();
        assert_eq!(wait().await, Duration::ZERO);
    })
    .await;
}

#[tokio::test]
async fn a_read_that_never_finishes_is_one_outage_however_well_its_lane_does() {
    with_store(async |store| {
        let schedule = add_sources(&store, &["doomed", "fine"]).await.unwrap();
        let attempt = async |job, finishes: bool| {
            let lease = store.acquire(job, LEASE_DURATION).await.unwrap().unwrap();
            let read = store.begin_read(&lease, schedule).await.unwrap().unwrap();
            if finishes {
                store
                    .finish_read(
                        &lease,
                        &read,
                        &outcome(ReadResult::Unchanged),
                        schedule,
                        |_, _| String::new(),
                    )
                    .await
                    .unwrap();
            }
            store.release(&lease).await.unwrap();
            store
                .source_statuses()
                .await
                .unwrap()
                .remove(0)
                .condition
                .outage
                .unwrap()
                .since
        };
        let since = attempt("read:doomed", false).await;
        assert_eq!(attempt("read:fine", true).await, since);
        assert_eq!(attempt("read:doomed", false).await, since);
    })
    .await;
}

#[tokio::test]
async fn urgent_reads_skip_the_queue_but_take_only_half_of_a_busy_lane() {
    with_store(async |store| {
        let names = ["a", "b", "c", "u", "v", "w", "x"];
        let schedule = add_sources(&store, &names).await.unwrap();
        for name in names {
            let lease = store
                .acquire(&format!("read:{name}"), LEASE_DURATION)
                .await
                .unwrap()
                .unwrap();
            let read = store.begin_read(&lease, schedule).await.unwrap().unwrap();
            store
                .finish_read(
                    &lease,
                    &read,
                    &outcome(ReadResult::Unchanged),
                    schedule,
                    |_, _| String::new(),
                )
                .await
                .unwrap();
            store.release(&lease).await.unwrap();
        }
        let now = store.status().await.unwrap().now;
        let urgent = names[3..].iter().map(|name| (SourceId::state(name), now));
        store
            .schedule_reads(&ExtraReads {
                sources: urgent.collect(),
                names: Vec::new(),
            })
            .await
            .unwrap();

        let all_due = Schedule {
            interval: Duration::ZERO,
            ..schedule
        };
        assert_eq!(
            store.due(all_due, 9).await.unwrap(),
            ["read:u", "read:a", "read:v", "read:b"]
        );
        store
            .acquire("read:u", LEASE_DURATION)
            .await
            .unwrap()
            .unwrap();
        assert_eq!(store.due(all_due, 1).await.unwrap(), ["read:a"]);
    })
    .await;
}

//! Leases, on a real Postgres.

use std::time::Duration;

use tempfile::TempDir;
use zonedrift_model::{SourceId, Target};
use zonedrift_store::embedded::Embedded;
use zonedrift_store::{Outcome, Store, StoreError, Waiting};

/// Longer than any test takes.
const TERM: Duration = Duration::from_secs(3600);

/// The test runs in a task of its own, so that the server is stopped even if it panics.
async fn with_store<F: Future<Output = ()> + Send + 'static>(test: impl FnOnce(Store) -> F) {
    let folder = TempDir::new().expect("a temporary folder");
    let postgres = Embedded::start(folder.path(), None).await.expect("Postgres");
    let store = postgres.store();
    store.migrate().await.expect("the migrations");
    let outcome = tokio::spawn(test(store.clone())).await;
    store.close().await;
    postgres.stop().await;
    outcome.expect("the test to pass");
}

fn state(name: &str) -> Target {
    Target { source: SourceId::state(name), wanted: Vec::new() }
}

#[track_caller]
fn assert_lost<T: std::fmt::Debug>(outcome: Result<T, StoreError>) {
    assert!(matches!(outcome, Err(StoreError::LeaseLost)), "{outcome:?}");
}

#[tokio::test]
async fn a_lease_that_was_taken_over_cannot_write_late() {
    with_store(async |store| {
        let stalled = store.acquire("job", TERM).await.unwrap().unwrap();
        store.set_sources(&stalled, &[("states", &state("main"))]).await.unwrap();
        let due = store.due(&stalled, "states", TERM, &[], 1).await.unwrap().remove(0);
        let now = store.now().await.unwrap();
        store.renew(&stalled, Duration::ZERO).await.unwrap();
        let successor = store.acquire("job", TERM).await.unwrap().unwrap();

        let outcome = Outcome { snapshot: None, error: Some("denied".into()), locked: false };
        assert_lost(store.record(&stalled, &due, &outcome, TERM).await);
        assert_lost(store.set_sources(&stalled, &[]).await);
        assert_lost(store.commit_evaluation(&stalled, &[], true, now, TERM).await);
        assert_lost(store.park(&stalled, &Waiting::default(), "rejected").await);
        assert_lost(store.renew(&stalled, TERM).await);
        assert_eq!(store.source_health().await.unwrap()[0].error.as_deref(), Some("not read yet"));
        assert_eq!(store.coverage().await.unwrap().as_of, None);

        store.record(&successor, &due, &outcome, TERM).await.unwrap();
        store.commit_evaluation(&successor, &[], true, now, TERM).await.unwrap();
        assert_eq!(store.source_health().await.unwrap()[0].error.as_deref(), Some("denied"));
        assert_eq!(store.coverage().await.unwrap().as_of, Some(now));
    })
    .await;
}

#[tokio::test]
async fn of_many_who_ask_at_once_only_one_gets_a_lease() {
    with_store(async |store| {
        let mut contenders = tokio::task::JoinSet::new();
        for store in std::iter::repeat_n(store.clone(), 8) {
            contenders.spawn(async move { store.acquire("job", TERM).await.unwrap() });
        }
        assert_eq!(contenders.join_all().await.into_iter().flatten().count(), 1);
        assert!(store.acquire("job", TERM).await.unwrap().is_none());
        assert!(store.acquire("another job", TERM).await.unwrap().is_some());
    })
    .await;
}

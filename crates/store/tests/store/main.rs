//! The store, on a real Postgres.

mod history;
mod leases;

use std::time::Duration;

use tempfile::TempDir;
use zonedrift_store::Store;
use zonedrift_store::embedded::Embedded;

/// Longer than any test takes.
const LEASE_DURATION: Duration = Duration::from_secs(3600);

/// The test runs in a task of its own, so that the server is stopped even if it panics.
async fn with_store<F: Future<Output = ()> + Send + 'static>(test: impl FnOnce(Store) -> F) {
    let folder = TempDir::new().expect("a temporary folder");
    let postgres = Embedded::start(folder.path(), None)
        .await
        .expect("Postgres");
    let store = postgres.store();
    store.migrate().await.expect("the migrations");
    let outcome = tokio::spawn(test(store.clone())).await;
    store.close().await;
    postgres.stop().await;
    outcome.expect("the test to pass");
}

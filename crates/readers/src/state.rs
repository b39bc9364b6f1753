//! Reads one state: checks its lock, downloads it and parses it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::time::{sleep, timeout};
use zonedrift_config::Config;
use zonedrift_model::{Memo, Outcome, Part, ReadResult, Reading, Snapshot, digest};
use zonedrift_sources::state::Fetched;
use zonedrift_terraform::{Decryptor, StateError};

use super::catalog::LocatedState;

/// Terraform empties a local state before it writes the new one.
const MID_WRITE_PAUSE: Duration = Duration::from_millis(250);
/// Backends time out when no data arrives. This limit catches a very slow download or a hung mount.
const READ_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// Increase this whenever the parser keeps more of a state, so that unchanged states are parsed
/// again.
const PARSER_VERSION: &str = "4";

pub struct StateReader {
    decryptor: Arc<Decryptor>,
    max_bytes: u64,
    /// Everything besides a state that decides what is kept of it.
    parser: String,
}

impl StateReader {
    pub fn new(config: &Config) -> Self {
        let providers_off = &config.options.providers_off;
        let decryptor = Arc::new(
            Decryptor::new(config.passphrase.clone()).with_providers_off(providers_off.clone()),
        );
        Self {
            decryptor,
            max_bytes: config.max_state_bytes,
            parser: format!(
                "{} {PARSER_VERSION} {providers_off:?}",
                env!("CARGO_PKG_VERSION")
            ),
        }
    }

    pub async fn read(&self, name: &str, located: &LocatedState<'_>, mut memo: Memo) -> Outcome {
        // Check the lock first. Otherwise an apply that ends between the two reads would make the
        // old state look unlocked.
        let mut lock = located.backend().lock(located.key).await;
        let mut result = self.content(name, located, &mut memo).await;
        // The lock check failed but the read worked, so check again: a brief outage must not hide
        // an apply.
        if lock.is_err() && !matches!(result, ReadResult::Failed(_)) {
            lock = located.backend().lock(located.key).await;
            if matches!(lock, Ok(None)) {
                memo.version = None;
                result = self.content(name, located, &mut memo).await;
            }
        }
        // If the state cannot be read either, report only that error.
        let is_read = !matches!(result, ReadResult::Failed(_));
        let lock_error = lock
            .as_ref()
            .err()
            .filter(|_| is_read)
            .map(ToString::to_string);
        Outcome {
            result,
            lock: lock.ok().flatten(),
            lock_error,
            memo,
        }
    }

    async fn content(&self, name: &str, located: &LocatedState<'_>, memo: &mut Memo) -> ReadResult {
        let known = memo.version.take();
        let mut attempt = self.attempt(name, located, known.as_deref()).await;
        let may_be_mid_write = |error: &anyhow::Error| {
            located.backend().writes_in_place()
                && error
                    .downcast_ref()
                    .is_some_and(StateError::may_be_mid_write)
        };
        if attempt.as_ref().is_err_and(may_be_mid_write) {
            sleep(MID_WRITE_PAUSE).await;
            attempt = self.attempt(name, located, None).await;
        }
        match attempt {
            Ok((result, version)) => {
                memo.version = version;
                result
            }
            Err(error) if located.is_from_pattern() && holds_no_state(&error) => gone(name),
            Err(error) => ReadResult::Failed(format!("{error:#}")),
        }
    }

    /// Fetches and parses the state once. Also returns the version to remember for the next read.
    async fn attempt(
        &self,
        name: &str,
        located: &LocatedState<'_>,
        known: Option<&str>,
    ) -> anyhow::Result<(ReadResult, Option<String>)> {
        // A remembered version is valid only for the same object and the same parser.
        let prefix = located.backend().prefix();
        let scope = digest(&[&self.parser, &prefix, located.key].map(str::as_bytes));
        let version = known.and_then(|known| known.strip_prefix(&scope));
        let body = match located.backend().fetch(located.key, version).await? {
            Fetched::Body(body) => body,
            Fetched::Unchanged => return Ok((ReadResult::Unchanged, known.map(str::to_owned))),
            Fetched::Absent(_) if located.is_from_pattern() => return Ok((gone(name), None)),
            Fetched::Absent(advice) => bail!(advice),
        };
        let version = body
            .version
            .as_ref()
            .map(|version| format!("{scope}{version}"));
        let bytes = body.limited(self.max_bytes)?;
        let decryptor = self.decryptor.clone();
        let parsing = tokio::task::spawn_blocking(move || decryptor.read_state(bytes));
        let parsed = timeout(READ_TIMEOUT, parsing)
            .await
            .ok()
            .context("reading the state took more than 15 minutes")?;
        let state = parsed.context("the state reader failed")??;
        Ok((ReadResult::Taken(Snapshot::of_state(name, state)), version))
    }
}

fn holds_no_state(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(StateError::Empty | StateError::BackendSettings)
    )
}

fn gone(name: &str) -> ReadResult {
    ReadResult::Taken(Snapshot::of(Part::State(name.to_owned()), Reading::Gone))
}

//! One read of one state: its lock, its bytes and their meaning.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::time::{sleep, timeout};
use zonedrift_config::Config;
use zonedrift_model::{Memo, Outcome, Part, ReadResult, Reading, Snapshot, digest};
use zonedrift_sources::state::Fetched;
use zonedrift_terraform::{Decryptor, StateError};

use super::catalog::Located;

/// Terraform empties a local state before it writes the new one.
const MID_WRITE_PAUSE: Duration = Duration::from_millis(250);
/// Backends give up on silence; this is for one that trickles, or a mount that hangs.
const LONGEST_READ: Duration = Duration::from_secs(15 * 60);

/// Raise it whenever more is kept of a state, so that states that have not changed are read again.
const PARSER_VERSION: &str = "2";

pub struct StateReader {
    decryptor: Arc<Decryptor>,
    max_bytes: u64,
}

impl StateReader {
    pub fn new(config: &Config) -> Self {
        let decryptor = Arc::new(Decryptor::new(config.passphrase.clone()));
        Self {
            decryptor,
            max_bytes: config.max_state_bytes,
        }
    }

    pub async fn read(&self, name: &str, place: &Located<'_>, mut memo: Memo) -> Outcome {
        // The lock comes first: an apply that ended between the two must not leave the old state unlocked.
        let mut lock = place.backend().lock(place.key).await;
        let mut result = self.content(name, place, &mut memo).await;
        // An outage that ended between the two must not hide an apply.
        if lock.is_err() && !matches!(result, ReadResult::Failed(_)) {
            lock = place.backend().lock(place.key).await;
            if matches!(lock, Ok(None)) {
                memo.version = None;
                result = self.content(name, place, &mut memo).await;
            }
        }
        // Where the state cannot be read either, its own error says enough.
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

    async fn content(&self, name: &str, place: &Located<'_>, memo: &mut Memo) -> ReadResult {
        let known = memo.version.take();
        let mut attempt = self.attempt(name, place, known.as_deref()).await;
        let may_be_mid_write = |error: &anyhow::Error| {
            place.backend().writes_in_place()
                && error
                    .downcast_ref()
                    .is_some_and(StateError::may_be_mid_write)
        };
        if attempt.as_ref().is_err_and(may_be_mid_write) {
            sleep(MID_WRITE_PAUSE).await;
            attempt = self.attempt(name, place, None).await;
        }
        match attempt {
            Ok((result, version)) => {
                memo.version = version;
                result
            }
            Err(error) if place.is_from_pattern() && holds_no_state(&error) => gone(name),
            Err(error) => ReadResult::Failed(format!("{error:#}")),
        }
    }

    /// With the version to remember.
    async fn attempt(
        &self,
        name: &str,
        place: &Located<'_>,
        known: Option<&str>,
    ) -> anyhow::Result<(ReadResult, Option<String>)> {
        // A version vouches only for one object, as one release of the parser saw it.
        let (release, prefix) = (env!("CARGO_PKG_VERSION"), place.backend().prefix());
        let scope = digest(&[release, PARSER_VERSION, &prefix, place.key].map(str::as_bytes));
        let version = known.and_then(|known| known.strip_prefix(&scope));
        let body = match place.backend().fetch(place.key, version).await? {
            Fetched::Body(body) => body,
            Fetched::Unchanged => return Ok((ReadResult::Unchanged, known.map(str::to_owned))),
            Fetched::Absent(_) if place.is_from_pattern() => return Ok((gone(name), None)),
            Fetched::Absent(advice) => bail!(advice),
        };
        let version = body
            .version
            .as_ref()
            .map(|version| format!("{scope}{version}"));
        let (bytes, decryptor) = (body.limited(self.max_bytes)?, self.decryptor.clone());
        let parsing = tokio::task::spawn_blocking(move || decryptor.read_state(bytes));
        let parsed = timeout(LONGEST_READ, parsing)
            .await
            .ok()
            .context("the read took too long")?;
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

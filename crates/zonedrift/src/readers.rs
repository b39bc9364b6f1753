//! Reads any source. `scan` and `serve` both go through here.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use zonedrift_model::{Snapshot, SourceId, SourceKind, State, Target};
use zonedrift_sources::aws::Aws;
use zonedrift_sources::google::{Google, GoogleAccess};
use zonedrift_sources::live_dns::LiveDns;
use zonedrift_sources::state::Backend;
use zonedrift_sources::{Budget, Clouds};
use zonedrift_store::Outcome;
use zonedrift_terraform::{StateError, read_state};

use crate::config::{Config, google_access};

/// How many sources of one sort are read at a time.
pub const CONCURRENT_READS: usize = 4;

/// Terraform empties a local state before it writes the new one.
const MID_WRITE_PAUSE: Duration = Duration::from_millis(250);

/// Route 53's 10 requests a second are shared with the account's deploys.
#[derive(Clone, Copy)]
pub enum Pace {
    /// Somebody is waiting, and it is soon over.
    Scan,
    /// It never ends, so it takes a small share.
    Daemon,
}

pub struct Readers {
    states: BTreeMap<String, Box<dyn Backend>>,
    clouds: Clouds,
    max_state_bytes: u64,
}

impl Readers {
    pub fn new(config: &Config, pace: Pace) -> Self {
        let usual = match pace {
            Pace::Scan => Budget::new(10, 20),
            Pace::Daemon => Budget::new(2, 1),
        };
        let aws =
            Aws::from_environment(budget(config.file.limits.route53_requests_per_second, usual));
        Self::with(config, aws, google_access())
    }

    pub fn with(config: &Config, aws: Aws, google: GoogleAccess) -> Self {
        let limits = &config.file.limits;
        let aws = Arc::new(aws);
        Self {
            states: config
                .states
                .iter()
                .map(|(name, location)| (name.clone(), location.connect(&aws)))
                .collect(),
            clouds: Clouds {
                aws,
                google: Google::new(
                    google,
                    budget(limits.google_requests_per_second, Budget::new(10, 20)),
                ),
                live_dns: LiveDns::new(
                    config.resolver.map(|resolver| resolver.0),
                    config.file.name_server_port.unwrap_or(53),
                ),
            },
            max_state_bytes: u64::from(limits.max_state_mib.map_or(1024, NonZeroU32::get)) << 20,
        }
    }

    pub fn state_targets(&self) -> Vec<Target> {
        self.states
            .keys()
            .map(|name| Target { source: SourceId::state(name), wanted: Vec::new() })
            .collect()
    }

    pub async fn read(&self, target: &Target) -> Outcome {
        if target.source.kind != SourceKind::State {
            let snapshot = self.clouds.read(target).await;
            return Outcome { error: snapshot.error(), snapshot: Some(snapshot), locked: false };
        }
        let name = &target.source.name;
        let Some(backend) = self.states.get(name) else {
            let error = "this replica is not configured with this state; give every replica the same config";
            return Outcome { snapshot: None, error: Some(error.into()), locked: false };
        };
        // The lock comes first: an apply that ended between the two must not leave the old state unlocked.
        let locked = backend.is_locked().await;
        let mut state = self.state(backend.as_ref()).await;
        if state
            .as_ref()
            .is_err_and(|error| error.downcast_ref().is_some_and(StateError::may_be_mid_write))
        {
            tokio::time::sleep(MID_WRITE_PAUSE).await;
            state = self.state(backend.as_ref()).await;
        }
        match state {
            Ok(state) => {
                Outcome { snapshot: Some(Snapshot::of_state(name, state)), error: None, locked }
            }
            Err(error) => Outcome { snapshot: None, error: Some(format!("{error:#}")), locked },
        }
    }

    async fn state(&self, backend: &dyn Backend) -> anyhow::Result<State> {
        let bytes = backend.open().await?.limited(self.max_state_bytes)?;
        Ok(tokio::task::spawn_blocking(|| read_state(bytes))
            .await
            .context("the state reader failed")??)
    }
}

/// A rate that the user has set is never exceeded, not even by a burst.
fn budget(configured: Option<NonZeroU32>, usual: Budget) -> Budget {
    configured.map_or(usual, |rate| Budget::new(rate.get(), 1))
}

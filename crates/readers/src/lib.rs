//! Reads any source. `scan`, `check` and `serve` all go through here.

pub mod attribution;
mod catalog;
mod configuration;
mod entry;
mod folder_backends;
mod placeholders;
mod state;
pub mod writer;

use std::sync::Arc;

pub use catalog::Catalog;
use zonedrift_config::Config;
use zonedrift_model::history::ZoneDetails;
use zonedrift_model::{
    Content, Inventory, Memo, Outcome, Part, ReadResult, Reading, Snapshot, SourceId, SourceKind,
    Target,
};
use zonedrift_sources::state::Access;
use zonedrift_sources::{Clouds, Gate, LiveDns, LocalGate, Usage};

use self::state::StateReader;

/// Reads states, Terraform folders, clouds and live DNS.
pub struct Readers {
    pub catalog: Catalog,
    states: StateReader,
    pub clouds: Clouds,
    live_dns: LiveDns,
}

/// Why a state that was read earlier is not safe to reconcile from.
#[derive(Debug, thiserror::Error)]
pub enum Unconfirmed {
    #[error("{0} is locked; try again when the Terraform run is over")]
    Locked(String),
    #[error("{0} has changed since it was read; try again")]
    Changed(String),
    #[error("cannot tell whether {state} is locked or has changed: {cause}")]
    Unreadable { state: String, cause: String },
}

impl Readers {
    pub fn for_scan(config: &Config) -> anyhow::Result<Self> {
        Self::new(config, Arc::new(LocalGate::default()), Usage::OneOff)
    }

    /// `gate` shares the request budgets with the other replicas.
    pub fn for_daemon(config: &Config, gate: Arc<dyn Gate>) -> anyhow::Result<Self> {
        Self::new(config, gate, Usage::Continuous)
    }

    /// Makes no requests.
    fn new(config: &Config, gate: Arc<dyn Gate>, usage: Usage) -> anyhow::Result<Self> {
        let access = Access {
            clouds: Clouds::new(&config.clouds, gate, usage),
            max_state_bytes: config.max_state_bytes,
        };
        let resolver = config.resolver.map(|resolver| resolver.0);
        Ok(Self {
            catalog: Catalog::new(&config.states, &access)?,
            states: StateReader::new(config),
            clouds: access.clouds,
            live_dns: LiveDns::new(resolver, config.name_server_port),
        })
    }

    /// Reads a state again, to check that it is unlocked and still matches the inventory.
    pub async fn confirm_state(
        &self,
        inventory: &Inventory,
        name: &str,
    ) -> Result<(), Unconfirmed> {
        let unreadable = |cause| Unconfirmed::Unreadable {
            state: name.to_owned(),
            cause,
        };
        let located = self
            .catalog
            .locate(name)
            .ok_or_else(|| Unconfirmed::Changed(name.to_owned()))?;
        self.confirm_unlocked(name).await?;
        let known = inventory
            .get(&SourceId::state(name))
            .and_then(|each| each.snapshot.as_deref());
        match self.states.read(name, &located, Memo::default()).await {
            Outcome { lock: Some(_), .. } => Err(Unconfirmed::Locked(name.to_owned())),
            Outcome {
                result: ReadResult::Failed(cause),
                ..
            } => Err(unreadable(cause)),
            Outcome {
                result: ReadResult::Taken(snapshot),
                ..
            } if Some(&snapshot) == known => self.confirm_unlocked(name).await,
            _ => Err(Unconfirmed::Changed(name.to_owned())),
        }
    }

    /// Checks that a state is unlocked. Unlike in an ordinary read, failing to read the lock is an
    /// error.
    pub async fn confirm_unlocked(&self, name: &str) -> Result<(), Unconfirmed> {
        let state = name.to_owned();
        let Some(located) = self.catalog.locate(name) else {
            return Err(Unconfirmed::Changed(state));
        };
        match located.backend().lock(located.key).await {
            Ok(None) => Ok(()),
            Ok(Some(_)) => Err(Unconfirmed::Locked(state)),
            Err(error) => Err(Unconfirmed::Unreadable {
                state,
                cause: error.to_string(),
            }),
        }
    }

    /// `None` for a state or a pattern that is in another replica's config, but not in this one's.
    /// `known` are details of a zone that need not be read again.
    pub async fn read(
        &self,
        target: &Target,
        mut memo: Memo,
        known: &ZoneDetails,
    ) -> Option<Outcome> {
        let name = &target.source.name;
        let result = match target.source.kind {
            SourceKind::State => {
                return Some(
                    self.states
                        .read(name, &self.catalog.locate(name)?, memo)
                        .await,
                );
            }
            SourceKind::StateListing => match self.catalog.pattern(name)?.list().await {
                Ok(states) => {
                    let reading = Reading::Found(Content::States(states));
                    ReadResult::Taken(Snapshot::of(Part::Listing(name.clone()), reading))
                }
                Err(error) => ReadResult::Failed(error.to_string()),
            },
            SourceKind::TerraformDir => {
                return Some(configuration::read(target.clone(), memo).await);
            }
            // A failure keeps the last listing, so that what it found stays in scope.
            SourceKind::CloudListing => {
                let snapshot = self.clouds.read(target, &mut memo, known).await;
                snapshot
                    .error()
                    .map_or(ReadResult::Taken(snapshot), ReadResult::Failed)
            }
            SourceKind::LiveDns => ReadResult::Taken(self.live_dns.read(target).await),
            _ => ReadResult::Taken(self.clouds.read(target, &mut memo, known).await),
        };
        Some(Outcome::new(result, memo))
    }
}

//! Reads any source. `scan`, `check` and `serve` all go through here.

mod catalog;
mod configuration;
mod disk;
mod entry;
mod folder_backends;
mod placeholders;
mod state;

use std::num::NonZeroU32;
use std::sync::Arc;

pub use catalog::Catalog;
pub use disk::Disk;
use zonedrift_model::{
    Content, Inventory, Memo, Outcome, Part, ReadResult, Reading, Snapshot, SourceId, SourceKind,
    Target,
};
use zonedrift_sources::aws::Aws;
use zonedrift_sources::google::Google;
use zonedrift_sources::live_dns::LiveDns;
use zonedrift_sources::state::Access;
use zonedrift_sources::{Clouds, Gate, LocalGate, Rate};

use self::state::StateReader;
use crate::config::Config;

pub struct Readers {
    pub catalog: Catalog,
    states: StateReader,
    pub clouds: Clouds,
}

/// Why a state that was read earlier cannot be written from.
#[derive(Debug, thiserror::Error)]
pub enum Unconfirmed {
    #[error("{0} is locked; try again when the Terraform run is over")]
    Locked(String),
    #[error("{0} has changed since it was read; try again")]
    Changed(String),
    #[error("cannot tell whether {state} is locked or has changed: {cause}")]
    Unseen { state: String, cause: String },
}

impl Readers {
    /// A scan is short, so it may use all of Route 53's default rate limit.
    pub fn for_scan(config: &Config) -> anyhow::Result<Self> {
        Self::new(config, Arc::new(LocalGate::default()), Rate::new(10, 20))
    }

    /// It never ends, so it leaves most of that rate to the account's deploys.
    pub fn for_daemon(config: &Config, gate: Arc<dyn Gate>) -> anyhow::Result<Self> {
        Self::new(config, gate, Rate::new(2, 1))
    }

    /// Sends nothing yet.
    fn new(config: &Config, gate: Arc<dyn Gate>, usual_route53: Rate) -> anyhow::Result<Self> {
        let route53_rate = rate(config.route53_rate, usual_route53);
        let google_rate = rate(config.google_rate, Rate::new(10, 20));
        let access = Access {
            aws: Arc::new(Aws::new(config.aws.clone(), gate.clone(), route53_rate)),
            google: Arc::new(Google::new(config.google.clone(), gate, google_rate)),
            max_state_bytes: config.max_state_bytes,
        };
        let resolver = config.resolver.map(|resolver| resolver.0);
        Ok(Self {
            catalog: Catalog::new(&config.states, &access)?,
            states: StateReader::new(config),
            clouds: Clouds {
                aws: access.aws,
                google: access.google,
                live_dns: LiveDns::new(resolver, config.name_server_port),
            },
        })
    }

    /// Reads a state afresh, to see that it is unlocked and still as the inventory has it.
    pub async fn confirm_state(
        &self,
        inventory: &Inventory,
        name: &str,
    ) -> Result<(), Unconfirmed> {
        let unseen = |cause| Unconfirmed::Unseen {
            state: name.to_owned(),
            cause,
        };
        let place = self
            .catalog
            .locate(name)
            .ok_or_else(|| Unconfirmed::Changed(name.to_owned()))?;
        self.confirm_unlocked(name).await?;
        let known = inventory
            .get(&SourceId::state(name))
            .and_then(|each| each.snapshot.as_deref());
        match self.states.read(name, &place, Memo::default()).await {
            Outcome { lock: Some(_), .. } => Err(Unconfirmed::Locked(name.to_owned())),
            Outcome {
                result: ReadResult::Failed(cause),
                ..
            } => Err(unseen(cause)),
            Outcome {
                result: ReadResult::Taken(snapshot),
                ..
            } if Some(&snapshot) == known => self.confirm_unlocked(name).await,
            _ => Err(Unconfirmed::Changed(name.to_owned())),
        }
    }

    /// Unlike an ordinary read, this does not take a lock that it cannot see for none.
    pub async fn confirm_unlocked(&self, name: &str) -> Result<(), Unconfirmed> {
        let state = name.to_owned();
        let Some(place) = self.catalog.locate(name) else {
            return Err(Unconfirmed::Changed(state));
        };
        match place.backend().lock(place.key).await {
            Ok(None) => Ok(()),
            Ok(Some(_)) => Err(Unconfirmed::Locked(state)),
            Err(error) => Err(Unconfirmed::Unseen {
                state,
                cause: error.to_string(),
            }),
        }
    }

    /// `None` for a state or a pattern that is in another replica's config, but not in this one's.
    pub async fn read(&self, target: &Target, mut memo: Memo) -> Option<Outcome> {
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
            _ => ReadResult::Taken(self.clouds.read(target, &mut memo).await),
        };
        Some(Outcome::new(result, memo))
    }
}

/// A rate that the user has set is never exceeded, not even by a burst.
fn rate(configured: Option<NonZeroU32>, usual: Rate) -> Rate {
    configured.map_or(usual, |rate| Rate::new(rate.get(), 1))
}

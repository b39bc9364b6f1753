//! The registry of clouds. Each provider has a folder here, with its config and its [`Cloud`].

pub mod aws;
pub mod google;

use std::sync::Arc;

use zonedrift_model::{CloudListing, IgnoredTags, Listable, Provider};

use crate::EventQueue;
use crate::budget::{Gate, Usage};
use crate::cloud::{Cloud, WriteCredentials};
use crate::config::{ConfigFile, WriteKeys};

/// How to reach each cloud, and with which credentials.
#[derive(Clone, Debug, Default)]
pub struct CloudSettings {
    pub aws: aws::AwsAccess,
    pub google: google::GoogleAccess,
}

impl CloudSettings {
    /// The listings of accounts that these settings ask for.
    pub fn account_listings(&self) -> Vec<CloudListing> {
        let Self { aws, google } = self;
        let all = [
            (Provider::Aws, Listable::Accounts, !aws.accounts.is_empty()),
            (
                Provider::Aws,
                Listable::Organization,
                aws.lists_organization,
            ),
            (
                Provider::Google,
                Listable::Accounts,
                !google.projects.is_empty() || !google.listed_projects.is_empty(),
            ),
        ];
        let wanted = all.into_iter().filter(|(.., is_wanted)| *is_wanted);
        wanted
            .map(|(provider, of, _)| CloudListing::new(provider, None, None, of))
            .collect()
    }

    /// Sends every request to a simulated cloud, with dummy credentials.
    pub fn simulate_at(&mut self, url: &str) {
        let Self { aws, google } = self;
        aws.simulate_at(url);
        google.simulate_at(url);
    }
}

/// The clients of every supported cloud.
#[derive(Clone)]
pub struct Clouds {
    /// State backends in these clouds share their credentials.
    pub(crate) aws: Arc<aws::Aws>,
    pub(crate) google: Arc<google::Google>,
}

impl Clouds {
    /// Makes no requests: clients are created on first use.
    pub fn new(settings: &CloudSettings, gate: Arc<dyn Gate>, usage: Usage) -> Self {
        Self {
            aws: Arc::new(aws::Aws::new(settings.aws.clone(), gate.clone(), usage)),
            google: Arc::new(google::Google::new(settings.google.clone(), gate)),
        }
    }

    pub fn event_queues(&self) -> Vec<Arc<dyn EventQueue>> {
        Provider::all()
            .flat_map(|provider| self.of(provider).event_queues())
            .collect()
    }

    pub fn of(&self, provider: Provider) -> Arc<dyn Cloud> {
        match provider {
            Provider::Aws => self.aws.clone(),
            Provider::Google => self.google.clone(),
        }
    }
}

/// Checks that the keys are enough to write one of the provider's zones, and reads their secrets.
pub fn write_credentials(
    provider: Provider,
    keys: &WriteKeys<'_>,
    file: &impl ConfigFile,
) -> anyhow::Result<WriteCredentials> {
    match provider {
        Provider::Aws => aws::write_credentials(keys),
        Provider::Google => google::write_credentials(keys, file),
    }
}

/// The tag keys that the providers' environment variables ignore.
pub fn ignored_tags() -> IgnoredTags {
    IgnoredTags {
        aws_tags: aws::ignored_tags(),
    }
}

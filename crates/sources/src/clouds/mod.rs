//! The registry of clouds. Each provider has a folder here, with its config and its [`Cloud`].

pub mod aws;
pub mod azure;
pub mod cloudflare;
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
    pub cloudflare: cloudflare::CloudflareAccess,
    pub azure: azure::AzureAccess,
}

impl CloudSettings {
    /// The listings of accounts that these settings ask for.
    pub fn account_listings(&self) -> Vec<CloudListing> {
        let Self {
            aws,
            google,
            cloudflare,
            azure,
        } = self;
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
            (
                Provider::Cloudflare,
                Listable::Accounts,
                cloudflare.is_on && cloudflare.is_configured,
            ),
            (
                Provider::Azure,
                Listable::Accounts,
                azure.is_on && !azure.listed_subscriptions.is_empty(),
            ),
        ];
        let wanted = all.into_iter().filter(|(.., is_wanted)| *is_wanted);
        wanted
            .map(|(provider, of, _)| CloudListing::new(provider, None, None, of))
            .collect()
    }

    /// Sends every request to a simulated cloud, with dummy credentials.
    pub fn simulate_at(&mut self, url: &str) {
        let Self {
            aws,
            google,
            cloudflare,
            azure,
        } = self;
        aws.simulate_at(url);
        google.simulate_at(url);
        cloudflare.simulate_at(url);
        azure.simulate_at(url);
    }

    /// The providers that have neither credentials in the environment nor a table in the config.
    pub fn providers_off(&self) -> Vec<Provider> {
        let optional = [
            (Provider::Cloudflare, self.cloudflare.is_on),
            (Provider::Azure, self.azure.is_on),
        ];
        optional
            .into_iter()
            .filter(|(_, is_on)| !is_on)
            .map(|(provider, _)| provider)
            .collect()
    }
}

/// The clients of every supported cloud.
#[derive(Clone)]
pub struct Clouds {
    /// State backends in these clouds share their credentials.
    pub(crate) aws: Arc<aws::Aws>,
    pub(crate) google: Arc<google::Google>,
    cloudflare: Arc<cloudflare::Cloudflare>,
    azure: Arc<azure::Azure>,
}

impl Clouds {
    /// Makes no requests: clients are created on first use.
    pub fn new(settings: &CloudSettings, gate: Arc<dyn Gate>, usage: Usage) -> Self {
        Self {
            aws: Arc::new(aws::Aws::new(settings.aws.clone(), gate.clone(), usage)),
            google: Arc::new(google::Google::new(settings.google.clone(), gate.clone())),
            cloudflare: Arc::new(cloudflare::Cloudflare::new(
                settings.cloudflare.clone(),
                gate.clone(),
                usage,
            )),
            azure: Arc::new(azure::Azure::new(settings.azure.clone(), gate)),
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
            Provider::Cloudflare => self.cloudflare.clone(),
            Provider::Azure => self.azure.clone(),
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
        Provider::Cloudflare => cloudflare::write_credentials(keys, file),
        Provider::Azure => azure::write_credentials(keys, file),
    }
}

/// The tag keys that the providers' environment variables ignore.
pub fn ignored_tags() -> IgnoredTags {
    IgnoredTags {
        aws_tags: aws::ignored_tags(),
    }
}

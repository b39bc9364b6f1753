//! Loads AWS credentials from a profile, access keys, an assumed role or the default chain.

use std::time::Duration;

use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;

use super::{Partition, ca_bundle};

/// A source of AWS credentials. With no field set, it is the default credential chain.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    /// The account id, if the config gives it.
    pub id: Option<String>,
    pub profile: Option<String>,
    pub keys: Option<Credentials>,
    /// A role to assume, using the profile or the keys.
    pub role_arn: Option<String>,
    pub external_id: Option<String>,
}

impl Identity {
    /// The account id from the config or the role's ARN, without calling STS.
    pub(super) fn configured_id(&self) -> Option<&str> {
        self.id
            .as_deref()
            .or_else(|| self.role_arn.as_ref()?.split(':').nth(4))
    }

    pub(super) async fn load(&self) -> SdkConfig {
        // The SDK has no read timeout of its own.
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(5))
            .operation_attempt_timeout(Duration::from_secs(20))
            .build();
        let mut regions = aws_config::default_provider::region::Builder::default();
        let mut loader = aws_config::from_env();
        if let Some(profile) = &self.profile {
            regions = regions.profile_name(profile);
            loader = loader.profile_name(profile);
        }
        let http_client = ca_bundle::http_client();
        if let Some(client) = &http_client {
            loader = loader.http_client(client.clone());
        }
        let partition = Partition::of_arn(self.role_arn.as_deref().unwrap_or_default());
        let region =
            RegionProviderChain::first_try(regions.build()).or_else(partition.global_region);
        let region = region.region().await;
        if let Some(keys) = &self.keys {
            loader = loader.credentials_provider(keys.clone());
        } else if let Some(profile) = &self.profile {
            // The default chain would prefer the access key variables, which may be for another
            // account.
            let mut settings = ProviderConfig::without_region().with_region(region.clone());
            if let Some(client) = http_client {
                settings = settings.with_http_client(client);
            }
            let provider = ProfileFileCredentialsProvider::builder()
                .configure(&settings.with_timeout_config(timeouts.clone()))
                .profile_name(profile);
            loader = loader.credentials_provider(provider.build());
        }
        let loader = loader.region(region).timeout_config(timeouts);
        let config = loader.retry_config(RetryConfig::disabled()).load().await;

        let Some(role_arn) = &self.role_arn else {
            return config;
        };
        let mut role = AssumeRoleProvider::builder(role_arn).session_name("zonedrift");
        if let Some(external_id) = &self.external_id {
            role = role.external_id(external_id);
        }
        let with_retries = config
            .to_builder()
            .retry_config(RetryConfig::standard())
            .build();
        let role = SharedCredentialsProvider::new(role.configure(&with_retries).build().await);
        config.into_builder().credentials_provider(role).build()
    }
}

pub(super) fn simulated(endpoint: &str) -> SdkConfig {
    let credentials = Credentials::new("simulated", "simulated", None, None, "simulated");
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .credentials_provider(SharedCredentialsProvider::new(credentials))
        .region(Region::from_static("us-east-1"))
        .endpoint_url(endpoint)
        .retry_config(RetryConfig::disabled())
        .build()
}

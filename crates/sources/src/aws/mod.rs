//! One set of AWS credentials, and the clients that use it.

mod acm;
mod error;
mod health_check;
mod record_set;
mod route53;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use aws_config::meta::region::RegionProviderChain;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use futures_util::TryFutureExt;
use tokio::sync::{Mutex, OnceCell};

use self::acm::Acm;
use self::error::classify;
pub(crate) use self::error::no_credentials;
use self::route53::Route53;
use crate::failure::Failure;
use crate::pacer::{Budget, Pacer};

/// Half of what ACM allows for an account and region; STS allows far more.
const SIDE_SERVICE_RATE: u32 = 5;

pub struct Aws {
    config: OnceCell<SdkConfig>,
    route53_budget: Budget,
    route53: OnceCell<Route53>,
    acm: Mutex<HashMap<String, Arc<Acm>>>,
    sts: Pacer,
}

impl Aws {
    /// Takes credentials, region and endpoint from where every AWS tool does.
    pub fn from_environment(route53_budget: Budget) -> Self {
        Self::new(OnceCell::new(), route53_budget)
    }

    /// For a stand-in at `endpoint`. Nothing is taken from the environment.
    pub fn simulated(endpoint: &str, route53_budget: Budget) -> Self {
        let credentials = Credentials::new("simulated", "simulated", None, None, "simulated");
        let config = SdkConfig::builder()
            .behavior_version(aws_config::BehaviorVersion::latest())
            .credentials_provider(SharedCredentialsProvider::new(credentials))
            .region(Region::from_static("us-east-1"))
            .endpoint_url(endpoint)
            .retry_config(RetryConfig::disabled());
        Self::new(OnceCell::from(config.build()), route53_budget)
    }

    fn new(config: OnceCell<SdkConfig>, route53_budget: Budget) -> Self {
        let sts = Pacer::new(Budget::new(SIDE_SERVICE_RATE, SIDE_SERVICE_RATE));
        Self { config, route53_budget, route53: OnceCell::new(), acm: Mutex::default(), sts }
    }

    pub(crate) async fn config(&self) -> &SdkConfig {
        let load = || {
            // The SDK has no read timeout of its own.
            let timeouts = TimeoutConfig::builder()
                .connect_timeout(Duration::from_secs(5))
                .operation_attempt_timeout(Duration::from_secs(20));
            let loader = aws_config::from_env()
                .region(RegionProviderChain::default_provider().or_else("us-east-1"))
                .retry_config(RetryConfig::disabled())
                .timeout_config(timeouts.build());
            Box::pin(loader.load())
        };
        self.config.get_or_init(load).await
    }

    pub(crate) async fn route53(&self) -> &Route53 {
        self.route53
            .get_or_init(async || Route53::new(self.config().await, self.route53_budget))
            .await
    }

    pub(crate) async fn acm(&self, region: &str) -> Arc<Acm> {
        let config = self.config().await;
        let connect = || {
            Arc::new(Acm::new(config, region, Budget::new(SIDE_SERVICE_RATE, SIDE_SERVICE_RATE)))
        };
        self.acm.lock().await.entry(region.to_owned()).or_insert_with(connect).clone()
    }

    /// Another account's zone can be answered with "no such zone" too, so "not found" counts only
    /// when the credentials belong to the account that the states name.
    pub(crate) async fn vouch_for_absence(
        &self,
        accounts: &BTreeSet<String>,
    ) -> Result<(), String> {
        if accounts.is_empty() {
            return Ok(());
        }
        let own = (self.account().await).map_err(|failure| {
            format!("not found, but the credentials' account could not be checked: {failure}")
        })?;
        match accounts.iter().find(|account| **account != own) {
            None => Ok(()),
            Some(other) => Err(format!(
                "not found in account {own}, but the state was applied to account {other}; use credentials for that one"
            )),
        }
    }

    /// Asked each time: the credentials in a file can be replaced by another account's.
    async fn account(&self) -> Result<String, Failure> {
        let client = aws_sdk_sts::Client::new(self.config().await);
        let ask = || client.get_caller_identity().send().map_err(classify("sts:GetCallerIdentity"));
        self.sts.call(ask).await?.account.ok_or_else(|| Failure::malformed("it names no account"))
    }
}

fn text(value: Option<&str>) -> String {
    value.unwrap_or_default().to_owned()
}

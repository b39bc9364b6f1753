//! Caches credentials for requests sent without an SDK client, since providers do not cache them.

use std::time::{Duration, SystemTime};

use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::error::no_credentials;
use crate::failure::Failure;

const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub struct CredentialsCache {
    provider: Option<SharedCredentialsProvider>,
    /// The credentials and their expiry time.
    cached: Mutex<Option<(Credentials, SystemTime)>>,
}

impl CredentialsCache {
    pub fn new(config: &SdkConfig) -> Self {
        Self {
            provider: config.credentials_provider(),
            cached: Mutex::default(),
        }
    }

    pub async fn current(&self) -> Result<Credentials, Failure> {
        let now = SystemTime::now();
        let mut cached = self.cached.lock().await;
        if let Some((credentials, expires_at)) = &*cached
            && now + Duration::from_secs(60) < *expires_at
        {
            return Ok(credentials.clone());
        }
        let Some(provider) = &self.provider else {
            return Err(Failure::Credentials("no AWS credentials".into()));
        };
        let Ok(fresh) = timeout(TIMEOUT, provider.provide_credentials()).await else {
            return Err(Failure::Unreachable(format!(
                "the source of AWS credentials did not answer in {TIMEOUT:?}; check its address and the network"
            )));
        };
        let fresh = fresh.map_err(|cause| Failure::Credentials(no_credentials(&cause)))?;
        // Keys without an expiry can still be rotated in their file.
        let expires_at = fresh.expiry().unwrap_or(now + Duration::from_secs(15 * 60));
        Ok(cached.insert((fresh, expires_at)).0.clone())
    }
}

//! The AWS SDK's credentials, lent to object_store. Left to itself, that ignores profiles and SSO,
//! and falls back to instance metadata.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use tokio::sync::Mutex;

use crate::aws::{Identity, no_credentials};
use crate::state::{BackendSettings, Result, error, in_time};

/// The store that object_store's errors name when these credentials fail.
pub const STORE: &str = "credentials";

/// driftctl's `DCTL_S3_X` stands for `AWS_X`, for states only.
pub fn identity(settings: &BackendSettings) -> Result<Identity> {
    let of_role = |key| {
        settings
            .get(&format!("assume_role.{key}"), &[])
            .or(settings.get(key, &[]))
    };
    let mut identity = Identity {
        profile: settings.get("profile", &["DCTL_S3_PROFILE"]),
        role_arn: of_role("role_arn"),
        external_id: of_role("external_id"),
        ..Identity::default()
    };
    let chosen = settings.first(&[("access_key", &["DCTL_S3_ACCESS_KEY_ID"]), ("profile", &[])]);
    if let Some(("access_key", id)) = chosen {
        let secret = (settings.get("secret_key", &["DCTL_S3_SECRET_ACCESS_KEY"]))
            .ok_or_else(|| error("the access key has no secret; set `secret_key` too"))?;
        // A session token is only good with the keys that came with it.
        let token = match settings.get("access_key", &[]) {
            Some(_) => settings.get("token", &[]),
            None => settings.get("token", &["DCTL_S3_SESSION_TOKEN"]),
        };
        identity.keys = Some(Credentials::new(id, secret, token, None, "backend"));
    }
    Ok(identity)
}

#[derive(Debug)]
pub struct SdkCredentials {
    provider: Option<SharedCredentialsProvider>,
    role_arn: Option<String>,
    /// The provider itself caches nothing, and may run a program each time.
    cached: Mutex<Option<(Credentials, SystemTime)>>,
}

impl SdkCredentials {
    pub fn new(provider: Option<SharedCredentialsProvider>, role_arn: Option<String>) -> Self {
        Self {
            provider,
            role_arn,
            cached: Mutex::default(),
        }
    }

    pub async fn current(&self) -> Result<Credentials> {
        let now = SystemTime::now();
        let mut cached = self.cached.lock().await;
        if let Some((credentials, good_until)) = &*cached
            && now + Duration::from_secs(60) < *good_until
        {
            return Ok(credentials.clone());
        }
        let provider = self
            .provider
            .as_ref()
            .ok_or_else(|| error("no AWS credentials"))?;
        let fresh = in_time(
            "the source of AWS credentials",
            provider.provide_credentials(),
        )
        .await?;
        let fresh = fresh.map_err(|cause| match &self.role_arn {
            Some(role) => error(format!(
                "cannot act as {role}; grant sts:AssumeRole, and check the role's trust policy and external id: {}",
                no_credentials(&cause)
            )),
            None => error(no_credentials(&cause)),
        })?;
        // Keys without an expiry can still be rotated in their file.
        let good_until = fresh.expiry().unwrap_or(now + Duration::from_secs(15 * 60));
        Ok(cached.insert((fresh, good_until)).0.clone())
    }
}

#[async_trait]
impl CredentialProvider for SdkCredentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let credentials = (self.current().await).map_err(|cause| object_store::Error::Generic {
            store: STORE,
            source: cause.into(),
        })?;
        Ok(Arc::new(AwsCredential {
            key_id: credentials.access_key_id().to_owned(),
            secret_key: credentials.secret_access_key().to_owned(),
            token: credentials.session_token().map(str::to_owned),
        }))
    }
}

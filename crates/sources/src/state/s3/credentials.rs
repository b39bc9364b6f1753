//! Supplies the AWS SDK's credentials to object_store, whose own lookup ignores profiles and SSO
//! and falls back to instance metadata.

use std::sync::Arc;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;

use crate::clouds::aws::{CredentialsCache, Identity};
use crate::failure::Failure;
use crate::state::error::{Result, error};
use crate::state::settings::BackendSettings;

/// The `store` name that marks an object_store error as a failure of these credentials.
pub const STORE: &str = "credentials";

/// The credentials that the settings select. As in driftctl, `DCTL_S3_X` overrides `AWS_X` for
/// states only.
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
        let secret = settings
            .get("secret_key", &["DCTL_S3_SECRET_ACCESS_KEY"])
            .ok_or_else(|| error("the access key has no secret; set `secret_key` too"))?;
        // A session token is valid only with the keys that it was issued with.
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
    cache: CredentialsCache,
    role_arn: Option<String>,
}

impl SdkCredentials {
    pub fn new(config: &SdkConfig, role_arn: Option<String>) -> Self {
        Self {
            cache: CredentialsCache::new(config),
            role_arn,
        }
    }

    pub async fn current(&self) -> Result<Credentials> {
        let explain = |failure: Failure| match (failure, &self.role_arn) {
            (Failure::Credentials(cause), Some(role)) => error(format!(
                "cannot act as {role}; grant sts:AssumeRole, and check the role's trust policy and external id: {cause}"
            )),
            (failure, _) => error(failure.to_string()),
        };
        self.cache.current().await.map_err(explain)
    }
}

#[async_trait]
impl CredentialProvider for SdkCredentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let credentials = self
            .current()
            .await
            .map_err(|cause| object_store::Error::Generic {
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

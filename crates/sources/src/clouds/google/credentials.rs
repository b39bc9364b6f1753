//! Loads Google credentials from a key file, an access token or the application default.

use google_cloud_auth::credentials::{
    Builder, CacheableResource, Credentials, CredentialsProvider, EntityTag, external_account,
    impersonated, service_account, user_account,
};
use google_cloud_auth::errors::CredentialsError;
use http::{Extensions, HeaderMap, HeaderValue, header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::cloud::WriteCredentials;
use crate::failure::Failure;

pub const ADVICE: &str =
    "set GOOGLE_CREDENTIALS, GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN";

#[derive(Clone, Debug)]
pub enum GoogleSecret {
    AccessToken(SecretString),
    /// The content of a credentials file.
    Json(SecretString),
    /// The content of a credentials file or its path, as `GOOGLE_CREDENTIALS` accepts.
    JsonOrPath(SecretString),
}

impl GoogleSecret {
    pub fn from_write_credentials(given: &WriteCredentials) -> Option<Self> {
        let token = || given.access_token.clone().map(Self::AccessToken);
        given.credentials.clone().map(Self::Json).or_else(token)
    }
}

/// Without a secret, loads the application default credentials.
pub fn load(secret: Option<&GoogleSecret>) -> Result<Credentials, Failure> {
    let credentials = match secret {
        None => Builder::default().build().ok(),
        Some(GoogleSecret::Json(text)) => from_json(text.expose_secret()),
        Some(GoogleSecret::JsonOrPath(given)) => from_json_or_path(given.expose_secret()),
        Some(GoogleSecret::AccessToken(token)) => return bearer(token.expose_secret()),
    };
    // The cause is left out, since a parser's message can quote the key file.
    credentials.ok_or_else(|| {
        Failure::Credentials(format!(
            "the Google credentials file is missing or invalid; {ADVICE}"
        ))
    })
}

pub fn impersonate<'a>(
    own: Credentials,
    account: &str,
    delegates: impl Iterator<Item = &'a str>,
) -> Result<Credentials, Failure> {
    let delegates = delegates.map(|email| format!("projects/-/serviceAccounts/{email}"));
    let builder = impersonated::Builder::from_source_credentials(own).with_delegates(delegates);
    builder.with_target_principal(account).build().map_err(|_| {
        Failure::Credentials(
            "the service account to impersonate is not valid; give an email address".into(),
        )
    })
}

/// Makes each request count against the quota of `project`.
pub fn with_quota_project(credentials: Credentials, project: &str) -> Result<Credentials, Failure> {
    let project = HeaderValue::try_from(project).map_err(|_| {
        Failure::Credentials(
            "the quota project is not a valid project id; \
             check GOOGLE_BILLING_PROJECT and GOOGLE_CLOUD_QUOTA_PROJECT"
                .into(),
        )
    })?;
    Ok(WithQuotaProject {
        credentials,
        project,
    }
    .into())
}

fn from_json_or_path(given: &str) -> Option<Credentials> {
    if given.starts_with('{') {
        return from_json(given);
    }
    let path = match given.strip_prefix("~/") {
        Some(below) => std::env::home_dir()?.join(below),
        None => given.into(),
    };
    from_json(&std::fs::read_to_string(path).ok()?)
}

fn from_json(text: &str) -> Option<Credentials> {
    let json: Value = serde_json::from_str(text).ok()?;
    match json["type"].as_str()? {
        "service_account" => service_account::Builder::new(json).build().ok(),
        "authorized_user" => user_account::Builder::new(json).build().ok(),
        "impersonated_service_account" => impersonated::Builder::new(json).build().ok(),
        "external_account" => external_account::Builder::new(json).build().ok(),
        _ => None,
    }
}

fn bearer(token: &str) -> Result<Credentials, Failure> {
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(|_| {
        Failure::Credentials(
            "the Google access token contains invalid characters; copy it again".into(),
        )
    })?;
    header.set_sensitive(true);
    Ok(Bearer(header).into())
}

/// A fixed access token, for which the client library has no credentials type.
#[derive(Debug)]
struct Bearer(HeaderValue);

impl CredentialsProvider for Bearer {
    async fn headers(
        &self,
        _: Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        let data = HeaderMap::from_iter([(header::AUTHORIZATION, self.0.clone())]);
        Ok(CacheableResource::New {
            entity_tag: EntityTag::new(),
            data,
        })
    }

    async fn universe_domain(&self) -> Option<String> {
        None
    }
}

#[derive(Debug)]
struct WithQuotaProject {
    credentials: Credentials,
    project: HeaderValue,
}

impl CredentialsProvider for WithQuotaProject {
    async fn headers(
        &self,
        extensions: Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        let mut headers = self.credentials.headers(extensions).await?;
        if let CacheableResource::New { data, .. } = &mut headers {
            data.insert("x-goog-user-project", self.project.clone());
        }
        Ok(headers)
    }

    async fn universe_domain(&self) -> Option<String> {
        self.credentials.universe_domain().await
    }
}

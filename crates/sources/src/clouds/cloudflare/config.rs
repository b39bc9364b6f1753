//! The `[cloudflare]` table of the config, and the variables of the Cloudflare provider.

use std::num::NonZeroU32;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

use crate::cloud::WriteCredentials;
use crate::config::{ConfigFile, Secret, WriteKeys, variable};

/// Four a second would use the whole limit.
const MAX_REQUESTS_PER_SECOND: u32 = 3;

/// Turns Cloudflare on. Its credentials in the environment do that too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloudflareTable {
    /// `false` turns it off, whatever is in the environment.
    enabled: Option<bool>,
    /// In place of CLOUDFLARE_API_TOKEN.
    api_token: Option<Secret>,
}

#[derive(Clone, Debug, Default)]
pub struct CloudflareAccess {
    pub is_on: bool,
    /// The config has a table for it.
    pub is_configured: bool,
    pub(super) credentials: Option<Credentials>,
    pub(super) base_url: Option<String>,
    pub(super) rate: Option<NonZeroU32>,
}

#[derive(Clone, Debug)]
pub(super) enum Credentials {
    Token(SecretString),
    GlobalKey { key: SecretString, email: String },
}

impl CloudflareAccess {
    pub fn new(
        table: Option<&CloudflareTable>,
        rate: Option<NonZeroU32>,
        document: &impl ConfigFile,
    ) -> anyhow::Result<Self> {
        ensure!(
            rate.is_none_or(|rate| rate.get() <= MAX_REQUESTS_PER_SECOND),
            "`cloudflare_requests_per_second` may be {MAX_REQUESTS_PER_SECOND} at most, since more locks the token's user out of Cloudflare; lower it"
        );
        let configured = table
            .and_then(|table| table.api_token.as_ref())
            .map(|secret| document.secret(secret))
            .transpose()?;
        let token = configured.or_else(|| variable("CLOUDFLARE_API_TOKEN").map(Into::into));
        let global_key = || {
            Some(Credentials::GlobalKey {
                key: variable("CLOUDFLARE_API_KEY")?.into(),
                email: variable("CLOUDFLARE_EMAIL")?,
            })
        };
        let credentials = token.map(Credentials::Token).or_else(global_key);
        Ok(Self {
            is_on: table.map_or(credentials.is_some(), |table| table.enabled != Some(false)),
            is_configured: table.is_some(),
            credentials,
            base_url: variable("CLOUDFLARE_BASE_URL"),
            rate,
        })
    }

    pub fn simulate_at(&mut self, url: &str) {
        self.is_on = true;
        self.credentials = Some(Credentials::Token("simulated".into()));
        self.base_url = Some(format!("{url}/client/v4"));
    }
}

/// Validates the keys of a `[[reconcile.zone]]` table, and reads its secret.
pub fn write_credentials(
    keys: &WriteKeys<'_>,
    document: &impl ConfigFile,
) -> anyhow::Result<WriteCredentials> {
    let token = keys
        .access_token
        .context("a Cloudflare zone needs `access_token`, an API token to write with")?;
    Ok(WriteCredentials {
        access_token: Some(document.secret(token)?),
        ..WriteCredentials::default()
    })
}

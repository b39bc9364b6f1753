//! The `[azure]` table of the config, and the variables of the azurerm provider.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use anyhow::Context;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use super::SignIn;
use crate::cloud::WriteCredentials;
use crate::config::{ConfigFile, WriteKeys, variable};
use crate::failure::Failure;

/// Turns Azure on, with `az login` if nothing else is set. Its credentials in the environment turn it on too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AzureTable {
    /// `false` turns it off, whatever is in the environment.
    enabled: Option<bool>,
    /// Further subscriptions for `discover` to list.
    #[serde(default)]
    discover_subscriptions: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct AzureAccess {
    pub is_on: bool,
    pub listed_subscriptions: BTreeSet<String>,
    pub(super) sign_in: SignIn,
    pub(super) endpoint: Option<String>,
    pub(super) rate: Option<NonZeroU32>,
}

impl AzureAccess {
    pub fn new(table: Option<&AzureTable>, rate: Option<NonZeroU32>) -> Self {
        let sign_in = SignIn::new(&BTreeMap::new());
        let subscriptions = table.iter().flat_map(|table| &table.discover_subscriptions);
        Self {
            is_on: table.map_or(sign_in.is_requested(), |table| table.enabled != Some(false)),
            listed_subscriptions: subscriptions.map(|id| id.to_lowercase()).collect(),
            sign_in,
            endpoint: variable("ARM_RESOURCE_MANAGER_ENDPOINT"),
            rate,
        }
    }

    pub fn simulate_at(&mut self, url: &str) {
        let sign_in = SignIn {
            authority: Some(url.to_owned()),
            ..SignIn::default()
        };
        self.sign_in = sign_in.with_secret("simulated", "simulated", "simulated");
        self.endpoint = Some(url.to_owned());
        self.is_on = true;
    }

    /// `json` is what `az ad sp create-for-rbac` prints, in either of its formats.
    pub(super) fn with_service_principal(&self, json: &SecretString) -> Result<Self, Failure> {
        let json: Value = serde_json::from_str(json.expose_secret()).unwrap_or_default();
        let names = [
            ["tenant", "tenantId"],
            ["appId", "clientId"],
            ["password", "clientSecret"],
        ];
        let [Some(tenant), Some(client), Some(secret)] =
            names.map(|names| names.iter().find_map(|name| json[name].as_str()))
        else {
            return Err(Failure::Credentials(
                "`credentials` must be the JSON that `az ad sp create-for-rbac` prints".into(),
            ));
        };
        Ok(Self {
            sign_in: self.sign_in.clone().with_secret(tenant, client, secret),
            ..self.clone()
        })
    }
}

/// Validates the keys of a `[[reconcile.zone]]` table, and reads its secret.
pub fn write_credentials(
    keys: &WriteKeys<'_>,
    document: &impl ConfigFile,
) -> anyhow::Result<WriteCredentials> {
    let json =
        document
            .secret(keys.credentials.context(
                "an Azure zone needs `credentials`, a service principal to write with",
            )?)?;
    AzureAccess::default().with_service_principal(&json)?;
    Ok(WriteCredentials {
        credentials: Some(json),
        ..WriteCredentials::default()
    })
}

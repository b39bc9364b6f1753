//! The `[api]` table.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use url::Url;
use zonedrift_model::AnyOf;
use zonedrift_sources::config::Secret;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiTable {
    #[serde(default, rename = "token")]
    #[schemars(with = "Option<Vec<TokenTable>>")]
    pub tokens: Vec<Spanned<TokenTable>>,
    /// Origins whose pages may call the API, such as `https://grafana.example.com`.
    pub cors_origins: Option<Vec<Url>>,
    /// When no token is set, the host names to accept in addition to localhost and the host of
    /// `public_url`.
    pub allowed_hosts: Option<Vec<String>>,
    /// The header in which a trusted proxy passes the user's name, which is recorded with the
    /// user's changes.
    pub user_header: Option<String>,
    /// The token with which HCP Terraform signs its run notifications.
    pub hcp_terraform_token: Option<Secret>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenTable {
    /// The token's name, which is recorded with every change made with it.
    pub name: String,
    pub secret: Secret,
    /// Default: read.
    pub access: Option<Access>,
    /// Limits the token to the states that have these labels. Each has one value, or a list of alternatives.
    pub labels: Option<BTreeMap<String, AnyOf<String>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
}

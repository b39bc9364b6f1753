//! The `[api]` table.

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use url::Url;
use zonedrift_sources::config::Secret;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiTable {
    #[serde(default, rename = "token")]
    #[schemars(with = "Option<Vec<TokenTable>>")]
    pub tokens: Vec<Spanned<TokenTable>>,
    /// Origins whose pages may call the API, such as `https://grafana.example.com`.
    pub cors_origins: Option<Vec<Url>>,
    /// With no token, the host names to answer to, besides localhost and that of `public_url`.
    pub allowed_hosts: Option<Vec<String>>,
    /// The header in which a trusted proxy names the user, for the record of who did what.
    pub user_header: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenTable {
    /// Recorded with everything that it changes.
    pub name: String,
    pub secret: Secret,
    /// Default: read.
    pub access: Option<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
}

use std::collections::BTreeMap;

use jiff::SignedDuration;
use zonedrift_model::{IgnoredTags, Provider};

use crate::ignore::{DriftIgnore, IgnoreRules};
use crate::rules::RuleSet;

/// The settings that affect an evaluation.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub rules: RuleSet,
    /// How long before expiry to report a certificate. The default depends on the certificate's
    /// lifetime.
    pub expiry_warnings: BTreeMap<Provider, SignedDuration>,
    pub external_dns: ExternalDns,
    /// Whether to query live DNS for names outside the watched zones.
    pub resolve: bool,
    /// Ignored tags from the providers' environment variables.
    pub ignored_tags: IgnoredTags,
    pub ignore: IgnoreRules,
    pub driftignore: DriftIgnore,
}

/// The flags of external-dns that change where its ownership markers are.
#[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExternalDns {
    pub txt_prefixes: Vec<String>,
    pub txt_suffixes: Vec<String>,
    pub txt_wildcard_replacement: Option<String>,
}

use std::collections::BTreeMap;

use jiff::SignedDuration;
use zonedrift_model::{CloudListing, IgnoredTags, Provider};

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
    pub discovery: Discovery,
    /// The providers that are only read on request, and have not been requested.
    pub providers_off: Vec<Provider>,
    /// Ignored tags from the providers' environment variables.
    pub ignored_tags: IgnoredTags,
    pub ignore: IgnoreRules,
    pub driftignore: DriftIgnore,
}

impl Options {
    /// A plan may create the bucket that its record points at, so targets are not checked.
    pub fn for_plans(mut self) -> Self {
        self.discovery.checks_targets = false;
        self
    }
}

/// The flags of external-dns that change where its ownership markers are.
#[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExternalDns {
    pub txt_prefixes: Vec<String>,
    pub txt_suffixes: Vec<String>,
    pub txt_wildcard_replacement: Option<String>,
}

/// Which listings of accounts are read.
#[derive(Clone, Debug, Default)]
pub struct Discovery {
    /// Look for zones and certificates that no state mentions.
    pub finds_unmanaged: bool,
    /// Ask the clouds whether the resources that records point at are gone.
    pub checks_targets: bool,
    /// The listings of accounts that the config asks for, whether or not a state uses their provider.
    pub configured: Vec<CloudListing>,
}

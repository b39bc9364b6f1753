use jiff::SignedDuration;

use crate::ignore::{DriftIgnore, IgnoreRule};
use crate::rules::RuleSet;

#[derive(Clone, Debug)]
pub struct Options {
    pub rules: RuleSet,
    /// ACM starts to renew 45 days ahead, so under 30 left means that renewal is stuck.
    pub aws_expiry_warning: SignedDuration,
    /// Google starts to renew about 30 days ahead.
    pub google_expiry_warning: SignedDuration,
    pub external_dns: ExternalDns,
    /// Ask live DNS about names that no watched zone answers for.
    pub resolve: bool,
    pub ignore: Vec<IgnoreRule>,
    pub driftignore: DriftIgnore,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rules: RuleSet::default(),
            aws_expiry_warning: days(30),
            google_expiry_warning: days(21),
            external_dns: ExternalDns::default(),
            resolve: false,
            ignore: Vec::new(),
            driftignore: DriftIgnore::default(),
        }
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

pub const fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(count * 24)
}

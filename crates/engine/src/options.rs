use jiff::SignedDuration;

use crate::ignore::{DriftIgnore, IgnoreRules};
use crate::rules::RuleSet;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub rules: RuleSet,
    /// How long before expiry to report a certificate. Unset, it follows the certificate's lifetime.
    pub aws_expiry_warning: Option<SignedDuration>,
    pub google_expiry_warning: Option<SignedDuration>,
    pub external_dns: ExternalDns,
    /// Ask live DNS about names that no watched zone answers for.
    pub resolve: bool,
    /// The tag keys that the AWS provider's variables ignore; a prefix ends in `*`.
    pub aws_ignore_tags: Vec<String>,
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

pub const fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(count * 24)
}

//! An IAM role.

use serde::Deserialize;

/// A role that can be assumed. It may read all of the account in its ARN.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    pub arn: String,
    /// What its trust policy demands.
    pub external_id: Option<String>,
    /// The one account that may assume it. Without this, any may.
    pub trusts: Option<String>,
    /// How long its credentials last; an hour if unset.
    pub session_seconds: Option<u32>,
}

impl Role {
    pub(super) fn admits(&self, caller: &str, external_id: Option<&str>) -> bool {
        self.trusts
            .as_deref()
            .is_none_or(|trusted| trusted == caller)
            && self
                .external_id
                .as_deref()
                .is_none_or(|demanded| Some(demanded) == external_id)
    }
}

//! The equivalence rules, one to a file. Each rewrites a spelling into its canonical form, and two
//! values are equal when they are the same after every rule.

mod alias_dualstack;
mod alias_zone_id;
pub(crate) mod balancer;
mod hex_case;
mod ip_spelling;
mod key_algorithm;
mod name_case;
mod name_escape;
mod primary_name;
pub(crate) mod reserved_tags;
mod self_link;
mod service_default;
mod svc_params;
mod trailing_dot;
mod txt_chunks;
mod txt_quoting;
pub(crate) mod unset;
mod value_order;

use crate::compare::term::{Context, Term};

/// In the order in which they are applied.
pub const ALL: &[Rule] = &[
    unset::RULE,
    service_default::RULE,
    primary_name::RULE,
    name_escape::RULE,
    name_case::RULE,
    trailing_dot::RULE,
    alias_dualstack::RULE,
    alias_zone_id::RULE,
    ip_spelling::RULE,
    txt_quoting::RULE,
    txt_chunks::RULE,
    hex_case::RULE,
    svc_params::RULE,
    self_link::RULE,
    key_algorithm::RULE,
    reserved_tags::RULE,
    value_order::RULE,
];

/// The three texts are Markdown, from which `zonedrift rules` and the manual are generated.
#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub role: Role,
    pub forgives: &'static str,
    /// The near misses: a rule that is too generous hides real drift.
    pub reports: &'static str,
    pub why: &'static str,
    pub(crate) rewrite: fn(&mut Term, &Context<'_>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// What it forgives is listed in reports.
    Listed,
    /// It applies to nearly everything, so listing it would be noise.
    Silent,
    /// Silent, and part of how values are read, so it cannot be switched off.
    Fixed,
}

#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    #[error("there is no rule `{0}`; `zonedrift rules` lists them")]
    Unknown(String),
    #[error("rule `{0}` is part of how values are read, and cannot be switched off")]
    Fixed(String),
}

pub fn find(id: &str) -> Result<&'static Rule, RuleError> {
    ALL.iter()
        .find(|rule| rule.id == id)
        .ok_or_else(|| RuleError::Unknown(id.to_owned()))
}

/// The rules in force.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct RuleSet(Vec<&'static Rule>);

impl RuleSet {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &'static Rule> {
        self.0.iter().copied()
    }
}

impl Default for RuleSet {
    fn default() -> Self {
        Self(ALL.iter().collect())
    }
}

/// Every rule but those with the given ids.
impl TryFrom<Vec<String>> for RuleSet {
    type Error = RuleError;

    fn try_from(disabled: Vec<String>) -> Result<Self, RuleError> {
        for id in &disabled {
            if find(id)?.role == Role::Fixed {
                return Err(RuleError::Fixed(id.clone()));
            }
        }
        Ok(Self(
            ALL.iter()
                .filter(|rule| !disabled.iter().any(|id| id == rule.id))
                .collect(),
        ))
    }
}

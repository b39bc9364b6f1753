//! The equivalence rules that apply to every provider, one per file. Each rewrites a value into its
//! canonical form, and two values are equal if they match after all the rules.

mod hex_case;
mod ip_spelling;
mod name_case;
mod name_escape;
mod reserved_tags;
mod service_default;
mod svc_params;
mod trailing_dot;
mod txt_chunks;
mod txt_quoting;
pub(crate) mod unset;
mod value_order;

use std::collections::BTreeMap;

use zonedrift_model::Provider;
pub use zonedrift_model::rule::{Role, Rule};

/// Within a phase they are applied in this order, and before the provider's own.
const COMMON: &[Rule] = &[
    unset::RULE,
    service_default::RULE,
    name_escape::RULE,
    name_case::RULE,
    trailing_dot::RULE,
    ip_spelling::RULE,
    txt_quoting::RULE,
    txt_chunks::RULE,
    hex_case::RULE,
    svc_params::RULE,
    reserved_tags::RULE,
    value_order::RULE,
];

/// The common rules, and those of every provider.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    COMMON
        .iter()
        .chain(Provider::dialects().flat_map(|dialect| dialect.rules))
}

#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    #[error("there is no rule `{0}`; `zonedrift rules` lists them")]
    Unknown(String),
    #[error("rule `{0}` is part of how values are read, and cannot be switched off")]
    Fixed(String),
}

pub fn find(id: &str) -> Result<&'static Rule, RuleError> {
    all()
        .find(|rule| rule.id == id)
        .ok_or_else(|| RuleError::Unknown(id.to_owned()))
}

/// The enabled rules.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct RuleSet(BTreeMap<Provider, Vec<&'static Rule>>);

impl RuleSet {
    fn without(disabled: &[String]) -> Self {
        let of_provider = |provider: Provider| {
            let mut rules = Vec::from_iter(COMMON.iter().chain(provider.dialect().rules));
            rules.retain(|rule| !disabled.iter().any(|id| id == rule.id));
            rules.sort_by_key(|rule| rule.phase);
            (provider, rules)
        };
        Self(Provider::all().map(of_provider).collect())
    }

    /// In the order in which they are applied.
    pub(crate) fn of(&self, provider: Provider) -> &[&'static Rule] {
        self.0.get(&provider).map_or(&[], Vec::as_slice)
    }
}

impl Default for RuleSet {
    fn default() -> Self {
        Self::without(&[])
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
        Ok(Self::without(&disabled))
    }
}

//! Hides what a state marks as sensitive.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::Value;
use zonedrift_model::settings::unmerged;
use zonedrift_model::{DnsName, FieldDiff, RecordKey};

use crate::Estate;
use crate::draft::Problem;
use crate::estate::Owner;

/// What stands in for a sensitive value.
pub const CONCEALED: &str = "(sensitive)";
/// The attributes that say what a record answers with.
const VALUE_FIELDS: [&str; 5] =
    ["records", "rrdatas", "alias", "routing_policy", "resource_record_set"];

pub fn conceal(value: &mut Value) {
    if !value.is_null() {
        *value = CONCEALED.into();
    }
}

/// The live value is as secret as the declared one.
pub fn conceal_both(diff: &mut FieldDiff) {
    conceal(&mut diff.expected);
    conceal(&mut diff.actual);
}

impl Owner<'_> {
    pub fn is_sensitive(&self, field: &str) -> bool {
        let marks = |name: &String| unmerged(name) == field || name == "resource_record_set";
        self.resource.sensitive.iter().any(marks)
            || self.shares_a_secret && VALUE_FIELDS.contains(&field)
    }

    pub fn hides_values(&self) -> bool {
        VALUE_FIELDS.iter().any(|field| self.is_sensitive(field))
    }

    pub fn conceal(&self, diff: &mut FieldDiff) {
        if self.is_sensitive(&diff.field) {
            conceal_both(diff);
        }
    }
}

/// Whether a check across sources may show the values of one live record.
#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    Plain,
    Sensitive,
}

impl Secrecy {
    pub fn show(self, value: impl Display) -> String {
        match self {
            Self::Plain => value.to_string(),
            Self::Sensitive => CONCEALED.to_owned(),
        }
    }

    pub fn guard(self, mut problem: Problem) -> Problem {
        if self == Self::Sensitive {
            problem.fields.iter_mut().for_each(conceal_both);
        }
        problem
    }
}

impl Estate<'_> {
    /// A mark in any zone counts: a record that is declared in the wrong one is no less secret.
    pub(crate) fn secrecy(&self, name: &DnsName, record_type: &str) -> Secrecy {
        let sets = self.sensitive_sets.get_or_init(|| self.find_sensitive_sets());
        match sets.contains(&RecordKey::new(name.clone(), record_type, None)) {
            true => Secrecy::Sensitive,
            false => Secrecy::Plain,
        }
    }

    fn find_sensitive_sets(&self) -> BTreeSet<RecordKey> {
        let scopes = self.zones.values().filter(|scope| scope.has_secrets);
        (scopes.flat_map(|scope| scope.claims.iter()))
            .filter(|(_, claims)| claims.iter().any(|claim| claim.owner.hides_values()))
            .map(|(key, _)| RecordKey::new(key.name.clone(), key.record_type.as_str(), None))
            .collect()
    }
}

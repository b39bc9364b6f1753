//! The checks across sources read live records, whose values a state may mark as sensitive.

use std::collections::BTreeSet;
use std::fmt::Display;

use zonedrift_model::{DnsName, RecordData, RecordKey};

use crate::Estate;
use crate::draft::{CONCEALED, Problem, conceal};
use crate::estate::Owned;

/// The attributes that say what a record answers with.
const VALUE_FIELDS: [&str; 4] = ["records", "rrdatas", "alias", "routing_policy"];

/// Whether a finding may show the values of one record.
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

    /// Hides both sides, since what the record should hold is what its state declares.
    pub fn guard(self, mut problem: Problem) -> Problem {
        for diff in problem.fields.iter_mut().filter(|_| self == Self::Sensitive) {
            conceal(&mut diff.expected);
            conceal(&mut diff.actual);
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
        let is_marked = |claim: &Owned<'_, RecordData>| {
            VALUE_FIELDS.iter().any(|field| claim.owner.is_sensitive(field))
        };
        (self
            .zones
            .values()
            .filter(|scope| scope.has_secrets)
            .flat_map(|scope| scope.claims.iter()))
        .filter(|(_, claims)| claims.iter().any(is_marked))
        .map(|(key, _)| RecordKey::new(key.name.clone(), key.record_type.as_str(), None))
        .collect()
    }
}

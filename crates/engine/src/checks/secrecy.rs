//! The checks across sources read live records, whose values a state may mark as sensitive.

use std::fmt::Display;

use zonedrift_model::{DnsName, RecordKey};

use crate::Estate;
use crate::draft::{CONCEALED, Problem, conceal};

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
        let first = RecordKey::new(name.clone(), record_type, None);
        let sets = self.zones.values().flat_map(|scope| {
            let from_here = scope.claims.range::<RecordKey, _>(&first..);
            from_here.take_while(|(key, _)| key.name == *name && key.is(record_type))
        });
        let mut owners = sets.flat_map(|(_, claims)| claims).map(|claim| claim.owner);
        match owners.any(|owner| VALUE_FIELDS.iter().any(|field| owner.is_sensitive(field))) {
            true => Secrecy::Sensitive,
            false => Secrecy::Plain,
        }
    }
}

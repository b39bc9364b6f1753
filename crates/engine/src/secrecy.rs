//! Hides what a state marks as sensitive.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::Value;
use zonedrift_model::settings::unmerged;
use zonedrift_model::{DnsName, FieldDiff, RecordData, RecordKey, Subject};

use crate::Estate;
use crate::draft::Problem;
use crate::estate::{Owned, Owner};

/// What stands in for a sensitive value.
pub const CONCEALED: &str = "(sensitive)";
/// The attributes that say what a record answers with.
const VALUE_FIELDS: [&str; 5] = [
    "records",
    "rrdatas",
    "alias",
    "routing_policy",
    "resource_record_set",
];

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
    fn is_sensitive(&self, field: &str) -> bool {
        let marks = |name: &String| unmerged(name) == field || name == "resource_record_set";
        self.resource.sensitive.iter().any(marks)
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
        if self
            .sensitive_sets()
            .contains(&RecordKey::new(name.clone(), record_type, None))
        {
            Secrecy::Sensitive
        } else {
            Secrecy::Plain
        }
    }

    /// Whether one field of a record with these owners must be concealed.
    pub(crate) fn hides(
        &self,
        key: &RecordKey,
        claims: &[Owned<'_, RecordData>],
        field: &str,
    ) -> bool {
        claims.iter().any(|claim| claim.owner.is_sensitive(field)) || self.hides_value(key, field)
    }

    pub(crate) fn conceal(
        &self,
        subject: &Subject,
        owner: Option<Owner<'_>>,
        diff: &mut FieldDiff,
    ) {
        if owner.is_some_and(|owner| owner.is_sensitive(&diff.field))
            || matches!(subject, Subject::Record(_, key) if self.hides_value(key, &diff.field))
        {
            conceal_both(diff);
        }
    }

    fn hides_value(&self, key: &RecordKey, field: &str) -> bool {
        VALUE_FIELDS.contains(&field)
            && self.secrecy(&key.name, key.record_type.as_str()) == Secrecy::Sensitive
    }

    /// The name and type of each set whose values some state marks as sensitive.
    pub(crate) fn sensitive_sets(&self) -> &BTreeSet<RecordKey> {
        let is_marked = |claim: &Owned<'_, RecordData>| {
            VALUE_FIELDS
                .iter()
                .any(|field| claim.owner.is_sensitive(field))
        };
        self.sensitive_sets.get_or_init(|| {
            let scopes = self.zones.values().filter(|scope| scope.has_secrets);
            scopes
                .flat_map(|scope| scope.claims.iter())
                .filter(|(_, claims)| claims.iter().any(is_marked))
                .map(|(key, _)| RecordKey::new(key.name.clone(), key.record_type.as_str(), None))
                .collect()
        })
    }
}

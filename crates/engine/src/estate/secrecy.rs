//! Hides what a state marks as sensitive.

use std::collections::BTreeSet;
use std::fmt::Display;

use zonedrift_model::{DnsName, FieldDiff, Provider, RecordData, RecordKey, Subject};

use super::{Estate, Owned, Owner};
use crate::conceal::{CONCEALED, conceal_both};

/// Whether an attribute says what a record answers with, at any provider.
fn is_answer_field(field: &str) -> bool {
    Provider::dialects().any(|dialect| dialect.records.answer_fields.contains(&field))
}

impl Owner<'_> {
    /// A mark on an exclusive list covers every field of its records.
    fn is_sensitive(&self, field: &str) -> bool {
        let dialect = self.resource.declared.provider().dialect();
        let marks = |name: &String| {
            dialect.compared_field(name) == field || dialect.exclusive_list_field() == Some(name)
        };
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
        is_answer_field(field)
            && self.secrecy(&key.name, key.record_type.as_str()) == Secrecy::Sensitive
    }

    /// The name and type of each set whose values some state marks as sensitive.
    pub(crate) fn sensitive_sets(&self) -> &BTreeSet<RecordKey> {
        let is_marked = |claim: &Owned<'_, RecordData>| {
            claim
                .owner
                .resource
                .sensitive
                .iter()
                .any(|field| is_answer_field(field))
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

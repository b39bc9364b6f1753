//! Redacts the values that a state marks as sensitive.

use std::collections::BTreeSet;
use std::fmt::Display;

use zonedrift_model::{DnsName, FieldDiff, Provider, RecordData, RecordKey, Records, Subject};

use super::{Claimed, Estate, Owner};
use crate::redact::{REDACTED, redact_both};

/// Whether the attribute holds record values, for any provider.
fn is_answer_field(field: &str) -> bool {
    Provider::dialects().any(|dialect| dialect.records.answer_fields.contains(&field))
}

impl Owner<'_> {
    /// If an exclusive list is marked sensitive, so is every field of its records.
    fn is_sensitive(&self, field: &str) -> bool {
        let dialect = self.resource.declared.provider().dialect();
        let covers_field = |name: &String| {
            dialect.compared_field(name) == field || dialect.exclusive_list_field() == Some(name)
        };
        self.resource.metadata.sensitive.iter().any(covers_field)
    }
}

/// Whether a DNS or certificate check may show the values of a live record.
#[derive(Clone, Copy, PartialEq)]
pub enum Sensitivity {
    Plain,
    Sensitive,
}

impl Sensitivity {
    /// The value, or a placeholder if it is sensitive.
    pub fn show(self, value: impl Display) -> String {
        match self {
            Self::Plain => value.to_string(),
            Self::Sensitive => REDACTED.to_owned(),
        }
    }
}

impl Estate<'_> {
    /// Looks in every zone, since a record that is declared in the wrong zone is still sensitive.
    pub(crate) fn sensitivity(&self, name: &DnsName, record_type: &str) -> Sensitivity {
        if self
            .sensitive_sets()
            .contains(&RecordKey::new(name.clone(), record_type, None))
        {
            Sensitivity::Sensitive
        } else {
            Sensitivity::Plain
        }
    }

    /// Whether one field of a record with these owners must be redacted.
    pub(crate) fn must_redact(
        &self,
        key: &RecordKey,
        claims: &[Claimed<'_, RecordData>],
        field: &str,
    ) -> bool {
        claims.iter().any(|claim| claim.owner.is_sensitive(field))
            || self.is_sensitive_value(key, field)
    }

    pub(crate) fn redact(&self, subject: &Subject, owner: Option<Owner<'_>>, diff: &mut FieldDiff) {
        let is_secret_value = match subject {
            Subject::Record(_, key) => self.is_sensitive_value(key, &diff.field),
            _ => false,
        };
        if is_secret_value || owner.is_some_and(|owner| owner.is_sensitive(&diff.field)) {
            redact_both(diff);
        }
    }

    fn is_sensitive_value(&self, key: &RecordKey, field: &str) -> bool {
        is_answer_field(field)
            && self.sensitivity(&key.name, key.record_type.as_str()) == Sensitivity::Sensitive
    }

    /// Makes each estate redact what either marks as sensitive, and the values of `further` too.
    pub(crate) fn share_sensitive_sets<'k>(
        &mut self,
        other: &mut Self,
        further: impl Iterator<Item = &'k RecordKey>,
    ) {
        let mut both = self.sensitive_sets() | other.sensitive_sets();
        both.extend(
            further.map(|key| RecordKey::new(key.name.clone(), key.record_type.as_str(), None)),
        );
        self.sensitive_sets = both.clone().into();
        other.sensitive_sets = both.into();
    }

    /// The name and type of each set whose values some state marks as sensitive.
    pub(crate) fn sensitive_sets(&self) -> &BTreeSet<RecordKey> {
        let is_marked = |claim: &Claimed<'_, RecordData>| {
            claim
                .owner
                .resource
                .metadata
                .sensitive
                .iter()
                .any(|field| is_answer_field(field))
        };
        self.sensitive_sets.get_or_init(|| {
            let mut sensitive = BTreeSet::new();
            for (zone, scope) in self
                .zones
                .iter()
                .filter(|(_, scope)| scope.has_sensitive_values)
            {
                let marked = Vec::from_iter(
                    scope
                        .claims
                        .iter()
                        .filter(|(_, claims)| claims.iter().any(is_marked))
                        .map(|(key, _)| key),
                );
                // A record with an id keeps its value when it is renamed.
                let ids = BTreeSet::from_iter(marked.iter().map(|key| &key.set_identifier));
                let live = self
                    .records(zone)
                    .found()
                    .filter(|_| zone.provider().has_record_ids())
                    .into_iter()
                    .flat_map(Records::iter);
                let renamed = live
                    .map(|set| &set.key)
                    .filter(|key| ids.contains(&key.set_identifier));
                sensitive.extend(
                    marked
                        .iter()
                        .copied()
                        .chain(renamed)
                        .map(RecordKey::name_and_type),
                );
            }
            sensitive
        })
    }
}

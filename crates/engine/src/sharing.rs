//! Recognises the copy of a state that a migration to another backend left behind.

use std::collections::BTreeSet;

use zonedrift_model::{SourceId, State};

use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// A state's name, and an address in it.
type Declarer<'a> = (&'a str, &'a str);

impl Estate<'_> {
    /// A note for each pair of states that have one lineage and declare the same thing at the same
    /// address. The lineage alone proves nothing, since states are also split by copying them.
    pub(crate) fn state_copies(&self, evaluation: &Evaluation) -> Vec<String> {
        let mut pairs = BTreeSet::new();
        let mut add = |owners: Vec<Declarer<'_>>| {
            for (index, (state, address)) in owners.iter().enumerate() {
                let is_copy = |(other, its_address): &&Declarer<'_>| {
                    its_address == address && self.have_one_lineage(state, other)
                };
                let copy = owners[index + 1..].iter().find(is_copy);
                pairs.extend(copy.map(|(other, _)| (state.to_string(), other.to_string())));
            }
        };
        for record in &evaluation.shared {
            add(record
                .owners
                .iter()
                .map(|each| (&*each.state, &*each.address))
                .collect());
        }
        for detection in &evaluation.detections {
            add(detection
                .finding
                .claims
                .iter()
                .map(|each| (&*each.state, &*each.address))
                .collect());
        }
        for claims in self.objects.values() {
            add(claims.iter().map(|claim| claim.owner.sort_key()).collect());
        }
        pairs
            .iter()
            .map(|(a, b)| self.describe_copies(a, b))
            .collect()
    }

    fn state(&self, name: &str) -> Option<&State> {
        self.inventory.get(&SourceId::state(name))?.declared()
    }

    fn have_one_lineage(&self, a: &str, b: &str) -> bool {
        let lineage = |name| self.state(name).map_or("", |state| &state.lineage);
        !lineage(a).is_empty() && lineage(a) == lineage(b)
    }

    fn describe_copies(&self, a: &str, b: &str) -> String {
        let serial = |name| self.state(name)?.serial;
        let stale_copy = |old: &str, new: &str| {
            format!(
                "{old} looks like a stale copy of {new}: it has the same lineage and a lower serial. \
                 If it is no longer applied, stop watching it, but do not destroy it."
            )
        };
        match serial(a).zip(serial(b)) {
            Some((first, second)) if first < second => stale_copy(a, b),
            Some((first, second)) if first > second => stale_copy(b, a),
            _ => format!(
                "{a} and {b} have the same lineage, so one is probably a stale copy of the other. \
                 Stop watching the one that is no longer applied, but do not destroy it."
            ),
        }
    }
}

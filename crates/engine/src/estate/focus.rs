//! Limits an evaluation to what a change in some zones can affect.

use std::collections::{BTreeSet, HashSet};

use zonedrift_model::{DnsName, ZoneId};

/// The zones that a plan changes.
#[derive(Clone)]
pub struct Focus {
    pub zones: BTreeSet<ZoneId>,
    pub names: HashSet<String>,
}

impl Focus {
    /// Whether `name` is in one of the zones, or in a zone below one.
    pub fn contains(&self, name: &DnsName) -> bool {
        let mut suffixes =
            std::iter::successors(Some(name.as_str()), |rest| Some(rest.split_once('.')?.1));
        suffixes.any(|suffix| self.names.contains(suffix))
    }
}

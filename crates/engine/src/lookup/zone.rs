//! What one zone's own servers answer.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use zonedrift_model::{DnsName, RecordSet, Records, Shared, ZoneId};

/// A zone whose records were read.
pub struct ListedZone<'a> {
    pub id: &'a ZoneId,
    pub name: DnsName,
    pub records: &'a Records,
    /// Every name that has a record below it. Built lazily, since only wildcard lookups need it.
    ancestors: OnceLock<HashSet<DnsName>>,
}

/// The record sets that a zone gives for one name.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub zone: &'a ListedZone<'a>,
    /// The name's own sets, or those of the wildcard that covers it.
    pub sets: &'a [Shared<RecordSet>],
}

impl<'a> Node<'a> {
    pub fn of_type(self, record_type: &'a str) -> impl Iterator<Item = &'a RecordSet> {
        self.sets
            .iter()
            .map(AsRef::as_ref)
            .filter(move |set| set.key.is(record_type))
    }

    pub fn has(self, record_type: &str) -> bool {
        self.sets.iter().any(|set| set.key.is(record_type))
    }

    /// The hosts that its CNAME or NS sets name.
    pub fn hosts(self, record_type: &'a str) -> BTreeSet<DnsName> {
        self.of_type(record_type)
            .flat_map(|set| self.zone.hosts(set))
            .collect()
    }
}

impl<'a> ListedZone<'a> {
    pub fn new(id: &'a ZoneId, name: DnsName, records: &'a Records) -> Self {
        Self {
            id,
            name,
            records,
            ancestors: OnceLock::new(),
        }
    }

    /// The record sets at exactly this name, ignoring delegations and wildcards.
    pub fn at(&self, name: &DnsName) -> Node<'_> {
        Node {
            zone: self,
            sets: self.records.at(name),
        }
    }

    /// Whether an NS set below the apex delegates `name` to other servers.
    pub fn delegates(&self, name: &DnsName) -> bool {
        let mut below_apex = name
            .self_and_ancestors()
            .take_while(|suffix| *suffix != self.name);
        below_apex.any(|suffix| self.at(&suffix).has("NS"))
    }

    /// The answer according to RFC 4592, and an alternative if the provider may give that instead.
    ///
    /// A wildcard does not cover a name that has records at or below it, nor anything under that
    /// name. Some providers ignore this rule for a name that only has records below it.
    pub fn answer(&self, name: &DnsName) -> (Node<'_>, Option<Node<'_>>) {
        let own = self.at(name);
        for step in name
            .self_and_ancestors()
            .take_while(|step| *step != self.name)
        {
            if !self.records.at(&step).is_empty() {
                break;
            }
            let Some(parent) = step.parent() else { break };
            let wildcard = self.at(&parent.wildcard());
            if wildcard.sets.is_empty() {
                continue;
            }
            if !self.has_records_below(&step) {
                return (wildcard, None);
            }
            let zones = &self.id.provider().dialect().zones;
            return (
                own,
                zones.wildcard_may_cover_empty_names.then_some(wildcard),
            );
        }
        (own, None)
    }

    fn has_records_below(&self, name: &DnsName) -> bool {
        let collect = || {
            self.records
                .iter()
                .flat_map(|set| set.key.name.self_and_ancestors().skip(1))
                .collect()
        };
        self.ancestors.get_or_init(collect).contains(name)
    }

    pub fn hosts<'s>(&self, set: &'s RecordSet) -> impl Iterator<Item = DnsName> + use<'s> {
        hosts(self.id, set)
    }
}

/// The hosts that a CNAME, NS or alias record points at.
pub fn hosts<'s>(zone: &ZoneId, set: &'s RecordSet) -> impl Iterator<Item = DnsName> + use<'s> {
    let escapes = zone.provider().escapes();
    let spellings = set
        .all_values()
        .chain(set.data.alias.iter().map(|alias| alias.name.as_str()));
    spellings.filter_map(move |host| DnsName::parse(host.trim(), escapes).ok())
}

//! What one zone's own servers answer.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use zonedrift_model::{DnsName, RecordSet, Records, Shared, ZoneId};

use super::Proxy;

/// A zone whose records were read.
pub struct ListedZone<'a> {
    pub id: &'a ZoneId,
    pub name: DnsName,
    pub records: &'a Records,
    pub proxy: Option<Proxy>,
    /// The zone's own NS set, if that is not among its records.
    pub unlisted_name_servers: Option<&'a BTreeSet<DnsName>>,
    /// Every name that has a record below it. Built lazily, since only wildcard lookups need it.
    ancestors: OnceLock<HashSet<DnsName>>,
}

/// The record sets that a zone gives for one name.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub zone: &'a ListedZone<'a>,
    /// The name's own sets, or those of the wildcard that covers it.
    sets: &'a [Shared<RecordSet>],
}

impl<'a> Node<'a> {
    /// An empty set counts as absent.
    pub fn sets(self) -> impl Iterator<Item = &'a RecordSet> {
        self.sets
            .iter()
            .map(AsRef::as_ref)
            .filter(|set: &&RecordSet| !set.data.is_empty_set())
    }

    pub fn is_empty(self) -> bool {
        self.sets().next().is_none()
    }

    pub fn of_type(self, record_type: &'a str) -> impl Iterator<Item = &'a RecordSet> {
        self.sets().filter(move |set| set.key.is(record_type))
    }

    pub fn has(self, record_type: &str) -> bool {
        self.sets().any(|set| set.key.is(record_type))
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
            proxy: None,
            unlisted_name_servers: None,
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

    /// The servers in the zone's own NS set.
    pub fn apex_servers(&self) -> BTreeSet<DnsName> {
        self.unlisted_name_servers
            .cloned()
            .unwrap_or_else(|| self.at(&self.name).hosts("NS"))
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
            if !self.at(&step).is_empty() {
                break;
            }
            let Some(parent) = step.parent() else { break };
            let wildcard = self.at(&parent.wildcard());
            if wildcard.is_empty() {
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
                .filter(|set| !set.data.is_empty_set())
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

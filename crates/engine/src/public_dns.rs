//! What the internet would be told, as far as the watched public zones of both clouds can say.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::routing::Routing;
use zonedrift_model::{DnsName, Need, Part, RecordSet, Records, Shared, ZoneId};

use crate::Estate;
use crate::estate::{Seen, ZoneScope};

/// Reserved for private use, or so widely used that way that they will never be delegated.
const PRIVATE_SUFFIXES: &[&str] = &[
    "alt",
    "consul",
    "corp",
    "home",
    "home.arpa",
    "internal",
    "intranet",
    "lan",
    "local",
    "localdomain",
    "localhost",
    "onion",
    "private",
];

/// Whether only a resolver inside some network could know the name, so that live DNS is no judge.
pub fn is_private_use(name: &DnsName) -> bool {
    name.lineage().any(|suffix| PRIVATE_SUFFIXES.contains(&suffix.as_str()))
}

pub struct PublicDns<'a> {
    /// Several zones may share a name. `None` stands for one whose records, or whose being public,
    /// cannot be seen.
    zones: BTreeMap<DnsName, Vec<Option<PublicZone<'a>>>>,
}

#[derive(Clone)]
pub struct PublicZone<'a> {
    pub id: &'a ZoneId,
    pub name: DnsName,
    pub records: &'a Records,
}

/// In the order in which they prevail among zones of one name: one that passes is enough.
#[derive(Clone, PartialEq)]
pub enum Verdict<P> {
    Pass,
    /// A zone that might answer could not be read.
    Blind,
    /// No watched zone answers for the name.
    Elsewhere,
    Fail(P),
}

impl<P> Verdict<P> {
    fn rank(&self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Blind => 1,
            Self::Elsewhere => 2,
            Self::Fail(_) => 3,
        }
    }

    pub fn map<Q>(self, convert: impl FnOnce(P) -> Q) -> Verdict<Q> {
        match self {
            Self::Pass => Verdict::Pass,
            Self::Blind => Verdict::Blind,
            Self::Elsewhere => Verdict::Elsewhere,
            Self::Fail(problem) => Verdict::Fail(convert(problem)),
        }
    }
}

/// The zones that a lookup consulted, which become the needs of its finding.
pub type Needs = BTreeSet<Need>;

impl<'a> PublicDns<'a> {
    pub fn new(estate: &Estate<'a>) -> Self {
        let mut zones: BTreeMap<DnsName, Vec<_>> = BTreeMap::new();
        for (&id, scope) in &estate.zones {
            let described = match estate.zone(id) {
                Seen::Found(zone) => Some(zone),
                Seen::Unknown => scope.declared,
                Seen::Gone => continue,
            };
            match (described, estate.records(id)) {
                (Some(zone), _) if zone.private => {}
                (Some(zone), Seen::Found(records)) => {
                    let public = PublicZone { id, name: zone.name.clone(), records };
                    zones.entry(zone.name.clone()).or_default().push(Some(public));
                }
                _ => {
                    possible_names(scope).for_each(|name| zones.entry(name).or_default().push(None))
                }
            }
        }
        Self { zones }
    }

    /// Every public zone whose records were read.
    pub fn zones(&self) -> impl Iterator<Item = &PublicZone<'a>> {
        self.zones.values().flatten().flatten()
    }

    /// Whether a watched zone that is or may be public has exactly this name.
    pub fn has_zone(&self, name: &DnsName) -> bool {
        self.zones.contains_key(name)
    }

    /// Applies `test` to the zone that answers for `name`: the one with the longest matching
    /// suffix, so that a record left behind in a parent is hidden by the child.
    pub fn judge<P>(
        &self,
        name: &DnsName,
        needs: &mut Needs,
        mut test: impl FnMut(&PublicZone<'a>, &mut Needs) -> Verdict<P>,
    ) -> Verdict<P> {
        let namesakes = name.lineage().find_map(|suffix| self.zones.get(&suffix));
        let verdicts = namesakes.into_iter().flatten().map(|zone| {
            let Some(zone) = zone else { return Verdict::Blind };
            needs.insert(Need::Part(Part::Records(zone.id.clone())));
            if zone.delegates(name) { Verdict::Elsewhere } else { test(zone, needs) }
        });
        verdicts.min_by_key(Verdict::rank).unwrap_or(Verdict::Elsewhere)
    }
}

/// A zone whose name could not be read may have any name that all its declared records end in.
fn possible_names<'s>(scope: &'s ZoneScope<'_>) -> impl Iterator<Item = DnsName> + 's {
    let first = scope.name.is_none().then(|| scope.claims.keys().next()).flatten();
    let suffixes = first.into_iter().flat_map(|key| key.name.lineage());
    let shared =
        suffixes.filter(|suffix| scope.claims.keys().all(|key| key.name.is_within(suffix)));
    scope.name.clone().into_iter().chain(shared)
}

impl<'a> PublicZone<'a> {
    /// Whether an NS set below the apex hands `name` to other servers.
    fn delegates(&self, name: &DnsName) -> bool {
        let mut below_apex = name.lineage().take_while(|suffix| *suffix != self.name);
        below_apex.any(|suffix| self.sets(&suffix, "NS").next().is_some())
    }

    pub fn sets<'t>(
        &self,
        name: &DnsName,
        record_type: &'t str,
    ) -> impl Iterator<Item = &'a RecordSet> + use<'a, 't> {
        self.records.at(name).iter().map(AsRef::as_ref).filter(move |set| set.key.is(record_type))
    }

    /// The sets at `name` or, if it has none at all, those of the nearest wildcard above it.
    pub fn answering(&self, name: &DnsName) -> &'a [Shared<RecordSet>] {
        let above = name.lineage().skip(1).take_while(|suffix| suffix.is_within(&self.name));
        let mut names = std::iter::once(name.clone()).chain(above.map(|suffix| suffix.wildcard()));
        names
            .find_map(|name| Some(self.records.at(&name)).filter(|sets| !sets.is_empty()))
            .unwrap_or(&[])
    }

    /// The hosts that a CNAME or NS set names, or that an alias stands for.
    pub fn hosts(&self, set: &'a RecordSet) -> impl Iterator<Item = DnsName> + use<'a> {
        let escapes = self.id.provider().escapes();
        let spellings = values(set).chain(set.data.alias.iter().map(|alias| alias.name.as_str()));
        spellings.filter_map(move |host| DnsName::parse(host.trim(), escapes).ok())
    }
}

/// Every value that the set may answer with, those inside a routing policy included.
pub fn values(set: &RecordSet) -> impl Iterator<Item = &str> {
    let policy = match set.data.routing.as_deref() {
        Some(Routing::CloudDns(policy)) => Some(policy),
        _ => None,
    };
    let routed = policy.into_iter().flat_map(|policy| policy.values());
    set.data.values.iter().map(AsRef::as_ref).chain(routed.map(String::as_str))
}

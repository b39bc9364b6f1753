use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use utoipa::ToSchema;

use crate::{DnsName, Provider, RecordDetails, Routing, Shared};

/// A type's mnemonic in upper case. Providers add types, so this is not an enum.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
#[schema(value_type = String)]
pub struct RecordType(Shared<String>);

impl RecordType {
    pub fn new(mnemonic: &str) -> Self {
        Self(mnemonic.to_ascii_uppercase().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RecordType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// What identifies a record set within its zone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RecordKey {
    pub name: DnsName,
    #[serde(rename = "type")]
    pub record_type: RecordType,
    /// Case-sensitive, and never `Some("")`. Where each record has an id, it is that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set_identifier: Option<Box<str>>,
}

impl RecordKey {
    pub fn new(name: DnsName, record_type: &str, set_identifier: Option<&str>) -> Self {
        let set_identifier = set_identifier.filter(|id| !id.is_empty()).map(Box::from);
        Self {
            name,
            record_type: RecordType::new(record_type),
            set_identifier,
        }
    }

    /// The key without its set identifier or record id.
    pub fn name_and_type(&self) -> Self {
        Self {
            name: self.name.clone(),
            record_type: self.record_type.clone(),
            set_identifier: None,
        }
    }

    pub fn is(&self, record_type: &str) -> bool {
        self.record_type.as_str() == record_type
    }
}

/// Uses the same format as a finding's title.
impl fmt::Display for RecordKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.name, self.record_type)?;
        self.set_identifier
            .iter()
            .try_for_each(|id| write!(formatter, " [{id}]"))
    }
}

/// Most sets have one value, which then needs no list of its own.
pub type RecordValues = SmallVec<[Box<str>; 1]>;

/// A record set's data, exactly as its source wrote it. Fields are boxed to save memory, since
/// there can be millions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordData {
    /// `None` on an alias. Zero is a real TTL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl: Option<i64>,
    /// In the provider's zone-file form: TXT values have their quotes.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub values: RecordValues,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<Box<Alias>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_check_id: Option<Shared<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routing: Option<Box<Routing>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<RecordDetails>>,
}

impl RecordData {
    /// Whether it takes its values from another record or resource.
    pub fn is_alias(&self) -> bool {
        self.alias.is_some() || self.target_resource().is_some()
    }

    pub fn target_resource(&self) -> Option<&str> {
        self.details.as_ref()?.target_resource()
    }

    pub fn is_proxied(&self) -> bool {
        self.details
            .as_deref()
            .is_some_and(RecordDetails::is_proxied)
    }

    pub fn is_flattened(&self) -> bool {
        self.details
            .as_deref()
            .is_some_and(RecordDetails::is_flattened)
    }

    /// Whether the set exists, but gives resolvers nothing.
    pub fn is_empty_set(&self) -> bool {
        self.values.is_empty()
            && self
                .details
                .as_deref()
                .is_some_and(RecordDetails::may_be_empty)
            && !self.is_alias()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    pub zone_id: String,
    pub evaluate_target_health: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordSet {
    pub key: RecordKey,
    pub data: RecordData,
    /// Created and owned by a traffic policy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_traffic_policy: bool,
}

impl RecordSet {
    pub fn new(key: RecordKey, data: RecordData) -> Self {
        Self {
            key,
            data,
            from_traffic_policy: false,
        }
    }

    /// Whether another service of its cloud writes it.
    pub fn is_owned_by_service(&self) -> bool {
        self.from_traffic_policy
            || self
                .data
                .details
                .as_deref()
                .is_some_and(RecordDetails::is_owned_by_service)
    }

    /// Every value that the set may answer with, including those inside a routing policy.
    pub fn all_values(&self) -> impl Iterator<Item = &str> {
        let routed = self.data.routing.iter().flat_map(|policy| policy.values());
        let plain = self.data.values.iter().map(AsRef::as_ref);
        plain.chain(routed.map(String::as_str))
    }
}

/// The floats in a routing policy come from JSON, so they are never NaN.
impl Eq for RecordSet {}

impl Hash for RecordSet {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.key, &self.data.values).hash(hasher);
    }
}

/// Every record set of one zone, sorted by key. Never built from a listing that was cut short.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Records(Vec<Shared<RecordSet>>);

impl Records {
    pub fn new(sets: Vec<impl Into<Shared<RecordSet>>>) -> Self {
        let mut sets: Vec<Shared<RecordSet>> = sets.into_iter().map(Into::into).collect();
        sets.sort_by(|a, b| a.key.cmp(&b.key));
        // Pagination is not atomic, so an edit between two pages can repeat a record set.
        sets.dedup_by(|a, b| a.key == b.key);
        sets.shrink_to_fit();
        Self(sets)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &RecordSet> {
        self.0.iter().map(AsRef::as_ref)
    }

    /// Like [`Self::iter`], for building another list without copying the sets.
    pub fn shared(&self) -> &[Shared<RecordSet>] {
        &self.0
    }

    pub fn get(&self, key: &RecordKey) -> Option<&RecordSet> {
        self.0
            .binary_search_by(|set| set.key.cmp(key))
            .ok()
            .map(|index| &*self.0[index])
    }

    /// The sets of every type at exactly this name.
    pub fn at(&self, name: &DnsName) -> &[Shared<RecordSet>] {
        let start = self.0.partition_point(|set| set.key.name < *name);
        let count = self.0[start..]
            .iter()
            .take_while(|set| set.key.name == *name)
            .count();
        &self.0[start..][..count]
    }

    /// Whether one request for each of so many names costs no more than listing the zone.
    pub fn is_cheaper_by_name(&self, provider: Provider, names: usize) -> bool {
        let page = provider.dialect().zones.records_per_page;
        page.is_some_and(|page| names <= self.0.len().div_ceil(page))
    }

    /// A copy in which these names have the sets that `newer` has for them.
    pub fn with_names_from(&self, newer: &Self, names: &BTreeSet<DnsName>) -> Self {
        let kept = self.0.iter().filter(|set| !names.contains(&set.key.name));
        let taken = names.iter().flat_map(|name| newer.at(name));
        Self::new(
            kept.chain(taken)
                .cloned()
                .collect::<Vec<Shared<RecordSet>>>(),
        )
    }

    /// The sets of one name and type, whatever their set identifiers or record ids.
    pub fn of_type<'s>(&'s self, key: &RecordKey) -> impl Iterator<Item = &'s RecordSet> {
        let sets = self.at(&key.name).iter().map(AsRef::as_ref);
        sets.filter(|set: &&RecordSet| set.key.record_type == key.record_type)
    }

    /// The zone's own name, known from its SOA record.
    pub fn apex(&self) -> Option<&DnsName> {
        self.iter()
            .find(|set| set.key.is("SOA"))
            .map(|set| &set.key.name)
    }
}

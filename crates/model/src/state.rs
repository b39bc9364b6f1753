use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Write};

use serde::{Deserialize, Serialize};

use crate::{
    Address, DnsName, ObjectId, Provider, RecordKey, RecordSet, Settings, Shared, Tags, Zone,
    ZoneId,
};

/// The maximum length of an id, since ids are keys in database indexes. Real ids are far shorter.
pub const LONGEST_ID: usize = 400;

/// The parts of a Terraform state that zonedrift uses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub lineage: String,
    /// Grows with each write, so it tells which of two copies of a state is the older.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub serial: Option<u64>,
    pub resources: Vec<Resource>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub service_records: Vec<ServiceRecord>,
    /// The number of DNS and certificate resources of each unsupported type.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unwatched: BTreeMap<String, usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<DeclaredHost>,
    /// The providers that are turned off, and whose resources are counted in `unwatched`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub providers_off: BTreeSet<Provider>,
}

/// The host name of a load balancer or the like, which a listing of its account can prove gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredHost {
    pub name: DnsName,
    pub account: String,
}

/// A record that a hosting service creates automatically for one of the state's resources.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServiceRecord {
    Cname(DnsName),
    CnameOrAlias(DnsName),
    /// A set that a resource of a generic type manages. It is not compared.
    Set(ZoneId, RecordKey),
}

impl ServiceRecord {
    pub fn name(&self) -> &DnsName {
        let (Self::Cname(name) | Self::CnameOrAlias(name) | Self::Set(_, RecordKey { name, .. })) =
            self;
        name
    }
}

impl State {
    /// The lineage that the next read must have. `None` if the state has no resources, since
    /// replacing it then loses nothing.
    pub fn expected_lineage(&self) -> Option<&str> {
        (!self.resources.is_empty()).then_some(&self.lineage)
    }

    /// The first resource whose own id or zone id is longer than [`LONGEST_ID`] bytes.
    pub fn resource_with_oversized_id(&self) -> Option<&Resource> {
        self.resources
            .iter()
            .find(|resource| resource.declared.id_length() > LONGEST_ID)
    }

    /// The modules that declare its resources, each as a path of module calls.
    pub fn modules(&self) -> BTreeSet<Vec<&str>> {
        // `collect` would first allocate an entry for every resource.
        let mut modules = BTreeSet::new();
        modules.extend(
            self.resources
                .iter()
                .map(|each| Address::parse(&each.address).modules),
        );
        modules
    }
}

/// Why a readable state has not been accepted yet. Accepting it would report all its former records
/// as unmanaged.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum StateAnomaly {
    #[strum(to_string = "the state has vanished")]
    Vanished,
    #[strum(to_string = "the state has been emptied")]
    Emptied,
    #[strum(to_string = "another state, of a new lineage, has taken this one's place")]
    Replaced,
}

impl StateAnomaly {
    /// Compares the latest read of a state with the lineage that it had before.
    pub fn about(expected_lineage: &str, latest: Option<&State>) -> Option<Self> {
        match latest.map(State::expected_lineage) {
            None => Some(Self::Vanished),
            Some(None) => Some(Self::Emptied),
            Some(Some(lineage)) => (lineage != expected_lineage).then_some(Self::Replaced),
        }
    }
}

/// One managed, non-deposed instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// The address as `terraform state list` prints it.
    pub address: Box<str>,
    #[serde(flatten)]
    pub metadata: Shared<ResourceMetadata>,
    pub declared: Declared,
}

/// What most resources of a state have in common, and so share in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResourceMetadata {
    pub resource_type: String,
    /// The accounts that the state suggests it is in. Empty if there is no hint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accounts: Vec<String>,
    /// Its own provider configuration gave no account, so `accounts` come from the state's other
    /// ones.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accounts_guessed: bool,
    /// Top-level attributes that are marked sensitive. Findings must not show their values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Vec<String>,
}

/// The major version of the Terraform provider that wrote a resource, if that needs other HCL than usual.
pub type ProviderVersion = Option<u8>;

/// What a resource declares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Declared {
    Record {
        zone: Shared<ZoneId>,
        set: Shared<RecordSet>,
        /// The state has no `fqdn`, so the set's name may still lack its zone's.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        relative: bool,
        /// How many trailing labels of the record's name are the zone's name, if the state shows
        /// that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        zone_labels: Option<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        provider_version: ProviderVersion,
    },
    /// Every record that the zone may hold, apart from its apex NS and SOA.
    ExclusiveRecords {
        zone: Shared<ZoneId>,
        sets: Box<[Shared<RecordSet>]>,
    },
    VpcAssociation {
        zone: Shared<ZoneId>,
        vpc_id: Box<str>,
    },
    Object(Box<DeclaredObject>),
}

impl Declared {
    pub fn provider(&self) -> Provider {
        match self {
            Self::Record { zone, .. }
            | Self::ExclusiveRecords { zone, .. }
            | Self::VpcAssociation { zone, .. } => zone.provider(),
            Self::Object(object) => object.id.provider(),
        }
    }

    /// The zone that it is, or is in.
    pub fn zone(&self) -> Option<&ZoneId> {
        match self {
            Self::Record { zone, .. }
            | Self::ExclusiveRecords { zone, .. }
            | Self::VpcAssociation { zone, .. } => Some(zone),
            Self::Object(object) => match &object.id {
                ObjectId::Zone(zone) => Some(zone),
                _ => None,
            },
        }
    }

    pub fn object(&self) -> Option<&DeclaredObject> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The record sets that it declares.
    pub fn sets(&self) -> &[Shared<RecordSet>] {
        match self {
            Self::Record { set, .. } => std::slice::from_ref(set),
            Self::ExclusiveRecords { sets, .. } => sets,
            Self::VpcAssociation { .. } | Self::Object(_) => &[],
        }
    }

    /// The same, with full names. `apex` is the name of their zone.
    pub fn qualified_sets<'s>(
        &'s self,
        apex: Option<&'s DnsName>,
    ) -> impl Iterator<Item = Shared<RecordSet>> {
        let apex = apex.filter(|_| matches!(self, Self::Record { relative: true, .. }));
        self.sets().iter().map(move |set| match apex {
            Some(apex) if !set.key.name.is_within(apex) => {
                let key = RecordKey {
                    name: set.key.name.under(apex),
                    ..set.key.clone()
                };
                RecordSet::new(key, set.data.clone()).into()
            }
            _ => set.clone(),
        })
    }

    pub fn provider_version(&self) -> ProviderVersion {
        match self {
            Self::Record {
                provider_version, ..
            } => *provider_version,
            Self::Object(object) => object.provider_version,
            Self::ExclusiveRecords { .. } | Self::VpcAssociation { .. } => None,
        }
    }

    /// The zone and the record set, if it declares a single record.
    pub fn record(&self) -> Option<(&ZoneId, &RecordSet)> {
        match self {
            Self::Record { zone, set, .. } => Some((zone, set)),
            _ => None,
        }
    }

    fn id_length(&self) -> usize {
        match self.object() {
            Some(object) => displayed_length(&object.id),
            None => self.zone().map_or(0, displayed_length),
        }
    }
}

/// A zone, health check, certificate or DNS authorization as a state declares it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredObject {
    pub id: ObjectId,
    pub settings: Settings,
    /// `Some` if tags need a separate request. Otherwise they are part of `settings`.
    pub tags: Option<Tags>,
    /// The display name: a zone's name, or a certificate's first domain.
    pub name: Option<DnsName>,
    /// For a zone, the details to fall back on when the live ones cannot be read.
    pub zone: Option<Zone>,
    /// For a certificate or an authorization, the names of the CNAMEs that validate it.
    pub validation_records: BTreeSet<DnsName>,
    /// Settings that an old provider version did not record, and that are therefore not compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrecorded: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_version: ProviderVersion,
}

impl DeclaredObject {
    pub fn new(id: ObjectId, settings: Settings) -> Self {
        Self {
            id,
            settings,
            tags: None,
            name: None,
            zone: None,
            validation_records: BTreeSet::new(),
            unrecorded: Vec::new(),
            provider_version: None,
        }
    }
}

impl From<DeclaredObject> for Declared {
    fn from(object: DeclaredObject) -> Self {
        Self::Object(Box::new(object))
    }
}

/// Avoids allocating, since this is called for every resource.
fn displayed_length(value: &impl Display) -> usize {
    struct Counter(usize);
    impl Write for Counter {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.len();
            Ok(())
        }
    }
    let mut counter = Counter(0);
    let _ = write!(counter, "{value}");
    counter.0
}

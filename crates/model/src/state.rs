use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Write};

use serde::{Deserialize, Serialize};

use crate::{
    Address, DnsName, ObjectId, Provider, RecordSet, Settings, Shared, Tags, Zone, ZoneId,
};

/// Ids become keys in the database, whose indexes limit their length. No cloud's comes near this.
pub const LONGEST_ID: usize = 400;

/// All that is kept of a Terraform state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub lineage: String,
    pub resources: Vec<Resource>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub service_records: Vec<ServiceRecord>,
    /// How many DNS and certificate resources it has of each type that is not compared.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unwatched: BTreeMap<String, usize>,
}

/// A record that a hosting service writes by itself for one of the state's resources.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServiceRecord {
    Cname(DnsName),
    CnameOrAlias(DnsName),
}

impl ServiceRecord {
    pub fn name(&self) -> &DnsName {
        let (Self::Cname(name) | Self::CnameOrAlias(name)) = self;
        name
    }
}

impl State {
    /// The lineage to hold the next reading to; `None` when there is nothing to lose.
    pub fn lineage_at_stake(&self) -> Option<&str> {
        (!self.resources.is_empty()).then_some(&self.lineage)
    }

    /// A resource that names its zone, or itself, by an id of more than [`LONGEST_ID`] bytes.
    pub fn with_oversized_id(&self) -> Option<&Resource> {
        self.resources
            .iter()
            .find(|resource| resource.declared.id_length() > LONGEST_ID)
    }

    /// The modules that declare its resources, each as the calls that lead to it.
    pub fn modules(&self) -> BTreeSet<Vec<&str>> {
        // `collect` would first hold an entry for every resource.
        let mut modules = BTreeSet::new();
        modules.extend(
            self.resources
                .iter()
                .map(|each| Address::parse(&each.address).modules),
        );
        modules
    }
}

/// Why a state that could be read is not accepted yet: all its records would become unmanaged.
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
    pub fn about(lineage_at_stake: &str, latest: Option<&State>) -> Option<Self> {
        match latest.map(State::lineage_at_stake) {
            None => Some(Self::Vanished),
            Some(None) => Some(Self::Emptied),
            Some(Some(lineage)) => (lineage != lineage_at_stake).then_some(Self::Replaced),
        }
    }
}

/// One managed, non-deposed instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// As `terraform state list` spells it.
    pub address: Box<str>,
    pub resource_type: Shared<String>,
    /// The accounts that the state suggests it lives in; empty when there is no hint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accounts: Shared<Vec<String>>,
    /// Its own provider configuration left no hint, and the state has others: `accounts` are theirs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accounts_guessed: bool,
    /// Top-level attributes marked sensitive, whose values no finding may show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitive: Shared<Vec<String>>,
    pub declared: Declared,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Declared {
    Record {
        zone: Shared<ZoneId>,
        set: Shared<RecordSet>,
        /// The state has no `fqdn`, so the set's name may still lack its zone's.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        relative: bool,
        /// How many labels of the set's name are its zone's, where the state shows that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        zone_labels: Option<u8>,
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

    fn id_length(&self) -> usize {
        match self {
            Self::Record { zone, .. }
            | Self::ExclusiveRecords { zone, .. }
            | Self::VpcAssociation { zone, .. } => displayed_length(zone),
            Self::Object(object) => displayed_length(&object.id),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredObject {
    pub id: ObjectId,
    pub settings: Settings,
    /// `Some` where tags take a request of their own. Otherwise they are among the settings.
    pub tags: Option<Tags>,
    /// The name that people know it by: a zone's name, a certificate's first domain.
    pub name: Option<DnsName>,
    /// For a zone, what stands in for the live facts when those cannot be read.
    pub zone: Option<Zone>,
    /// For a certificate or an authorization, the names of the CNAMEs that validate it.
    pub validation_records: BTreeSet<DnsName>,
    /// The settings that an old provider did not record, and that are therefore not compared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unrecorded: Vec<String>,
}

impl DeclaredObject {
    pub fn new(id: ObjectId, settings: Settings) -> Self {
        let (validation_records, unrecorded) = Default::default();
        Self {
            id,
            settings,
            tags: None,
            name: None,
            zone: None,
            validation_records,
            unrecorded,
        }
    }
}

impl From<DeclaredObject> for Declared {
    fn from(object: DeclaredObject) -> Self {
        Self::Object(Box::new(object))
    }
}

/// Counts without allocating, since it is asked for every resource.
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

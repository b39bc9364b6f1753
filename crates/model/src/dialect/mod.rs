//! What the engine needs to know about a provider. It asks here, and never names one.

mod certificates;
mod identifiers;

pub use certificates::{
    CertificateDialect, CertificateFailure, CertificateStatus, RecordValidation, ValidationMethod,
};
pub use identifiers::{ObjectIdentifier, ObjectKind, ZoneIdentifier};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::rule::{Context, Rule, Term};
use crate::{DnsName, Escapes, Provider, RecordData, RecordSet, ZoneId};

/// The facts about one provider.
pub struct Dialect {
    /// Its name, as people write it.
    pub label: &'static str,
    /// How its API reads `\` and three digits.
    pub escapes: Escapes,
    /// Whether a printable byte in a name's label must be sent to its API as an escape.
    pub needs_escape: fn(u8) -> bool,
    pub zones: ZoneDialect,
    pub records: RecordDialect,
    pub attributes: AttributeDialect,
    /// `None` if it has no certificates that are watched.
    pub certificates: Option<CertificateDialect>,
    /// The equivalence rules that apply to this provider alone.
    pub rules: &'static [Rule],
    /// What is known of a host name, if it belongs to one of the provider's services.
    pub host: fn(&DnsName) -> Option<HostFacts>,
}

/// How a provider's zones behave.
pub struct ZoneDialect {
    /// Reads a zone's id as it is displayed. No two providers may accept the same text.
    pub parse_id: fn(&str) -> Option<ZoneId>,
    /// What an id looks like, for an error message.
    pub id_example: &'static str,
    /// Every name server that the cloud assigns has this in its name.
    pub name_server_pattern: &'static str,
    /// The DNSSEC status takes a request of its own. Otherwise it is among the zone's settings.
    pub reads_signing_separately: bool,
    /// Against RFC 4592, a wildcard may answer for a name that has records only below it.
    pub wildcard_may_cover_empty_names: bool,
}

/// How a provider's record sets are declared and written.
pub struct RecordDialect {
    pub resource_type: &'static str,
    /// The argument that names a record's zone.
    pub zone_field: &'static str,
    /// The argument that holds the record data.
    pub values_field: &'static str,
    /// Every attribute that can show what a record answers with. If a state marks one as
    /// sensitive, all are concealed.
    pub answer_fields: &'static [&'static str],
    /// The attributes that are read from the audit log.
    pub audited_fields: &'static [&'static str],
    /// The provider appends the zone's name to a `name` that lacks it.
    pub accepts_relative_names: bool,
    /// The provider adds the outer quotes of a TXT value by itself.
    pub adds_txt_quotes: bool,
    /// The flag that a new resource needs in order to replace an existing record.
    pub overwrite_flag: Option<&'static str>,
    pub exclusive_list: Option<ExclusiveList>,
    /// Whether a record looks like those in the zones that another service creates and manages.
    pub may_belong_to_service: fn(&RecordSet) -> bool,
    /// For two sets of one name, type and sort of routing policy: what the first has that makes
    /// the cloud reject the second.
    pub sibling_conflict: fn(&RecordData, &RecordData) -> Option<&'static str>,
}

/// A resource that lists every record that a zone may hold, and deletes the others.
pub struct ExclusiveList {
    pub resource_type: &'static str,
    /// The block that is repeated for each record set.
    pub field: &'static str,
    /// Converts the attributes of a record resource into those of such a block.
    pub block: fn(&Value) -> Value,
}

/// What a provider's Terraform attributes mean.
pub struct AttributeDialect {
    /// The attributes, at any depth, that hold host names.
    pub hosts: &'static [&'static str],
    /// Those that hold IP addresses.
    pub addresses: &'static [&'static str],
    /// Those that hold links to other resources.
    pub links: &'static [&'static str],
    /// Those that hold numbers as strings.
    pub decimals: &'static [&'static str],
    /// A change to one of these is `info`. One that is in neither list is `critical`.
    pub info_fields: &'static [&'static str],
    pub warning_fields: &'static [&'static str],
    /// The flags that their block requires, even when they are false.
    pub required_flags: &'static [&'static str],
    /// Pairs of a compared field and another attribute that stands for it in old states.
    pub former_names: &'static [(&'static str, &'static str)],
    pub tags: TagDialect,
    /// Unsets a value that is only the service's default.
    pub remove_default: fn(&mut Term, &Context<'_>),
    /// Converts a compared field into the form in which a configuration gives it.
    pub as_argument: fn(&str, &Value) -> Value,
    /// Of an attribute that may refer to another resource by a path, the part that identifies it.
    pub reference: for<'a> fn(&str, &'a str) -> &'a str,
}

/// A provider's tags or labels.
pub struct TagDialect {
    pub field: &'static str,
    /// The attribute that holds them again, with the provider's defaults merged in.
    pub merged_field: &'static str,
    /// The cloud sets the keys that start with this, and no configuration can.
    pub reserved_prefix: &'static str,
}

/// What is known of a host name that a record points at.
#[derive(Clone, Copy, Default)]
pub struct HostFacts {
    /// Naming it proves control of a domain. It need not resolve.
    pub proves_control: bool,
    /// The service publishes no CAA record there.
    pub has_no_caa: bool,
    /// Once it is released, any customer of the service may register it.
    pub is_claimable: bool,
    /// Once it is released, it still exists in DNS, but has no address.
    pub is_empty_when_released: bool,
}

/// Services of clouds that are not read, at which any customer may register a released name.
const OTHER_CLAIMABLE_SUFFIXES: &[&str] = &[
    "azurewebsites.net",
    "cloudapp.azure.com",
    "cloudapp.net",
    "trafficmanager.net",
    "windows.net",
];

impl HostFacts {
    /// A record in any zone can point at any provider's service, so all are asked.
    pub fn of(host: &DnsName) -> Self {
        let known = Provider::dialects().find_map(|dialect| (dialect.host)(host));
        known.unwrap_or_else(|| Self {
            is_claimable: OTHER_CLAIMABLE_SUFFIXES
                .iter()
                .any(|suffix| host.is_below(suffix)),
            ..Self::default()
        })
    }
}

impl Dialect {
    /// The compared field that an attribute of a state or a configuration stands for.
    pub fn compared_field<'a>(&self, attribute: &'a str) -> &'a str {
        self.other_names()
            .find(|(_, other)| *other == attribute)
            .map_or(attribute, |(field, _)| field)
    }

    /// Pairs of a compared field and another attribute under which it may be recorded.
    pub fn other_names(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let tags = &self.attributes.tags;
        self.attributes
            .former_names
            .iter()
            .copied()
            .chain([(tags.field, tags.merged_field)])
    }

    /// The attribute in which an exclusive list holds all its records.
    pub fn exclusive_list_field(&self) -> Option<&'static str> {
        self.records.exclusive_list.as_ref().map(|list| list.field)
    }
}

/// One variant of [`Settings`](crate::Settings).
pub(crate) trait ComparedSettings: ToAttributes {
    fn vpcs(&self) -> Option<&[String]> {
        None
    }

    fn is_signed(&self) -> Option<bool> {
        None
    }
}

pub(crate) trait ToAttributes {
    fn attributes(&self) -> Map<String, Value>;
}

impl<T: Serialize> ToAttributes for T {
    fn attributes(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(attributes)) => attributes,
            _ => Map::new(),
        }
    }
}

pub(crate) fn clear_unless_set<T: Default + PartialEq>(own: &mut T, other: &T) {
    if *other == T::default() {
        *own = T::default();
    }
}

/// Turns a list of values into a list of blocks that each have the one argument.
pub(crate) fn as_blocks(list: &Value, argument: &str) -> Value {
    let items = list.as_array().into_iter().flatten();
    items
        .map(|item| serde_json::json!({argument: item}))
        .collect()
}

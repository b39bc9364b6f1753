//! Provider-specific facts. The engine looks them up here, so it never needs to name a provider.

mod certificates;
mod discovery;
mod identifiers;

pub use certificates::{
    CertificateDialect, CertificateFailure, CertificateStatus, RecordValidation, ValidationMethod,
};
pub use discovery::{DiscoveryDialect, ImportedObject};
pub use identifiers::{ObjectIdentifier, ObjectKind, ZoneIdentifier};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::plan_effects::Endpoint;
use crate::rule::{Context, Rule, Term};
use crate::{
    DnsName, Escapes, Provider, ProviderVersion, RecordData, RecordKey, RecordSet, ZoneId,
};

/// The facts about one provider.
pub struct Dialect {
    /// The provider's display name.
    pub label: &'static str,
    /// How to turn it on, if it is only read on request.
    pub how_to_enable: &'static str,
    /// How its API interprets `\` followed by three digits.
    pub escapes: Escapes,
    /// Whether a printable byte in a name's label must be sent to its API as an escape.
    pub needs_escape: fn(u8) -> bool,
    pub zones: ZoneDialect,
    pub records: RecordDialect,
    pub attributes: AttributeDialect,
    pub discovery: DiscoveryDialect,
    /// `None` if none of the provider's certificates are supported.
    pub certificates: Option<CertificateDialect>,
    /// The equivalence rules that apply to this provider alone.
    pub rules: &'static [Rule],
    /// Looks up a host name. Returns `None` unless it belongs to one of the provider's services.
    pub host: fn(&DnsName) -> Option<HostFacts>,
    /// Given a record's name and its target, the endpoints besides that host which it leads to.
    pub endpoints: fn(&DnsName, &DnsName) -> Vec<Endpoint>,
}

/// How a provider's zones behave.
pub struct ZoneDialect {
    /// Parses a displayed zone id. Providers are tried from the last to the first, so a new one
    /// must accept only text that cannot be the id of an older one.
    pub parse_id: fn(&str) -> Option<ZoneId>,
    /// An example id, for error messages.
    pub id_example: &'static str,
    /// The attribute of a zone's resource by which its records refer to it.
    pub id_attribute: &'static str,
    /// A substring of every name server that the cloud assigns.
    pub name_server_pattern: &'static str,
    /// How many record sets one request lists. `None` if single names are never read in place of a listing.
    pub records_per_page: Option<usize>,
    /// The fewest labels that a zone's name can have, if a refresh gives a record its full name.
    pub fewest_labels: Option<usize>,
    /// A listing has the zone's SOA and its own NS records, and so shows its name.
    pub lists_own_records: bool,
    /// Set if the provider may answer otherwise than its records say.
    pub proxy: Option<ProxyDialect>,
    /// The DNSSEC status needs a separate request. Otherwise it is part of the zone's settings.
    pub reads_signing_separately: bool,
    /// Contrary to RFC 4592, a wildcard may answer for an empty non-terminal: a name that only has
    /// records below it.
    pub wildcard_may_cover_empty_names: bool,
}

/// A provider that proxies traffic. It flattens a CNAME at the apex, and has each [`ZoneSetting`](crate::ZoneSetting).
pub struct ProxyDialect {
    /// What it calls the certificates that it issues for a zone.
    pub certificates: &'static str,
    /// The authorities that it then adds to a CAA set at the apex, under `issue` and `issuewild`.
    pub caa_issuers: &'static [&'static str],
}

/// Converts a record to the attributes of its resource. The last argument is the record that it is compared with.
pub type RecordAttributes = fn(&RecordKey, &RecordData, Option<&RecordData>) -> Map<String, Value>;

/// How a provider's record sets are declared and written.
pub struct RecordDialect {
    pub is_resource_type: fn(&str) -> bool,
    /// See [`Provider::has_record_ids`].
    pub has_ids: bool,
    /// `None` if every resource has the TTL, the list of values, the alias and the routing policy as they are.
    pub attributes: Option<RecordAttributes>,
    /// The argument that names a record's zone.
    pub zone_field: &'static str,
    /// The field that lists the values of a whole set, as a zone file has them.
    pub values_field: &'static str,
    /// Every attribute that can reveal a record's values. If a state marks one as sensitive, all
    /// are redacted.
    pub answer_fields: &'static [&'static str],
    /// The attributes that are read from the audit log.
    pub audited_fields: &'static [&'static str],
    /// The provider appends the zone's name to a `name` that lacks it.
    pub accepts_relative_names: bool,
    /// The provider adds the outer quotes to TXT values.
    pub adds_txt_quotes: bool,
    /// The argument that lets a new resource overwrite an existing record.
    pub overwrite_flag: Option<&'static str>,
    pub exclusive_list: Option<ExclusiveList>,
    /// Whether a record of this type cannot share its name with a CNAME.
    pub conflicts_with_cname: fn(&RecordKey) -> bool,
    /// Whether a record looks like those in the zones that another service creates and manages.
    pub may_belong_to_service: fn(&RecordSet) -> bool,
    /// Given two record sets with the same name, type and kind of routing policy, describes what
    /// about the first makes the cloud reject the second.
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
    /// The attributes, at any nesting depth, that hold host names.
    pub hosts: &'static [&'static str],
    /// The attributes that hold IP addresses.
    pub addresses: &'static [&'static str],
    /// The attributes that hold links to other resources.
    pub links: &'static [&'static str],
    /// The attributes that hold numbers as strings.
    pub decimals: &'static [&'static str],
    /// Says how to read the strings whose meaning depends on more than their attribute's name.
    pub read_text: fn(&str, &str, &Context<'_>) -> Option<AttributeText>,
    /// Pairs of an argument, and another that its rules need to see.
    pub depends_on: &'static [(&'static str, &'static str)],
    /// The arguments besides tags that are written as objects, and not as blocks.
    pub objects: &'static [&'static str],
    /// Changes to these fields have severity `info`. Fields in neither this list nor
    /// `warning_fields` are `critical`.
    pub info_fields: &'static [&'static str],
    pub warning_fields: &'static [&'static str],
    /// Boolean arguments that must be written even when they are false.
    pub required_flags: &'static [&'static str],
    /// Pairs of a compared field and its name in old states.
    pub former_names: &'static [(&'static str, &'static str)],
    pub tags: TagDialect,
    /// Unsets a value that equals the service's default.
    pub remove_default: fn(&mut Term, &Context<'_>),
    /// Converts a compared field to the shape that it has in HCL.
    pub as_argument: fn(&str, &Value, ProviderVersion) -> Value,
    /// For an attribute that may refer to another resource by path, extracts the identifying part.
    pub reference: for<'a> fn(&str, &'a str) -> &'a str,
}

/// What a string in an attribute holds.
pub enum AttributeText {
    /// A value of the record's type, as a zone file would have it.
    RecordData(String),
    Term(Term),
}

/// A provider's tags or labels.
pub struct TagDialect {
    pub field: &'static str,
    /// The attribute that holds the tags merged with the provider's default tags.
    pub merged_field: &'static str,
    /// Keys with this prefix are set by the cloud, and cannot be set in Terraform.
    pub reserved_prefix: Option<&'static str>,
    /// They need a request of their own. Otherwise they are part of an object's settings.
    pub is_read_separately: bool,
}

impl TagDialect {
    pub fn is_reserved(&self, key: &str) -> bool {
        self.reserved_prefix
            .is_some_and(|prefix| key.starts_with(prefix))
    }
}

/// Facts about a host name that a record points at.
#[derive(Clone, Copy, Default)]
pub struct HostFacts {
    /// It is the target of a domain validation record, and does not need to resolve.
    pub proves_control: bool,
    /// The service publishes no CAA record there.
    pub has_no_caa: bool,
    /// Once it is released, any customer of the service may register it.
    pub is_claimable: bool,
    /// Once it is released, it still exists in DNS, but has no address.
    pub is_empty_when_released: bool,
}

impl HostFacts {
    /// Checks every provider, since a record in any zone can point at any provider's service.
    pub fn of(host: &DnsName) -> Self {
        let known = Provider::dialects().find_map(|dialect| (dialect.host)(host));
        known.unwrap_or_default()
    }
}

impl Dialect {
    /// What to say where the provider is used, and is turned off.
    pub fn not_watched(&self) -> String {
        let (label, how) = (self.label, self.how_to_enable);
        format!("{label} resources are not watched. To watch them, {how}.")
    }

    /// Maps an attribute name from a state or a configuration to the field that is compared.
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

/// Implemented by each variant of [`Settings`](crate::Settings).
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

/// Resets `own` if `other` is unset, so that the two compare equal.
pub(crate) fn clear_unless_set<T: Default + PartialEq>(own: &mut T, other: &T) {
    if *other == T::default() {
        *own = T::default();
    }
}

/// Turns a list of values into a list of blocks, each with `argument` set to one value.
pub(crate) fn as_blocks(list: &Value, argument: &str) -> Value {
    let items = list.as_array().into_iter().flatten();
    items
        .map(|item| serde_json::json!({argument: item}))
        .collect()
}

//! Resource ids. Azure ignores their case, and changes it, so their parts are kept in lower case.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{RecordFormat, VERSION_5};
use crate::dialect::{ImportedObject, ObjectIdentifier, ObjectKind, ZoneIdentifier};
use crate::{DnsName, Escapes, Provider, ProviderVersion, RecordKey, SourceId, SourceKind, ZoneId};

/// A plan does not show which subscription its provider uses.
const UNKNOWN_SUBSCRIPTION: &str = "unknown";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AzureZoneId {
    pub subscription: String,
    pub group: String,
    pub private: bool,
    pub name: DnsName,
}

/// The id of a zone, or of something in one.
pub struct ResourcePath {
    pub zone: AzureZoneId,
    /// The type and the name of a record set or a link.
    pub child: Option<(String, String)>,
}

impl ResourcePath {
    pub fn parse(id: &str) -> Option<Self> {
        let id = id.to_lowercase();
        let segments = Vec::from_iter(id.split('/'));
        let [
            "",
            "subscriptions",
            subscription,
            "resourcegroups",
            group,
            "providers",
            "microsoft.network",
            kind @ ("dnszones" | "privatednszones"),
            name,
            ref rest @ ..,
        ] = segments[..]
        else {
            return None;
        };
        let child = match rest {
            [] => None,
            // The name of a classless reverse delegation has a slash.
            [child_type, name @ ..] => Some(((*child_type).to_owned(), name.join("/"))),
        };
        let zone = AzureZoneId {
            subscription: subscription.to_owned(),
            group: group.to_owned(),
            private: kind == "privatednszones",
            name: DnsName::parse(name, Escapes::Decimal).ok()?,
        };
        Some(Self { zone, child })
    }

    /// The record set that it names, if any.
    pub fn record(&self) -> Option<RecordKey> {
        let (record_type, name) = self
            .child
            .as_ref()
            .filter(|(own, _)| own != "virtualnetworklinks")?;
        Some(RecordKey::new(
            self.zone.full_name(name)?,
            record_type,
            None,
        ))
    }
}

impl AzureZoneId {
    pub fn parse(id: &str) -> Option<Self> {
        ResourcePath::parse(id)
            .filter(|path| path.child.is_none())
            .map(|path| path.zone)
    }

    /// The id as far as the arguments of a new resource give it.
    pub fn planned(group: &str, private: bool, name: DnsName) -> Self {
        Self {
            subscription: UNKNOWN_SUBSCRIPTION.into(),
            group: group.to_lowercase(),
            private,
            name,
        }
    }

    /// Every name but `@` is relative, even one that ends in the zone's.
    pub fn full_name(&self, relative: &str) -> Option<DnsName> {
        match relative {
            "@" => Some(self.name.clone()),
            _ => Some(
                DnsName::parse(relative, Escapes::Decimal)
                    .ok()?
                    .under(&self.name),
            ),
        }
    }

    /// `None` for a name outside the zone.
    pub fn relative_name<'n>(&self, name: &'n DnsName) -> Option<&'n str> {
        match name.as_str().strip_suffix(self.name.as_str())? {
            "" => Some("@"),
            start => start.strip_suffix('.'),
        }
    }

    /// The segments of the id, spelled as `terraform import` demands.
    pub fn segments(&self) -> [&str; 8] {
        let kind = if self.private {
            "privateDnsZones"
        } else {
            "dnsZones"
        };
        [
            "subscriptions",
            &self.subscription,
            "resourceGroups",
            &self.group,
            "providers",
            "Microsoft.Network",
            kind,
            self.name.as_str(),
        ]
    }

    fn source_name(&self, scheme: &str) -> String {
        format!(
            "{scheme}://{}/{}:{}",
            self.subscription, self.group, self.name
        )
    }
}

impl fmt::Display for AzureZoneId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments()
            .iter()
            .try_for_each(|segment| write!(formatter, "/{segment}"))
    }
}

impl ObjectIdentifier for AzureZoneId {
    fn provider(&self) -> Provider {
        Provider::Azure
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::Zone
    }

    fn source(&self) -> SourceId {
        let scheme = if self.private {
            "azureprivatedns"
        } else {
            "azuredns"
        };
        SourceId::new(SourceKind::AzureZone, self.source_name(scheme))
    }

    fn resource_type(&self) -> &'static str {
        if self.private {
            "azurerm_private_dns_zone"
        } else {
            "azurerm_dns_zone"
        }
    }

    fn listed_in(&self) -> Option<&str> {
        (!self.is_partial()).then_some(&self.subscription)
    }
}

impl ZoneIdentifier for AzureZoneId {
    fn is_well_formed(&self) -> bool {
        let is_guid = self.subscription.len() == 36
            && self
                .subscription
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        is_guid && !self.group.is_empty()
    }

    fn driftctl_record_ids(&self, key: &RecordKey) -> Vec<String> {
        vec![self.record_import_id(key)]
    }

    fn record_import_id(&self, key: &RecordKey) -> String {
        format!(
            "{self}/{}/{}",
            key.record_type,
            self.relative_name(&key.name).unwrap_or_default()
        )
    }

    fn record_resource(&self, key: &RecordKey, version: ProviderVersion) -> Option<ImportedObject> {
        let resource_type = RecordFormat::of(key)?.resource_type(self.private)?;
        let mut arguments = vec![("name", json!(self.relative_name(&key.name)?))];
        if self.private && version == VERSION_5 {
            arguments.push(("private_dns_zone_id", json!(self.to_string())));
        } else {
            arguments.extend([
                ("zone_name", json!(self.name)),
                ("resource_group_name", json!(self.group)),
            ]);
        }
        Some(ImportedObject {
            resource_type,
            arguments,
        })
    }

    fn is_partial(&self) -> bool {
        self.subscription == UNKNOWN_SUBSCRIPTION
    }

    fn may_be(&self, other: &ZoneId) -> bool {
        let ZoneId::Azure(other) = other else {
            return false;
        };
        (&self.group, self.private, &self.name) == (&other.group, other.private, &other.name)
    }
}

/// The link from a private zone to a virtual network.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NetworkLinkId {
    pub zone: AzureZoneId,
    pub name: String,
}

impl fmt::Display for NetworkLinkId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/virtualNetworkLinks/{}", self.zone, self.name)
    }
}

impl ObjectIdentifier for NetworkLinkId {
    fn provider(&self) -> Provider {
        Provider::Azure
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::NetworkLink
    }

    fn source(&self) -> SourceId {
        SourceId::new(
            SourceKind::AzureNetworkLinks,
            self.zone.source_name("azurelinks"),
        )
    }

    fn resource_type(&self) -> &'static str {
        "azurerm_private_dns_zone_virtual_network_link"
    }
}

//! Azure DNS: public and private zones, and the links of private ones.

mod ids;
mod records;
mod rules;
mod settings;

pub use ids::{AzureZoneId, NetworkLinkId, ResourcePath};
pub use records::{Member, RecordFormat, SetDetails};
pub use settings::{AzureZone, NetworkLink, Soa};

use crate::dialect::{
    AttributeDialect, AttributeText, Dialect, DiscoveryDialect, HostFacts, RecordDialect,
    TagDialect, ZoneDialect,
};
use crate::rule::Term;
use crate::{DnsName, Escapes, Listable, ProviderVersion, ZoneId};

/// The first version of the provider that names a private zone by its id.
pub const VERSION_5: ProviderVersion = Some(5);

/// The services at which any customer can register a name that has been released.
const CLAIMABLE_SUFFIXES: &[&str] = &[
    "azurewebsites.net",
    "cloudapp.azure.com",
    "cloudapp.net",
    "trafficmanager.net",
    "windows.net",
];

pub(super) static DIALECT: Dialect = Dialect {
    label: "Azure",
    how_to_enable: "set ARM_CLIENT_SECRET or another credential of its Terraform provider, or add `[azure]` to the config",
    escapes: Escapes::Decimal,
    needs_escape: |byte| b". ".contains(&byte),
    zones: ZoneDialect {
        parse_id: |text| Some(ZoneId::Azure(AzureZoneId::parse(text)?)),
        id_example: "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/dns/providers/Microsoft.Network/dnsZones/example.com",
        id_attribute: "name",
        name_server_pattern: ".azure-dns.",
        // The API reads one type at a name, and a name may have any.
        records_per_page: None,
        fewest_labels: None,
        lists_own_records: true,
        proxy: None,
        reads_signing_separately: true,
        wildcard_may_cover_empty_names: false,
    },
    records: RecordDialect {
        is_resource_type: |name| RecordFormat::of_resource_type(name).is_some(),
        has_ids: false,
        attributes: Some(records::attributes),
        zone_field: "zone_name",
        values_field: "records",
        answer_fields: &["record", "records", "target_resource_id"],
        audited_fields: &["record", "records", "tags", "target_resource_id", "ttl"],
        accepts_relative_names: false,
        adds_txt_quotes: false,
        overwrite_flag: None,
        exclusive_list: None,
        conflicts_with_cname: |_| true,
        may_belong_to_service: |_| false,
        sibling_conflict: |_, _| None,
    },
    attributes: AttributeDialect {
        hosts: &[
            "email",
            "exchange",
            "name",
            "name_servers",
            "record",
            "target",
            "zone_name",
        ],
        addresses: &[],
        links: &[
            "private_dns_zone_id",
            "target_resource_id",
            "virtual_network_id",
        ],
        decimals: &["preference"],
        read_text: |attribute, text, _| {
            (attribute == "tag").then(|| AttributeText::Term(Term::Text(text.to_ascii_lowercase())))
        },
        depends_on: &[("ttl", "target_resource_id")],
        objects: &[],
        info_fields: &["tags"],
        warning_fields: &["soa_record", "ttl"],
        required_flags: &[],
        former_names: &[],
        tags: TagDialect {
            field: "tags",
            merged_field: "tags",
            reserved_prefix: None,
            is_read_separately: false,
        },
        remove_default: |_, _| {},
        as_argument: |_, value, _| value.clone(),
        reference: |_, text| text,
    },
    discovery: DiscoveryDialect {
        per_account: &[Listable::Zones],
        per_region: &[],
        import: settings::import,
        target: |_, _| None,
    },
    certificates: None,
    rules: rules::ALL,
    host,
    endpoints: |_, _| Vec::new(),
};

fn host(host: &DnsName) -> Option<HostFacts> {
    let is_claimable = CLAIMABLE_SUFFIXES
        .iter()
        .any(|suffix| host.is_below(suffix));
    is_claimable.then(|| HostFacts {
        is_claimable,
        ..HostFacts::default()
    })
}

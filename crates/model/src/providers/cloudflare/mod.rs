//! Cloudflare's zones and DNS records.

mod ids;
mod record;
mod rules;
mod zone;

pub use ids::{CloudflareZoneId, zone_id};
pub use record::{Record, RecordSettings, StateShape, ValueAttribute, is_text_member};
pub use zone::CloudflareZone;

use serde_json::{Value, json};

use crate::dialect::{
    AttributeDialect, Dialect, DiscoveryDialect, ProxyDialect, RecordDialect, TagDialect,
    ZoneDialect,
};
use crate::{Escapes, Listable, ProviderVersion};

/// The last version of the provider that has `cloudflare_record`, and blocks in place of objects.
pub const VERSION_4: ProviderVersion = Some(4);

pub(super) static DIALECT: Dialect = Dialect {
    label: "Cloudflare",
    how_to_enable: "set CLOUDFLARE_API_TOKEN",
    escapes: Escapes::Decimal,
    needs_escape: |byte| b". ".contains(&byte),
    zones: ZoneDialect {
        parse_id: |text| ids::is_id(text).then(|| zone_id(text)),
        id_example: "0123456789abcdef0123456789abcdef",
        id_attribute: "id",
        name_server_pattern: ".ns.cloudflare.com",
        // A record keeps its id when it is renamed, so one name does not show what became of it.
        records_per_page: None,
        fewest_labels: Some(2),
        lists_own_records: false,
        proxy: Some(ProxyDialect {
            certificates: "Universal SSL",
            caa_issuers: &[
                "comodoca.com",
                "digicert.com",
                "letsencrypt.org",
                "pki.goog",
                "ssl.com",
            ],
        }),
        reads_signing_separately: true,
        wildcard_may_cover_empty_names: true,
    },
    records: RecordDialect {
        is_resource_type: |name| matches!(name, "cloudflare_dns_record" | "cloudflare_record"),
        has_ids: true,
        attributes: Some(record::attributes),
        zone_field: "zone_id",
        values_field: "records",
        answer_fields: &["content", "data", "records", "value"],
        audited_fields: &[
            "comment",
            "content",
            "data",
            "priority",
            "private_routing",
            "proxied",
            "settings",
            "tags",
            "ttl",
            "value",
        ],
        accepts_relative_names: true,
        adds_txt_quotes: false,
        overwrite_flag: None,
        exclusive_list: None,
        // A CNAME beside other types is flattened.
        conflicts_with_cname: |key| key.is("A") || key.is("AAAA") || key.is("CNAME"),
        may_belong_to_service: |_| false,
        sibling_conflict: |_, _| None,
    },
    attributes: AttributeDialect {
        hosts: &["name", "replacement", "vanity_name_servers"],
        addresses: &[],
        links: &[],
        decimals: &[],
        read_text: record::read_text,
        depends_on: &[("ttl", "proxied")],
        objects: &["account", "data", "settings"],
        info_fields: &["comment", "tags"],
        warning_fields: &["id", "ttl"],
        required_flags: &[],
        former_names: &[("content", "value")],
        tags: TagDialect {
            field: "tags",
            merged_field: "tags",
            reserved_prefix: None,
            is_read_separately: false,
        },
        remove_default: rules::remove_default,
        as_argument,
        reference: |_, text| text,
    },
    discovery: DiscoveryDialect {
        per_account: &[Listable::Zones],
        per_region: &[],
        import: zone::import,
        target: |_, _| None,
    },
    certificates: None,
    rules: rules::ALL,
    host: |_| None,
    endpoints: |_, _| Vec::new(),
};

fn as_argument(field: &str, value: &Value, version: ProviderVersion) -> Value {
    match field {
        "data" if version == VERSION_4 => json!([value]),
        "settings" | "private_routing" if version == VERSION_4 => Value::Null,
        _ => value.clone(),
    }
}

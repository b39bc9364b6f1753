//! Route 53 and ACM.

mod certificates;
pub mod endpoints;
mod ids;
mod imports;
mod load_balancer;
mod records;
mod rules;
mod settings;
mod targets;

pub use ids::{AcmArn, HealthCheckId, HostedZoneId, zone_id};
use serde_json::Value;
pub use settings::{AcmCertificate, AcmOptions, HealthCheck, Route53Zone};
pub use targets::is_region;

use self::load_balancer::LoadBalancer;
use crate::dialect::{
    AttributeDialect, Dialect, DiscoveryDialect, HostFacts, TagDialect, ZoneDialect, as_blocks,
};
use crate::{DnsName, Escapes, Listable, ProviderVersion};

pub(super) static DIALECT: Dialect = Dialect {
    label: "AWS",
    how_to_enable: "",
    escapes: Escapes::Octal,
    needs_escape: |byte| !byte.is_ascii_alphanumeric() && !b"-_*".contains(&byte),
    zones: ZoneDialect {
        parse_id: |text| {
            (!text.trim_start_matches("/hostedzone/").contains('/')).then(|| zone_id(text))
        },
        id_example: "Z0123456789ABC",
        id_attribute: "zone_id",
        name_server_pattern: ".awsdns-",
        records_per_page: Some(300),
        fewest_labels: None,
        lists_own_records: true,
        proxy: None,
        reads_signing_separately: true,
        wildcard_may_cover_empty_names: true,
    },
    records: records::DIALECT,
    attributes: AttributeDialect {
        hosts: &[
            "name",
            "fqdn",
            "dns_name",
            "domain_name",
            "name_servers",
            "subject_alternative_names",
            "validation_record_fqdns",
        ],
        addresses: &["ip_address"],
        links: &[],
        decimals: &["latitude", "longitude"],
        read_text: |_, _, _| None,
        depends_on: &[("port", "type")],
        objects: &[],
        info_fields: &["tags", "comment"],
        warning_fields: &["ttl", "options", "certificate_body"],
        required_flags: &["evaluate_target_health"],
        former_names: &[("vpc", "vpc_id")],
        tags: TagDialect {
            field: "tags",
            merged_field: "tags_all",
            reserved_prefix: Some("aws:"),
            is_read_separately: true,
        },
        remove_default: rules::remove_default,
        as_argument,
        reference,
    },
    discovery: DiscoveryDialect {
        per_account: &[Listable::Zones],
        per_region: &[Listable::Certificates],
        import: imports::import,
        target: targets::target,
    },
    certificates: Some(certificates::DIALECT),
    rules: rules::ALL,
    host,
    endpoints: endpoints::behind,
};

fn as_argument(field: &str, value: &Value, _: ProviderVersion) -> Value {
    match field {
        "vpc" => as_blocks(value, "vpc_id"),
        _ => value.clone(),
    }
}

fn reference<'a>(attribute: &str, text: &'a str) -> &'a str {
    match attribute {
        "zone_id" => text.rsplit('/').next().unwrap_or(text),
        _ => text,
    }
}

fn host(host: &DnsName) -> Option<HostFacts> {
    let mut facts = HostFacts::default();
    if certificates::is_validation_target(host) {
        facts.proves_control = true;
    } else if LoadBalancer::named(host.as_str()).is_some() || host.is_below("cloudfront.net") {
        facts.has_no_caa = true;
    } else if host.is_below("elasticbeanstalk.com") {
        // A name with a generated part (`eba-…` or `name.id.region.…`) is never reused.
        let is_generated =
            host.as_str().starts_with("eba-") || host.as_str().split('.').count() > 4;
        facts.is_claimable = !is_generated;
        facts.is_empty_when_released = true;
    } else {
        return None;
    }
    Some(facts)
}

//! Cloud DNS, and the certificates of Compute Engine and Certificate Manager.

mod certificates;
mod ids;
mod imports;
mod routing;
mod self_link;
mod settings;

pub use ids::{
    ComputeCertificateId, DnsAuthorizationId, LocatedName, ManagedZoneId, ManagerCertificateId,
    zone_id,
};
pub use routing::{CloudDnsPolicy, LoadBalancer, PolicyItem, PrimaryBackup, Targets};
use serde_json::{Value, json};
pub use settings::{
    CloudDnsZone, CloudLogging, DnsAuthorization, Dnssec, Forwarding, ForwardingTarget,
    GoogleCertificate, KeySpec, Managed, Peering, PrivateVisibility,
};

use crate::dialect::{
    AttributeDialect, Dialect, DiscoveryDialect, HostFacts, RecordDialect, TagDialect, ZoneDialect,
    as_blocks,
};
use crate::plan_effects::Endpoint;
use crate::rule::{Context, Term};
use crate::{DnsName, Escapes, Listable, ProviderVersion, ZoneId};

pub(super) static DIALECT: Dialect = Dialect {
    label: "Google Cloud",
    how_to_enable: "",
    escapes: Escapes::Decimal,
    needs_escape: |byte| b". \"();@$".contains(&byte),
    zones: ZoneDialect {
        parse_id: parse_zone_id,
        id_example: "PROJECT/NAME",
        id_attribute: "name",
        name_server_pattern: "ns-cloud-",
        records_per_page: Some(1000),
        fewest_labels: None,
        lists_own_records: true,
        proxy: None,
        reads_signing_separately: false,
        wildcard_may_cover_empty_names: false,
    },
    records: RecordDialect {
        is_resource_type: |name| name == "google_dns_record_set",
        has_ids: false,
        attributes: None,
        zone_field: "managed_zone",
        values_field: "rrdatas",
        answer_fields: &["rrdatas", "routing_policy"],
        audited_fields: &["rrdatas", "ttl"],
        accepts_relative_names: false,
        adds_txt_quotes: false,
        // The provider always overwrites an existing record.
        overwrite_flag: None,
        exclusive_list: None,
        conflicts_with_cname: |_| true,
        may_belong_to_service: |_| false,
        // One set holds the whole routing policy, so it has no siblings.
        sibling_conflict: |_, _| None,
    },
    attributes: AttributeDialect {
        hosts: &[
            "name",
            "dns_name",
            "domain",
            "domains",
            "domain_name",
            "name_servers",
            "subject_alternative_names",
        ],
        addresses: &[
            "ip_address",
            "ipv4_address",
            "ipv6_address",
            "external_endpoints",
        ],
        links: &["network_url", "networks", "gke_clusters", "health_check"],
        decimals: &[],
        read_text: |_, _, _| None,
        depends_on: &[],
        objects: &[],
        info_fields: &["labels", "description"],
        warning_fields: &["ttl", "cloud_logging_config"],
        required_flags: &["enable_logging"],
        former_names: &[],
        tags: TagDialect {
            field: "labels",
            merged_field: "effective_labels",
            reserved_prefix: Some("goog-"),
            is_read_separately: false,
        },
        remove_default,
        as_argument,
        reference,
    },
    discovery: DiscoveryDialect {
        per_account: &[
            Listable::Zones,
            Listable::Certificates,
            Listable::SslCertificates,
        ],
        per_region: &[],
        import: imports::import,
        // Only the owner of a domain may create a bucket of its name, so nobody can take one over.
        target: |_, _| None,
    },
    certificates: Some(certificates::DIALECT),
    rules: &[self_link::RULE],
    host,
    endpoints,
};

pub fn bucket(name: &str) -> Endpoint {
    Endpoint::Bucket("gcs".into(), name.into())
}

/// Cloud Storage picks the bucket by the `Host` header, which is the record's name.
fn endpoints(record: &DnsName, host: &DnsName) -> Vec<Endpoint> {
    let is_storage = host.is_below("storage.googleapis.com");
    Vec::from_iter(is_storage.then(|| bucket(record.as_str())))
}

fn parse_zone_id(text: &str) -> Option<ZoneId> {
    let (project, name) = text.rsplit_once('/')?;
    (project != "/hostedzone").then(|| zone_id(project, name))
}

fn remove_default(term: &mut Term, context: &Context<'_>) {
    let Term::Block(block) = term else { return };
    let has = |name, text| block.get(name).is_some_and(|own: &Term| own.is_text(text));
    match context.field {
        "dnssec_config" if has("state", "off") => *term = Term::Unset,
        "forwarding_config" if has("forwarding_path", "default") => {
            block.remove("forwarding_path");
        }
        _ => {}
    }
}

fn as_argument(field: &str, value: &Value, _: ProviderVersion) -> Value {
    match field {
        "private_visibility_config" => json!({
            "networks": as_blocks(&value["networks"], "network_url"),
            "gke_clusters": as_blocks(&value["gke_clusters"], "gke_cluster_name"),
        }),
        "peering_config" => json!({"target_network": value}),
        _ => value.clone(),
    }
}

fn reference<'a>(attribute: &str, text: &'a str) -> &'a str {
    let last = match attribute {
        "managed_zone" => text.rsplit('/').next(),
        // Drop the project: it may be given as a number, and is always the certificate's own.
        "dns_authorizations" => text.rsplit("/locations/").next(),
        _ => None,
    };
    last.unwrap_or(text)
}

fn host(host: &DnsName) -> Option<HostFacts> {
    let proves_control =
        host.is_below("certificatemanager.goog") || host.is_below("dv.googlehosted.com");
    proves_control.then(|| HostFacts {
        proves_control,
        ..HostFacts::default()
    })
}

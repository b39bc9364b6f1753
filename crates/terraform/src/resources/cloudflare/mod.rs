//! The resources of the Cloudflare provider. Its versions are told apart by their attributes.

mod record;
mod zone;

use serde_json::Value;
use zonedrift_model::plan_effects::Endpoint;
use zonedrift_model::{IgnoredTags, Provider};

use super::resource_type::{ProviderResources, endpoints_in};

pub static RESOURCES: ProviderResources = ProviderResources {
    provider: Provider::Cloudflare,
    prefix: "cloudflare_",
    types: &[record::DNS_RECORD, record::RECORD, zone::ZONE],
    computed: &["created_on", "id", "meta", "modified_on"],
    record_writers: &[],
    generic_types: &[],
    unwatched: &[
        "cloudflare_certificate_pack",
        "cloudflare_custom_ssl",
        "cloudflare_origin_ca_certificate",
        "cloudflare_zone_dnssec",
    ],
    endpoints: &[
        ("cloudflare_argo_tunnel", tunnel),
        ("cloudflare_pages_project", |project| {
            endpoints_in(project, &["subdomain"])
        }),
        ("cloudflare_tunnel", tunnel),
        ("cloudflare_zero_trust_tunnel_cloudflared", tunnel),
    ],
    hosts: &[],
    account_hints: None,
    ignored_tags: |_| IgnoredTags::default(),
};

fn tunnel(attributes: &Value) -> Vec<Endpoint> {
    let host = attributes["id"]
        .as_str()
        .and_then(|id| format!("{id}.cfargotunnel.com").parse().ok());
    Vec::from_iter(host.map(Endpoint::Host))
}

/// Ids have 32 hexadecimal digits.
fn placeholder_id(token: &str) -> String {
    format!("{token:0>32}")
}

//! The resources of the Google provider.

mod certificates;
mod endpoints;
mod names;
mod record;
mod zone;

use zonedrift_model::{IgnoredTags, Provider};

use super::resource_type::ProviderResources;

pub static RESOURCES: ProviderResources = ProviderResources {
    provider: Provider::Google,
    prefix: "google_",
    types: &[
        record::RECORD_SET,
        zone::ZONE,
        certificates::COMPUTE_MANAGED,
        certificates::COMPUTE_UPLOADED,
        certificates::COMPUTE_REGIONAL,
        certificates::MANAGER_CERTIFICATE,
        certificates::DNS_AUTHORIZATION,
    ],
    computed: &[
        "create_time",
        "effective_labels",
        "expire_time",
        "id",
        "self_link",
        "terraform_labels",
        "update_time",
    ],
    record_writers: &[],
    generic_types: &[],
    unwatched: &["google_dns_response_policy_rule"],
    endpoints: endpoints::TYPES,
    hosts: &[],
    account_hints: None,
    ignored_tags: |_| IgnoredTags::default(),
};

//! The resources that a record can point at, and whose name or address is lost with them.

use serde_json::Value;
use zonedrift_model::plan_effects::Endpoint;
use zonedrift_model::providers::google::bucket;

use crate::resources::resource_type::{EndpointsDecoder, endpoints_in};

pub const TYPES: &[(&str, EndpointsDecoder)] = &[
    ("google_compute_address", address),
    ("google_compute_global_address", address),
    ("google_storage_bucket", |each| {
        Vec::from_iter(each["name"].as_str().map(bucket))
    }),
];

fn address(attributes: &Value) -> Vec<Endpoint> {
    // The same internal address can be in use in any number of networks.
    if attributes["address_type"] == "INTERNAL" {
        return Vec::new();
    }
    endpoints_in(attributes, &["address"])
}

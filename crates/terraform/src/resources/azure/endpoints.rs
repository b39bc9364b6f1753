//! The resources that a record can point at, and whose name or address is lost with them.

use serde_json::Value;
use zonedrift_model::plan_effects::Endpoint;

use crate::resources::resource_type::{EndpointsDecoder, endpoints_in};

pub const TYPES: &[(&str, EndpointsDecoder)] = &[
    ("azurerm_app_service", |each| {
        endpoints_in(each, &["default_site_hostname"])
    }),
    ("azurerm_cdn_endpoint", |each| alias_target(each, &["fqdn"])),
    ("azurerm_cdn_frontdoor_endpoint", |each| {
        alias_target(each, &["host_name"])
    }),
    ("azurerm_container_group", |each| {
        endpoints_in(each, &["fqdn"])
    }),
    ("azurerm_dns_a_record", record),
    ("azurerm_dns_aaaa_record", record),
    ("azurerm_dns_cname_record", record),
    ("azurerm_linux_function_app", app),
    ("azurerm_linux_web_app", app),
    ("azurerm_public_ip", |each| {
        alias_target(each, &["fqdn", "ip_address"])
    }),
    ("azurerm_static_web_app", |each| {
        alias_target(each, &["default_host_name"])
    }),
    ("azurerm_storage_account", |each| {
        endpoints_in(each, &["primary_blob_host", "primary_web_host"])
    }),
    ("azurerm_traffic_manager_profile", |each| {
        alias_target(each, &["fqdn"])
    }),
    ("azurerm_windows_function_app", app),
    ("azurerm_windows_web_app", app),
];

fn record(attributes: &Value) -> Vec<Endpoint> {
    alias_target(attributes, &[])
}

fn app(attributes: &Value) -> Vec<Endpoint> {
    endpoints_in(attributes, &["default_hostname"])
}

/// Deleting such a resource also empties the aliases that name its id.
fn alias_target(attributes: &Value, paths: &[&str]) -> Vec<Endpoint> {
    let mut endpoints = endpoints_in(attributes, paths);
    endpoints.extend(
        attributes["id"]
            .as_str()
            .map(|id| Endpoint::Resource(id.to_lowercase())),
    );
    endpoints
}

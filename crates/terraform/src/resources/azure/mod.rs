//! The resources of the azurerm provider, in versions 3 to 5.

mod endpoints;
mod record;
mod zone;

use zonedrift_model::providers::azure::ResourcePath;
use zonedrift_model::{IgnoredTags, Provider, ServiceRecord, ZoneId};

use self::zone::Visibility::{Private, Public};
use super::resource_type::{ProviderResources, ResourceType};

/// The record types differ only in what their names say.
macro_rules! record_type {
    ($name:literal, $record_type:literal, $visibility:expr) => {
        ResourceType {
            name: $name,
            decode: Some(|attributes| record::decode(attributes, $record_type, $visibility)),
            dns_facts: |attributes| record::dns_facts(attributes, $record_type, $visibility),
            ..record::ANY_TYPE
        }
    };
}

pub static RESOURCES: ProviderResources = ProviderResources {
    provider: Provider::Azure,
    prefix: "azurerm_",
    types: &[
        record_type!("azurerm_dns_a_record", "A", Public),
        record_type!("azurerm_dns_aaaa_record", "AAAA", Public),
        record_type!("azurerm_dns_caa_record", "CAA", Public),
        record_type!("azurerm_dns_cname_record", "CNAME", Public),
        record_type!("azurerm_dns_mx_record", "MX", Public),
        record_type!("azurerm_dns_ns_record", "NS", Public),
        record_type!("azurerm_dns_ptr_record", "PTR", Public),
        record_type!("azurerm_dns_srv_record", "SRV", Public),
        record_type!("azurerm_dns_txt_record", "TXT", Public),
        record_type!("azurerm_private_dns_a_record", "A", Private),
        record_type!("azurerm_private_dns_aaaa_record", "AAAA", Private),
        record_type!("azurerm_private_dns_cname_record", "CNAME", Private),
        record_type!("azurerm_private_dns_mx_record", "MX", Private),
        record_type!("azurerm_private_dns_ptr_record", "PTR", Private),
        record_type!("azurerm_private_dns_srv_record", "SRV", Private),
        record_type!("azurerm_private_dns_txt_record", "TXT", Private),
        zone::PUBLIC,
        zone::PRIVATE,
        zone::LINK,
    ],
    computed: &["fqdn", "id"],
    record_writers: &[],
    generic_types: &[("azapi_resource", record_of)],
    unwatched: &[
        "azurerm_app_service_certificate",
        "azurerm_app_service_managed_certificate",
        "azurerm_key_vault_certificate",
    ],
    endpoints: endpoints::TYPES,
    hosts: &[],
    account_hints: None,
    ignored_tags: |_| IgnoredTags::default(),
};

fn record_of(id: &str) -> Option<ServiceRecord> {
    // Some versions append the API's version.
    let path = ResourcePath::parse(id.split('?').next()?)?;
    let key = path.record()?;
    Some(ServiceRecord::Set(ZoneId::Azure(path.zone), key))
}

//! The table of supported resource types. Each provider lists its own in a folder here.

mod aws;
mod azure;
mod cloudflare;
mod google;
mod resource_type;
mod unwatched;

pub use resource_type::{
    AccountHints, Decoder, DefaultValue, ProviderResources, RecordOfId, ResourceType,
    ServiceRecordsDecoder,
};
use zonedrift_model::Provider;

use self::resource_type::EndpointsDecoder;

pub fn of_provider(provider: Provider) -> &'static ProviderResources {
    match provider {
        Provider::Aws => &aws::RESOURCES,
        Provider::Google => &google::RESOURCES,
        Provider::Cloudflare => &cloudflare::RESOURCES,
        Provider::Azure => &azure::RESOURCES,
    }
}

pub fn all() -> impl Iterator<Item = &'static ProviderResources> {
    Provider::all().map(of_provider)
}

pub fn account_hints() -> impl Iterator<Item = &'static AccountHints> {
    all().filter_map(|provider| provider.account_hints.as_ref())
}

/// The provider that a resource type belongs to, whether or not the type is supported.
pub fn provider_of(resource_type: &str) -> Option<&'static ProviderResources> {
    all().find(|provider| resource_type.starts_with(provider.prefix))
}

pub fn find(resource_type: &str) -> Option<(&'static ProviderResources, &'static ResourceType)> {
    let provider = provider_of(resource_type)?;
    let found = provider
        .types
        .iter()
        .find(|each| each.name == resource_type)?;
    Some((provider, found))
}

/// `None` for a type that a scan does not compare.
pub fn decoder(resource_type: &str) -> Option<Decoder> {
    find(resource_type)?.1.decode
}

/// Whether it is a DNS or certificate resource that is not compared.
pub fn is_unwatched(resource_type: &str) -> bool {
    let is_listed = |provider: &ProviderResources| provider.unwatched.contains(&resource_type);
    (unwatched::has_unwatched_name(resource_type)
        || provider_of(resource_type).is_some_and(is_listed))
        && decoder(resource_type).is_none()
}

/// `None` for a type that no record can point at.
pub fn endpoints_decoder(resource_type: &str) -> Option<EndpointsDecoder> {
    let mut types = provider_of(resource_type)?.endpoints.iter();
    Some(types.find(|(name, _)| *name == resource_type)?.1)
}

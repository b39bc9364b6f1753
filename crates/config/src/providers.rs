//! Passes each provider its part of the config file.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use zonedrift_model::Provider;
use zonedrift_sources::CloudSettings;
use zonedrift_sources::clouds::aws::AwsAccess;
pub use zonedrift_sources::clouds::aws::account_of_role;
use zonedrift_sources::clouds::azure::AzureAccess;
use zonedrift_sources::clouds::cloudflare::CloudflareAccess;
use zonedrift_sources::clouds::google::GoogleAccess;

use crate::document::Document;
use crate::file::{File, StateTable};
use crate::overrides::ConfigOverrides;

pub fn cloud_settings(
    overrides: &ConfigOverrides,
    document: &Document<'_>,
) -> anyhow::Result<CloudSettings> {
    let File {
        aws,
        google,
        cloudflare,
        azure,
        limits,
        ..
    } = &document.file;
    let role_name = overrides.role_name.as_deref();
    Ok(CloudSettings {
        aws: AwsAccess::new(aws, role_name, limits.route53_requests_per_second, document)?,
        google: GoogleAccess::new(google, limits.google_requests_per_second, document)?,
        cloudflare: CloudflareAccess::new(
            cloudflare.as_ref(),
            limits.cloudflare_requests_per_second,
            document,
        )?,
        azure: AzureAccess::new(azure.as_ref(), limits.azure_requests_per_second),
    })
}

pub fn expiry_warnings(file: &File) -> BTreeMap<Provider, SignedDuration> {
    let configured = |provider| match provider {
        Provider::Aws => file.certificates.aws_expiry_warning,
        Provider::Google => file.certificates.google_expiry_warning,
        Provider::Cloudflare | Provider::Azure => None,
    };
    Provider::all()
        .filter_map(|provider| Some((provider, configured(provider)?.into())))
        .collect()
}

/// The account that a state's table says its resources are in.
pub fn pinned_account(table: &StateTable) -> Option<String> {
    table.aws_account.as_ref().map(|id| id.0.clone())
}

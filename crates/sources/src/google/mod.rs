//! One set of Google credentials, and the clients that use it.

mod certificate_manager;
mod cloud_dns;
mod compute;
mod credentials;
mod error;
mod routing_policy;

use std::time::Duration;

use google_cloud_auth::credentials::Credentials;
use google_cloud_certificatemanager_v1::client::CertificateManager;
use google_cloud_compute_v1::client::SslCertificates;
use google_cloud_dns_v1::client::{ManagedZones, ResourceRecordSets};
use google_cloud_gax::client_builder::ClientBuilder;
use google_cloud_gax::retry_policy::NeverRetry;
use secrecy::SecretString;
use tokio::sync::OnceCell;

use crate::failure::{Failure, root_cause};
use crate::pacer::{Budget, Pacer};

/// The settings of Terraform's Google provider that apply here. An endpoint includes its API path.
#[derive(Clone, Debug, Default)]
pub struct GoogleAccess {
    /// Without one, the application default credentials are used.
    pub access_token: Option<SecretString>,
    pub dns_endpoint: Option<String>,
    pub compute_endpoint: Option<String>,
    pub certificate_manager_endpoint: Option<String>,
}

pub struct Google {
    access: GoogleAccess,
    pacer: Pacer,
    clients: OnceCell<Clients>,
}

struct Clients {
    zones: ManagedZones,
    record_sets: ResourceRecordSets,
    ssl_certificates: SslCertificates,
    certificate_manager: CertificateManager,
}

impl Google {
    pub fn new(access: GoogleAccess, budget: Budget) -> Self {
        Self { access, pacer: Pacer::new(budget), clients: OnceCell::new() }
    }

    async fn clients(&self) -> Result<&Clients, Failure> {
        self.clients.get_or_try_init(|| Box::pin(connect(&self.access))).await
    }
}

async fn connect(access: &GoogleAccess) -> Result<Clients, Failure> {
    let credentials = &credentials::load(access.access_token.as_ref())?;
    let dns = origin(access.dns_endpoint.as_deref(), "/dns/v1");
    let compute = origin(access.compute_endpoint.as_deref(), "/compute/v1");
    let manager = origin(access.certificate_manager_endpoint.as_deref(), "/v1");
    let failed = |error| {
        Failure::Credentials(format!("cannot set up a Google client: {}", root_cause(&error)))
    };
    Ok(Clients {
        zones: configure(ManagedZones::builder(), credentials, dns)
            .build()
            .await
            .map_err(failed)?,
        record_sets: configure(ResourceRecordSets::builder(), credentials, dns)
            .build()
            .await
            .map_err(failed)?,
        ssl_certificates: (configure(SslCertificates::builder(), credentials, compute)
            .build()
            .await)
            .map_err(failed)?,
        certificate_manager: (configure(CertificateManager::builder(), credentials, manager)
            .build()
            .await)
            .map_err(failed)?,
    })
}

/// The clients add the API path themselves.
fn origin<'a>(endpoint: Option<&'a str>, api_path: &str) -> Option<&'a str> {
    let endpoint = endpoint?.trim_end_matches('/');
    Some(endpoint.strip_suffix(api_path).unwrap_or(endpoint))
}

fn configure<F>(
    builder: ClientBuilder<F, Credentials>,
    credentials: &Credentials,
    origin: Option<&str>,
) -> ClientBuilder<F, Credentials> {
    let builder = (builder.with_credentials(credentials.clone()))
        .with_retry_policy(NeverRetry)
        .with_attempt_timeout(Duration::from_secs(20));
    match origin {
        Some(origin) => builder.with_endpoint(origin),
        None => builder,
    }
}

/// An enum as the API spells it, values that the client does not know included.
fn spelled(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

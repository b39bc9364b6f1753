//! The Google provider: Cloud DNS, certificates, audit logs and events, in any number of projects.

mod audit_log;
mod certificate_manager;
mod changes;
mod cloud;
mod cloud_dns;
mod compute;
mod config;
mod credentials;
mod error;
mod events;
mod listings;
mod pubsub;
mod rest;
mod routing_policy;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use google_cloud_auth::credentials::Credentials;
use google_cloud_certificatemanager_v1::client::CertificateManager;
use google_cloud_compute_v1::client::{RegionSslCertificates, SslCertificates};
use google_cloud_dns_v1::client::{Changes, ManagedZones, ResourceRecordSets};
use google_cloud_gax::client_builder::ClientBuilder;
use google_cloud_gax::retry_policy::NeverRetry;
use tokio::sync::OnceCell;

use self::audit_log::ActivityLog;
use self::config::QuotaProject;
pub(super) use self::config::write_credentials;
pub use self::config::{GoogleAccess, GoogleTable};
pub use self::credentials::GoogleSecret;
pub(crate) use self::credentials::{ADVICE as CREDENTIALS_ADVICE, impersonate};
pub(crate) use self::error::refusal;
use crate::api_client::ApiClient;
use crate::budget::{Budget, Gate, Rate};
use crate::failure::{Failure, root_cause};
use crate::pacer::Pacer;

pub struct Google {
    access: GoogleAccess,
    gate: Arc<dyn Gate>,
    rate: Rate,
    /// Keyed by project if it has its own credentials or quota. All other projects share the `None`
    /// entry.
    clients: Mutex<BTreeMap<Option<String>, Arc<OnceCell<Clients>>>>,
    pacers: Mutex<BTreeMap<String, Arc<Pacer>>>,
    /// By project. The references are weak, since each log holds this struct.
    logs: Mutex<BTreeMap<String, Weak<ActivityLog>>>,
}

/// The clients and the rate limiter for one project, since quotas are per project.
pub(crate) struct Project<'a> {
    id: &'a str,
    access: &'a GoogleAccess,
    secret: Option<&'a GoogleSecret>,
    impersonated: Option<&'a str>,
    clients: Arc<OnceCell<Clients>>,
    pacer: Arc<Pacer>,
}

struct Clients {
    zones: ManagedZones,
    record_sets: ResourceRecordSets,
    changes: Changes,
    /// For the services that are called without a client library.
    credentials: Credentials,
    rest: OnceCell<ApiClient>,
    ssl_certificates: SslCertificates,
    region_ssl_certificates: RegionSslCertificates,
    certificate_manager: CertificateManager,
}

impl Google {
    pub fn new(access: GoogleAccess, gate: Arc<dyn Gate>) -> Self {
        let rate = Rate::configured_or(access.rate, Rate::new(10, 20));
        Self {
            access,
            gate,
            rate,
            clients: Mutex::default(),
            pacers: Mutex::default(),
            logs: Mutex::default(),
        }
    }

    /// The same services, with other credentials for every project.
    pub(crate) fn with_secret(&self, secret: &GoogleSecret) -> Self {
        let access = GoogleAccess {
            secret: Some(secret.clone()),
            impersonate: None,
            projects: BTreeMap::new(),
            ..self.access.clone()
        };
        Self::new(access, self.gate.clone())
    }

    /// Credentials for a state backend: its own secret if it has one, else the provider's.
    pub(crate) fn credentials(&self, own: Option<&GoogleSecret>) -> Result<Credentials, Failure> {
        credentials::load(own.or(self.access.secret.as_ref()))
    }

    pub(crate) fn project<'a>(&'a self, id: &'a str) -> Project<'a> {
        let budget = Budget {
            service: "google",
            owner: id.to_owned(),
            rate: self.rate,
        };
        let new_pacer = || Arc::new(Pacer::new(self.gate.clone(), budget));
        let mut pacers = self.pacers.lock().unwrap_or_else(PoisonError::into_inner);
        let own_secret = self.access.projects.get(id);
        let needs_own_clients =
            own_secret.is_some() || self.access.quota_project == QuotaProject::OfResource;
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        Project {
            id,
            access: &self.access,
            secret: own_secret.or(self.access.secret.as_ref()),
            impersonated: self
                .access
                .impersonate
                .as_deref()
                .filter(|_| own_secret.is_none()),
            clients: clients
                .entry(needs_own_clients.then(|| id.to_owned()))
                .or_default()
                .clone(),
            pacer: pacers
                .entry(id.to_owned())
                .or_insert_with(new_pacer)
                .clone(),
        }
    }
}

impl Project<'_> {
    async fn clients(&self) -> Result<&Clients, Failure> {
        let connect = async || Box::pin(connect(self.access, &self.credentials()?)).await;
        self.clients.get_or_try_init(connect).await
    }

    fn credentials(&self) -> Result<Credentials, Failure> {
        let mut credentials = credentials::load(self.secret)?;
        if let Some(account) = self.impersonated {
            credentials = impersonate(credentials, account, std::iter::empty())?;
        }
        match &self.access.quota_project {
            QuotaProject::OfCredentials => Ok(credentials),
            QuotaProject::OfResource => credentials::with_quota_project(credentials, self.id),
            QuotaProject::Named(project) => credentials::with_quota_project(credentials, project),
        }
    }
}

async fn connect(access: &GoogleAccess, credentials: &Credentials) -> Result<Clients, Failure> {
    let dns = origin(access.dns_endpoint.as_deref(), "/dns/v1");
    let compute = origin(access.compute_endpoint.as_deref(), "/compute/v1");
    let manager = origin(access.certificate_manager_endpoint.as_deref(), "/v1");
    let failed = |error| {
        Failure::Credentials(format!(
            "cannot set up a Google client: {}",
            root_cause(&error)
        ))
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
        changes: configure(Changes::builder(), credentials, dns)
            .build()
            .await
            .map_err(failed)?,
        credentials: credentials.clone(),
        rest: OnceCell::new(),
        ssl_certificates: configure(SslCertificates::builder(), credentials, compute)
            .build()
            .await
            .map_err(failed)?,
        region_ssl_certificates: configure(RegionSslCertificates::builder(), credentials, compute)
            .build()
            .await
            .map_err(failed)?,
        certificate_manager: configure(CertificateManager::builder(), credentials, manager)
            .build()
            .await
            .map_err(failed)?,
    })
}

/// Strips the API path from a custom endpoint, since the clients append it themselves.
fn origin<'a>(endpoint: Option<&'a str>, api_path: &str) -> Option<&'a str> {
    let endpoint = endpoint?.trim_end_matches('/');
    Some(endpoint.strip_suffix(api_path).unwrap_or(endpoint))
}

fn configure<F>(
    builder: ClientBuilder<F, Credentials>,
    credentials: &Credentials,
    origin: Option<&str>,
) -> ClientBuilder<F, Credentials> {
    let builder = builder
        .with_credentials(credentials.clone())
        .with_retry_policy(NeverRetry)
        .with_attempt_timeout(Duration::from_secs(20));
    match origin {
        Some(origin) => builder.with_endpoint(origin),
        None => builder,
    }
}

/// The API's name for an enum value, even one that the client library does not know. Empty if
/// unset.
fn enum_name(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

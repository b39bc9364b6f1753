//! The `[google]` table of the config, and the variables of the Google provider.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::credentials::GoogleSecret;
use super::pubsub::SubscriptionName;
use crate::cloud::WriteCredentials;
use crate::config::{ConfigFile, Secret, WriteKeys, variable};

/// Google Cloud projects that no state names, or that need credentials of their own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoogleTable {
    /// Further projects for `discover` to list, with the default credentials.
    #[serde(default)]
    discover_projects: BTreeSet<String>,
    /// Pub/Sub subscriptions with events, each as `projects/PROJECT/subscriptions/NAME`.
    #[serde(default)]
    event_subscriptions: BTreeSet<SubscriptionName>,
    #[serde(default, rename = "project")]
    #[schemars(with = "Option<Vec<ProjectTable>>")]
    projects: Vec<Spanned<ProjectTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProjectTable {
    /// The project id.
    id: String,
    /// The JSON of a service account key, an impersonation or a workload identity federation.
    credentials: Option<Secret>,
    /// An OAuth access token, as an alternative to `credentials`.
    access_token: Option<Secret>,
}

/// The settings of Terraform's Google provider that apply here. An endpoint includes its API path.
#[derive(Clone, Debug, Default)]
pub struct GoogleAccess {
    /// Without one, the application default credentials are used.
    pub secret: Option<GoogleSecret>,
    /// A service account to impersonate, using the default credentials.
    pub impersonate: Option<String>,
    pub quota_project: QuotaProject,
    /// The projects that have credentials of their own.
    pub projects: BTreeMap<String, GoogleSecret>,
    /// Further projects to list, with the default credentials.
    pub listed_projects: BTreeSet<String>,
    /// Requests per second for each project, if the config sets that.
    pub rate: Option<NonZeroU32>,
    pub dns_endpoint: Option<String>,
    pub compute_endpoint: Option<String>,
    pub certificate_manager_endpoint: Option<String>,
    pub logging_endpoint: Option<String>,
    pub pubsub_endpoint: Option<String>,
    pub subscriptions: BTreeSet<SubscriptionName>,
}

/// Whose quota a request counts against.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum QuotaProject {
    /// The project that the credentials name or belong to.
    #[default]
    OfCredentials,
    OfResource,
    Named(String),
}

impl GoogleAccess {
    pub fn new(
        table: &GoogleTable,
        rate: Option<NonZeroU32>,
        document: &impl ConfigFile,
    ) -> anyhow::Result<Self> {
        let mut ids = BTreeSet::new();
        let projects = document.each(&table.projects, |project, _| {
            ensure!(
                ids.insert(project.id.clone()),
                "this project is listed twice"
            );
            let secret = GoogleSecret::from_write_credentials(&one_secret(
                project.credentials.as_ref(),
                project.access_token.as_ref(),
                document,
            )?);
            Ok((
                project.id.clone(),
                secret.context("a project needs either `credentials` or `access_token`")?,
            ))
        })?;
        let token = variable("GOOGLE_OAUTH_ACCESS_TOKEN");
        let key_variables = [
            "GOOGLE_CREDENTIALS",
            "GOOGLE_CLOUD_KEYFILE_JSON",
            "GCLOUD_KEYFILE_JSON",
        ];
        let key = key_variables
            .into_iter()
            .find_map(variable)
            .map(|key| GoogleSecret::JsonOrPath(key.into()));
        Ok(Self {
            rate,
            secret: token
                .map(|token| GoogleSecret::AccessToken(token.into()))
                .or(key),
            impersonate: variable("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
            quota_project: quota_project(),
            projects: projects.into_iter().collect(),
            listed_projects: table.discover_projects.clone(),
            dns_endpoint: variable("GOOGLE_DNS_CUSTOM_ENDPOINT"),
            compute_endpoint: variable("GOOGLE_COMPUTE_CUSTOM_ENDPOINT"),
            certificate_manager_endpoint: variable("GOOGLE_CERTIFICATE_MANAGER_CUSTOM_ENDPOINT"),
            logging_endpoint: variable("GOOGLE_LOGGING_CUSTOM_ENDPOINT"),
            pubsub_endpoint: variable("GOOGLE_PUBSUB_CUSTOM_ENDPOINT"),
            subscriptions: table.event_subscriptions.clone(),
        })
    }

    pub fn simulate_at(&mut self, url: &str) {
        *self = Self {
            secret: Some(GoogleSecret::AccessToken("simulated".into())),
            rate: self.rate,
            dns_endpoint: Some(url.to_owned()),
            compute_endpoint: Some(url.to_owned()),
            certificate_manager_endpoint: Some(url.to_owned()),
            logging_endpoint: Some(url.to_owned()),
            ..Self::default()
        };
    }
}

/// As in the Google provider, `GOOGLE_BILLING_PROJECT` counts only with `USER_PROJECT_OVERRIDE`.
fn quota_project() -> QuotaProject {
    let is_on = |value: String| matches!(&*value.to_ascii_lowercase(), "1" | "t" | "true");
    let overrides = variable("USER_PROJECT_OVERRIDE").is_some_and(is_on);
    let billing = variable("GOOGLE_BILLING_PROJECT").filter(|_| overrides);
    match billing.or_else(|| variable("GOOGLE_CLOUD_QUOTA_PROJECT")) {
        Some(project) => QuotaProject::Named(project),
        None if overrides => QuotaProject::OfResource,
        None => QuotaProject::OfCredentials,
    }
}

/// Validates the Google keys of a `[[reconcile.zone]]` table, and reads their secrets.
pub fn write_credentials(
    keys: &WriteKeys<'_>,
    document: &impl ConfigFile,
) -> anyhow::Result<WriteCredentials> {
    let given = one_secret(keys.credentials, keys.access_token, document)?;
    ensure!(
        GoogleSecret::from_write_credentials(&given).is_some(),
        "a Cloud DNS zone needs either `credentials` or `access_token`, to write with"
    );
    Ok(given)
}

/// Reads the secret if exactly one of the two is given, and otherwise returns empty credentials.
fn one_secret(
    credentials: Option<&Secret>,
    access_token: Option<&Secret>,
    document: &impl ConfigFile,
) -> anyhow::Result<WriteCredentials> {
    let mut given = WriteCredentials::default();
    match (credentials, access_token) {
        (Some(json), None) => given.credentials = Some(document.secret(json)?),
        (None, Some(token)) => given.access_token = Some(document.secret(token)?),
        _ => {}
    }
    Ok(given)
}

//! The credentials for each AWS account and Google project.

use std::collections::BTreeSet;

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use zonedrift_sources::aws::{AwsAccess, Identity};
use zonedrift_sources::google::{self, GoogleAccess, QuotaProject};

use super::secret::Secret;
use super::values::AccountId;
use super::{Document, variable};
use crate::cli::EstateArgs;

/// Accounts besides that of the usual AWS credentials.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AwsTable {
    /// A role to assume in any account that a state names and that is not listed.
    role_name: Option<String>,
    /// For every role that has none of its own.
    external_id: Option<String>,
    #[serde(default, rename = "account")]
    #[schemars(with = "Option<Vec<AccountTable>>")]
    accounts: Vec<Spanned<AccountTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AccountTable {
    /// Saves asking; with `role_name` it is all that an account needs.
    id: Option<AccountId>,
    profile: Option<String>,
    /// Assumed with the profile's credentials, or else with the usual ones.
    role_arn: Option<String>,
    external_id: Option<String>,
}

/// Projects that need other credentials than the usual ones.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GoogleTable {
    #[serde(default, rename = "project")]
    #[schemars(with = "Option<Vec<ProjectTable>>")]
    projects: Vec<Spanned<ProjectTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProjectTable {
    id: String,
    /// The JSON of a service account key, an impersonation or a workload identity federation.
    credentials: Option<Secret>,
    access_token: Option<Secret>,
}

pub fn aws(args: &EstateArgs, document: &Document<'_>) -> anyhow::Result<AwsAccess> {
    let AwsTable {
        role_name,
        external_id,
        accounts,
    } = &document.file.aws;
    let role_name = args.role_name.clone().or_else(|| role_name.clone());
    ensure!(
        role_name
            .as_ref()
            .is_none_or(|name| !name.starts_with("arn:")),
        "the role name is an ARN; give only what follows `role/`"
    );
    let accounts = document.each(accounts, |account, _| {
        let id = account.id.as_ref().map(|id| id.0.clone());
        let role_arn = account.role_arn.clone();
        ensure!(
            role_arn.is_some() || account.profile.is_some() || id.is_some() && role_name.is_some(),
            "an account needs a `profile`, a `role_arn`, or an `id` and `aws.role_name`"
        );
        if let Some(role_arn) = &role_arn {
            let owner = account_of_role(role_arn)?;
            ensure!(
                id.as_ref().is_none_or(|id| id == owner),
                "`role_arn` is not in the account `id`"
            );
        }
        let external_id = account.external_id.clone().or_else(|| external_id.clone());
        Ok(Identity {
            id,
            profile: account.profile.clone(),
            role_arn,
            external_id,
            ..Identity::default()
        })
    })?;
    Ok(AwsAccess {
        accounts,
        role_name,
        external_id: external_id.clone(),
        simulated_at: None,
    })
}

pub fn google(document: &Document<'_>) -> anyhow::Result<GoogleAccess> {
    let mut ids = BTreeSet::new();
    let projects = document.each(&document.file.google.projects, |project, _| {
        ensure!(
            ids.insert(project.id.clone()),
            "this project is listed twice"
        );
        let secret = google_secret(&project.credentials, &project.access_token, document)?;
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
        .map(|key| google::Secret::JsonOrPath(key.into()));
    Ok(GoogleAccess {
        secret: token
            .map(|token| google::Secret::AccessToken(token.into()))
            .or(key),
        impersonate: variable("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"),
        quota_project: quota_project(),
        projects: projects.into_iter().collect(),
        dns_endpoint: variable("GOOGLE_DNS_CUSTOM_ENDPOINT"),
        compute_endpoint: variable("GOOGLE_COMPUTE_CUSTOM_ENDPOINT"),
        certificate_manager_endpoint: variable("GOOGLE_CERTIFICATE_MANAGER_CUSTOM_ENDPOINT"),
        logging_endpoint: variable("GOOGLE_LOGGING_CUSTOM_ENDPOINT"),
    })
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

pub fn account_of_role(arn: &str) -> anyhow::Result<&str> {
    match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account, _] => Ok(account),
        _ => bail!("`role_arn` must look like arn:aws:iam::123456789012:role/NAME"),
    }
}

/// `None` unless exactly one of the two is given.
pub fn google_secret(
    credentials: &Option<Secret>,
    access_token: &Option<Secret>,
    document: &Document<'_>,
) -> anyhow::Result<Option<google::Secret>> {
    Ok(match (credentials, access_token) {
        (Some(json), None) => Some(google::Secret::Json(document.secret(json)?)),
        (None, Some(token)) => Some(google::Secret::AccessToken(document.secret(token)?)),
        _ => None,
    })
}

//! Chooses how to sign in to Entra ID, from the settings that the azurerm provider and backend share.

use std::collections::BTreeMap;
use std::path::PathBuf;

use secrecy::SecretString;

use crate::config::variable;
use crate::failure::Failure;

/// The ways to give a secret or a token, in the provider's order: each setting, and its variables.
const SECRETS: [(&str, &[&str]); 4] = [
    ("client_secret", &["ARM_CLIENT_SECRET"]),
    ("client_secret_file_path", &["ARM_CLIENT_SECRET_FILE_PATH"]),
    ("oidc_token", &["ARM_OIDC_TOKEN"]),
    (
        "oidc_token_file_path",
        &["ARM_OIDC_TOKEN_FILE_PATH", "AZURE_FEDERATED_TOKEN_FILE"],
    ),
];

#[derive(Clone, Debug, Default)]
pub struct SignIn {
    pub(super) environment: Option<String>,
    pub(super) authority: Option<String>,
    pub(super) tenant: Option<String>,
    pub(super) client: Option<String>,
    pub(super) method: Method,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Method {
    Secret(SecretString),
    SecretFile(PathBuf),
    OidcToken(SecretString),
    /// Read for each sign-in, since Kubernetes renews it.
    OidcTokenFile(PathBuf),
    /// GitHub Actions issues an OIDC token on request.
    OidcRequest {
        url: String,
        token: SecretString,
    },
    ManagedIdentity {
        endpoint: Option<String>,
    },
    /// It is not supported.
    Certificate,
    /// `az login`, where a setting shows that Azure is meant to be used.
    RequestedCli,
    #[default]
    Cli,
}

/// The hosts of one of Azure's clouds.
pub struct Environment {
    pub authority: &'static str,
    pub resource_manager: &'static str,
    pub storage_domain: &'static str,
}

impl SignIn {
    /// `explicit` are a backend's settings, which take precedence over all variables.
    pub fn new(explicit: &BTreeMap<String, String>) -> Self {
        let own = |key: &str| {
            explicit
                .get(key)
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let inherited = |variables: &[&str]| variables.iter().find_map(|name| variable(name));
        let get = |key, variables: &[&str]| own(key).or_else(|| inherited(variables));
        let is_on = |key, name| {
            get(key, &[name])
                .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
        };

        let tenant = get("tenant_id", &["ARM_TENANT_ID", "AZURE_TENANT_ID"]);
        let client = get("client_id", &["ARM_CLIENT_ID", "AZURE_CLIENT_ID"]);
        // A job may set OIDC for Terraform alone, with the ids in its provider block, and also run `az login`.
        let can_use_oidc = tenant.is_some() && client.is_some();
        let choices = || {
            SECRETS
                .iter()
                .filter(|(key, _)| can_use_oidc || *key != "oidc_token")
        };
        let secret = choices().find_map(|(key, _)| Some((*key, own(key)?)));
        let secret = secret
            .or_else(|| choices().find_map(|(key, variables)| Some((*key, inherited(variables)?))));
        let request = get(
            "oidc_request_url",
            &["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL"],
        )
        .zip(get(
            "oidc_request_token",
            &["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"],
        ))
        .filter(|_| can_use_oidc && is_on("use_oidc", "ARM_USE_OIDC"));
        let method = match (secret, request) {
            (Some(("client_secret", secret)), _) => Method::Secret(secret.into()),
            (Some(("client_secret_file_path", path)), _) => Method::SecretFile(path.into()),
            (Some(("oidc_token", token)), _) => Method::OidcToken(token.into()),
            (Some((_, path)), _) => Method::OidcTokenFile(path.into()),
            (None, Some((url, token))) => Method::OidcRequest {
                url,
                token: token.into(),
            },
            _ if is_on("use_msi", "ARM_USE_MSI") => Method::ManagedIdentity {
                endpoint: get("msi_endpoint", &["ARM_MSI_ENDPOINT"]),
            },
            _ if is_on("use_cli", "ARM_USE_CLI") => Method::RequestedCli,
            _ if inherited(&["ARM_CLIENT_CERTIFICATE_PATH", "ARM_CLIENT_CERTIFICATE"])
                .is_some() =>
            {
                Method::Certificate
            }
            _ => Method::Cli,
        };
        Self {
            environment: get("environment", &["ARM_ENVIRONMENT"]),
            authority: variable("AZURE_AUTHORITY_HOST"),
            tenant,
            client,
            method,
        }
    }

    /// The settings and the variables that give a secret or a token, in order.
    pub fn secrets() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
        SECRETS.into_iter()
    }

    /// A state backend uses `az login` where Terraform has a certificate.
    pub fn with_cli_for_certificate(mut self) -> Self {
        if matches!(self.method, Method::Certificate) {
            self.method = Method::Cli;
        }
        self
    }

    /// Whether some setting asks for a way to sign in.
    pub(super) fn is_requested(&self) -> bool {
        !matches!(self.method, Method::Cli)
    }

    pub(super) fn with_secret(self, tenant: &str, client: &str, secret: &str) -> Self {
        Self {
            tenant: Some(tenant.into()),
            client: Some(client.into()),
            method: Method::Secret(secret.into()),
            ..self
        }
    }

    pub fn environment(&self) -> Result<Environment, Failure> {
        let [authority, resource_manager, storage_domain] =
            match self.environment.as_deref().unwrap_or("public") {
                "public" => [
                    "https://login.microsoftonline.com",
                    "https://management.azure.com",
                    "core.windows.net",
                ],
                "usgovernment" => [
                    "https://login.microsoftonline.us",
                    "https://management.usgovcloudapi.net",
                    "core.usgovcloudapi.net",
                ],
                "china" => [
                    "https://login.chinacloudapi.cn",
                    "https://management.chinacloudapi.cn",
                    "core.chinacloudapi.cn",
                ],
                _ => {
                    return Err(Failure::Credentials(
                        "unknown `environment`; use public, usgovernment or china".into(),
                    ));
                }
            };
        Ok(Environment {
            authority,
            resource_manager,
            storage_domain,
        })
    }
}

//! Gets access tokens from Entra ID, and keeps them until they are about to expire.
//!
//! `azure_identity` is not used, since it ignores `msi_endpoint`, which Terraform's settings have.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use reqwest::{Request, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::process::Command;
use tokio::sync::{Mutex, OnceCell};
use url::form_urlencoded;

use super::sign_in::{Method, SignIn};
use crate::api_client::{ApiClient, endpoint, set_bearer, set_secret_header};
use crate::config::variable;
use crate::failure::Failure;

const ADVICE: &str = "set ARM_CLIENT_SECRET, ARM_OIDC_TOKEN or ARM_USE_MSI, or run `az login`";
const METADATA_ENDPOINT: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

const RENEW_BEFORE: Duration = Duration::from_secs(120);
/// How long a refusal is remembered, so that each zone does not ask again. A token is kept at least as long.
const SHORTEST_REUSE: Duration = Duration::from_secs(5);
const CLI_TIMEOUT: Duration = Duration::from_secs(30);

/// The tokens of one identity, for one resource.
pub struct Tokens {
    sign_in: SignIn,
    client: OnceCell<ApiClient>,
    /// The latest result, and until when it is reused.
    latest: Mutex<Option<(Result<SecretString, Failure>, Instant)>>,
}

impl Tokens {
    pub fn new(sign_in: SignIn) -> Self {
        Self {
            sign_in,
            client: OnceCell::new(),
            latest: Mutex::default(),
        }
    }

    pub(super) async fn client(&self) -> Result<&ApiClient, Failure> {
        self.client
            .get_or_try_init(async || {
                ApiClient::new("Azure", "the network and the custom endpoints", None)
            })
            .await
    }

    /// `resource` is the URL of the service that the token is for, and must be the same in every call.
    pub async fn get(&self, resource: &str) -> Result<SecretString, Failure> {
        let mut latest = self.latest.lock().await;
        if let Some((result, _)) = latest.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return result.clone();
        }
        let (result, lifetime) = match self
            .issue(resource)
            .await
            .and_then(|answer| token_in(&answer))
        {
            Ok((token, lifetime)) => (Ok(token), lifetime.saturating_sub(RENEW_BEFORE)),
            Err(refusal @ Failure::Credentials(_)) => (Err(refusal), Duration::ZERO),
            Err(failure) => return Err(failure),
        };
        *latest = Some((
            result.clone(),
            Instant::now() + lifetime.max(SHORTEST_REUSE),
        ));
        result
    }

    async fn issue(&self, resource: &str) -> Result<Value, Failure> {
        let (field, proof) = match &self.sign_in.method {
            Method::Secret(secret) => ("client_secret", secret.clone()),
            Method::SecretFile(path) => ("client_secret", read_secret(path).await?),
            Method::OidcToken(token) => ("client_assertion", token.clone()),
            Method::OidcTokenFile(path) => ("client_assertion", read_secret(path).await?),
            Method::OidcRequest { url, token } => {
                ("client_assertion", self.oidc_token(url, token).await?)
            }
            Method::ManagedIdentity { endpoint } => {
                return self
                    .of_managed_identity(endpoint.as_deref(), resource)
                    .await;
            }
            Method::Certificate => {
                let advice = "set ARM_CLIENT_SECRET, ARM_OIDC_TOKEN, ARM_USE_MSI or ARM_USE_CLI, or `azure.enabled = false`";
                return Err(Failure::Credentials(format!(
                    "a client certificate is not supported; {advice}"
                )));
            }
            Method::RequestedCli | Method::Cli => return self.of_cli(resource).await,
        };
        let SignIn {
            tenant: Some(tenant),
            client: Some(client),
            authority,
            ..
        } = &self.sign_in
        else {
            return Err(Failure::Credentials("signing in to Azure needs a tenant and a client; set ARM_TENANT_ID and ARM_CLIENT_ID".into()));
        };
        let scope = format!("{resource}/.default");
        let mut form = vec![
            ("grant_type", "client_credentials"),
            ("client_id", client),
            ("scope", &scope),
            (field, proof.expose_secret()),
        ];
        form.extend(
            (field == "client_assertion").then_some(("client_assertion_type", ASSERTION_TYPE)),
        );

        let authority = authority
            .as_deref()
            .unwrap_or(self.sign_in.environment()?.authority);
        let url = endpoint(
            "AZURE_AUTHORITY_HOST",
            authority,
            [tenant, "oauth2", "v2.0", "token"],
        )?;
        let mut request = Request::new(reqwest::Method::POST, url);
        request.headers_mut().insert(
            CONTENT_TYPE,
            HeaderValue::from_static("application/x-www-form-urlencoded"),
        );
        *request.body_mut() = Some(
            form_urlencoded::Serializer::new(String::new())
                .extend_pairs(form)
                .finish()
                .into(),
        );
        self.send("Entra ID", request).await
    }

    async fn oidc_token(&self, url: &str, token: &SecretString) -> Result<SecretString, Failure> {
        let mut url = endpoint("the URL that OIDC tokens are requested from", url, [])?;
        url.query_pairs_mut()
            .append_pair("audience", "api://AzureADTokenExchange");
        let mut request = Request::new(reqwest::Method::GET, url);
        set_bearer(&mut request, token)?;
        let answer = self.send("the issuer of OIDC tokens", request).await?;
        answer["value"]
            .as_str()
            .map(Into::into)
            .ok_or_else(|| Failure::malformed("it has no OIDC token"))
    }

    async fn of_managed_identity(
        &self,
        custom: Option<&str>,
        resource: &str,
    ) -> Result<Value, Failure> {
        let mut url = Url::parse(custom.unwrap_or(METADATA_ENDPOINT))
            .map_err(|_| Failure::Credentials("`msi_endpoint` is not a URL; correct it".into()))?;
        let client = self
            .sign_in
            .client
            .as_deref()
            .map(|client| ("client_id", client));
        url.query_pairs_mut()
            .extend_pairs([("api-version", "2019-08-01"), ("resource", resource)])
            .extend_pairs(client);
        let mut request = Request::new(reqwest::Method::GET, url);
        request
            .headers_mut()
            .insert("metadata", HeaderValue::from_static("true"));
        // App Service and Container Apps ask for this.
        if let Some(secret) = variable("IDENTITY_HEADER") {
            set_secret_header(
                &mut request,
                HeaderName::from_static("x-identity-header"),
                &secret,
            )?;
        }
        self.send("the managed identity's endpoint", request).await
    }

    async fn of_cli(&self, resource: &str) -> Result<Value, Failure> {
        let mut command = Command::new("az");
        command.args([
            "account",
            "get-access-token",
            "--output",
            "json",
            "--scope",
            &format!("{resource}/.default"),
        ]);
        let output = tokio::time::timeout(
            CLI_TIMEOUT,
            command.stdin(Stdio::null()).kill_on_drop(true).output(),
        )
        .await;
        let printed = output
            .ok()
            .and_then(Result::ok)
            .filter(|output| output.status.success());
        let answer = printed.and_then(|output| serde_json::from_slice(&output.stdout).ok());
        answer.ok_or_else(|| Failure::Credentials(format!("no usable Azure credentials; {ADVICE}")))
    }

    /// Of a refusal only the code is quoted, since the rest may repeat what was sent.
    async fn send(&self, service: &str, request: Request) -> Result<Value, Failure> {
        let response = self
            .client()
            .await?
            .send("signing in to Azure", request)
            .await?;
        let (status, answer) = (response.status, response.json("signing in to Azure")?);
        let mut words = answer["error_description"]
            .as_str()
            .unwrap_or_default()
            .split(|each: char| !each.is_ascii_alphanumeric());
        let code = words
            .find(|word| word.starts_with("AADSTS"))
            .map_or(format!("HTTP {status}"), |code| format!("{code:.20}"));
        match status {
            200 => Ok(answer),
            429 | 500.. => Err(Failure::Transient(format!("{service} failed ({code})"))),
            _ => Err(Failure::Credentials(format!(
                "{service} refused the sign-in ({code}); check the client and tenant"
            ))),
        }
    }
}

/// The error omits the path, in case that is the secret itself.
async fn read_secret(path: &Path) -> Result<SecretString, Failure> {
    let text = tokio::fs::read_to_string(path).await.map_err(|cause| {
        Failure::Credentials(format!(
            "cannot read the file with Azure's secret or OIDC token ({}); check its path",
            cause.kind()
        ))
    })?;
    Ok(text.trim().into())
}

/// The token and its lifetime. Each issuer has its own names for them, and some give numbers as strings.
fn token_in(answer: &Value) -> Result<(SecretString, Duration), Failure> {
    let token = answer["access_token"]
        .as_str()
        .or(answer["accessToken"].as_str());
    let number = |name: &str| {
        answer[name]
            .as_i64()
            .or_else(|| answer[name].as_str()?.parse().ok())
    };
    let seconds = number("expires_in")
        .or_else(|| number("expires_on")?.checked_sub(Timestamp::now().as_second()));
    // `az` never gives a token with less than five minutes left.
    let lifetime = Duration::from_secs(seconds.unwrap_or(300).clamp(0, 86_400).unsigned_abs());
    Ok((
        token
            .ok_or_else(|| Failure::malformed("it has no access token"))?
            .into(),
        lifetime,
    ))
}

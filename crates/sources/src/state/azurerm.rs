//! `azurerm://CONTAINER@ACCOUNT/KEY`. The account may come from the settings instead.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use object_store::CredentialProvider;
use object_store::azure::{
    AzureAuthorizer, AzureConfigKey, AzureCredential, MicrosoftAzure, MicrosoftAzureBuilder,
};
use object_store::client::HttpRequestBody;
use reqwest::StatusCode;
use secrecy::ExposeSecret;
use tokio::sync::OnceCell;
use zonedrift_model::Lock;

use super::backend::{
    Access, Backend, BackendAndKey, BackendType, Fetched, Url, lock_info, with_timeout,
};
use super::error::{BackendError, Result, error};
use super::objects;
use super::settings::BackendSettings;
use super::web::{self, Web};
use crate::clouds::azure::{SignIn, Tokens};
use crate::failure::root_cause;

const SERVICE: &str = "Azure Storage";
const DENIED: &str = "access denied; grant the role Storage Blob Data Reader, or give a SAS token with read and list";
const STORAGE: &str = "https://storage.azure.com";

static WEB: Web = Web::new(SERVICE);

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["azurerm"],
    blocks: &["azurerm"],
    settings: &[
        "storage_account_name",
        "access_key",
        "sas_token",
        "tenant_id",
        "client_id",
        "client_secret",
        "client_secret_file_path",
        "oidc_token",
        "oidc_token_file_path",
        "use_oidc",
        "oidc_request_url",
        "oidc_request_token",
        "use_msi",
        "msi_endpoint",
        "environment",
        "blob_endpoint",
    ],
    url: |settings| {
        let container = settings.required("container_name", &[])?;
        Ok(format!(
            "azurerm://{container}/{}",
            settings.required("key", &[])?
        ))
    },
    connect,
};

struct Azure {
    account: String,
    container: String,
    endpoint: reqwest::Url,
    sign_in: SignIn,
    settings: BackendSettings,
    client: OnceCell<MicrosoftAzure>,
}

fn connect(url: Url<'_>, settings: &BackendSettings, _: &Access) -> Result<BackendAndKey> {
    let malformed =
        || error("an Azure location needs a container and a key: azurerm://CONTAINER/KEY");
    let (container_part, key) = url.rest.split_once('/').ok_or_else(malformed)?;
    let (container, account) = match container_part.split_once('@') {
        Some((container, account)) => (container, Some(account.to_owned())),
        None => (
            container_part,
            settings.get("storage_account_name", &["AZURE_STORAGE_ACCOUNT"]),
        ),
    };
    if !objects::is_safe_name(container) || key.is_empty() {
        return Err(malformed());
    }
    let account = account
        .filter(|name| objects::is_safe_name(name))
        .ok_or_else(|| {
            error("no valid storage account; set `storage_account_name` or AZURE_STORAGE_ACCOUNT")
        })?;
    let sign_in = sign_in(settings);
    let domain = sign_in
        .environment()
        .map_err(|cause| error(cause.to_string()))?
        .storage_domain;
    let endpoint = settings
        .get("blob_endpoint", &["AZURE_STORAGE_SERVICE_ENDPOINT"])
        .unwrap_or_else(|| format!("https://{account}.blob.{domain}"));
    let azure = Azure {
        account,
        container: container.to_owned(),
        endpoint: web::parse_url("blob_endpoint", endpoint.trim_end_matches('/'))?,
        sign_in,
        settings: settings.clone(),
        client: OnceCell::new(),
    };
    Ok((Box::new(azure), key.to_owned()))
}

fn sign_in(settings: &BackendSettings) -> SignIn {
    let mut explicit = settings.values.clone();
    for (_, path) in explicit
        .iter_mut()
        .filter(|(key, path)| key.ends_with("_file_path") && !path.trim().is_empty())
    {
        *path = settings.path(path.trim()).display().to_string();
    }
    SignIn::new(&explicit).with_cli_for_certificate()
}

#[async_trait]
impl Backend for Azure {
    fn prefix(&self) -> String {
        format!("azurerm://{}@{}/", self.container, self.account)
    }

    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String> {
        Some(format!("{key}env:{workspace}"))
    }

    fn workspace_of<'k>(&self, key: &'k str) -> Option<&'k str> {
        Some(
            key.rsplit_once("env:")
                .map_or(super::DEFAULT_WORKSPACE, |(_, workspace)| workspace),
        )
    }

    async fn list(&self, start: &str, depth: Option<usize>) -> Result<Vec<String>> {
        objects::list(self.client().await?, start, depth, explain).await
    }

    /// Sends its own HEAD request, since object_store does not expose the lease. The lock metadata
    /// alone is not enough: it remains after a lease is broken.
    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let response = WEB.send(self.signed_head(key).await?).await?;
        match response.status() {
            StatusCode::OK if web::header(&response, "x-ms-lease-status") == Some("locked") => {
                let info = web::header(&response, "x-ms-meta-terraformlockid").unwrap_or_default();
                Ok(Some(lock_info(
                    &BASE64_STANDARD.decode(info).unwrap_or_default(),
                )))
            }
            StatusCode::OK | StatusCode::NOT_FOUND => Ok(None),
            status => {
                let code = web::header(&response, "x-ms-error-code");
                Err(refusal(status.as_u16(), code).unwrap_or_else(|| WEB.refusal(status)))
            }
        }
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        objects::fetch(self.client().await?, key, known)
            .await
            .map_err(|cause| explain(&cause))
    }
}

impl Azure {
    async fn client(&self) -> Result<&MicrosoftAzure> {
        Ok(self.signed_in().await?.0)
    }

    async fn signed_in(&self) -> Result<(&MicrosoftAzure, Arc<AzureCredential>)> {
        let client = self
            .client
            .get_or_try_init(async || self.make_client())
            .await?;
        // Fetch the credential first, so that a sign-in failure is not reported as a storage error.
        let credential = with_timeout("Entra ID", client.credentials().get_credential()).await?;
        Ok((
            client,
            credential.map_err(|cause| error(root_cause(&cause)))?,
        ))
    }

    fn make_client(&self) -> Result<MicrosoftAzure> {
        let builder = MicrosoftAzureBuilder::new()
            .with_account(&self.account)
            .with_container_name(&self.container)
            .with_endpoint(self.endpoint.to_string())
            .with_client_options(objects::client_options().with_allow_http(true))
            .with_retry(objects::retries());
        let mut choices: Vec<(&str, &[&str])> = vec![
            ("access_key", &["ARM_ACCESS_KEY", "AZURE_STORAGE_KEY"]),
            ("sas_token", &["ARM_SAS_TOKEN"]),
        ];
        choices.extend(SignIn::secrets());
        let (setting, builder) = match self.settings.first(&choices) {
            Some((setting @ "access_key", key)) => (setting, builder.with_access_key(key)),
            Some((setting @ "sas_token", token)) => {
                (setting, builder.with_config(AzureConfigKey::SasKey, token))
            }
            _ => (
                "blob_endpoint",
                builder
                    .with_credentials(Arc::new(StorageTokens(Tokens::new(self.sign_in.clone())))),
            ),
        };
        builder
            .build()
            .map_err(|_| error(format!("`{setting}` is malformed; copy it again")))
    }

    async fn signed_head(&self, key: &str) -> Result<reqwest::Request> {
        let (_, credential) = self.signed_in().await?;
        let url = web::join_segments(
            &self.endpoint,
            std::iter::once(&*self.container).chain(key.split('/')),
        );
        let sign = || {
            let mut request = http::Request::head(url.as_str())
                .body(HttpRequestBody::empty())
                .ok()?;
            AzureAuthorizer::new(&credential, &self.account)
                .try_authorize(&mut request)
                .ok()?;
            request.map(|_| "").try_into().ok()
        };
        sign().ok_or_else(|| error("cannot sign a request; check the key and the credentials"))
    }
}

/// Gives object_store the tokens of the sign-in that the backend shares with Azure DNS.
struct StorageTokens(Tokens);

impl fmt::Debug for StorageTokens {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("StorageTokens")
    }
}

#[async_trait]
impl CredentialProvider for StorageTokens {
    type Credential = AzureCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AzureCredential>> {
        let token = self
            .0
            .get(STORAGE)
            .await
            .map_err(|cause| object_store::Error::Generic {
                store: SERVICE,
                source: cause.into(),
            })?;
        Ok(Arc::new(AzureCredential::BearerToken(
            token.expose_secret().to_owned(),
        )))
    }
}

fn explain(cause: &object_store::Error) -> BackendError {
    let code = objects::code(cause);
    let refusal = objects::status(cause).and_then(|status| refusal(status, code.as_deref()));
    refusal.unwrap_or_else(|| objects::failure(SERVICE, cause))
}

fn refusal(status: u16, code: Option<&str>) -> Option<BackendError> {
    Some(match (status, code) {
        (_, Some("ContainerNotFound")) => error("no such container; check its name"),
        (401, _) | (_, Some("AuthenticationFailed")) => {
            error("Azure rejected the credentials; renew or correct them")
        }
        (_, Some("KeyBasedAuthenticationNotPermitted")) => {
            error("the storage account forbids keys; sign in through Entra ID")
        }
        (_, Some("AuthorizationFailure")) => {
            error("access denied; check the credentials, and the storage account's network rules")
        }
        (403, _) => error(DENIED),
        _ => return None,
    })
}

//! `azurerm://CONTAINER@ACCOUNT/KEY`. The account may come from the settings instead.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use object_store::azure::{
    AzureAuthorizer, AzureConfigKey, AzureCredential, MicrosoftAzure, MicrosoftAzureBuilder,
};
use object_store::client::HttpRequestBody;
use reqwest::StatusCode;
use tokio::sync::OnceCell;
use zonedrift_model::Lock;

use super::backend::{
    Access, Backend, BackendAndKey, BackendType, Fetched, Url, lock_info, with_timeout,
};
use super::error::{BackendError, Result, error};
use super::objects;
use super::settings::BackendSettings;
use super::web::{self, Web};

const SERVICE: &str = "Azure Storage";
const DENIED: &str = "access denied; grant the role Storage Blob Data Reader, or give a SAS token with read and list";
const SIGN_IN: &str =
    "set ARM_ACCESS_KEY, ARM_SAS_TOKEN, ARM_CLIENT_SECRET or ARM_USE_MSI, or run `az login`";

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
        "oidc_token_file_path",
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
    /// Where Entra ID issues tokens.
    authority: &'static str,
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
    let environment = settings.get("environment", &["ARM_ENVIRONMENT"]);
    let (domain, authority) = match environment.as_deref().unwrap_or("public") {
        "public" => ("core.windows.net", "https://login.microsoftonline.com"),
        "usgovernment" => ("core.usgovcloudapi.net", "https://login.microsoftonline.us"),
        "china" => ("core.chinacloudapi.cn", "https://login.chinacloudapi.cn"),
        _ => {
            return Err(error(
                "unknown `environment`; use public, usgovernment or china",
            ));
        }
    };
    let endpoint = settings
        .get("blob_endpoint", &["AZURE_STORAGE_SERVICE_ENDPOINT"])
        .unwrap_or_else(|| format!("https://{account}.blob.{domain}"));
    let azure = Azure {
        account,
        container: container.to_owned(),
        endpoint: web::parse_url("blob_endpoint", endpoint.trim_end_matches('/'))?,
        authority,
        settings: settings.clone(),
        client: OnceCell::new(),
    };
    Ok((Box::new(azure), key.to_owned()))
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
        Ok((client, credential.map_err(|cause| no_credentials(&cause))?))
    }

    fn make_client(&self) -> Result<MicrosoftAzure> {
        use AzureConfigKey::*;
        let settings = &self.settings;
        let mut builder = MicrosoftAzureBuilder::new()
            .with_account(&self.account)
            .with_container_name(&self.container)
            .with_endpoint(self.endpoint.to_string())
            .with_authority_host(self.authority)
            .with_client_options(objects::client_options().with_allow_http(true))
            .with_retry(objects::retries());
        for (option, value) in [
            (
                AuthorityId,
                settings.get("tenant_id", &["ARM_TENANT_ID", "AZURE_TENANT_ID"]),
            ),
            (
                ClientId,
                settings.get("client_id", &["ARM_CLIENT_ID", "AZURE_CLIENT_ID"]),
            ),
            (
                MsiEndpoint,
                settings.get("msi_endpoint", &["ARM_MSI_ENDPOINT"]),
            ),
        ] {
            if let Some(value) = value {
                builder = builder.with_config(option, value);
            }
        }
        // Always set the credential type. Otherwise object_store falls back to the instance
        // metadata service.
        let (credential_type, builder) = match settings.first(&[
            ("access_key", &["ARM_ACCESS_KEY", "AZURE_STORAGE_KEY"]),
            ("sas_token", &["ARM_SAS_TOKEN"]),
            ("client_secret", &["ARM_CLIENT_SECRET"]),
            (
                "oidc_token_file_path",
                &["ARM_OIDC_TOKEN_FILE_PATH", "AZURE_FEDERATED_TOKEN_FILE"],
            ),
        ]) {
            Some(("access_key", key)) => ("access_key", builder.with_access_key(key)),
            Some(("sas_token", token)) => ("sas_token", builder.with_config(SasKey, token)),
            Some(("client_secret", secret)) => {
                ("client_secret", builder.with_client_secret(secret))
            }
            Some((_, path)) => {
                let path = settings.path(&path).display().to_string();
                ("workload_identity", builder.with_federated_token_file(path))
            }
            None if settings.is_on("use_msi", &["ARM_USE_MSI"]) => ("managed_identity", builder),
            None => ("azure_cli", builder),
        };
        builder
            .with_credential_type(credential_type)
            .build()
            .map_err(|_| {
                error(match credential_type {
                    "access_key" | "sas_token" => {
                        format!("`{credential_type}` is malformed; copy it again")
                    }
                    _ => "cannot set up the Azure client; check `tenant_id` and `client_id`".into(),
                })
            })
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

/// Quotes only the error code of Entra ID's response.
fn no_credentials(cause: &object_store::Error) -> BackendError {
    let answer = cause.to_string();
    let mut words = answer.split(|each: char| !each.is_ascii_alphanumeric());
    error(match words.find(|word| word.starts_with("AADSTS")) {
        Some(code) => format!("Entra ID refused the sign-in ({code}); check the client and tenant"),
        None => format!("no usable Azure credentials; {SIGN_IN}"),
    })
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

//! `s3://BUCKET/KEY`.

mod credentials;
mod dynamodb;

use std::sync::Arc;

use async_trait::async_trait;
use aws_config::SdkConfig;
use object_store::Certificate;
use object_store::aws::{AmazonS3, AmazonS3Builder, resolve_bucket_region};
use tokio::sync::OnceCell;
use zonedrift_model::Lock;

use self::credentials::SdkCredentials;
use self::dynamodb::LockTable;
use super::backend::{
    Access, Backend, BackendAndKey, BackendType, DEFAULT_WORKSPACE, Fetched, Url,
};
use super::error::{BackendError, Result, error};
use super::settings::BackendSettings;
use super::{objects, web};
use crate::clouds::aws::{Account, CA_BUNDLE, Partition, SKEWED_CLOCK, signed};

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["s3"],
    blocks: &["s3"],
    settings: &[
        "region",
        "profile",
        "access_key",
        "secret_key",
        "token",
        "assume_role.role_arn",
        "assume_role.external_id",
        "endpoints.s3",
        "endpoints.dynamodb",
        "workspace_key_prefix",
        "dynamodb_table",
        "use_lockfile",
        "sse_customer_key",
    ],
    url: |settings| {
        Ok(format!(
            "s3://{}/{}",
            settings.required("bucket", &[])?,
            settings.required("key", &[])?
        ))
    },
    connect,
};

struct S3 {
    account: Arc<Account>,
    bucket: String,
    settings: BackendSettings,
    clients: OnceCell<Clients>,
}

struct Clients {
    store: AmazonS3,
    table: Option<LockTable>,
    credentials: Arc<SdkCredentials>,
}

fn connect(url: Url<'_>, settings: &BackendSettings, access: &Access) -> Result<BackendAndKey> {
    let (bucket, key) = objects::bucket_and_key(url.rest)
        .ok_or_else(|| error("an S3 location needs a bucket and a key: s3://BUCKET/KEY"))?;
    let account = access.clouds.aws.account(&credentials::identity(settings)?);
    let bucket = bucket.to_owned();
    let settings = settings.clone();
    Ok((
        Box::new(S3 {
            account,
            bucket,
            settings,
            clients: OnceCell::new(),
        }),
        key.to_owned(),
    ))
}

#[async_trait]
impl Backend for S3 {
    fn prefix(&self) -> String {
        format!("s3://{}/", self.bucket)
    }

    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String> {
        Some(match self.workspace_key_prefix().unwrap_or("env:") {
            "" => format!("{workspace}/{key}"),
            prefix => format!("{prefix}/{workspace}/{key}"),
        })
    }

    fn workspace_of<'k>(&self, key: &'k str) -> Option<&'k str> {
        let prefix = self.workspace_key_prefix();
        let below = key
            .strip_prefix(prefix.unwrap_or("env:"))
            .and_then(|rest| rest.strip_prefix('/'));
        let is_default = match prefix {
            Some("") => !key.contains('/'),
            Some(_) => true,
            // `a/b/c` could be the workspace `b` under a prefix that was not given.
            None => key.matches('/').count() < 2,
        };
        let named = below.and_then(|rest| Some(rest.split_once('/')?.0));
        named.or(is_default.then_some(DEFAULT_WORKSPACE))
    }

    async fn list(&self, start: &str, depth: Option<usize>) -> Result<Vec<String>> {
        let store = &self.clients().await?.store;
        objects::list(store, start, depth, |cause| explain(cause, "s3:ListBucket")).await
    }

    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let Clients {
            store,
            table,
            credentials,
        } = self.clients().await?;
        if let Some(table) = table {
            let id = format!("{}/{key}", self.bucket);
            let lock = table.lock(&id, credentials.current().await?).await?;
            if lock.is_some() || !self.settings.is_on("use_lockfile", &[]) {
                return Ok(lock);
            }
        }
        // Without `s3:ListBucket` an absent lock file is a 403.
        let lock = objects::lock_file(store, &format!("{key}.tflock")).await;
        lock.map_err(|cause| explain(&cause, "s3:ListBucket, and s3:GetObject on the .tflock"))
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        let permission = "s3:GetObject (and kms:Decrypt if a KMS key encrypts it)";
        let fetched = objects::fetch(&self.clients().await?.store, key, known).await;
        fetched.map_err(|cause| explain(&cause, permission))
    }
}

impl S3 {
    fn workspace_key_prefix(&self) -> Option<&str> {
        self.settings
            .values
            .get("workspace_key_prefix")
            .map(String::as_str)
    }

    async fn clients(&self) -> Result<&Clients> {
        self.clients.get_or_try_init(|| self.make_clients()).await
    }

    async fn make_clients(&self) -> Result<Clients> {
        let config = self.account.config().await;
        let settings = &self.settings;
        let endpoint = self.custom_endpoint(config, "S3", "endpoint")?;
        let mut options = objects::client_options().with_allow_http(endpoint.is_some());
        let bundle = CA_BUNDLE
            .as_ref()
            .and_then(|pem| Certificate::from_pem_bundle(pem.as_bytes()).ok());
        for certificate in bundle.into_iter().flatten() {
            options = options.with_root_certificate(certificate);
        }
        let configured_region =
            settings.get("region", &["DCTL_S3_REGION", "DCTL_S3_DEFAULT_REGION"]);
        let default_region = config
            .region()
            .map_or("us-east-1", |region| region.as_ref());
        let mut region = configured_region
            .clone()
            .unwrap_or_else(|| default_region.to_owned());
        if !objects::is_safe_name(&region) {
            return Err(error("`region` is not the name of a region; correct it"));
        }
        let mut builder = AmazonS3Builder::new();
        if let Some(endpoint) = endpoint {
            builder = builder.with_endpoint(endpoint.as_str().trim_end_matches('/'));
        } else if !Partition::of_region(&region).is_commercial() {
            builder = builder.with_endpoint(default_endpoint("s3", &region));
        } else if configured_region.is_none() {
            // A state bucket is often outside the configured region. A network error is returned,
            // so that a daemon retries later instead of caching the wrong region.
            region = match resolve_bucket_region(&self.bucket, &options).await {
                Err(cause) if objects::is_unreachable(&cause) => {
                    return Err(objects::failure("S3", &cause));
                }
                found => found.unwrap_or(region),
            };
        }
        let variables = ["DCTL_S3_SSE_CUSTOMER_KEY", "AWS_SSE_CUSTOMER_KEY"];
        if let Some(key) = settings.get("sse_customer_key", &variables) {
            objects::customer_key("sse_customer_key", &key)?;
            builder = builder.with_ssec_encryption(key);
        }
        let role_arn = self.account.identity.role_arn.clone();
        let credentials = Arc::new(SdkCredentials::new(config, role_arn));
        let store = builder
            .with_bucket_name(&self.bucket)
            .with_region(&region)
            .with_client_options(options)
            .with_retry(objects::retries())
            .with_credentials(credentials.clone())
            .build()
            .map_err(|cause| objects::failure("S3", &cause))?;
        Ok(Clients {
            store,
            table: self.lock_table(config, region)?,
            credentials,
        })
    }

    fn lock_table(&self, config: &SdkConfig, region: String) -> Result<Option<LockTable>> {
        let Some(name) = self.settings.get("dynamodb_table", &[]) else {
            return Ok(None);
        };
        let endpoint = match self.custom_endpoint(config, "DynamoDB", "dynamodb_endpoint")? {
            Some(endpoint) => endpoint,
            None => web::parse_url("region", &default_endpoint("dynamodb", &region))?,
        };
        let tls = web::Tls {
            authorities: CA_BUNDLE.clone(),
            ..web::Tls::default()
        };
        Ok(Some(LockTable {
            name,
            region,
            endpoint,
            web: web::Web::with_tls("DynamoDB", &tls)?,
        }))
    }

    /// The endpoint override: the service's own if set, else the global one.
    fn custom_endpoint(
        &self,
        config: &SdkConfig,
        service: &str,
        old_setting: &str,
    ) -> Result<Option<reqwest::Url>> {
        let setting = format!("endpoints.{}", service.to_lowercase());
        let name = service.to_uppercase();
        let overrides = [
            &*format!("DCTL_S3_ENDPOINT_URL_{name}"),
            "DCTL_S3_ENDPOINT_URL",
        ];
        let old_variable = format!("AWS_{name}_ENDPOINT");
        let given = self
            .settings
            .first(&[(&setting, &overrides), (old_setting, &[&old_variable])]);
        let endpoint = given
            .map(|(_, endpoint)| endpoint)
            .or_else(|| signed::configured_endpoint(config, service));
        // Terraform takes a bare host name too.
        let with_scheme = |text: String| {
            if text.contains("://") {
                text
            } else {
                format!("https://{text}")
            }
        };
        endpoint
            .map(|text| web::parse_url(&setting, &with_scheme(text)))
            .transpose()
    }
}

fn default_endpoint(service: &str, region: &str) -> String {
    format!(
        "https://{service}.{region}.{}",
        Partition::of_region(region).domain
    )
}

fn explain(cause: &object_store::Error, permission: &str) -> BackendError {
    if let object_store::Error::Generic {
        store: credentials::STORE,
        source,
    } = cause
    {
        return error(source.to_string());
    }
    let mentions = |words| cause.to_string().contains(words);
    error(
        match (objects::status(cause), objects::code(cause).as_deref()) {
            (_, Some("RequestTimeTooSkewed")) => SKEWED_CLOCK.into(),
            (_, Some("NoSuchBucket")) => "no such bucket; check its name".into(),
            (
                _,
                Some(
                    code @ ("InvalidAccessKeyId"
                    | "SignatureDoesNotMatch"
                    | "ExpiredToken"
                    | "InvalidToken"),
                ),
            ) => format!("AWS rejected the credentials ({code}); renew or correct them"),
            (Some(403), _) => format!("access denied; check the key, and grant {permission}"),
            (Some(400), _) if mentions("ncryption") => {
                "the object is not encrypted with the key given, if any; correct `sse_customer_key`"
                    .into()
            }
            (_, code)
                if code == Some("AuthorizationHeaderMalformed") || mentions("redirect without") =>
            {
                "the bucket is in another region; correct `region`".into()
            }
            _ => return objects::failure("S3", cause),
        },
    )
}

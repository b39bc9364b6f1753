use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::service_config::ServiceConfigKey;
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential, resolve_bucket_region};
use object_store::path::Path;
use object_store::{ClientOptions, CredentialProvider, ObjectStoreExt, RetryConfig};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{Backend, BackendError, Body};
use crate::aws::{Aws, no_credentials};
use crate::failure::root_cause;

/// The name under which a failure of our credential provider comes back.
const CREDENTIALS: &str = "credentials";

pub struct S3 {
    aws: Arc<Aws>,
    bucket: String,
    key: String,
    client: OnceCell<AmazonS3>,
}

impl S3 {
    pub fn new(aws: Arc<Aws>, bucket: &str, key: &str) -> Self {
        Self { aws, bucket: bucket.to_owned(), key: key.to_owned(), client: OnceCell::new() }
    }

    async fn client(&self) -> object_store::Result<&AmazonS3> {
        self.client
            .get_or_try_init(async || connect(self.aws.config().await, &self.bucket).await)
            .await
    }
}

#[async_trait]
impl Backend for S3 {
    /// Without `s3:ListBucket` an absent lock file is a 403, so any error counts as no lock.
    async fn is_locked(&self) -> bool {
        let head =
            async || self.client().await?.head(&Path::parse(format!("{}.tflock", self.key))?).await;
        head().await.is_ok()
    }

    async fn open(&self) -> Result<Body, BackendError> {
        let get = async || self.client().await?.get(&Path::parse(&self.key)?).await;
        let object = get().await.map_err(|error| explain(&error))?;
        let size = Some(object.meta.size);
        let chunks = object.into_stream().map_err(|error| io::Error::other(explain(&error)));
        Ok(Body { size, bytes: Box::new(SyncIoBridge::new(StreamReader::new(chunks))) })
    }
}

async fn connect(config: &SdkConfig, bucket: &str) -> object_store::Result<AmazonS3> {
    let endpoint = custom_endpoint(config);
    // A large state takes longer than any fixed time, so only silence ends a download.
    let options = (ClientOptions::new().with_allow_http(endpoint.is_some()))
        .with_timeout_disabled()
        .with_read_timeout(Duration::from_secs(20));
    let mut region = config.region().map_or("us-east-1", |region| region.as_ref()).to_owned();
    let mut builder = AmazonS3Builder::new();
    if let Some(endpoint) = endpoint {
        builder = builder.with_endpoint(endpoint);
    } else if region.starts_with("cn-") {
        builder = builder.with_endpoint(format!("https://s3.{region}.amazonaws.com.cn"));
    } else if !region.starts_with("us-gov-") {
        // A state bucket is often in another region than the one that is configured.
        region = resolve_bucket_region(bucket, &options).await.unwrap_or(region);
    }
    // Left to itself, object_store ignores profiles and SSO, and falls back to instance metadata.
    let credentials =
        SdkCredentials { provider: config.credentials_provider(), cached: Mutex::default() };
    (builder.with_bucket_name(bucket).with_region(region).with_client_options(options))
        .with_retry(RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(30),
            ..RetryConfig::default()
        })
        .with_credentials(Arc::new(credentials))
        .build()
}

/// `AWS_ENDPOINT_URL_S3` or its profile setting, else the endpoint for all services.
fn custom_endpoint(config: &SdkConfig) -> Option<String> {
    let key = ServiceConfigKey::builder()
        .service_id("S3")
        .env("AWS_ENDPOINT_URL")
        .profile("endpoint_url");
    let own = key.build().ok().and_then(|key| config.service_config()?.load_config(key));
    own.or_else(|| config.endpoint_url().map(str::to_owned))
}

/// Of S3's answer only the code is kept: the rest can quote the signed request, token included.
fn explain(error: &object_store::Error) -> BackendError {
    use object_store::Error::*;
    let answer = error.to_string();
    let code = answer
        .split_once("<Code>")
        .and_then(|(_, rest)| rest.split_once("</Code>"))
        .map(|(code, _)| code);
    BackendError(match (error, code) {
        (Generic { store: CREDENTIALS, source }, _) => source.to_string(),
        (_, Some("NoSuchBucket")) => "no such bucket; check its name".into(),
        (NotFound { .. }, _) => "no such object; check the key".into(),
        (_, Some(code @ ("InvalidAccessKeyId" | "SignatureDoesNotMatch" | "ExpiredToken" | "InvalidToken"))) => {
            format!("AWS rejected the credentials ({code}); renew or correct them")
        }
        (PermissionDenied { .. }, _) => {
            "access denied; check the key, and grant s3:GetObject (and kms:Decrypt if a KMS key encrypts it)".into()
        }
        (InvalidPath { .. }, _) => "keys with empty, `.` or `..` segments cannot be read; check the key".into(),
        (_, Some(code)) => format!("s3:GetObject failed ({code})"),
        _ => format!("cannot reach S3 ({}); check the network and AWS_ENDPOINT_URL", root_cause(error)),
    })
}

#[derive(Debug)]
struct SdkCredentials {
    provider: Option<SharedCredentialsProvider>,
    /// The provider itself caches nothing, and may run a program each time.
    cached: Mutex<Option<(Credentials, SystemTime)>>,
}

#[async_trait]
impl CredentialProvider for SdkCredentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let failed = |message: String| object_store::Error::Generic {
            store: CREDENTIALS,
            source: message.into(),
        };
        let now = SystemTime::now();
        let mut cached = self.cached.lock().await;
        let credentials = match cached.clone() {
            Some((credentials, good_until)) if now + Duration::from_secs(60) < good_until => {
                credentials
            }
            _ => {
                let provider =
                    self.provider.as_ref().ok_or_else(|| failed("no AWS credentials".into()))?;
                let fresh = provider
                    .provide_credentials()
                    .await
                    .map_err(|error| failed(no_credentials(&error)))?;
                // Keys without an expiry can still be rotated in their file.
                let good_until = fresh.expiry().unwrap_or(now + Duration::from_secs(15 * 60));
                cached.insert((fresh, good_until)).0.clone()
            }
        };
        Ok(Arc::new(AwsCredential {
            key_id: credentials.access_key_id().to_owned(),
            secret_key: credentials.secret_access_key().to_owned(),
            token: credentials.session_token().map(str::to_owned),
        }))
    }
}

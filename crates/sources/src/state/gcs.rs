//! `gs://BUCKET/KEY`, through the JSON API.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use google_cloud_auth::credentials::{CacheableResource, Credentials};
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Response, StatusCode};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use zonedrift_model::Lock;

use super::backend::{
    Access, Backend, BackendAndKey, BackendType, Fetched, Url, lock_info, with_timeout,
};
use super::error::{BackendError, Result, error};
use super::listing::Listing;
use super::objects;
use super::settings::BackendSettings;
use super::web::{self, Web};
use crate::clouds::google::{CREDENTIALS_ADVICE, Google, GoogleSecret, impersonate, refusal};

static WEB: Web = Web::new("Cloud Storage");

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["gs", "gcs"],
    blocks: &["gcs"],
    settings: &[
        "access_token",
        "credentials",
        "impersonate_service_account",
        "impersonate_service_account_delegates.",
        "encryption_key",
        "storage_custom_endpoint",
    ],
    url: |settings| {
        let prefix = settings.get("prefix", &[]).unwrap_or_default();
        Ok(format!(
            "gs://{}/{}",
            settings.required("bucket", &[])?,
            default_key(&prefix)
        ))
    },
    connect,
};

struct Gcs {
    bucket: String,
    /// The URL of the bucket's objects in the JSON API.
    objects: reqwest::Url,
    settings: BackendSettings,
    google: Arc<Google>,
    credentials: OnceCell<Credentials>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    #[serde(default)]
    items: Vec<Object>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Object {
    name: String,
}

/// Terraform joins the prefix with Go's `path.Join`, which takes out `.`, `..` and `//`.
fn default_key(prefix: &str) -> String {
    let mut parts = Vec::new();
    for part in prefix.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.push("default.tfstate");
    parts.join("/")
}

fn connect(url: Url<'_>, settings: &BackendSettings, access: &Access) -> Result<BackendAndKey> {
    let (bucket, key) = objects::bucket_and_key(url.rest).ok_or_else(|| {
        error(
            "a Cloud Storage location needs a bucket and a key: gs://BUCKET/PREFIX/default.tfstate",
        )
    })?;
    let variables = [
        "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
        "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
    ];
    let endpoint = settings.get("storage_custom_endpoint", &variables);
    let endpoint = endpoint
        .as_deref()
        .unwrap_or("https://storage.googleapis.com");
    let origin = endpoint
        .split_once("/storage/v1")
        .map_or(endpoint, |(origin, _)| origin);
    let origin = web::parse_url("storage_custom_endpoint", origin)?;
    let gcs = Gcs {
        bucket: bucket.to_owned(),
        objects: web::join_segments(&origin, ["storage", "v1", "b", bucket, "o"]),
        settings: settings.clone(),
        google: access.clouds.google.clone(),
        credentials: OnceCell::new(),
    };
    Ok((Box::new(gcs), key.to_owned()))
}

#[async_trait]
impl Backend for Gcs {
    fn prefix(&self) -> String {
        format!("gs://{}/", self.bucket)
    }

    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String> {
        let folder = &key[..key.rfind('/').map_or(0, |slash| slash + 1)];
        Some(format!("{folder}{workspace}.tfstate"))
    }

    fn workspace_of<'k>(&self, key: &'k str) -> Option<&'k str> {
        key.rsplit('/').next()?.strip_suffix(".tfstate")
    }

    async fn list(&self, start: &str, depth: Option<usize>) -> Result<Vec<String>> {
        let mut listing = Listing::default();
        loop {
            let mut url = self.objects.clone();
            url.query_pairs_mut()
                .append_pair("prefix", start)
                .append_pair("fields", "items(name),nextPageToken")
                .extend_pairs((depth == Some(1)).then_some(("delimiter", "/")))
                .extend_pairs(listing.cursor.as_ref().map(|cursor| ("pageToken", cursor)));
            let response = WEB.get(url, self.authorization().await?).await?;
            let page: Page = match response.status() {
                StatusCode::OK => WEB.json(response).await?,
                _ => return Err(explain(response, "storage.objects.list").await),
            };
            if !listing.add(
                page.items.into_iter().map(|item| item.name),
                page.next_page_token,
            )? {
                return Ok(listing.keys);
            }
        }
    }

    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let key = format!("{}.tflock", key.strip_suffix(".tfstate").unwrap_or(key));
        let response = WEB
            .get(self.content_of(&key), self.authorization().await?)
            .await?;
        match response.status() {
            StatusCode::OK => Ok(Some(lock_info(&WEB.document(response).await?))),
            StatusCode::NOT_FOUND => Ok(None),
            _ => Err(explain(response, "storage.objects.get and storage.objects.list").await),
        }
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        let mut url = self.content_of(key);
        url.query_pairs_mut()
            .extend_pairs(known.map(|known| ("ifGenerationNotMatch", known)));
        let mut headers = self.authorization().await?;
        self.add_encryption_key(&mut headers)?;
        let response = WEB.get(url, headers).await?;
        match response.status() {
            StatusCode::OK => {
                let version = web::header(&response, "x-goog-generation").map(str::to_owned);
                Ok(web::download(response, version))
            }
            StatusCode::NOT_MODIFIED => Ok(Fetched::Unchanged),
            StatusCode::NOT_FOUND => Ok(Fetched::Absent(
                "no such object; check the bucket and the key".into(),
            )),
            _ => Err(explain(response, "storage.objects.get").await),
        }
    }
}

impl Gcs {
    fn content_of(&self, key: &str) -> reqwest::Url {
        let mut url = web::join_segments(&self.objects, [key]);
        url.query_pairs_mut().append_pair("alt", "media");
        url
    }

    async fn authorization(&self) -> Result<HeaderMap> {
        let credentials = self
            .credentials
            .get_or_try_init(async || self.load_credentials())
            .await?;
        match with_timeout(
            "Google's token service",
            credentials.headers(Default::default()),
        )
        .await?
        {
            Ok(CacheableResource::New { data, .. }) => Ok(data),
            // The cause is omitted, since it can quote the token service's response.
            _ => Err(error(match self.impersonated() {
                Some(account) => format!(
                    "cannot act as {account}; grant roles/iam.serviceAccountTokenCreator on it"
                ),
                None => format!("no usable Google credentials; {CREDENTIALS_ADVICE}"),
            })),
        }
    }

    fn load_credentials(&self) -> Result<Credentials> {
        let secret = match self.settings.first(&[
            ("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"]),
            (
                "credentials",
                &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"],
            ),
        ]) {
            Some(("access_token", token)) => Some(GoogleSecret::AccessToken(token.into())),
            Some((_, json)) if json.starts_with('{') => Some(GoogleSecret::Json(json.into())),
            Some((key, path)) => Some(GoogleSecret::Json(self.settings.read(key, &path)?.into())),
            None => None,
        };
        let own = self
            .google
            .credentials(secret.as_ref())
            .map_err(|why| error(why.to_string()))?;
        let Some(account) = self.impersonated() else {
            return Ok(own);
        };
        let delegates = self
            .settings
            .entries("impersonate_service_account_delegates");
        impersonate(own, &account, delegates.map(|(_, email)| email))
            .map_err(|why| error(why.to_string()))
    }

    fn impersonated(&self) -> Option<String> {
        let variables = [
            "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
            "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
        ];
        self.settings.get("impersonate_service_account", &variables)
    }

    /// As in Terraform, the setting is the key or the path of a file that holds it.
    fn add_encryption_key(&self, headers: &mut HeaderMap) -> Result<()> {
        const SETTING: &str = "encryption_key";
        let Some(given) = self.settings.get(SETTING, &["GOOGLE_ENCRYPTION_KEY"]) else {
            return Ok(());
        };
        let text = self.settings.read(SETTING, &given).unwrap_or(given);
        let digest = Sha256::digest(objects::customer_key(SETTING, text.trim())?);
        let digest = web::secret_header(SETTING, &BASE64_STANDARD.encode(digest))?;
        headers.insert(
            "x-goog-encryption-algorithm",
            HeaderValue::from_static("AES256"),
        );
        headers.insert(
            "x-goog-encryption-key",
            web::secret_header(SETTING, text.trim())?,
        );
        headers.insert("x-goog-encryption-key-sha256", digest);
        Ok(())
    }
}

async fn explain(response: Response, permission: &str) -> BackendError {
    let status = response.status();
    let answer = WEB.document(response).await.unwrap_or_default();
    match status {
        StatusCode::UNAUTHORIZED => error(format!(
            "Google rejected the credentials; {CREDENTIALS_ADVICE}"
        )),
        StatusCode::FORBIDDEN => error(refusal(
            &format!("{permission} (roles/storage.objectViewer)"),
            "the bucket's project",
            &String::from_utf8_lossy(&answer),
        )),
        StatusCode::NOT_FOUND => error("no such bucket; check its name"),
        StatusCode::BAD_REQUEST if String::from_utf8_lossy(&answer).contains("ncrypt") => {
            error("the state is not encrypted with the key given, if any; correct `encryption_key`")
        }
        _ => WEB.refusal(status),
    }
}

#[cfg(test)]
mod tests {
    use super::default_key;

    #[test]
    fn a_prefix_is_cleaned_as_terraform_cleans_it() {
        for (prefix, folder) in [
            ("", ""),
            ("/a/", "a/"),
            ("./a//b/.", "a/b/"),
            ("a/x/../b", "a/b/"),
            ("../../a", "../../a/"),
        ] {
            assert_eq!(
                default_key(prefix),
                format!("{folder}default.tfstate"),
                "{prefix}"
            );
        }
    }
}

//! `consul://HOST:PORT/PATH`, or `consul:///PATH` for the agent that the settings name.

use std::io::Cursor;

use async_trait::async_trait;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Response, StatusCode};
use serde::Deserialize;
use zonedrift_model::Lock;

use super::backend::{Access, Backend, BackendAndKey, BackendType, Fetched, Url, lock_info};
use super::body::Body;
use super::body::too_large;
use super::error::{Result, error};
use super::settings::BackendSettings;
use super::web::{self, Tls, Web};

/// A write deletes the old chunks, so a concurrent read may have to start again.
const ATTEMPTS: usize = 3;

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["consul"],
    blocks: &["consul"],
    settings: &[
        "address",
        "scheme",
        "datacenter",
        "namespace",
        "access_token",
        "http_auth",
        "ca_file",
        "cert_file",
        "key_file",
    ],
    url: |settings| Ok(format!("consul:///{}", settings.required("path", &[])?)),
    connect,
};

struct Consul {
    web: Web,
    /// The base URL of the key-value API, with the query parameters that every request needs.
    store: reqwest::Url,
    settings: BackendSettings,
    max_bytes: u64,
}

/// The value that Terraform stores in place of a state that it had to split into chunks.
#[derive(Deserialize)]
struct ChunkList {
    #[serde(rename = "current-hash")]
    _hash: String,
    chunks: Vec<String>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "Session")]
    session: Option<String>,
}

fn connect(url: Url<'_>, settings: &BackendSettings, access: &Access) -> Result<BackendAndKey> {
    let (host, path) = url
        .rest
        .split_once('/')
        .map(|(host, path)| (host, path.trim_start_matches('/')))
        .filter(|(_, path)| !path.is_empty())
        .ok_or_else(|| error("a Consul location needs a path: consul://HOST:PORT/PATH"))?;
    let mut store = web::join_segments(&agent(host, settings)?, ["v1", "kv"]);
    store
        .query_pairs_mut()
        .extend_pairs(settings.get("datacenter", &[]).map(|name| ("dc", name)))
        .extend_pairs(
            settings
                .get("namespace", &["CONSUL_NAMESPACE"])
                .map(|name| ("ns", name)),
        );
    let tls = Tls {
        authorities: settings.file("ca_file", &["CONSUL_CACERT"])?,
        certificate: settings.file("cert_file", &["CONSUL_CLIENT_CERT"])?,
        key: settings.file("key_file", &["CONSUL_CLIENT_KEY"])?,
        unverified: std::env::var("CONSUL_HTTP_SSL_VERIFY").is_ok_and(|verify| verify == "false"),
    };
    let web = Web::with_tls("Consul", &tls)?;
    let max_bytes = access.max_state_bytes;
    Ok((
        Box::new(Consul {
            web,
            store,
            settings: settings.clone(),
            max_bytes,
        }),
        path.to_owned(),
    ))
}

fn agent(host: &str, settings: &BackendSettings) -> Result<reqwest::Url> {
    let address = Some(host.to_owned())
        .filter(|host| !host.is_empty())
        .or_else(|| settings.get("address", &["CONSUL_HTTP_ADDR"]))
        .unwrap_or_else(|| "127.0.0.1:8500".into());
    if address.contains(['@', '?']) {
        return Err(error(
            "a Consul address takes no credentials; set `access_token` or `http_auth`",
        ));
    }
    let default_scheme = if settings.is_on("scheme", &["CONSUL_HTTP_SSL"]) {
        "https"
    } else {
        "http"
    };
    let scheme = settings
        .get("scheme", &[])
        .unwrap_or_else(|| default_scheme.into());
    let url = if address.contains("://") {
        address
    } else {
        format!("{scheme}://{address}")
    };
    web::parse_url("address", &url)
}

#[async_trait]
impl Backend for Consul {
    fn prefix(&self) -> String {
        let datacenter = self
            .settings
            .get("datacenter", &[])
            .map(|name| format!("({name})"));
        format!(
            "consul://{}{}/",
            web::host_of(&self.store),
            datacenter.unwrap_or_default()
        )
    }

    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String> {
        Some(format!("{key}-env:{workspace}"))
    }

    fn workspace_of<'k>(&self, key: &'k str) -> Option<&'k str> {
        Some(
            key.rsplit_once("-env:")
                .map_or(super::DEFAULT_WORKSPACE, |(_, workspace)| workspace),
        )
    }

    async fn list(&self, start: &str, _: Option<usize>) -> Result<Vec<String>> {
        let Some(response) = self.get(start, Some("keys")).await? else {
            return Ok(Vec::new());
        };
        let keys: Vec<String> = self.web.json(response).await?;
        Ok(keys.into_iter().filter(|key| !is_chunk(key)).collect())
    }

    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let key = key.trim_end_matches('/');
        let Some(response) = self.get(&format!("{key}/.lock"), None).await? else {
            return Ok(None);
        };
        let entries: Vec<Entry> = self.web.json(response).await?;
        if entries
            .iter()
            .all(|entry| entry.session.as_ref().is_none_or(String::is_empty))
        {
            return Ok(None);
        }
        Ok(Some(
            match self.get(&format!("{key}/.lockinfo"), Some("raw")).await? {
                Some(info) => lock_info(&self.web.document(info).await?),
                None => Lock::default(),
            },
        ))
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        let version = self.index(key).await;
        if version.is_some() && version.as_deref() == known {
            return Ok(Fetched::Unchanged);
        }
        for _ in 0..ATTEMPTS {
            let Some(value) = self.value(key, self.max_bytes).await? else {
                return Ok(Fetched::Absent("no such key; check the path".into()));
            };
            let stored = match serde_json::from_slice::<ChunkList>(&value) {
                Ok(list) => self.join(&list.chunks).await?,
                Err(_) => Some(value),
            };
            let Some(stored) = stored else {
                continue;
            };
            let version = version.clone();
            let body = if stored.starts_with(&[0x1f]) {
                Body::gzipped(stored, version, self.max_bytes).await
            } else {
                Some(Body {
                    size: None,
                    version,
                    bytes: Box::new(Cursor::new(stored)),
                })
            };
            if let Some(body) = body {
                return Ok(Fetched::Body(body));
            }
        }
        Err(error(
            "the state lacks a chunk or is damaged; if no apply is running, restore it",
        ))
    }
}

impl Consul {
    /// The key's version. Consul has no conditional read, but a key listing returns the latest
    /// index without the values. `None` if the token may read but not list.
    async fn index(&self, key: &str) -> Option<String> {
        let listing = self.get(key, Some("keys")).await.ok()??;
        web::header(&listing, "x-consul-index").map(str::to_owned)
    }

    async fn join(&self, chunks: &[String]) -> Result<Option<Vec<u8>>> {
        let mut joined = Vec::new();
        for key in chunks {
            match self
                .value(key, self.max_bytes - joined.len() as u64)
                .await?
            {
                Some(chunk) => joined.extend(chunk),
                None => return Ok(None),
            }
        }
        Ok(Some(joined))
    }

    async fn value(&self, key: &str, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        let Some(response) = self.get(key, Some("raw")).await? else {
            return Ok(None);
        };
        let value = self.web.bytes(response, max_bytes).await?;
        value
            .map(Some)
            .ok_or_else(|| error(too_large(self.max_bytes).to_string()))
    }

    async fn get(&self, key: &str, form: Option<&str>) -> Result<Option<Response>> {
        let mut url = web::join_segments(&self.store, key.split('/'));
        url.query_pairs_mut().extend_keys_only::<_, &str>(form);
        let response = self.web.get(url, self.credentials()?).await?;
        match response.status() {
            StatusCode::OK => Ok(Some(response)),
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(error(
                "access denied; set CONSUL_HTTP_TOKEN to a token with `read` on this `key_prefix`",
            )),
            status => Err(self.web.refusal(status)),
        }
    }

    fn credentials(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        let token = match self.settings.get("access_token", &["CONSUL_HTTP_TOKEN"]) {
            None => self
                .settings
                .file("CONSUL_HTTP_TOKEN_FILE", &["CONSUL_HTTP_TOKEN_FILE"])?,
            token => token,
        };
        if let Some(token) = token {
            headers.insert(
                "x-consul-token",
                web::secret_header("access_token", token.trim())?,
            );
        }
        if let Some(pair) = self.settings.get("http_auth", &["CONSUL_HTTP_AUTH"]) {
            let (user, password) = pair.split_once(':').unwrap_or((&pair, ""));
            headers.insert(AUTHORIZATION, web::basic_auth(user, password)?);
        }
        Ok(headers)
    }
}

/// Whether the key is one chunk of a large state: `PATH/tfstate.MD5/NUMBER`.
fn is_chunk(key: &str) -> bool {
    let mut segments = key.rsplit('/');
    segments
        .next()
        .is_some_and(|number| number.parse::<u32>().is_ok())
        && segments
            .next()
            .and_then(|folder| folder.strip_prefix("tfstate."))
            .is_some_and(|hash| hash.len() == 32)
}

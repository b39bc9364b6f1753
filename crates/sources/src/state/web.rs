//! HTTP for the backends that have no client library. No error quotes a URL, a header or an answer.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::TryStreamExt;
use reqwest::header::{HeaderMap, HeaderValue, IF_NONE_MATCH, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Identity, Method, Request, Response, StatusCode, Url};
use serde::de::DeserializeOwned;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::backend::{Fetched, IDLE_TIMEOUT, in_time};
use super::body::Body;
use super::error::{BackendError, Result, error};
use crate::failure::root_cause;

const RETRIES: u32 = 3;
const REDIRECTS: usize = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// For a listing, a lock or any other answer that is not a state.
const DOCUMENT_BYTES: u64 = 16 << 20;

/// Certificates and keys are PEM.
#[derive(Default, PartialEq)]
pub struct Tls {
    pub authorities: Option<String>,
    pub certificate: Option<String>,
    pub key: Option<String>,
    pub unverified: bool,
}

pub struct Web {
    /// As messages name it.
    service: &'static str,
    own_client: Option<Client>,
}

impl Web {
    pub const fn new(service: &'static str) -> Self {
        Self {
            service,
            own_client: None,
        }
    }

    pub fn with_tls(service: &'static str, tls: &Tls) -> Result<Self> {
        let own_client = (*tls != Tls::default()).then(|| client(tls)).transpose()?;
        Ok(Self {
            service,
            own_client,
        })
    }

    pub async fn get(&self, url: Url, headers: HeaderMap) -> Result<Response> {
        let mut request = Request::new(Method::GET, url);
        *request.headers_mut() = headers;
        self.send(request).await
    }

    /// Redirects are followed here, since reqwest would take a header such as `PRIVATE-TOKEN` along
    /// to another host.
    pub async fn send(&self, mut request: Request) -> Result<Response> {
        for _ in 0..=REDIRECTS {
            let response = self.send_with_retries(&request).await?;
            let target = header(&response, LOCATION.as_str())
                .filter(|_| response.status().is_redirection())
                .and_then(|target| request.url().join(target).ok());
            let Some(target) = target else {
                return Ok(response);
            };
            if request.url().scheme() == "https" && target.scheme() != "https" {
                return Err(self.fault("redirects from HTTPS to plain HTTP"));
            }
            if target.origin() != request.url().origin() {
                let condition = request.headers_mut().remove(IF_NONE_MATCH);
                *request.headers_mut() = condition
                    .map(|tag| (IF_NONE_MATCH, tag))
                    .into_iter()
                    .collect();
            }
            *request.url_mut() = target;
        }
        Err(self.fault("redirects without end"))
    }

    async fn send_with_retries(&self, request: &Request) -> Result<Response> {
        let mut retries = 0;
        loop {
            let copy = request
                .try_clone()
                .ok_or_else(|| error("cannot repeat a request"))?;
            let outcome = self.client()?.execute(copy).await;
            let usual = FIRST_PAUSE * 2u32.pow(retries);
            let pause = match &outcome {
                Ok(answer) if is_passing(answer.status()) => asked_pause(answer).or(Some(usual)),
                Err(cause) if !cause.is_timeout() => Some(usual),
                _ => None,
            };
            match pause.filter(|pause| retries < RETRIES && *pause <= IDLE_TIMEOUT) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return outcome.map_err(|cause| self.unreachable(cause)),
            }
            retries += 1;
        }
    }

    /// Loading the system's certificates is slow, and a company has hundreds of locations.
    fn client(&self) -> Result<&Client> {
        static SHARED: OnceLock<Client> = OnceLock::new();
        if let Some(client) = self.own_client.as_ref().or(SHARED.get()) {
            return Ok(client);
        }
        let client = client(&Tls::default())?;
        Ok(SHARED.get_or_init(|| client))
    }

    /// The whole answer, or `None` if it is longer than `limit`.
    pub async fn bytes(&self, mut response: Response, limit: u64) -> Result<Option<Vec<u8>>> {
        let read = async {
            let mut bytes = Vec::new();
            while let Some(chunk) = response
                .chunk()
                .await
                .map_err(|cause| self.unreachable(cause))?
            {
                if (bytes.len() + chunk.len()) as u64 > limit {
                    return Ok(None);
                }
                bytes.extend_from_slice(&chunk);
            }
            Ok(Some(bytes))
        };
        in_time(self.service, read).await?
    }

    pub async fn document(&self, response: Response) -> Result<Vec<u8>> {
        let bytes = self.bytes(response, DOCUMENT_BYTES).await?;
        bytes.ok_or_else(|| self.fault("gave an answer that is far too long"))
    }

    pub async fn json<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        serde_json::from_slice(&self.document(response).await?)
            .map_err(|_| self.fault("gave an answer that is not in its API's format"))
    }

    /// For a status that the backend has no better words for.
    pub fn refusal(&self, status: StatusCode) -> BackendError {
        let advice = match status {
            StatusCode::TOO_MANY_REQUESTS => "poll less often",
            _ if status.is_server_error() => "check its health, and try again",
            _ => "check its address",
        };
        error(format!(
            "{} answered HTTP {}; {advice}",
            self.service,
            status.as_u16()
        ))
    }

    fn fault(&self, what: &str) -> BackendError {
        error(format!("{} {what}; check its address", self.service))
    }

    fn unreachable(&self, cause: reqwest::Error) -> BackendError {
        let cause = root_cause(&cause.without_url());
        let advice = if cause.contains("certificate") {
            "trust its authority, for instance with SSL_CERT_FILE"
        } else {
            "check its address and the network"
        };
        error(format!("cannot reach {} ({cause}); {advice}", self.service))
    }
}

fn client(tls: &Tls) -> Result<Client> {
    let not_pem = |what| error(format!("the {what} cannot be read; give it as PEM"));
    let mut builder = (Client::builder().redirect(Policy::none()))
        .user_agent(concat!("zonedrift/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(5))
        .read_timeout(IDLE_TIMEOUT)
        .tls_danger_accept_invalid_certs(tls.unverified);
    if let Some(pem) = &tls.authorities {
        let found = Certificate::from_pem_bundle(pem.as_bytes())
            .ok()
            .filter(|all| !all.is_empty());
        builder = builder.tls_certs_merge(found.ok_or_else(|| not_pem("CA certificate"))?);
    }
    if tls.certificate.is_some() || tls.key.is_some() {
        let pem = [&tls.certificate, &tls.key].map(|pem| pem.as_deref().unwrap_or_default());
        let identity = Identity::from_pem(pem.join("\n").as_bytes());
        builder = builder.identity(identity.map_err(|_| not_pem("client certificate or its key"))?);
    }
    builder.build().map_err(|cause| {
        error(format!(
            "cannot set up TLS ({}); check the CA certificates",
            root_cause(&cause)
        ))
    })
}

fn is_passing(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

/// HCP Terraform has a header of its own for this, in fractional seconds.
fn asked_pause(response: &Response) -> Option<Duration> {
    let throttled = response.status() == StatusCode::TOO_MANY_REQUESTS;
    let reset = header(response, "x-ratelimit-reset").filter(|_| throttled);
    Duration::try_from_secs_f64(header(response, "retry-after").or(reset)?.parse().ok()?).ok()
}

/// The answer as a state, which is downloaded as it is read.
pub fn download(response: Response, version: Option<String>) -> Fetched {
    let size = response.content_length();
    let chunks = response.bytes_stream().map_err(|cause| {
        io::Error::other(format!(
            "the download broke off ({})",
            root_cause(&cause.without_url())
        ))
    });
    let bytes = Box::new(SyncIoBridge::new(StreamReader::new(chunks)));
    Fetched::Body(Body {
        size,
        version,
        bytes,
    })
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub fn secret_header(setting: &str, value: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        error(format!(
            "`{setting}` cannot be sent; remove its line breaks and control characters"
        ))
    })?;
    value.set_sensitive(true);
    Ok(value)
}

pub fn basic_auth(user: &str, password: &str) -> Result<HeaderValue> {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    secret_header("password", &format!("Basic {encoded}"))
}

pub fn parse_url(setting: &str, text: &str) -> Result<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        error(format!(
            "`{setting}` is not an http:// or https:// URL; correct it, and percent-encode any password"
        ))
    })
}

/// Each segment is escaped, so that no key can change what is asked for.
pub fn below<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// The host, and the port unless it is the usual one.
pub fn host_of(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

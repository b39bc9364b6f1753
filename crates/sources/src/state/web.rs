//! HTTP for the backends that have no client library. No error quotes a URL, a header or a
//! response.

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

use super::backend::{Fetched, IDLE_TIMEOUT, with_timeout};
use super::body::Body;
use super::error::{BackendError, Result, error};
use crate::failure::root_cause;

const MAX_RETRIES: u32 = 3;
const MAX_REDIRECTS: usize = 5;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(200);
/// The size limit for responses other than states, such as listings and locks.
const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// TLS settings. Certificates and keys are in PEM format.
#[derive(Default, PartialEq)]
pub struct Tls {
    pub authorities: Option<String>,
    pub certificate: Option<String>,
    pub key: Option<String>,
    pub unverified: bool,
}

/// An HTTP client with retries and safe redirects.
pub struct Web {
    /// The service's name in error messages.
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

    /// Follows redirects itself, since reqwest would forward a header such as `PRIVATE-TOKEN` to
    /// another host.
    pub async fn send(&self, mut request: Request) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_with_retries(&request).await?;
            let target = header(&response, LOCATION.as_str())
                .filter(|_| response.status().is_redirection())
                .and_then(|target| request.url().join(target).ok());
            let Some(target) = target else {
                return Ok(response);
            };
            if request.url().scheme() == "https" && target.scheme() != "https" {
                return Err(self.bad_response("redirects from HTTPS to plain HTTP"));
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
        Err(self.bad_response("redirects too many times"))
    }

    async fn send_with_retries(&self, request: &Request) -> Result<Response> {
        let mut retries = 0;
        loop {
            let copy = request
                .try_clone()
                .ok_or_else(|| error("cannot repeat a request"))?;
            let outcome = self.client()?.execute(copy).await;
            let backoff = FIRST_RETRY_DELAY * 2u32.pow(retries);
            let pause = match &outcome {
                Ok(answer) if is_retryable(answer.status()) => {
                    requested_delay(answer).or(Some(backoff))
                }
                Err(cause) if !cause.is_timeout() => Some(backoff),
                _ => None,
            };
            match pause.filter(|pause| retries < MAX_RETRIES && *pause <= IDLE_TIMEOUT) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return outcome.map_err(|cause| self.unreachable(cause)),
            }
            retries += 1;
        }
    }

    /// Shares one client where possible: loading the system's certificates is slow, and there may
    /// be hundreds of locations.
    fn client(&self) -> Result<&Client> {
        static SHARED: OnceLock<Client> = OnceLock::new();
        if let Some(client) = self.own_client.as_ref().or(SHARED.get()) {
            return Ok(client);
        }
        let client = client(&Tls::default())?;
        Ok(SHARED.get_or_init(|| client))
    }

    /// The whole response body, or `None` if it is longer than `limit`.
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
        with_timeout(self.service, read).await?
    }

    pub async fn document(&self, response: Response) -> Result<Vec<u8>> {
        let bytes = self.bytes(response, MAX_DOCUMENT_BYTES).await?;
        bytes.ok_or_else(|| self.bad_response("sent a response that is too large"))
    }

    pub async fn json<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        serde_json::from_slice(&self.document(response).await?)
            .map_err(|_| self.bad_response("gave an answer that is not in its API's format"))
    }

    /// The fallback message for a status that the backend does not explain itself.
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

    fn bad_response(&self, what: &str) -> BackendError {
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
    let mut builder = Client::builder()
        .redirect(Policy::none())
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

fn is_retryable(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

/// How long the server asks us to wait. HCP Terraform uses its own header, in fractional seconds.
fn requested_delay(response: &Response) -> Option<Duration> {
    let throttled = response.status() == StatusCode::TOO_MANY_REQUESTS;
    let reset = header(response, "x-ratelimit-reset").filter(|_| throttled);
    Duration::try_from_secs_f64(header(response, "retry-after").or(reset)?.parse().ok()?).ok()
}

/// Wraps the response as a state body, which is downloaded as it is read.
pub fn download(response: Response, version: Option<String>) -> Fetched {
    let size = response.content_length();
    let chunks = response.bytes_stream().map_err(|cause| {
        io::Error::other(format!(
            "the download was interrupted ({})",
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
    let is_http = |url: &Url| matches!(url.scheme(), "http" | "https");
    Url::parse(text).ok().filter(is_http).ok_or_else(|| {
error(format!(
"`{setting}` is not an http:// or https:// URL; correct it, and percent-encode any password"
))
})
}

/// Appends path segments, escaping each so that a key cannot change which URL is requested.
pub fn join_segments<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// The host, with the port unless it is the scheme's default.
pub fn host_of(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

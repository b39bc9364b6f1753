//! Requests to the cloud APIs that are too small to justify an SDK crate. A
//! `Pacer` retries them.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{
    AUTHORIZATION, CONTENT_TYPE, DATE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER,
};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Method, Request, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Host;

use crate::failure::{Failure, root_cause};

const MAX_RESPONSE_BYTES: usize = 64 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(330);

pub struct ApiClient {
    client: Client,
    /// The cloud's name in error messages.
    cloud: &'static str,
    /// What an error tells the user to check when the cloud cannot be reached.
    settings: &'static str,
}

pub struct ApiResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl ApiResponse {
    /// Null if an error's body is not JSON. `permission` names the call in an error.
    pub fn json(&self, permission: &str) -> Result<Value, Failure> {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        if self.is_success() && !body.is_object() {
            return Err(Failure::Transient(format!(
                "{permission} failed: the answer is not a JSON object"
            )));
        }
        Ok(body)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// How long the server asks us to wait, up to a limit.
    pub fn retry_after(&self) -> Option<Duration> {
        let seconds = self
            .headers
            .get(RETRY_AFTER)?
            .to_str()
            .ok()?
            .trim()
            .parse()
            .ok()?;
        Some(Duration::from_secs(seconds).min(LONGEST_WAIT))
    }

    /// The time on the server's clock.
    pub fn date(&self) -> Option<Timestamp> {
        DateTimeParser::new()
            .parse_timestamp(self.headers.get(DATE)?)
            .ok()
    }
}

impl ApiClient {
    /// `authorities` are PEM certificates to trust besides the system's.
    pub fn new(
        cloud: &'static str,
        settings: &'static str,
        authorities: Option<&str>,
    ) -> Result<Self, Failure> {
        let build = || {
            Client::builder()
                .redirect(Policy::none())
                .user_agent(concat!("zonedrift/", env!("CARGO_PKG_VERSION")))
                .connect_timeout(Duration::from_secs(5))
                .timeout(Duration::from_secs(20))
                .tls_certs_merge(Certificate::from_pem_bundle(
                    authorities.unwrap_or_default().as_bytes(),
                )?)
                .build()
        };
        let client = build().map_err(|error| {
            Failure::Refused(format!(
                "cannot set up TLS ({}); check the CA certificates",
                root_cause(&error)
            ))
        })?;
        Ok(Self {
            client,
            cloud,
            settings,
        })
    }

    /// `permission` names the call in an error.
    pub async fn send(&self, permission: &str, request: Request) -> Result<ApiResponse, Failure> {
        let failed = |error| self.failure(permission, error);
        let mut response = self.client.execute(request).await.map_err(failed)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if bytes.len() + chunk.len() > MAX_RESPONSE_BYTES {
                return Err(Failure::malformed("it is larger than 64 MiB"));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(ApiResponse {
            status: response.status().as_u16(),
            headers: std::mem::take(response.headers_mut()),
            body: bytes,
        })
    }

    fn failure(&self, permission: &str, error: reqwest::Error) -> Failure {
        let Self {
            cloud, settings, ..
        } = self;
        let error = error.without_url();
        let cause = root_cause(&error);
        if error.is_timeout() {
            Failure::Unreachable(format!("{permission} timed out"))
        } else if error.is_connect() || error.is_request() {
            Failure::Unreachable(format!("cannot reach {cloud} ({cause}); check {settings}"))
        } else {
            Failure::Transient(format!("{permission} failed: {cause}"))
        }
    }
}

/// Parses an endpoint that credentials are sent to, and appends `path` to it, escaping each segment.
pub fn endpoint<'a>(
    setting: &str,
    base: &str,
    path: impl IntoIterator<Item = &'a str>,
) -> Result<Url, Failure> {
    let is_loopback = |url: &Url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let is_safe = |url: &Url| url.scheme() == "https" || url.scheme() == "http" && is_loopback(url);
    let mut url = Url::parse(base).ok().filter(is_safe).ok_or_else(|| {
        Failure::Credentials(format!(
            "{setting} must be an https:// URL, or an http:// one on this machine; correct it"
        ))
    })?;
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    Ok(url)
}

pub fn json_request(method: Method, url: Url, body: Option<&Value>) -> Request {
    let mut request = Request::new(method, url);
    if let Some(body) = body {
        request
            .headers_mut()
            .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        *request.body_mut() = Some(body.to_string().into());
    }
    request
}

pub fn set_secret_header(
    request: &mut Request,
    name: HeaderName,
    value: &str,
) -> Result<(), Failure> {
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        Failure::Credentials(
            "a credential has a line break or a control character; copy it again".into(),
        )
    })?;
    value.set_sensitive(true);
    request.headers_mut().insert(name, value);
    Ok(())
}

pub fn set_bearer(request: &mut Request, token: &SecretString) -> Result<(), Failure> {
    set_secret_header(
        request,
        AUTHORIZATION,
        &format!("Bearer {}", token.expose_secret().trim()),
    )
}

/// A string in an answer, which is empty if it is null or absent.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// The items of a list in an answer, which may be null or absent.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn texts(value: &Value) -> Vec<String> {
    items(value).iter().map(text).collect()
}

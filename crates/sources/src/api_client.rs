//! Requests to the cloud APIs that are too small to justify an SDK crate. A
//! [`Pacer`](crate::pacer::Pacer) retries them.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{DATE, HeaderMap};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Request};
use serde_json::Value;

use crate::failure::{Failure, root_cause};

const MAX_RESPONSE_BYTES: usize = 64 << 20;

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
        if (200..300).contains(&self.status) && !body.is_object() {
            return Err(Failure::Transient(format!(
                "{permission} failed: the answer is not a JSON object"
            )));
        }
        Ok(body)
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

//! Requests to the cloud JSON APIs that are too small to justify an SDK crate. A
//! [`Pacer`](crate::pacer::Pacer) retries them.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::DATE;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Request};
use serde_json::Value;

use crate::failure::{Failure, root_cause};

const MAX_RESPONSE_BYTES: usize = 64 << 20;

pub struct JsonClient {
    client: Client,
    /// The cloud's name in error messages.
    cloud: &'static str,
    /// What an error tells the user to check when the cloud cannot be reached.
    settings: &'static str,
}

pub struct JsonResponse {
    pub status: u16,
    /// Null if an error's body is not JSON.
    pub body: Value,
    /// The time on the server's clock.
    pub date: Option<Timestamp>,
}

impl JsonClient {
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
    pub async fn send(&self, permission: &str, request: Request) -> Result<JsonResponse, Failure> {
        let failed = |error| self.failure(permission, error);
        let mut response = self.client.execute(request).await.map_err(failed)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if bytes.len() + chunk.len() > MAX_RESPONSE_BYTES {
                return Err(Failure::malformed("it is larger than 64 MiB"));
            }
            bytes.extend_from_slice(&chunk);
        }
        let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if response.status().is_success() && !body.is_object() {
            return Err(Failure::Transient(format!(
                "{permission} failed: the answer is not a JSON object"
            )));
        }
        let date = response.headers().get(DATE);
        Ok(JsonResponse {
            status: response.status().as_u16(),
            body,
            date: date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok()),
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

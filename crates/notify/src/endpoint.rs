//! Posting JSON to a URL that is itself a secret.

use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, redirect};
use secrecy::{ExposeSecret, SecretString};

use crate::channel::DeliveryError;

/// The timeout of each request to a destination.
pub const SEND_TIMEOUT: Duration = Duration::from_secs(15);
/// Slack answers with a copy of the message.
const MAX_BODY_BYTES: usize = 256 << 10;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Endpoint {
    client: Client,
    pub url: SecretString,
}

pub struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// The body, if it is a short code such as `no_service`. Other bodies are dropped, since they
    /// might echo the URL.
    pub error_code: Option<String>,
    /// The start of the body. It must not be shown, for the same reason.
    pub body: Vec<u8>,
}

impl Endpoint {
    pub fn new(url: SecretString, headers: HeaderMap) -> anyhow::Result<Self> {
        // Do not follow redirects: Slack redirects a mistyped webhook to a help page, which returns
        // 200.
        let client = Client::builder()
            .timeout(SEND_TIMEOUT)
            .redirect(redirect::Policy::none())
            .user_agent(concat!("zonedrift/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .build()
            .context("cannot set up HTTPS; install the system's CA certificates")?;
        Ok(Self { client, url })
    }

    pub fn get(&self) -> RequestBuilder {
        self.client.get(self.url.expose_secret())
    }

    pub fn post(&self, json: String) -> RequestBuilder {
        self.post_below("", json)
    }

    /// Posts to a path below the URL, which starts with a slash.
    pub fn post_below(&self, path: &str, json: String) -> RequestBuilder {
        let base = self.url.expose_secret();
        let url = if path.is_empty() {
            base.to_owned()
        } else {
            base.trim_end_matches('/').to_owned() + path
        };
        self.client
            .post(url)
            .header(CONTENT_TYPE, "application/json")
            .body(json)
    }
}

pub async fn send_request(request: RequestBuilder) -> Result<Response, DeliveryError> {
    let mut response = request.send().await.map_err(|error| {
        let cause = anyhow::Error::new(error.without_url())
            .root_cause()
            .to_string();
        DeliveryError::Retryable {
            cause,
            retry_after: None,
        }
    })?;
    let retry_after = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| parse_retry_after(value.to_str().ok()?));
    let mut start = Vec::new();
    while start.len() < MAX_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        start.extend(chunk);
    }
    let is_code = (1..64).contains(&start.len())
        && start
            .iter()
            .all(|byte| byte.is_ascii_lowercase() || *byte == b'_');
    let error_code = is_code.then(|| String::from_utf8_lossy(&start).into_owned());
    Ok(Response {
        status: response.status().as_u16(),
        retry_after,
        error_code,
        body: start,
    })
}

/// Parses a `Retry-After` header, which holds seconds or an HTTP date.
fn parse_retry_after(retry_after: &str) -> Option<Duration> {
    let delay = retry_after
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(|| {
            let until = DateTimeParser::new().parse_timestamp(retry_after).ok()?;
            Timestamp::now().duration_until(until).try_into().ok()
        });
    delay.map(|delay| delay.min(MAX_RETRY_AFTER))
}

impl Response {
    /// Classifies the response. If `is_message_invalid`, a client error drops this message;
    /// otherwise the destination is at fault, and the message is kept.
    pub fn into_result(self, is_message_invalid: bool) -> Result<(), DeliveryError> {
        let cause = match &self.error_code {
            Some(error_code) => format!("HTTP {} {error_code}", self.status),
            None => format!("HTTP {}", self.status),
        };
        match self.status {
            200..300 => Ok(()),
            408 | 429 | 500.. => Err(DeliveryError::Retryable {
                cause,
                retry_after: self.retry_after,
            }),
            _ if is_message_invalid => Err(DeliveryError::Rejected(cause)),
            _ => Err(DeliveryError::Revoked(cause)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_sorted_by_what_a_retry_could_change() {
        let into_result = |status, is_message_invalid| {
            Response {
                body: Vec::new(),
                status,
                retry_after: None,
                error_code: None,
            }
            .into_result(is_message_invalid)
        };
        assert_eq!(into_result(204, false), Ok(()));
        assert_eq!(
            into_result(502, true),
            Err(DeliveryError::Retryable {
                cause: "HTTP 502".into(),
                retry_after: None
            })
        );
        assert_eq!(
            into_result(400, true),
            Err(DeliveryError::Rejected("HTTP 400".into()))
        );
        assert_eq!(
            into_result(400, false),
            Err(DeliveryError::Revoked("HTTP 400".into()))
        );
        assert_eq!(
            into_result(302, false),
            Err(DeliveryError::Revoked("HTTP 302".into()))
        );
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_ceiling() {
        assert_eq!(parse_retry_after("7"), Some(Duration::from_secs(7)));
        assert_eq!(
            parse_retry_after("Fri, 31 Dec 2100 23:59:59 GMT"),
            Some(MAX_RETRY_AFTER)
        );
        assert_eq!(parse_retry_after("Fri, 31 Dec 1999 23:59:59 GMT"), None);
        assert_eq!(parse_retry_after("soon"), None);
    }
}

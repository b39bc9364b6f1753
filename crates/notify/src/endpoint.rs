//! Posting JSON to a URL that is itself a secret.

use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, redirect};
use secrecy::{ExposeSecret, SecretString};

use crate::channel::Undelivered;

pub const SEND_TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Endpoint {
    client: Client,
    pub url: SecretString,
}

pub struct Answer {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// The body, if it is one word such as `no_service`. Any other might echo the URL.
    pub word: Option<String>,
}

impl Endpoint {
    pub fn new(url: SecretString, headers: HeaderMap) -> anyhow::Result<Self> {
        // Slack redirects a mistyped webhook to a help page, which would answer 200.
        let client = (Client::builder()
            .timeout(SEND_TIMEOUT)
            .redirect(redirect::Policy::none()))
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
        self.client
            .post(self.url.expose_secret())
            .header(CONTENT_TYPE, "application/json")
            .body(json)
    }
}

pub async fn ask(request: RequestBuilder) -> Result<Answer, Undelivered> {
    let mut response = request.send().await.map_err(|error| {
        let cause = anyhow::Error::new(error.without_url())
            .root_cause()
            .to_string();
        Undelivered::Busy {
            cause,
            retry_after: None,
        }
    })?;
    let retry_after = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| wait(value.to_str().ok()?));
    let start = response.chunk().await.ok().flatten().unwrap_or_default();
    let is_word = (1..64).contains(&start.len())
        && start
            .iter()
            .all(|byte| byte.is_ascii_lowercase() || *byte == b'_');
    let word = is_word.then(|| String::from_utf8_lossy(&start).into_owned());
    Ok(Answer {
        status: response.status().as_u16(),
        retry_after,
        word,
    })
}

/// A count of seconds, or a date.
fn wait(retry_after: &str) -> Option<Duration> {
    let wait = retry_after
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(|| {
            let until = DateTimeParser::new().parse_timestamp(retry_after).ok()?;
            Timestamp::now().duration_until(until).try_into().ok()
        });
    wait.map(|wait| wait.min(LONGEST_RETRY_AFTER))
}

impl Answer {
    /// `rejects` says that the message itself is at fault. Any other refusal keeps it for later.
    pub fn judge(self, rejects: bool) -> Result<(), Undelivered> {
        let cause = match &self.word {
            Some(word) => format!("HTTP {} {word}", self.status),
            None => format!("HTTP {}", self.status),
        };
        match self.status {
            200..300 => Ok(()),
            408 | 429 | 500.. => Err(Undelivered::Busy {
                cause,
                retry_after: self.retry_after,
            }),
            _ if rejects => Err(Undelivered::Rejected(cause)),
            _ => Err(Undelivered::Revoked(cause)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_sorted_by_what_a_retry_could_change() {
        let judge = |status, rejects| {
            Answer {
                status,
                retry_after: None,
                word: None,
            }
            .judge(rejects)
        };
        assert_eq!(judge(204, false), Ok(()));
        assert_eq!(
            judge(502, true),
            Err(Undelivered::Busy {
                cause: "HTTP 502".into(),
                retry_after: None
            })
        );
        assert_eq!(
            judge(400, true),
            Err(Undelivered::Rejected("HTTP 400".into()))
        );
        assert_eq!(
            judge(400, false),
            Err(Undelivered::Revoked("HTTP 400".into()))
        );
        assert_eq!(
            judge(302, false),
            Err(Undelivered::Revoked("HTTP 302".into()))
        );
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_ceiling() {
        assert_eq!(wait("7"), Some(Duration::from_secs(7)));
        assert_eq!(
            wait("Fri, 31 Dec 2100 23:59:59 GMT"),
            Some(LONGEST_RETRY_AFTER)
        );
        assert_eq!(wait("Fri, 31 Dec 1999 23:59:59 GMT"), None);
        assert_eq!(wait("soon"), None);
    }
}

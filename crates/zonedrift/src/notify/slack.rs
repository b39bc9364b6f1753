//! Slack's incoming webhooks.

use std::time::Duration;

use anyhow::Context;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, redirect};
use secrecy::{ExposeSecret, SecretString};
use url::Url;
use zonedrift_model::Alert;

use super::{Undelivered, slack_message};
use crate::config::SlackConfig;

const LONGEST_RETRY_AFTER: u64 = 3600;

pub struct Slack {
    client: Client,
    webhook_url: SecretString,
    public_url: Option<Url>,
}

impl Slack {
    pub fn new(config: &SlackConfig) -> anyhow::Result<Self> {
        // Slack redirects a mistyped webhook to a help page, which would answer 200.
        let client =
            Client::builder().timeout(Duration::from_secs(15)).redirect(redirect::Policy::none());
        Ok(Self {
            client: client
                .build()
                .context("cannot set up HTTPS; install the system's CA certificates")?,
            webhook_url: config.webhook_url.clone(),
            public_url: config.public_url.clone(),
        })
    }

    pub async fn send(&self, alerts: &[Alert]) -> Result<(), Undelivered> {
        let message = slack_message::render(alerts, self.public_url.as_ref());
        let request = self.client.post(self.webhook_url.expose_secret()).json(&message);
        let response = request.send().await.map_err(|error| {
            let cause = anyhow::Error::new(error.without_url()).root_cause().to_string();
            Undelivered::Busy { cause, retry_after: None }
        })?;
        let status = response.status().as_u16();
        let retry_after =
            response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        judge(status, retry_after, &response.text().await.unwrap_or_default())
    }
}

fn judge(status: u16, retry_after: Option<u64>, body: &str) -> Result<(), Undelivered> {
    // Slack answers with one word, such as `no_service`. Any other body might echo the URL.
    let is_word = (1..64).contains(&body.len())
        && body.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let cause = if is_word { format!("HTTP {status} {body}") } else { format!("HTTP {status}") };
    match status {
        200..300 => Ok(()),
        408 | 429 | 500.. => {
            let retry_after =
                retry_after.map(|seconds| Duration::from_secs(seconds.min(LONGEST_RETRY_AFTER)));
            Err(Undelivered::Busy { cause, retry_after })
        }
        400 if matches!(body, "invalid_payload" | "invalid_blocks") => {
            Err(Undelivered::Rejected(cause))
        }
        _ => Err(Undelivered::Revoked(cause)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_sorted_by_what_a_retry_could_change() {
        let busy = |cause: &str, seconds: Option<u64>| {
            Err(Undelivered::Busy {
                cause: cause.into(),
                retry_after: seconds.map(Duration::from_secs),
            })
        };
        assert_eq!(judge(200, None, "ok"), Ok(()));
        assert_eq!(judge(429, Some(7), "rate_limited"), busy("HTTP 429 rate_limited", Some(7)));
        assert_eq!(judge(502, None, "<html>/services/T0/B0/secret</html>"), busy("HTTP 502", None));
        assert_eq!(
            judge(400, None, "invalid_blocks"),
            Err(Undelivered::Rejected("HTTP 400 invalid_blocks".into()))
        );
        assert_eq!(
            judge(404, None, "no_service"),
            Err(Undelivered::Revoked("HTTP 404 no_service".into()))
        );
        assert_eq!(judge(302, None, ""), Err(Undelivered::Revoked("HTTP 302".into())));
    }
}

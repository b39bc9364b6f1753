//! Alert destinations, and the rules that route alerts to them.

use std::collections::BTreeSet;

use anyhow::{Context, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretSlice, SecretString};
use url::Url;
use zonedrift_engine::lifecycle::{Effects, Route};
use zonedrift_model::Severity;
use zonedrift_sources::config::{ConfigFile, Secret, variable};

use crate::document::Document;
use crate::file::{NotifyTable, Text, Type};
use crate::values::check_name;

const SLACK_VARIABLE: &str = "SLACK_WEBHOOK_URL";
const SLACK_API: &str = "https://slack.com/api";
const PAGERDUTY_API: &str = "https://events.pagerduty.com/v2/enqueue";
/// The minimum key length in the Standard Webhooks specification.
const MIN_KEY_BYTES: usize = 24;

/// A validated `[[notify]]` table.
pub struct Destination {
    pub route: Route,
    pub url: SecretString,
    pub headers: HeaderMap,
    pub channel: ChannelConfig,
}

/// The type of a destination, with the settings that only that type has.
pub enum ChannelConfig {
    Slack,
    SlackBot {
        token: SecretString,
        channel: String,
        /// Whether a resolution is a reply as well as an edit.
        replies_when_resolved: bool,
    },
    Webhook {
        keys: Vec<SecretSlice<u8>>,
    },
    Alertmanager,
    PagerDuty {
        routing_key: SecretString,
    },
}

/// The configured destinations. `SLACK_WEBHOOK_URL` adds one, unless the file already has a Slack
/// destination.
pub fn destinations(document: &Document<'_>) -> anyhow::Result<Vec<Destination>> {
    let mut names = BTreeSet::new();
    let mut convert = |table: &NotifyTable| {
        let destination = destination(table, document)?;
        let name = &destination.route.destination;
        ensure!(
            names.insert(name.clone()),
            "two destinations are named `{name}`; give each a `name`"
        );
        Ok(destination)
    };
    let mut all = document.each(&document.file.notify, |table, _| convert(table))?;
    let has_slack = all.iter().any(|each| {
        matches!(
            each.channel,
            ChannelConfig::Slack | ChannelConfig::SlackBot { .. }
        )
    });
    if !has_slack && variable(SLACK_VARIABLE).is_some() {
        all.push(convert(&NotifyTable::default()).context(SLACK_VARIABLE)?);
    }
    Ok(all)
}

impl Destination {
    /// A Slack destination with default settings.
    pub fn slack(url: SecretString) -> Self {
        let route = route(&NotifyTable::default());
        Self {
            route,
            url,
            headers: HeaderMap::new(),
            channel: ChannelConfig::Slack,
        }
    }
}

fn destination(table: &NotifyTable, document: &Document<'_>) -> anyhow::Result<Destination> {
    let channel = channel(table, document)?;
    let url = match (&table.url, &channel) {
        (Some(Text::Plain(_)), ChannelConfig::Slack) => {
            bail!(
                r#"Slack's `url` is a secret; write it as {{ file = "PATH" }} or {{ env = "VARIABLE" }}"#
            )
        }
        (Some(url), _) => document.text(url)?,
        (None, ChannelConfig::Slack) => document.secret(&Secret::Env(SLACK_VARIABLE.into()))?,
        (None, ChannelConfig::SlackBot { .. }) => SLACK_API.into(),
        (None, ChannelConfig::PagerDuty { .. }) => PAGERDUTY_API.into(),
        (None, _) => bail!("this destination needs a `url`"),
    };
    ensure!(
        is_web_address(&url),
        "the URL is not a web address; it must start with https:// or http://"
    );

    let mut headers = HeaderMap::new();
    for (name, value) in table.headers.iter().flatten() {
        let value = HeaderValue::try_from(document.text(value)?.expose_secret()).ok();
        let header = HeaderName::try_from(name).ok().zip(value);
        let (name, mut value) =
            header.with_context(|| format!("`{name}` is not a valid header"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    let route = route(table);
    ensure!(
        route.remind_after.is_none_or(|wait| wait.as_secs() >= 1),
        "`remind_after` must be at least 1s"
    );
    check_name(&route.destination)?;
    Ok(Destination {
        route,
        url,
        headers,
        channel,
    })
}

fn channel(table: &NotifyTable, document: &Document<'_>) -> anyhow::Result<ChannelConfig> {
    for (key, is_set, owner, noun) in [
        (
            "signing_secret",
            table.signing_secret.is_some(),
            Type::Webhook,
            "a webhook",
        ),
        ("token", table.token.is_some(), Type::Slack, "Slack"),
        ("channel", table.channel.is_some(), Type::Slack, "Slack"),
        (
            "routing_key",
            table.routing_key.is_some(),
            Type::PagerDuty,
            "PagerDuty",
        ),
    ] {
        ensure!(
            !is_set || table.r#type == owner,
            "only {noun} has a `{key}`"
        );
    }
    Ok(match table.r#type {
        Type::Slack => match (&table.token, &table.channel) {
            (None, None) => ChannelConfig::Slack,
            (Some(token), Some(channel)) => ChannelConfig::SlackBot {
                token: document.secret(token)?,
                channel: channel.clone(),
                replies_when_resolved: table.resolved.unwrap_or(true),
            },
            (Some(_), None) => bail!("a Slack bot needs a `channel`, such as \"C0123456789\""),
            (None, Some(_)) => {
                bail!("`channel` needs a bot `token`; an incoming webhook has its own channel")
            }
        },
        Type::Webhook => {
            let secret = table.signing_secret.as_ref().context(
                "a webhook needs a `signing_secret`; `openssl rand -base64 32` makes one",
            )?;
            ChannelConfig::Webhook {
                keys: keys(&document.secret(secret)?)?,
            }
        }
        Type::Alertmanager => ChannelConfig::Alertmanager,
        Type::PagerDuty => {
            let key = table.routing_key.as_ref().context(
                "PagerDuty needs a `routing_key`: the integration key of a service's Events API v2",
            )?;
            ChannelConfig::PagerDuty {
                routing_key: document.secret(key)?,
            }
        }
    })
}

fn route(table: &NotifyTable) -> Route {
    let matcher = table.r#match.clone().unwrap_or_default();
    // If the matcher selects severities, the default minimum must not filter out `info`.
    let default_severity = match table.r#type {
        _ if !matcher.severity.is_unset() => Severity::Info,
        Type::PagerDuty => Severity::Critical,
        Type::Slack | Type::Webhook | Type::Alertmanager => Severity::Warning,
    };
    Route {
        destination: table
            .name
            .clone()
            .unwrap_or_else(|| <&str>::from(table.r#type).to_owned()),
        min_severity: table.min_severity.unwrap_or(default_severity),
        matcher,
        // A bot always edits its message, or that would go on showing a resolved finding as open.
        resolved: table.resolved.unwrap_or(true) || table.token.is_some(),
        remind_after: table.remind_after.map(Into::into),
        troubles: table.troubles.unwrap_or(true),
        effects: match table.r#type {
            Type::Slack => Effects::WithCause,
            Type::PagerDuty => Effects::CauseOnly,
            Type::Webhook | Type::Alertmanager => Effects::Separate,
        },
    }
}

pub fn is_web_address(url: &SecretString) -> bool {
    Url::parse(url.expose_secret()).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

fn keys(secrets: &SecretString) -> anyhow::Result<Vec<SecretSlice<u8>>> {
    let key = |secret: &str| {
        let bytes = BASE64_STANDARD
            .decode(secret.strip_prefix("whsec_").unwrap_or(secret))
            .ok();
        let key = bytes.filter(|bytes| bytes.len() >= MIN_KEY_BYTES);
        key.map(Into::into).with_context(|| {
            format!(
                "the `signing_secret` must be base64 of at least {MIN_KEY_BYTES} bytes; \
                 `openssl rand -base64 32` makes one"
            )
        })
    };
    secrets
        .expose_secret()
        .split_whitespace()
        .map(key)
        .collect()
}

//! Who may use the API and the dashboard.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use http::HeaderName;
use secrecy::{ExposeSecret, SecretString};
use url::Url;
use zonedrift_model::{AnyOf, LabelSelector};
use zonedrift_sources::config::{ConfigFile, variable};

use crate::document::Document;
use crate::file::Access;
use crate::values::check_name;

const MIN_SAFE_TOKEN_LENGTH: usize = 20;

/// An API token and what it may do.
pub struct Token {
    pub name: String,
    pub secret: SecretString,
    pub access: Access,
    /// What it is limited to. Empty if it is not.
    pub labels: LabelSelector,
}

/// The validated settings of the API and the dashboard.
#[derive(Default)]
pub struct ApiConfig {
    /// With no tokens, anyone who can connect has full access.
    pub tokens: Vec<Token>,
    pub cors_origins: Vec<String>,
    /// In lower case.
    pub allowed_hosts: Vec<String>,
    pub user_header: Option<HeaderName>,
    pub public_url: Option<Url>,
    pub hcp_terraform_token: Option<SecretString>,
    /// Makes every page say that its data is simulated.
    pub is_demo: bool,
}

impl ApiConfig {
    pub fn new(document: &Document<'_>) -> anyhow::Result<Self> {
        let table = &document.file.api;
        let public_url = match variable("ZONEDRIFT_PUBLIC_URL") {
            Some(url) => Some(url.parse().context("ZONEDRIFT_PUBLIC_URL is not a URL")?),
            None => document.file.public_url.clone(),
        };
        let origins = table.cors_origins.iter().flatten();
        for url in origins.clone().chain(&public_url) {
            ensure!(
                matches!(url.scheme(), "http" | "https"),
                "{url} must start with https:// or http://"
            );
        }
        let hosts = table.allowed_hosts.iter().flatten().map(String::as_str);
        let hosts = hosts.chain(public_url.as_ref().and_then(Url::host_str));
        Ok(Self {
            tokens: tokens(document)?,
            cors_origins: origins
                .map(|url| url.origin().ascii_serialization())
                .collect(),
            allowed_hosts: hosts.map(str::to_ascii_lowercase).collect(),
            user_header: table
                .user_header
                .as_ref()
                .map(HeaderName::try_from)
                .transpose()
                .context("`api.user_header` is not the name of a header")?,
            public_url,
            hcp_terraform_token: table
                .hcp_terraform_token
                .as_ref()
                .map(|secret| document.secret(secret))
                .transpose()?,
            is_demo: false,
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let short = self
            .tokens
            .iter()
            .filter(|each| each.secret.expose_secret().len() < MIN_SAFE_TOKEN_LENGTH);
        short.map(|Token { name, .. }| {
            format!(
                "the API token `{name}` is short enough to be guessed; \
                 `openssl rand -hex 32` makes a safe one"
            )
        })
    }
}

fn tokens(document: &Document<'_>) -> anyhow::Result<Vec<Token>> {
    let mut tokens = Vec::from_iter(variable("ZONEDRIFT_API_TOKEN").map(|secret| Token {
        name: "default".into(),
        secret: secret.into(),
        access: Access::Write,
        labels: LabelSelector::default(),
    }));
    tokens.extend(document.each(&document.file.api.tokens, |table, _| {
        check_name(&table.name)?;
        let secret = document.secret(&table.secret)?;
        let access = table.access.unwrap_or(Access::Read);
        Ok(Token {
            name: table.name.clone(),
            secret,
            access,
            labels: table
                .labels
                .as_ref()
                .map(selector)
                .transpose()?
                .unwrap_or_default(),
        })
    })?);
    let mut names = BTreeSet::new();
    let mut secrets = BTreeSet::new();
    for Token { name, secret, .. } in &tokens {
        ensure!(names.insert(name), "two API tokens are named `{name}`");
        ensure!(
            secrets.insert(secret.expose_secret()),
            "the API token `{name}` has the same secret as another token; give each its own"
        );
    }
    Ok(tokens)
}

fn selector(labels: &BTreeMap<String, AnyOf<String>>) -> anyhow::Result<LabelSelector> {
    ensure!(
        !labels.is_empty(),
        "`labels` is empty, which would not limit the token; name a label, or remove it"
    );
    for value in labels.values().flat_map(|values| &values.0) {
        ensure!(
            !value.contains(['*', '?']),
            "a token's `labels` cannot be patterns; list each value in place of `{value}`"
        );
    }
    let keys = labels
        .iter()
        .map(|(key, values)| (key.clone(), values.0.iter().cloned().collect()));
    Ok(LabelSelector(keys.collect()))
}

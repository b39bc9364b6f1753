//! Query strings and forms. Browsers send blank fields, which the API rejects, so they are dropped
//! here.

use std::fmt::Display;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use crate::http::extract::Params;
use crate::service::Problem;

/// The names and values of a query or a form, without the blank ones.
#[derive(Clone, Default)]
pub struct Query(pub Vec<(String, String)>);

impl Query {
    /// How many items come before this page. Only the pager uses this and [`Self::BACK`].
    pub const START: &str = "start";
    /// The cursor of an earlier page. It is repeated, the nearest page last.
    pub const BACK: &str = "back";

    /// The filters and the order, without the position.
    pub fn at_first_page(&self) -> Self {
        self.without("cursor")
            .without(Self::START)
            .without(Self::BACK)
    }

    fn read(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded).filter(|(_, value)| !value.trim().is_empty());
        Self(
            pairs
                .map(|(name, value)| (name.into(), value.trim().into()))
                .collect(),
        )
    }

    /// The first value of `name`, or an empty string.
    pub fn get(&self, name: &str) -> &str {
        self.0
            .iter()
            .find(|(key, _)| key == name)
            .map_or("", |(_, value)| value)
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.get(name) == value
    }

    pub fn without(&self, name: &str) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(key, _)| key != name)
                .cloned()
                .collect(),
        )
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut query = self.without(name);
        query.0.push((name.into(), value.into()));
        query
    }

    pub fn or(self, name: &str, default: &str) -> Self {
        if self.get(name).is_empty() {
            self.with(name, default)
        } else {
            self
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        Params::parse(&self.without(Self::START).without(Self::BACK).encode())
    }

    pub fn url(&self, path: &str) -> String {
        if self.0.is_empty() {
            path.to_owned()
        } else {
            format!("{path}?{}", self.encode())
        }
    }

    fn encode(&self) -> String {
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(&self.0)
            .finish()
    }
}

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self::read(parts.uri.query().unwrap_or_default().as_bytes()))
    }
}

pub struct Form<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Form<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let body = Bytes::from_request(request, state)
            .await
            .map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))?;
        Query::read(&body).parse().map(Self)
    }
}

/// Prevents open redirects: returns `wanted` if it is a path on this host, and `/` otherwise.
/// Browsers treat `\` as `/` and drop tabs, so those are rejected.
pub fn local_path(wanted: Option<&str>) -> &str {
    let is_plain = |path: &str| {
        path.bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\')
    };
    let is_local = |path: &&str| path.starts_with('/') && !path.starts_with("//") && is_plain(path);
    wanted.filter(is_local).unwrap_or("/")
}

/// A leading slash in the id is left out, because proxies merge double slashes.
pub fn zone_url(id: impl Display) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.');
    let id = id.to_string();
    format!(
        "/zones/{}",
        utf8_percent_encode(id.trim_start_matches('/'), ENCODED)
    )
}

pub fn name_url(name: impl Display) -> String {
    Query::default()
        .with("name", &name.to_string())
        .url("/names")
}

pub fn changes_url(zone: impl Display) -> String {
    Query::default()
        .with("zone", &zone.to_string())
        .url("/changes")
}

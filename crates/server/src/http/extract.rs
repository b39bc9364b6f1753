//! Extractors whose errors name the invalid parameter. They all reject NUL, which Postgres cannot
//! store.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::form_urlencoded;

use crate::service::{Caller, Problem, ScopedService, Shared};

const HAS_NUL: &str = "holds a NUL character";

/// A query string. `T` rejects unknown names, since ignoring a misspelled filter would return
/// misleading results.
pub struct Params<T>(pub T);

/// For a route that takes no query parameters.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParams {}

impl<T: DeserializeOwned> Params<T> {
    pub fn parse(query: &str) -> Result<T, Problem> {
        let pairs = form_urlencoded::parse(query.as_bytes());
        for (name, value) in pairs {
            if value.is_empty() || value.contains('\0') {
                return Err(Problem::bad(
                    &name,
                    if value.is_empty() {
                        "has no value"
                    } else {
                        HAS_NUL
                    },
                ));
            }
        }
        serde_path_to_error::deserialize(serde_html_form::Deserializer::new(pairs))
            .map_err(|error| invalid_field(&error, "query"))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Self::parse(parts.uri.query().unwrap_or_default()).map(Self)
    }
}

/// The `{id}` of a path.
pub struct Id(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let id = Path::<String>::from_request_parts(parts, state).await;
        let Path(id) = id.map_err(|_| Problem::bad("id", "is not UTF-8"))?;
        if id.contains('\0') {
            Err(Problem::bad("id", HAS_NUL))
        } else {
            Ok(Self(id))
        }
    }
}

/// A JSON object. An empty body is treated as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let bytes = json_bytes(request, state).await?;
        let json = if bytes.is_empty() { &b"{}"[..] } else { &bytes };
        let value: Value =
            serde_json::from_slice(json).map_err(|error| Problem::bad("body", error))?;
        if !value.is_object() || has_nul(&value) {
            return Err(Problem::bad(
                "body",
                if value.is_object() {
                    HAS_NUL
                } else {
                    "is not an object"
                },
            ));
        }
        serde_path_to_error::deserialize(value)
            .map(Self)
            .map_err(|error| invalid_field(&error, "body"))
    }
}

/// A JSON body that is never stored. It is decoded directly, since a `Value` would take many times its size.
pub struct LargeBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for LargeBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let bytes = json_bytes(request, state).await?;
        serde_json::from_slice(&bytes)
            .map(Self)
            .map_err(|error| Problem::bad("body", error))
    }
}

pub async fn json_bytes<S: Send + Sync>(request: Request, state: &S) -> Result<Bytes, Problem> {
    let is_json = request
        .headers()
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok()?.split(';').next())
        .is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"));
    let bytes = Bytes::from_request(request, state)
        .await
        .map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))?;
    if !is_json && !bytes.is_empty() {
        let detail = "Send the body with `Content-Type: application/json`.";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
    }
    Ok(bytes)
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(has_nul),
        Value::Object(fields) => fields
            .iter()
            .any(|(name, each)| name.contains('\0') || has_nul(each)),
        _ => false,
    }
}

fn invalid_field<E: std::fmt::Display>(
    error: &serde_path_to_error::Error<E>,
    fallback_name: &str,
) -> Problem {
    let path = error.path().to_string();
    let name = path
        .split('[')
        .next()
        .filter(|name| *name != ".")
        .unwrap_or(fallback_name);
    Problem::bad(name, error.inner())
}

/// Only for routes behind a layer that authenticates the caller.
impl FromRequestParts<Shared> for ScopedService {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Shared) -> Result<Self, Problem> {
        let caller = parts.extensions.get::<Caller>().cloned();
        let caller =
            caller.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "A token is needed."))?;
        Ok(Self::new(service.clone(), caller))
    }
}

//! Authenticates API tokens, and determines the caller's name and access level.

use aws_lc_rs::digest::{SHA256, digest};
use axum::http::{HeaderMap, header};
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;
use zonedrift_config::{Access, ApiConfig, Token};

use crate::service::Caller;

/// Finds the token with this secret. It compares the digests of all tokens in constant time, to
/// prevent timing attacks.
pub fn token<'a>(config: &'a ApiConfig, offered: &str) -> Option<&'a Token> {
    let hash = |secret: &str| digest(&SHA256, secret.as_bytes());
    let offered = hash(offered.trim());
    config.tokens.iter().fold(None, |found, token| {
        let is_same = hash(token.secret.expose_secret())
            .as_ref()
            .ct_eq(offered.as_ref());
        if is_same.into() { Some(token) } else { found }
    })
}

/// The configured token that the `Authorization` header holds, if any.
pub fn bearer<'a>(config: &'a ApiConfig, headers: &HeaderMap) -> Option<&'a Token> {
    let (scheme, offered) = headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    token(config, offered).filter(|_| scheme.eq_ignore_ascii_case("bearer"))
}

/// Returns `None` if authentication is required and no valid token was given.
pub fn caller(config: &ApiConfig, token: Option<&Token>, headers: &HeaderMap) -> Option<Caller> {
    let user = config
        .user_header
        .as_ref()
        .and_then(|name| headers.get(name)?.to_str().ok());
    let (name, access) = match (token, user.filter(|user| !user.is_empty())) {
        (Some(token), Some(user)) => (format!("{user:.200} ({})", token.name), token.access),
        (Some(token), None) => (token.name.clone(), token.access),
        (None, _) if !config.tokens.is_empty() => return None,
        (None, user) => (
            format!("{:.200}", user.unwrap_or("anonymous")),
            Access::Write,
        ),
    };
    Some(Caller {
        name,
        access,
        labels: token.map(|token| token.labels.clone()).unwrap_or_default(),
    })
}

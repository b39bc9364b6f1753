//! Who is asking, and what they may do.

use aws_lc_rs::digest::{SHA256, digest};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;

use super::{Problem, Shared};
use crate::config::{Access, ApiConfig, Token};

#[derive(Clone)]
pub struct Caller {
    /// Recorded with every write.
    pub name: String,
    pub access: Access,
}

impl ApiConfig {
    /// Digests are compared, and all of them, so that the time tells nothing of any token.
    pub fn token(&self, offered: &str) -> Option<&Token> {
        let hash = |secret: &str| digest(&SHA256, secret.as_bytes());
        let offered = hash(offered.trim());
        self.tokens.iter().fold(None, |found, token| {
            let is_same = hash(token.secret.expose_secret())
                .as_ref()
                .ct_eq(offered.as_ref());
            if is_same.into() { Some(token) } else { found }
        })
    }

    pub fn bearer(&self, headers: &HeaderMap) -> Option<&Token> {
        let (scheme, offered) = headers
            .get(header::AUTHORIZATION)?
            .to_str()
            .ok()?
            .split_once(' ')?;
        self.token(offered)
            .filter(|_| scheme.eq_ignore_ascii_case("bearer"))
    }

    /// `None` if a token is needed and there is none.
    pub fn caller(&self, token: Option<&Token>, headers: &HeaderMap) -> Option<Caller> {
        let user = self
            .user_header
            .as_ref()
            .and_then(|name| headers.get(name)?.to_str().ok());
        let (name, access) = match (token, user.filter(|user| !user.is_empty())) {
            (Some(token), Some(user)) => (format!("{user:.200} ({})", token.name), token.access),
            (Some(token), None) => (token.name.clone(), token.access),
            (None, _) if !self.tokens.is_empty() => return None,
            (None, user) => (
                format!("{:.200}", user.unwrap_or("anonymous")),
                Access::Write,
            ),
        };
        Some(Caller { name, access })
    }
}

pub async fn require_token(
    State(api): State<Shared>,
    mut request: Request,
    next: Next,
) -> Response {
    let (access, headers) = (&api.settings().access, request.headers());
    let Some(caller) = access.caller(access.bearer(headers), headers) else {
        let detail = "Send the API token as `Authorization: Bearer TOKEN`.";
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        return (challenge, Problem::new(StatusCode::UNAUTHORIZED, detail)).into_response();
    };
    if caller.access == Access::Read && !request.method().is_safe() {
        return Problem::new(StatusCode::FORBIDDEN, "This token may only read.").into_response();
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}

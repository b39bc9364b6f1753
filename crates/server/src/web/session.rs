//! The sign-in cookie: a token's name and an expiry, signed with the token. Any replica can check
//! it, nothing is stored, and changing the token ends its sessions.

use aws_lc_rs::hmac;
use axum::http::{HeaderMap, header};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use cookie::{Cookie, SameSite};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;
use zonedrift_config::{ApiConfig, Token};

pub const COOKIE: &str = "zonedrift_session";
pub const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Builds the signed cookie value. `expiry` is in Unix seconds.
pub fn sign(token: &Token, expiry: i64) -> String {
    let claim = format!(
        "{}.{expiry}",
        utf8_percent_encode(&token.name, NON_ALPHANUMERIC)
    );
    let key = hmac::Key::new(hmac::HMAC_SHA256, token.secret.expose_secret().as_bytes());
    let signature = hmac::sign(&key, format!("{COOKIE} {claim}").as_bytes());
    format!("{claim}.{}", BASE64.encode(signature))
}

fn verify<'a>(tokens: &'a [Token], signed: &str, now: Timestamp) -> Option<&'a Token> {
    let expiry = signed
        .split('.')
        .nth(1)?
        .parse()
        .ok()
        .filter(|expiry| *expiry > now.as_second())?;
    tokens.iter().find(|token| {
        sign(token, expiry)
            .as_bytes()
            .ct_eq(signed.as_bytes())
            .into()
    })
}

/// The token that the request's cookie stands for.
pub fn token<'a>(access: &'a ApiConfig, headers: &HeaderMap) -> Option<&'a Token> {
    cookies(headers, COOKIE).find_map(|signed| verify(&access.tokens, &signed, Timestamp::now()))
}

pub fn cookies(headers: &HeaderMap, name: &str) -> impl Iterator<Item = String> {
    // Another application on the host may have set a cookie that is not ASCII.
    let lines = headers.get_all(header::COOKIE).into_iter();
    lines
        .flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes())))
        .flatten()
        .filter(move |cookie| cookie.name() == name)
        .map(|cookie| cookie.value().to_owned())
}

/// Builds the `Set-Cookie` header. `SameSite=Lax` keeps the user signed in when they follow a link
/// from Slack.
pub fn set_cookie(
    name: &str,
    value: &str,
    lifetime: SignedDuration,
    request: &HeaderMap,
) -> [(header::HeaderName, String); 1] {
    // TLS ends at a proxy, but the browser says which scheme it used.
    let is_https = ["origin", "x-forwarded-proto"].iter().any(|name| {
        request
            .get(*name)
            .is_some_and(|value| value.as_bytes().starts_with(b"https"))
    });
    let cookie = Cookie::build((name, value))
        .path("/")
        .http_only(true)
        .secure(is_https)
        .same_site(SameSite::Lax)
        .max_age(cookie::time::Duration::seconds(lifetime.as_secs()));
    [(header::SET_COOKIE, cookie.to_string())]
}

#[cfg(test)]
mod tests {
    use super::*;
    use zonedrift_config::Access;

    #[test]
    fn a_seal_holds_for_its_own_token_until_it_expires() {
        let token = |name: &str, secret: &str| Token {
            labels: Default::default(),
            name: name.into(),
            secret: secret.into(),
            access: Access::Read,
        };
        let tokens = [token("on.call; eu", "first"), token("admin", "second")];
        let opened = |signed: &str, now| {
            verify(&tokens, signed, Timestamp::from_second(now).unwrap()).map(|token| &*token.name)
        };
        let signed = sign(&tokens[0], 100);
        assert!(
            !signed.contains([';', ' ']),
            "a browser would cut {signed} short"
        );
        assert_eq!(opened(&signed, 99), Some("on.call; eu"));
        assert_eq!(opened(&signed, 100), None);
        assert_eq!(opened(&signed.replace(".100.", ".900."), 99), None);
        assert_eq!(
            opened(&signed.replace("on%2Ecall%3B%20eu", "admin"), 99),
            None
        );
        assert_eq!(
            opened(&sign(&token("on.call; eu", "rotated"), 100), 99),
            None
        );
    }
}

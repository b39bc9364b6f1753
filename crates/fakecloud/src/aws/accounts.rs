//! Whose request it is, and whose resource.

use jiff::Timestamp;
use serde_json::Value;

use crate::Estate;
use crate::failure::Failure;
use crate::request::Request;

const SESSION_PREFIX: &str = "ASIA";

/// The access key of an assumed role. It spells out its account, expiry and name, so nothing is kept.
pub(super) fn session_key(account: &str, expires: Timestamp, role: &str) -> String {
    format!("{SESSION_PREFIX}{account}X{}X{role}", expires.as_second())
}

fn session(access_key: &str) -> Option<(&str, i64)> {
    let mut parts = access_key.strip_prefix(SESSION_PREFIX)?.split('X');
    Some((parts.next()?, parts.next()?.parse().ok()?))
}

/// The name of the role that signed the request, or else its access key.
pub(super) fn principal(request: &Request) -> &str {
    let key = request.signing_scope().map_or("", |scope| scope.access_key);
    session(key)
        .and_then(|_| key.splitn(3, 'X').nth(2))
        .unwrap_or(key)
}

/// The account of the key that signed the request.
pub(crate) fn caller<'a>(estate: &'a Estate, request: &'a Request) -> &'a str {
    let key = request.signing_scope().map_or("", |scope| scope.access_key);
    let listed = estate.access_keys.get(key).map(String::as_str);
    listed
        .or(session(key).map(|(account, _)| account))
        .unwrap_or(&estate.account)
}

pub(crate) fn check_session(request: &Request, now: Timestamp) -> Result<(), Failure> {
    match request
        .signing_scope()
        .and_then(|scope| session(scope.access_key))
    {
        Some(_) if request.header("x-amz-security-token").is_none() => Err(Failure::BadCredentials),
        Some((_, expires)) if expires <= now.as_second() => Err(Failure::Expired),
        _ => Ok(()),
    }
}

/// Whether a hosted zone, health check or certificate is in the caller's account.
pub(super) fn owns(estate: &Estate, request: &Request, resource: &Value) -> bool {
    let in_arn = || account_in(resource["CertificateArn"].as_str()?);
    let owner = resource["Account"]
        .as_str()
        .or_else(in_arn)
        .unwrap_or(&estate.account);
    owner == caller(estate, request)
}

pub(super) fn account_in(arn: &str) -> Option<&str> {
    arn.split(':').nth(4)
}

//! Postgres connection strings, which are a URL or `key=value` pairs.

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::Url;

use crate::state::error::{BackendError, Result, error};

/// Parses a connection string. Omitted settings come from the `PG…` variables and `~/.pgpass`.
pub fn parse(text: &str) -> Result<PgConnectOptions> {
    let is_url = ["postgres://", "postgresql://"]
        .iter()
        .any(|scheme| text.starts_with(scheme));
    let url = if is_url {
        Url::parse(text).ok()
    } else {
        pairs_as_url(text)
    };
    let options = PgConnectOptions::from_url(&url.ok_or_else(malformed)?);
    // PgBouncer rejects a client that sets `extra_float_digits`.
    Ok(options
        .map_err(|_| malformed())?
        .application_name("zonedrift")
        .extra_float_digits(None))
}

/// The parser's own message would quote the password.
pub fn malformed() -> BackendError {
    error("not a Postgres connection string; correct it, and percent-encode any password in a URL")
}

fn pairs_as_url(text: &str) -> Option<Url> {
    let mut url = Url::parse("postgres://").ok()?;
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=')?;
        let (value, after) = value(after.trim_start())?;
        url.query_pairs_mut().append_pair(key.trim_end(), &value);
        rest = after.trim_start();
    }
    Some(url)
}

/// The value at the start of `text`, and what follows it.
fn value(text: &str) -> Option<(String, &str)> {
    let quoted = text.strip_prefix('\'');
    let mut characters = quoted.unwrap_or(text).chars();
    let mut value = String::new();
    loop {
        match characters.next() {
            Some('\\') => value.push(characters.next()?),
            Some('\'') if quoted.is_some() => break,
            Some(space) if space.is_whitespace() && quoted.is_none() => break,
            Some(other) => value.push(other),
            None if quoted.is_some() => return None,
            None => break,
        }
    }
    Some((value, characters.as_str()))
}

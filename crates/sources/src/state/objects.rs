//! Code shared by the object storage backends.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::TryStreamExt;
use object_store::client::HttpError;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ClientOptions, Error, GetOptions, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio_util::io::{StreamReader, SyncIoBridge};
use zonedrift_model::Lock;

use super::backend::{Fetched, IDLE_TIMEOUT, lock_info};
use super::body::Body;
use super::error::{BackendError, Result, error};
use super::listing::Listing;
use crate::failure::root_cause;

const LOCK_FILE_BYTES: u64 = 64 << 10;

pub fn client_options() -> ClientOptions {
    ClientOptions::new()
        .with_timeout_disabled()
        .with_read_timeout(IDLE_TIMEOUT)
}

/// A request that has timed out is not repeated.
pub fn retries() -> RetryConfig {
    RetryConfig {
        max_retries: 3,
        retry_timeout: IDLE_TIMEOUT / 2,
        ..RetryConfig::default()
    }
}

/// Whether a name can become part of a URL or a selector without changing its meaning.
pub fn is_safe_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

pub fn bucket_and_key(text: &str) -> Option<(&str, &str)> {
    text.split_once('/')
        .filter(|(bucket, key)| is_safe_name(bucket) && !key.is_empty())
}

/// Decodes a customer-supplied encryption key.
pub fn customer_key(setting: &str, text: &str) -> Result<Vec<u8>> {
    let key = BASE64_STANDARD
        .decode(text)
        .ok()
        .filter(|key| key.len() == 32);
    key.ok_or_else(|| error(format!("`{setting}` is not a key; give 32 bytes in base64")))
}

pub async fn list(
    store: &dyn PaginatedListStore,
    start: &str,
    depth: Option<usize>,
    explain: impl Fn(&Error) -> BackendError,
) -> Result<Vec<String>> {
    // For azurerm, object_store omits a key that equals the prefix, so shorten the prefix by one
    // character.
    let prefix = start.strip_suffix(|last| last != '/').unwrap_or(start);
    let mut listing = Listing::default();
    loop {
        let options = PaginatedListOptions {
            delimiter: (depth == Some(1)).then_some("/".into()),
            page_token: listing.cursor.clone(),
            ..PaginatedListOptions::default()
        };
        let page = store.list_paginated(Some(prefix), options).await;
        let page = page.map_err(|cause| explain(&cause))?;
        let keys = page
            .result
            .objects
            .into_iter()
            .map(|object| object.location.into());
        if !listing.add(keys, page.page_token)? {
            return Ok(listing.keys);
        }
    }
}

pub async fn fetch(
    store: &dyn ObjectStore,
    key: &str,
    known: Option<&str>,
) -> object_store::Result<Fetched> {
    let options = GetOptions {
        if_none_match: known.map(str::to_owned),
        ..GetOptions::default()
    };
    let object = match store.get_opts(&Path::parse(key)?, options).await {
        Err(Error::NotModified { .. }) => return Ok(Fetched::Unchanged),
        Err(cause @ Error::NotFound { .. }) if !lacks_bucket(&cause) => {
            return Ok(Fetched::Absent(
                "no such object; check the key, or end a folder with **/*.tfstate".into(),
            ));
        }
        object => object?,
    };
    let size = Some(object.meta.size);
    let version = object.meta.e_tag.clone();
    let chunks = object.into_stream().map_err(|cause| {
        io::Error::other(format!(
            "the download was interrupted ({})",
            root_cause(&cause)
        ))
    });
    let bytes = Box::new(SyncIoBridge::new(StreamReader::new(chunks)));
    Ok(Fetched::Body(Body {
        size,
        version,
        bytes,
    }))
}

pub async fn lock_file(store: &dyn ObjectStore, key: &str) -> object_store::Result<Option<Lock>> {
    match store.get(&Path::parse(key)?).await {
        Ok(object) if object.meta.size > LOCK_FILE_BYTES => Ok(Some(Lock::default())),
        Ok(object) => Ok(Some(lock_info(&object.bytes().await?))),
        Err(Error::NotFound { .. }) => Ok(None),
        Err(cause) => Err(cause),
    }
}

fn lacks_bucket(cause: &Error) -> bool {
    matches!(
        code(cause).as_deref(),
        Some("NoSuchBucket" | "ContainerNotFound")
    )
}

/// The error code of a response. The rest is never shown, since it can quote the signed request and
/// its token.
pub fn code(cause: &Error) -> Option<String> {
    let answer = cause.to_string();
    let code = answer.split_once("<Code>")?.1.split_once("</Code>")?.0;
    is_safe_name(code).then(|| code.to_owned())
}

/// Parses the HTTP status from the message, since object_store's error type for it is private.
pub fn status(cause: &Error) -> Option<u16> {
    cause
        .to_string()
        .split_once("status code: ")?
        .1
        .get(..3)?
        .parse()
        .ok()
}

pub fn is_unreachable(cause: &(dyn std::error::Error + 'static)) -> bool {
    std::iter::successors(Some(cause), |&cause| cause.source()).any(|cause| cause.is::<HttpError>())
}

/// The fallback message for an error that the backend does not explain itself.
pub fn failure(service: &str, cause: &Error) -> BackendError {
    error(match (cause, status(cause)) {
        (Error::InvalidPath { .. }, _) => "keys with empty, `.` or `..` segments cannot be read; \
             check the key, or narrow the pattern"
            .into(),
        (_, Some(status)) => {
            let code = code(cause)
                .map(|code| format!(" ({code})"))
                .unwrap_or_default();
            format!("{service} answered HTTP {status}{code}; check the endpoint and its health")
        }
        _ if is_unreachable(cause) => format!(
            "cannot reach {service} ({}); check the network and the endpoint",
            root_cause(cause)
        ),
        _ => format!("no usable answer from {service}; check the endpoint and the CA certificates"),
    })
}

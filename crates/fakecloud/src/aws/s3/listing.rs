//! ListObjectsV2.

use axum::http::StatusCode;
use axum::response::Response;
use serde_json::{Value, json};

use super::etag;
use crate::aws::xml;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::paging::Page;
use crate::request::Request;

const LARGEST_PAGE: usize = 1_000;

/// An object with its content, or a common prefix without.
type Entry<'a> = (&'a str, Option<&'a String>);

/// The continuation token is the name of the page's first entry.
pub(super) fn list(
    catalog: &Catalog,
    bucket: &str,
    request: &Request,
) -> Result<Response, Failure> {
    if request.parameter("encoding-type").is_some() {
        return Err(Failure::Unsupported);
    }
    let faults = &catalog.estate.faults;
    faults.authorize("s3:ListBucket")?;
    let token = request.parameter("continuation-token");
    let size = request
        .number("max-keys")?
        .unwrap_or(LARGEST_PAGE)
        .min(LARGEST_PAGE);
    let rest = entries(catalog, bucket, request)
        .into_iter()
        .filter(|&(name, _)| Some(name) >= token);
    let page = Page::cut(faults, token, size, rest.map(|entry| (entry.0, entry)))?;

    let summary = json!({
        "Name": bucket,
        "Prefix": request.parameter("prefix").unwrap_or_default(),
        "Delimiter": request.parameter("delimiter"),
        "MaxKeys": size,
        "KeyCount": page.items.len(),
        "IsTruncated": page.next.is_some(),
        "ContinuationToken": token,
        "NextContinuationToken": page.next,
    });
    let modified = format!("{:.3}", catalog.edited_at);
    let objects = page.items.iter().filter_map(|&(key, content)| {
        let (etag, size) = (etag(content?), content?.len());
        Some((
            "Contents",
            json!({"Key": key, "ETag": etag, "Size": size, "LastModified": modified}),
        ))
    });
    let folders = page.items.iter().filter(|(_, content)| content.is_none());
    let folders = folders.map(|(prefix, _)| ("CommonPrefixes", json!({"Prefix": prefix})));
    let fields = summary.as_object().into_iter().flatten();
    let fields = fields.map(|(name, value)| (name.as_str(), Value::clone(value)));
    Ok(xml::flat_document(
        StatusCode::OK,
        "ListBucketResult",
        fields.chain(objects).chain(folders),
    ))
}

/// In order of name. A common prefix is one entry, however many keys it stands for.
fn entries<'a>(catalog: &'a Catalog, bucket: &str, request: &Request) -> Vec<Entry<'a>> {
    let prefix = request.parameter("prefix").unwrap_or_default();
    let entry = |(path, content): (&'a String, &'a String)| {
        let key = path.strip_prefix(bucket)?.strip_prefix('/')?;
        let rest = key
            .strip_prefix(prefix)
            .filter(|_| Some(key) > request.parameter("start-after"))?;
        let below = request
            .parameter("delimiter")
            .and_then(|delimiter| rest.split_once(delimiter));
        Some(match below {
            Some((_, below)) => (key.strip_suffix(below)?, None),
            None => (key, Some(content)),
        })
    };
    let mut entries: Vec<_> = catalog.estate.objects.iter().filter_map(entry).collect();
    entries.dedup();
    entries
}

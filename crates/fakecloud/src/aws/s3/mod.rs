//! S3, path style: ListObjectsV2, and GetObject and HeadObject of whole objects.
//!
//! HeadBucket finds only the `buckets` of the estate. For the rest, every bucket exists and is readable.

mod listing;

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::xml;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::request::Request;

const HTTP_DATE: &str = "%a, %d %b %Y %H:%M:%S GMT";

pub(crate) fn is_read(request: &Request) -> bool {
    matches!(request.method, Method::GET | Method::HEAD)
}

pub(crate) fn action(request: &Request) -> Option<&'static str> {
    match (request.method.as_str(), request.segments().len()) {
        ("GET", 1) if request.parameter("list-type") == Some("2") => Some("ListObjectsV2"),
        ("HEAD", 1) => Some("HeadBucket"),
        ("GET", 2..) => Some("GetObject"),
        ("HEAD", 2..) => Some("HeadObject"),
        ("PUT", 2..) => Some("PutObject"),
        ("DELETE", 2..) => Some("DeleteObject"),
        _ => None,
    }
}

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    if !is_read(request) {
        return Err(Failure::Denied {
            action: "s3:PutObject".to_owned(),
        });
    }
    if action(request) == Some("HeadBucket") {
        // They are taken to be other people's, which is the harder case.
        let exists = catalog.estate.buckets.contains(&request.path);
        return Err(if exists {
            Failure::Denied {
                action: "s3:ListBucket".into(),
            }
        } else {
            Failure::not_found("NoSuchBucket", &request.path)
        });
    }
    if action(request) == Some("ListObjectsV2") {
        return listing::list(catalog, request.path.trim_end_matches('/'), request);
    }
    // A query selects another operation or version; `x-id` is only a label that AWS SDKs add.
    let plain =
        request.query.keys().all(|name| name == "x-id") && request.header("range").is_none();
    if !plain || request.segments().len() < 2 {
        return Err(Failure::Unsupported);
    }
    catalog.estate.faults.authorize("s3:GetObject")?;
    let Some(content) = catalog.estate.objects.get(&request.path) else {
        // Only someone who may list the bucket learns that a key is absent.
        catalog.estate.faults.authorize("s3:ListBucket")?;
        return Err(Failure::not_found("NoSuchKey", &request.path));
    };

    let etag = etag(content);
    let unchanged = request.header("if-none-match") == Some(&etag);
    let modified = catalog.edited_at.strftime(HTTP_DATE).to_string();
    let validators = [(header::ETAG, etag), (header::LAST_MODIFIED, modified)];
    if unchanged {
        return Ok((StatusCode::NOT_MODIFIED, validators).into_response());
    }
    // For HEAD, axum keeps the length and drops the body.
    Ok((validators, content.clone().into_bytes()).into_response())
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    let (status, code) = match failure {
        Failure::BadCredentials => (StatusCode::FORBIDDEN, "InvalidAccessKeyId"),
        Failure::Expired => (StatusCode::BAD_REQUEST, "ExpiredToken"),
        Failure::Denied { .. } => (StatusCode::FORBIDDEN, "AccessDenied"),
        Failure::Throttled => (StatusCode::SERVICE_UNAVAILABLE, "SlowDown"),
        Failure::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "InternalError"),
        Failure::NotFound { code, .. } => (StatusCode::NOT_FOUND, *code),
        Failure::Invalid(_) | Failure::Conflict(_) | Failure::Unsupported => {
            (StatusCode::BAD_REQUEST, "InvalidRequest")
        }
    };
    xml::document(
        status,
        "Error",
        &json!({"Code": code, "Message": failure.to_string()}),
    )
}

fn etag(content: &str) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("\"{:016x}\"", hasher.finish())
}

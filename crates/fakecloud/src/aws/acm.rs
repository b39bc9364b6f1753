//! ACM: DescribeCertificate, ListCertificates and ListTagsForCertificate.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{accounts, tag_list};
use crate::catalog::Catalog;
use crate::estate::{items, without};
use crate::failure::Failure;
use crate::faults::deny_listed;
use crate::paging::Page;
use crate::request::Request;
use crate::times::replace_strings;

pub(crate) fn action(request: &Request) -> Option<&str> {
    request
        .header("x-amz-target")?
        .strip_prefix("CertificateManager.")
}

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let operation = action(request).ok_or(Failure::Unsupported)?;
    let present: Option<fn(&Value) -> Value> = match operation {
        "DescribeCertificate" => Some(describe),
        "ListTagsForCertificate" => Some(list_tags),
        "ListCertificates" => None,
        _ => return Err(Failure::Unsupported),
    };

    let region = request
        .signing_scope()
        .ok_or(Failure::BadCredentials)?
        .region;
    let (faults, action) = (&catalog.estate.faults, format!("acm:{operation}"));
    faults.authorize(&action)?;
    deny_listed(&faults.deny_regions, region, &action)?;
    if faults.deny_acm {
        return Err(Failure::Denied { action });
    }

    let input: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let Some(present) = present else {
        return list(catalog, request, region, &input);
    };
    let arn = input["CertificateArn"]
        .as_str()
        .ok_or(Failure::Invalid("CertificateArn is required"))?;
    let in_region = arn.split(':').nth(3) == Some(region);
    let found = catalog
        .estate
        .acm
        .iter()
        .find(|found| in_region && found["CertificateArn"] == arn);
    let found = found.filter(|found| accounts::owns(&catalog.estate, request, found));
    let certificate = found.ok_or_else(|| Failure::not_found("ResourceNotFoundException", arn))?;
    Ok(reply(StatusCode::OK, &present(certificate)))
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    let (status, code) = match failure {
        Failure::BadCredentials => (StatusCode::BAD_REQUEST, "UnrecognizedClientException"),
        Failure::Expired => (StatusCode::BAD_REQUEST, "ExpiredTokenException"),
        Failure::Denied { .. } => (StatusCode::BAD_REQUEST, "AccessDeniedException"),
        Failure::Throttled => (StatusCode::BAD_REQUEST, "ThrottlingException"),
        Failure::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "InternalFailure"),
        Failure::NotFound { code, .. } => (StatusCode::BAD_REQUEST, *code),
        Failure::Invalid(_) | Failure::Conflict(_) => {
            (StatusCode::BAD_REQUEST, "ValidationException")
        }
        Failure::Unsupported => (StatusCode::BAD_REQUEST, "UnknownOperationException"),
    };
    reply(
        status,
        &json!({"__type": code, "message": failure.to_string()}),
    )
}

fn describe(certificate: &Value) -> Value {
    let mut details = without(certificate, &["Account", "Tags"]);
    // The estate holds times as RFC 3339; this protocol has them as seconds since the epoch.
    replace_strings(&mut details, &|text| {
        Some(text.parse::<Timestamp>().ok()?.as_second().into())
    });
    json!({"Certificate": details})
}

fn list_tags(certificate: &Value) -> Value {
    json!({"Tags": tag_list(certificate)})
}

pub(crate) fn reply(status: StatusCode, body: &Value) -> Response {
    (
        status,
        [(header::CONTENT_TYPE, "application/x-amz-json-1.1")],
        body.to_string(),
    )
        .into_response()
}

/// As in ACM, other keys than RSA 2048 and whatever ACME issued are listed only if they are asked for.
fn list(
    catalog: &Catalog,
    request: &Request,
    region: &str,
    input: &Value,
) -> Result<Response, Failure> {
    let is_asked_for = |each: &&Value| {
        let key = each["KeyAlgorithm"]
            .as_str()
            .unwrap_or("RSA_2048")
            .replace('-', "_");
        let origin = &each["CertificateKeyPairOrigin"];
        (key == "RSA_2048" || items(&input["Includes"]["keyTypes"]).contains(&key.into()))
            && (origin != "ACME" || items(&input["CertificateKeyPairOrigins"]).contains(origin))
    };
    let is_here = |each: &&Value| {
        each["CertificateArn"]
            .as_str()
            .and_then(|arn| arn.split(':').nth(3))
            == Some(region)
            && accounts::owns(&catalog.estate, request, each)
    };
    let summary = |each: &Value| json!({"CertificateArn": each["CertificateArn"], "CertificateKeyPairOrigin": each["CertificateKeyPairOrigin"], "ManagedBy": each["ManagedBy"]});
    let all = catalog
        .estate
        .acm
        .iter()
        .filter(is_here)
        .filter(is_asked_for)
        .map(summary);
    let page = Page::by_position(
        &catalog.estate.faults,
        input["NextToken"].as_str(),
        1000,
        all,
    )?;
    Ok(reply(
        StatusCode::OK,
        &json!({"CertificateSummaryList": page.items, "NextToken": page.next}),
    ))
}

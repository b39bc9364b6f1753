//! Cloud Logging: `entries.list`, the newest first. Of a filter, only an upper bound on time counts.

use axum::Json;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::authorize;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::paging::Page;
use crate::request::Request;

const LARGEST_PAGE: usize = 1_000;

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let (estate, input) = (
        &catalog.estate,
        serde_json::from_slice::<Value>(&request.body).unwrap_or_default(),
    );
    let project = input["resourceNames"][0]
        .as_str()
        .and_then(|name| name.strip_prefix("projects/"));
    let project = project
        .filter(|_| input["orderBy"] == "timestamp desc")
        .ok_or(Failure::Unsupported)?;
    authorize(&estate.faults, "logging.logEntries.list", project)?;
    let parse = |text: &str| text.parse::<Timestamp>().ok();
    let until = input["filter"]
        .as_str()
        .and_then(|filter| parse(filter.split_once("timestamp<=\"")?.1.split_once('"')?.0));
    let time = |entry: &Value| entry["timestamp"].as_str().and_then(parse);
    let mut entries = Vec::from_iter(estate.audit_log.iter().filter(|entry| {
        entry["resource"]["labels"]["project_id"] == project
            && (until.is_none() || time(entry) <= until)
    }));
    entries.sort_by_key(|entry| std::cmp::Reverse(time(entry)));

    let token = input["pageToken"]
        .as_str()
        .and_then(|token| token.parse().ok());
    let rest = entries.into_iter().enumerate().skip(token.unwrap_or(0));
    let page = Page::cut(&estate.faults, token, LARGEST_PAGE, rest)?;
    Ok(Json(
        json!({"entries": page.items, "nextPageToken": page.next.map(|next| next.to_string())}),
    )
    .into_response())
}

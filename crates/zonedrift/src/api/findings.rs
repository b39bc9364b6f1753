use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use zonedrift_model::Status;
use zonedrift_store::{FindingQuery, StoredFinding};

use super::{Api, Page, Problem};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

/// A misspelt filter is refused, since ignoring it would answer another question.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    status: Option<Status>,
    cursor: Option<i64>,
    limit: Option<usize>,
}

pub async fn list(
    State(api): State<Arc<Api>>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Json<Page<StoredFinding>>, Problem> {
    let Query(Filter { status, cursor, limit }) = filter?;
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    if !(1..=MAX_LIMIT).contains(&limit) {
        return Err(Problem::new(
            StatusCode::BAD_REQUEST,
            format!("`limit` must be from 1 to {MAX_LIMIT}."),
        ));
    }
    // Coverage is read first, so that it never vouches for an evaluation newer than the items.
    let coverage = api.store()?.coverage().await?;
    let page =
        api.store()?.findings(&FindingQuery { status, after: cursor, limit, id: None }).await?;
    let next_cursor = page.next.map(|position| position.to_string());
    Ok(Json(Page { items: page.items, total: page.total, next_cursor, coverage }))
}

pub async fn show(
    State(api): State<Arc<Api>>,
    id: Result<Path<String>, PathRejection>,
) -> Result<Json<StoredFinding>, Problem> {
    let not_found = || Problem::new(StatusCode::NOT_FOUND, "There is no finding with this id.");
    let id = Some(id?.0)
        .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .ok_or_else(not_found)?;
    let query = FindingQuery { id: Some(&id), limit: 1, ..FindingQuery::default() };
    api.store()?.findings(&query).await?.items.pop().map(Json).ok_or_else(not_found)
}

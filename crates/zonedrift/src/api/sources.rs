use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use zonedrift_store::SourceHealth;

use super::{Api, Page, Problem};

pub async fn list(State(api): State<Arc<Api>>) -> Result<Json<Page<SourceHealth>>, Problem> {
    let coverage = api.store()?.coverage().await?;
    let items = api.store()?.source_health().await?;
    Ok(Json(Page { total: items.len() as i64, items, next_cursor: None, coverage }))
}

//! Findings as the API shows them.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use zonedrift_model::{Finding, Resolution, Status};

use crate::sources::time;
use crate::{Result, Store};

#[derive(Debug, Default)]
pub struct FindingQuery<'a> {
    pub id: Option<&'a str>,
    pub status: Option<Status>,
    /// The `next` of the page before.
    pub after: Option<i64>,
    pub limit: usize,
}

pub struct FindingPage {
    pub items: Vec<StoredFinding>,
    pub total: i64,
    pub next: Option<i64>,
}

/// This is public JSON.
#[derive(Debug, Serialize)]
pub struct StoredFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub status: Status,
    pub stale: bool,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
    pub resolution: Option<Resolution>,
}

impl Store {
    /// In the order in which they were first seen, so that paging neither skips nor repeats.
    pub async fn findings(&self, query: &FindingQuery<'_>) -> Result<FindingPage> {
        let status = query.status.map(<&str>::from);
        let rows = sqlx::query(
            "SELECT seq, body, status, first_seen,
                    status <> 'resolved' AND (stale OR valid_until <= now()) AS stale,
                    CASE WHEN status = 'resolved' OR stale THEN last_seen ELSE as_of END AS last_seen,
                    CASE WHEN status = 'resolved' THEN resolved_at END AS resolved_at,
                    CASE WHEN status = 'resolved' THEN resolution END AS resolution
             FROM findings, evaluation
             WHERE ($1::text IS NULL OR status = $1) AND ($2::text IS NULL OR id = $2) AND seq > $3
             ORDER BY seq LIMIT $4",
        )
        .bind(status)
        .bind(query.id)
        .bind(query.after.unwrap_or(0))
        .bind(query.limit as i64 + 1)
        .fetch_all(&self.pool)
        .await?;
        let total = sqlx::query_scalar(
            "SELECT count(*) FROM findings WHERE ($1::text IS NULL OR status = $1) AND ($2::text IS NULL OR id = $2)",
        )
        .bind(status)
        .bind(query.id)
        .fetch_one(&self.pool)
        .await?;

        let (page, beyond) = rows.split_at(rows.len().min(query.limit));
        let next =
            page.last().filter(|_| !beyond.is_empty()).map(|row| row.try_get("seq")).transpose()?;
        Ok(FindingPage { items: page.iter().map(stored).collect::<Result<_>>()?, total, next })
    }
}

fn stored(row: &PgRow) -> Result<StoredFinding> {
    Ok(StoredFinding {
        finding: row.try_get::<Json<_>, _>("body")?.0,
        status: row.try_get::<&str, _>("status")?.parse()?,
        stale: row.try_get("stale")?,
        first_seen: time(row, "first_seen")?,
        last_seen: time(row, "last_seen")?,
        resolved_at: time(row, "resolved_at")?,
        resolution: row.try_get::<Option<&str>, _>("resolution")?.map(str::parse).transpose()?,
    })
}

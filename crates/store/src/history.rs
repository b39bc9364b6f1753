//! Events, and counts now and over time.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::Serialize;
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use utoipa::ToSchema;
use zonedrift_model::{Finding, Kind, Resolution, Severity, Status};

use crate::{Page, Result, Store, if_understood, understood};

/// This is public JSON.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct StoredEvent {
    /// Later events have higher ids.
    pub id: i64,
    pub at: Timestamp,
    /// `opened`, `updated`, `worsened`, `resolved`, `acknowledged`, `unacknowledged`, `attributed`,
    /// `reconciled`, `reconcile_failed`, `reconcile_stopped` or `reconcile_deferred`. More may be added.
    pub event: String,
    pub resolution: Option<Resolution>,
    /// Who did it, where it was not zonedrift itself.
    pub actor: Option<String>,
    pub note: Option<String>,
    /// As it was then.
    pub finding: Finding,
}

#[derive(Default)]
pub struct EventQuery<'a> {
    pub finding: Option<&'a str>,
    pub newest_first: bool,
    /// The id of the last event of the page before.
    pub past: Option<i64>,
    pub limit: usize,
}

pub struct Count {
    pub status: Status,
    pub severity: Severity,
    pub kind: Kind,
    pub findings: i64,
}

/// The open findings at the end of an hour. This is public JSON.
#[derive(Debug, Serialize, ToSchema)]
pub struct HourlyCount {
    /// When the hour began.
    pub hour: Timestamp,
    pub critical: i64,
    pub warning: i64,
    pub info: i64,
    /// Everything had been read by its end, and no source failed during it.
    pub complete: bool,
}

impl Store {
    pub async fn events(&self, query: &EventQuery<'_>) -> Result<Vec<StoredEvent>> {
        understood(self.event_rows(query).await?.iter().map(event))
    }

    async fn event_rows(&self, query: &EventQuery<'_>) -> Result<Vec<PgRow>> {
        let statement = if query.newest_first {
            "SELECT * FROM events WHERE ($1::text IS NULL OR finding_id = $1) AND ($2::bigint IS NULL OR id < $2)
             ORDER BY id DESC LIMIT $3"
        } else {
            "SELECT * FROM events WHERE ($1::text IS NULL OR finding_id = $1) AND ($2::bigint IS NULL OR id > $2)
             ORDER BY id LIMIT $3"
        };
        let rows = sqlx::query(statement)
            .persistent(false)
            .bind(query.finding)
            .bind(query.past)
            .bind(query.limit as i64);
        Ok(rows.fetch_all(&self.pool).await?)
    }

    pub async fn event_page(&self, query: &EventQuery<'_>) -> Result<Page<StoredEvent>> {
        let rows = self
            .event_rows(&EventQuery {
                limit: query.limit + 1,
                ..*query
            })
            .await?;
        let events = rows
            .iter()
            .map(|row| Ok((row.try_get("id")?, if_understood(event(row))?)));
        let events: Vec<(i64, _)> = events.collect::<Result<_>>()?;
        let total = sqlx::query_scalar(
            "SELECT count(*) FROM events WHERE $1::text IS NULL OR finding_id = $1",
        );
        let total = total
            .persistent(false)
            .bind(query.finding)
            .fetch_one(&self.pool)
            .await?;
        let page = Page::cut(events, query.limit, total, |(id, _)| id.to_string());
        Ok(page.filter_map(|(_, event)| event))
    }

    /// Zero when there is none.
    pub async fn last_event_id(&self) -> Result<i64> {
        Ok(
            sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM events")
                .fetch_one(&self.pool)
                .await?,
        )
    }

    /// Of the pending and open findings.
    pub async fn counts(&self) -> Result<Vec<Count>> {
        let rows: Vec<(String, String, String, i64)> = sqlx::query_as(
            "SELECT status, (ARRAY['critical', 'warning', 'info'])[rank + 1], kind, sum(findings)::bigint FROM tallies
             WHERE status IN ('open', 'pending') GROUP BY status, rank, kind",
        )
        .fetch_all(&self.pool)
        .await?;
        let count = |(status, severity, kind, findings): (String, String, String, i64)| {
            Ok(Count {
                status: status.parse()?,
                severity: severity.parse()?,
                kind: kind.parse()?,
                findings,
            })
        };
        understood(rows.into_iter().map(count))
    }

    pub async fn counts_by_zone(
        &self,
        zones: &[&str],
        status: Status,
    ) -> Result<HashMap<String, i64>> {
        let counts = sqlx::query_as(
            "SELECT zone, sum(findings)::bigint FROM tallies WHERE zone = ANY($1) AND status = $2 GROUP BY zone",
        );
        Ok(counts
            .bind(zones)
            .bind(<&str>::from(status))
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .collect())
    }

    /// An hour in which nobody was watching is left out.
    pub async fn hourly_counts(&self, since: Timestamp) -> Result<Vec<HourlyCount>> {
        let rows: Vec<(jiff_sqlx::Timestamp, i64, i64, i64, bool)> = sqlx::query_as(
            "SELECT hour, critical, warning, info, complete AND NOT had_failure FROM hourly_counts
             WHERE hour + interval '1h' > $1 ORDER BY hour",
        )
        .bind(since.to_sqlx())
        .fetch_all(&self.pool)
        .await?;
        let count =
            |(hour, critical, warning, info, complete): (jiff_sqlx::Timestamp, _, _, _, _)| {
                HourlyCount {
                    hour: hour.to_jiff(),
                    critical,
                    warning,
                    info,
                    complete,
                }
            };
        Ok(rows.into_iter().map(count).collect())
    }
}

fn event(row: &PgRow) -> Result<StoredEvent> {
    Ok(StoredEvent {
        id: row.try_get("id")?,
        at: row.try_get::<jiff_sqlx::Timestamp, _>("at")?.to_jiff(),
        event: row.try_get("event")?,
        resolution: row
            .try_get::<Option<&str>, _>("resolution")?
            .map(str::parse)
            .transpose()?,
        actor: row.try_get("actor")?,
        note: row.try_get("note")?,
        finding: row.try_get::<Json<_>, _>("body")?.0,
    })
}

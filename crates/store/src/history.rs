//! Events, and counts now and over time.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::Serialize;
use utoipa::ToSchema;
use zonedrift_model::{Finding, Kind, LabelSelector, Resolution, Severity, Status};

use crate::{Page, Result, Store, decodable_rows, filters, if_decodable, json, optional_enum};

/// An event in a finding's history.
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
    /// The finding as it was at the time of the event.
    pub finding: Finding,
}

/// Selects a page of events, of one finding or of all.
#[derive(Default)]
pub struct EventQuery<'a> {
    pub finding: Option<&'a str>,
    /// The labels of the findings.
    pub labels: Option<&'a LabelSelector>,
    pub newest_first: bool,
    /// The id of the last event of the page before.
    pub cursor: Option<i64>,
    pub limit: usize,
}

/// The number of findings with one status, severity and kind.
pub struct Count {
    pub status: Status,
    pub severity: Severity,
    pub kind: Kind,
    pub findings: i64,
}

/// The number of open findings at the end of an hour.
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
        decodable_rows(self.event_rows(query).await?.into_iter().map(event))
    }

    /// Each case has a statement of its own, so that its plan can use the right index.
    async fn event_rows(&self, query: &EventQuery<'_>) -> Result<Vec<EventRow>> {
        let before = query.cursor.unwrap_or(i64::MAX);
        let after = query.cursor.unwrap_or(0);
        let pool = &self.pool;
        let limit = query.limit as i64;
        let labels = query.labels.and_then(filters::labels);
        let rows = match (query.finding, query.newest_first) {
            (None, true) => sqlx::query_as!(
                EventRow,
                r#"SELECT id, at, event, resolution, actor, note, body::text AS "body!" FROM events
                 WHERE id < $1
                     AND ($3::text IS NULL OR has_labels((SELECT label_sets FROM findings WHERE findings.id = finding_id), $3))
                   ORDER BY id DESC LIMIT $2"#, before, limit, labels)
            .fetch_all(pool)
            .await,
            (None, false) => sqlx::query_as!(
                EventRow,
                r#"SELECT id, at, event, resolution, actor, note, body::text AS "body!" FROM events
                 WHERE id > $1
                     AND ($3::text IS NULL OR has_labels((SELECT label_sets FROM findings WHERE findings.id = finding_id), $3))
                   ORDER BY id LIMIT $2"#, after, limit, labels)
            .fetch_all(pool)
            .await,
            (Some(finding), true) => sqlx::query_as!(
                EventRow,
                r#"SELECT id, at, event, resolution, actor, note, body::text AS "body!" FROM events
                 WHERE finding_id = $3 AND id < $1
                     AND EXISTS (SELECT FROM findings WHERE id = $3 AND has_labels(label_sets, $4))
                   ORDER BY id DESC LIMIT $2"#, before, limit, finding, labels
            )
            .fetch_all(pool)
            .await,
            (Some(finding), false) => sqlx::query_as!(
                EventRow,
                r#"SELECT id, at, event, resolution, actor, note, body::text AS "body!" FROM events
                 WHERE finding_id = $3 AND id > $1
                     AND EXISTS (SELECT FROM findings WHERE id = $3 AND has_labels(label_sets, $4))
                   ORDER BY id LIMIT $2"#, after, limit, finding, labels
            )
            .fetch_all(pool)
            .await,
        };
        Ok(rows?)
    }

    pub async fn event_page(&self, query: &EventQuery<'_>) -> Result<Page<StoredEvent>> {
        let rows = self
            .event_rows(&EventQuery {
                limit: query.limit + 1,
                ..*query
            })
            .await?;
        let total = sqlx::query_scalar!(
            r#"SELECT count(*) AS "total!" FROM events WHERE ($1::text IS NULL OR finding_id = $1)
               AND ($2::text IS NULL OR finding_id IN (SELECT id FROM findings WHERE has_labels(label_sets, $2)))"#,
            query.finding,
            query.labels.and_then(filters::labels)
        );
        let total = total.persistent(false).fetch_one(&self.pool).await?;
        let events = rows
            .into_iter()
            .map(|row| Ok((row.id, if_decodable(event(row))?)));
        let events = events.collect::<Result<_>>()?;
        let page = Page::from_lookahead(events, query.limit, total, |(id, _)| id.to_string());
        Ok(page.filter_map(|(_, event)| event))
    }

    /// Returns zero if there are no events.
    pub async fn last_event_id(&self) -> Result<i64> {
        Ok(
            sqlx::query_scalar!(r#"SELECT coalesce(max(id), 0) AS "id!" FROM events"#)
                .fetch_one(&self.pool)
                .await?,
        )
    }

    /// Counts the pending and open findings.
    pub async fn counts(&self, labels: &LabelSelector) -> Result<Vec<Count>> {
        // The tallies do not know labels.
        let rows = sqlx::query!(
            r#"SELECT status AS "status!", (ARRAY['critical', 'warning', 'info'])[rank + 1] AS "severity!",
                   kind AS "kind!", sum(findings)::bigint AS "findings!"
               FROM (
                   SELECT status, rank, kind, findings FROM tallies WHERE $1::text IS NULL
                   UNION ALL
                   SELECT status, rank, kind, 1 FROM findings WHERE $1 IS NOT NULL AND has_labels(label_sets, $1)
               ) AS counted
               WHERE status IN ('open', 'pending') GROUP BY status, rank, kind"#,
            filters::labels(labels)
        ).fetch_all(&self.pool).await?;
        decodable_rows(rows.into_iter().map(|row| {
            Ok(Count {
                status: row.status.parse()?,
                severity: row.severity.parse()?,
                kind: row.kind.parse()?,
                findings: row.findings,
            })
        }))
    }

    pub async fn counts_by_zone(
        &self,
        zones: &[String],
        status: Status,
        labels: &LabelSelector,
    ) -> Result<HashMap<String, i64>> {
        let counts = sqlx::query!(
            r#"SELECT zone AS "zone!", sum(findings)::bigint AS "findings!"
               FROM (
                   SELECT status, zone, findings FROM tallies WHERE $3::text IS NULL
                   UNION ALL
                   SELECT status, zone, 1 FROM findings WHERE $3 IS NOT NULL AND has_labels(label_sets, $3)
               ) AS counted
               WHERE zone = ANY($1) AND status = $2 GROUP BY zone"#,
            zones,
            <&str>::from(status),
            filters::labels(labels)
        );
        let counts = counts.fetch_all(&self.pool).await?.into_iter();
        Ok(counts.map(|row| (row.zone, row.findings)).collect())
    }

    /// Hours in which no evaluation ran are omitted.
    pub async fn hourly_counts(&self, since: Timestamp) -> Result<Vec<HourlyCount>> {
        let rows = sqlx::query!(
            r#"SELECT hour, critical, warning, info, complete AND NOT had_failure AS "complete!" FROM hourly_counts
             WHERE hour + interval '1h' > $1 ORDER BY hour"#,
            since.to_sqlx()
        )
        .fetch_all(&self.pool)
        .await?;
        let counts = rows.into_iter().map(|row| HourlyCount {
            hour: row.hour.to_jiff(),
            critical: row.critical,
            warning: row.warning,
            info: row.info,
            complete: row.complete,
        });
        Ok(counts.collect())
    }
}

struct EventRow {
    id: i64,
    at: jiff_sqlx::Timestamp,
    event: String,
    resolution: Option<String>,
    actor: Option<String>,
    note: Option<String>,
    body: String,
}

fn event(row: EventRow) -> Result<StoredEvent> {
    Ok(StoredEvent {
        id: row.id,
        at: row.at.to_jiff(),
        event: row.event,
        resolution: optional_enum(row.resolution)?,
        actor: row.actor,
        note: row.note,
        finding: json(&row.body)?,
    })
}

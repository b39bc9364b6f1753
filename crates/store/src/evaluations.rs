//! The evaluator's side: findings, their events and their alerts are committed together or not at all.

use std::time::Duration;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde_json::{Value, json};
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use zonedrift_model::{Alert, Change, Detection, Event, Resolution, Status, Tracked};

use crate::sources::time;
use crate::{Lease, Result, Store};

/// Keeps each statement, and so each pause within the transaction, short.
const CHANGES_PER_STATEMENT: usize = 1000;

/// Whether what the API says can be relied on.
#[derive(Debug, serde::Serialize)]
pub struct Coverage {
    /// Every source is healthy, and the findings are up to date with them all.
    pub complete: bool,
    pub as_of: Option<Timestamp>,
}

impl Store {
    pub async fn now(&self) -> Result<Timestamp> {
        let now: jiff_sqlx::Timestamp =
            sqlx::query_scalar("SELECT now()").fetch_one(&self.pool).await?;
        Ok(now.to_jiff())
    }

    /// The pending and open findings.
    pub async fn active_findings(&self) -> Result<Vec<Tracked>> {
        let rows = sqlx::query(
            "SELECT body, evidence, confirmed, suspected_at, stale, announced FROM findings
             WHERE status IN ('pending', 'open') ORDER BY seq",
        )
        .fetch_all(&self.pool)
        .await?;
        let tracked = |row: &PgRow| {
            let (Json(finding), Json(evidence)) = (row.try_get("body")?, row.try_get("evidence")?);
            Ok(Tracked {
                detection: Detection { finding, evidence },
                confirmed: row
                    .try_get::<Option<&str>, _>("confirmed")?
                    .map(str::parse)
                    .transpose()?,
                suspected_at: time(row, "suspected_at")?,
                stale: row.try_get("stale")?,
                announced: row.try_get::<Vec<String>, _>("announced")?.into_iter().collect(),
            })
        };
        rows.iter().map(tracked).collect()
    }

    /// `valid_for` is how long until the lack of another evaluation means that nobody is watching.
    pub async fn commit_evaluation(
        &self,
        lease: &Lease,
        changes: &[Change],
        complete: bool,
        now: Timestamp,
        valid_for: Duration,
    ) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        for changes in changes.chunks(CHANGES_PER_STATEMENT) {
            let rows = Rows::of(changes)?;
            for (statement, rows) in [
                (SAVE_FINDINGS, &rows.findings),
                (ADD_EVENTS, &rows.events),
                (ADD_ALERTS, &rows.alerts),
                (WITHDRAW_FINDINGS, &rows.withdrawn),
            ] {
                if !rows.is_empty() {
                    sqlx::query(statement)
                        .bind(Json(rows))
                        .bind(now.to_sqlx())
                        .execute(&mut *transaction)
                        .await?;
                }
            }
        }
        sqlx::query(
            "INSERT INTO evaluation (as_of, valid_until, complete) VALUES ($1, now() + make_interval(secs => $2), $3)
             ON CONFLICT (singleton) DO UPDATE
             SET as_of = excluded.as_of, valid_until = excluded.valid_until, complete = excluded.complete",
        )
        .bind(now.to_sqlx())
        .bind(valid_for.as_secs_f64())
        .bind(complete)
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn coverage(&self) -> Result<Coverage> {
        let row = sqlx::query(
            "SELECT as_of, complete AND valid_until > now() AND NOT EXISTS (
                 SELECT FROM sources WHERE error IS NOT NULL OR current_until IS NULL OR current_until <= now()
             ) AS complete FROM evaluation",
        )
        .fetch_optional(&self.pool)
        .await?;
        let Some(row) = row else { return Ok(Coverage { complete: false, as_of: None }) };
        Ok(Coverage { complete: row.try_get("complete")?, as_of: time(&row, "as_of")? })
    }
}

const SAVE_FINDINGS: &str = "
    INSERT INTO findings (id, status, kind, severity, body, evidence, confirmed, suspected_at, stale,
                          announced, first_seen, last_seen, resolved_at, resolution)
    SELECT id, status, kind, severity, body::json, evidence::json, confirmed, suspected_at, stale,
           announced, $2, $2, CASE WHEN status = 'resolved' THEN $2 END, resolution
    FROM jsonb_to_recordset($1) AS change (id text, status text, kind text, severity text, body text,
        evidence text, confirmed text, suspected_at timestamptz, stale boolean, announced text[], resolution text)
    ON CONFLICT (id) DO UPDATE SET
        status = excluded.status, severity = excluded.severity, body = excluded.body,
        evidence = excluded.evidence, confirmed = excluded.confirmed, suspected_at = excluded.suspected_at,
        stale = excluded.stale, announced = excluded.announced,
        last_seen = CASE WHEN NOT excluded.stale AND excluded.status <> 'resolved' THEN $2
                         WHEN findings.stale THEN findings.last_seen
                         ELSE (SELECT as_of FROM evaluation) END,
        resolved_at = CASE excluded.status WHEN 'pending' THEN findings.resolved_at ELSE excluded.resolved_at END,
        resolution = CASE excluded.status WHEN 'pending' THEN findings.resolution ELSE excluded.resolution END";

const ADD_EVENTS: &str = "
    INSERT INTO events (finding_id, at, event, resolution, body)
    SELECT id, $2, event, resolution, body::json
    FROM jsonb_to_recordset($1) AS change (id text, event text, resolution text, body text)";

const ADD_ALERTS: &str = "
    INSERT INTO outbox (destination, alert, created_at)
    SELECT destination, alert::json, $2 FROM jsonb_to_recordset($1) AS change (destination text, alert text)";

/// A finding that had been resolved before goes back to how it was then.
const WITHDRAW_FINDINGS: &str = "
    WITH withdrawn AS (SELECT jsonb_array_elements_text($1) AS id, $2),
    forgotten AS (DELETE FROM findings WHERE id IN (SELECT id FROM withdrawn) AND resolved_at IS NULL)
    UPDATE findings SET status = 'resolved', stale = false, suspected_at = NULL, last_seen = resolved_at,
        body = coalesce((SELECT body FROM events WHERE finding_id = findings.id ORDER BY id DESC LIMIT 1), body)
    WHERE id IN (SELECT id FROM withdrawn) AND resolved_at IS NOT NULL";

/// The input of each statement above. Documents travel as text, since `jsonb` refuses some.
#[derive(Default)]
struct Rows {
    findings: Vec<Value>,
    events: Vec<Value>,
    alerts: Vec<Value>,
    withdrawn: Vec<Value>,
}

impl Rows {
    fn of(changes: &[Change]) -> Result<Self> {
        let mut rows = Self::default();
        for change in changes {
            match change {
                Change::Withdraw(id) => rows.withdrawn.push(json!(id)),
                Change::Save { tracked, event, notify } => rows.save(tracked, *event, notify)?,
            }
        }
        Ok(rows)
    }

    fn save(
        &mut self,
        tracked: &Tracked,
        event: Option<Event>,
        notify: &[(String, Event)],
    ) -> Result<()> {
        let Detection { finding, evidence } = &tracked.detection;
        let body = serde_json::to_string(finding)?;
        let resolution: Option<Resolution> = match event {
            Some(Event::Resolved(resolution)) => Some(resolution),
            _ => None,
        };
        self.findings.push(json!({
            "id": finding.id,
            "status": resolution.map_or(tracked.status(), |_| Status::Resolved),
            "kind": finding.kind,
            "severity": finding.severity,
            "body": body,
            "evidence": serde_json::to_string(evidence)?,
            "confirmed": tracked.confirmed,
            "suspected_at": tracked.suspected_at,
            "stale": tracked.stale,
            "announced": tracked.announced,
            "resolution": resolution,
        }));
        if let Some(event) = event.map(<&str>::from) {
            self.events.push(
                json!({"id": finding.id, "event": event, "resolution": resolution, "body": body}),
            );
        }
        for (destination, event) in notify {
            let alert = serde_json::to_string(&Alert { event: *event, finding: finding.clone() })?;
            self.alerts.push(json!({"destination": destination, "alert": alert}));
        }
        Ok(())
    }
}

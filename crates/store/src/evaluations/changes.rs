//! Saves changes to findings with a few bulk statements.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde_json::{Value, json};
use sqlx::{Postgres, Transaction};
use zonedrift_model::{Alert, Attribution, Change, Detection, Event, Status, Tracked};

use crate::findings::{indexed_title, rank};
use crate::records::announcements;
use crate::{Result, outbox, search_text, without_nul, without_nul_in};

/// Keeps each statement short, and the transaction's idle time between statements too.
const CHANGES_PER_STATEMENT: usize = 1000;
/// A record that changes every minute, such as a dynamic address, keeps only its latest values.
const UPDATES_KEPT: i64 = 200;

pub async fn save(
    transaction: &mut Transaction<'_, Postgres>,
    changes: &[Change],
    loaded_at: Timestamp,
    now: Timestamp,
) -> Result<()> {
    if !changes.is_empty() {
        crate::lock_events(transaction).await?;
    }
    for changes in changes.chunks(CHANGES_PER_STATEMENT) {
        let mut saved = Vec::new();
        let mut updated = Vec::new();
        let mut withdrawn = Vec::new();
        let mut alerts = Vec::new();
        let with_new_values = changes.iter().filter_map(|change| match change {
            Change::Save {
                tracked,
                event: Some(Event::Opened | Event::Worsened | Event::Updated),
                ..
            } => Some(tracked.finding()),
            _ => None,
        });
        let callers = announcements::callers(transaction, with_new_values, loaded_at).await?;
        for change in changes {
            match change {
                Change::Withdraw(id) => withdrawn.push(id.as_str()),
                Change::Save {
                    tracked,
                    event,
                    notify,
                    existing,
                } => {
                    let finding = tracked.finding();
                    let attribution = callers.get(&finding.id);
                    saved.push(row(tracked, *event, attribution)?);
                    updated.extend((*event == Some(Event::Updated)).then(|| finding.id.as_str()));
                    alerts.extend(notify.iter().map(|&(ref destination, event)| {
                        let finding = Box::new(finding.clone());
                        (
                            destination.as_str(),
                            Alert::Finding {
                                event,
                                finding,
                                existing: *existing,
                                attribution: attribution.cloned().map(Box::new),
                            },
                        )
                    }));
                }
            }
        }
        upsert(transaction, saved, now).await?;
        trim_updates(transaction, &updated).await?;
        withdraw(transaction, &withdrawn).await?;
        let alerts = Vec::from_iter(
            alerts
                .iter()
                .map(|(destination, alert)| (*destination, alert)),
        );
        outbox::add(transaction, &alerts, now).await?;
    }
    Ok(())
}

/// An acknowledgement is cleared when the finding resolves or worsens. If a config change resolved
/// it, the acknowledgement is kept for an hour in case that change is reverted. `excluded` has only
/// the table's columns, so an empty `acknowledged_by` is used as the signal to clear it.
async fn upsert(
    transaction: &mut Transaction<'_, Postgres>,
    rows: Vec<Value>,
    now: Timestamp,
) -> Result<()> {
    sqlx::query!(
        "    WITH change AS (
        SELECT * FROM jsonb_to_recordset($1) AS _ (
            id text, status text, kind text, rank smallint, provider text, zone text, zone_name text, state text,
            title text, search text, stale boolean, flaps integer, silenced_until timestamptz, resolution text,
            body text, evidence text, confirmed text, suspected_at timestamptz, clearing_since timestamptz,
            announced jsonb, event text,
                label_sets jsonb, caused_by text, resolving jsonb, attribution jsonb)),
    listed AS (
        INSERT INTO findings (id, status, kind, rank, provider, zone, zone_name, state, title, search, stale, flaps,
                              silenced_until, first_seen, last_seen, resolved_at, resolution, acknowledged_by,
                label_sets, caused_by, opened_at)
        SELECT id, status, kind, rank, provider, zone, zone_name, state, title, search, stale, flaps, silenced_until, $2::timestamptz,
               CASE WHEN stale OR status = 'resolved' OR clearing_since IS NOT NULL THEN (SELECT as_of FROM evaluation) END,
               CASE WHEN status = 'resolved' THEN $2 END, resolution,
               CASE WHEN event = 'worsened' OR resolution NOT IN ('ignored', 'out_of_scope')
                         OR EXISTS (SELECT FROM findings WHERE id = change.id AND status = 'resolved'
                                   AND resolved_at < $2 - interval '1 hour') THEN '' END,
                label_sets, caused_by, CASE WHEN event = 'opened' THEN $2 END
            FROM change
        ON CONFLICT (id) DO UPDATE SET
            status = excluded.status, rank = excluded.rank, zone = excluded.zone, zone_name = excluded.zone_name,
            state = excluded.state, title = excluded.title, search = excluded.search, stale = excluded.stale,
            flaps = excluded.flaps, silenced_until = excluded.silenced_until,
                label_sets = excluded.label_sets, caused_by = excluded.caused_by,
                opened_at = coalesce(excluded.opened_at, findings.opened_at),
                opening = CASE WHEN excluded.opened_at IS NULL THEN findings.opening ELSE excluded.opening END,
            last_seen = CASE WHEN excluded.last_seen IS NOT NULL THEN coalesce(findings.last_seen, excluded.last_seen) END,
            resolved_at = CASE excluded.status WHEN 'pending' THEN findings.resolved_at ELSE excluded.resolved_at END,
            resolution = CASE excluded.status WHEN 'pending' THEN findings.resolution ELSE excluded.resolution END,
            acknowledged_at = CASE WHEN excluded.acknowledged_by IS NULL THEN findings.acknowledged_at END,
            acknowledged_by = CASE WHEN excluded.acknowledged_by IS NULL THEN findings.acknowledged_by END),
    documented AS (
        INSERT INTO finding_documents
        SELECT id, body::json, evidence::json, confirmed, suspected_at, clearing_since, announced, resolving,
                CASE WHEN event IN ('opened', 'worsened', 'updated') THEN attribution
                     ELSE (SELECT attribution FROM finding_documents WHERE id = change.id AND change.status <> 'pending') END
            FROM change
        ON CONFLICT (id) DO UPDATE SET
            body = excluded.body, evidence = excluded.evidence, confirmed = excluded.confirmed,
            suspected_at = excluded.suspected_at, clearing_since = excluded.clearing_since, announced = excluded.announced, resolving = excluded.resolving, attribution = excluded.attribution)
    INSERT INTO events (finding_id, at, event, resolution, body)
    SELECT id, $2, event, resolution, body::json FROM change WHERE event IS NOT NULL",
        Value::Array(rows),
        now.to_sqlx()
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

/// Deletes `updated` events beyond the latest [`UPDATES_KEPT`], at most 1,000 for each finding in
/// one call.
async fn trim_updates(
    transaction: &mut Transaction<'_, Postgres>,
    findings: &[&str],
) -> Result<()> {
    sqlx::query!(
        "    DELETE FROM events WHERE id = ANY(ARRAY(
        SELECT old.id FROM unnest($1::text[]) AS _ (finding), LATERAL (
            SELECT id FROM events WHERE finding_id = finding AND event = 'updated'
            ORDER BY id DESC OFFSET $2 LIMIT 1000) AS old))",
        findings as &[&str],
        UPDATES_KEPT
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

/// Deletes pending findings that were never confirmed. One that had been resolved earlier goes back
/// to being resolved.
async fn withdraw(transaction: &mut Transaction<'_, Postgres>, findings: &[&str]) -> Result<()> {
    sqlx::query!(
        "    WITH forgotten AS (DELETE FROM findings WHERE id = ANY($1) AND resolved_at IS NULL),
    restored AS (
        UPDATE findings SET status = 'resolved', stale = false, silenced_until = NULL, last_seen = resolved_at,
                            flaps = greatest(flaps - 1, 0)
        WHERE id = ANY($1) AND resolved_at IS NOT NULL RETURNING id)
    UPDATE finding_documents AS document SET suspected_at = NULL,
        body = coalesce((SELECT body FROM events WHERE finding_id = document.id ORDER BY id DESC LIMIT 1), body)
    WHERE id IN (SELECT id FROM restored)",
        findings as &[&str]
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

/// JSON documents are passed as text, because `jsonb` rejects strings that contain NUL.
fn row(
    tracked: &Tracked,
    event: Option<Event>,
    attribution: Option<&Attribution>,
) -> Result<Value> {
    let Detection { finding, evidence } = &*tracked.detection;
    let resolution = event.and_then(Event::resolution);
    Ok(json!({
        "id": finding.id,
        "status": resolution.map_or(tracked.status(), |_| Status::Resolved),
        "kind": finding.kind,
        "rank": rank(finding.severity),
        "provider": finding.provider,
        "zone": finding.zone.as_ref().map(|zone| without_nul(&zone.to_string())),
        "zone_name": finding.zone_name,
        "state": finding.state,
        "title": indexed_title(&finding.title()),
        "search": search_text::of_finding(finding), "label_sets": without_nul_in(json!(finding.label_sets())), "caused_by": finding.caused_by, "resolving": tracked.resolving,
        "attribution": attribution,
        "stale": tracked.stale,
        "flaps": tracked.flaps,
        "silenced_until": tracked.silenced_until.filter(|_| resolution.is_none()),
        "resolution": resolution,
        "body": serde_json::to_string(finding)?,
        "evidence": serde_json::to_string(evidence)?,
        "confirmed": tracked.confirmed,
        "suspected_at": tracked.suspected_at,
        "clearing_since": tracked.clearing_since,
        "announced": tracked.announced,
        "event": event.map(<&str>::from),
    }))
}

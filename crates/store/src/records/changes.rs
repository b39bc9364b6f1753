//! Lists the changes to records, and notes who made them.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::Deserialize;
use sqlx::{Postgres, Transaction};
use zonedrift_model::history::{RecordChange, RecordVersion};
use zonedrift_model::overview::Declarer;
use zonedrift_model::{Attribution, DnsName, RecordKey, ZoneId};

use super::past::name_range;
use super::{key, key_columns, zone_id};
use crate::{Page, Result, Store, json, without_nul_in};

/// Selects a page of changes, the newest first.
#[derive(Default)]
pub struct ChangeQuery<'a> {
    pub zones: Vec<String>,
    /// Of the zones that are named here, only these record sets are selected.
    pub only: Vec<(String, RecordKey)>,
    pub name: Option<&'a DnsName>,
    /// Seen at this time or later.
    pub since: Option<Timestamp>,
    /// Seen before this time.
    pub until: Option<Timestamp>,
    /// The id of the last change of the page before.
    pub before: Option<i64>,
    pub limit: usize,
}

#[derive(Deserialize)]
struct Row {
    id: i64,
    zone: String,
    name: String,
    r#type: String,
    set_identifier: String,
    before: Option<RecordVersion>,
    after: Option<RecordVersion>,
    not_before: Timestamp,
    seen_at: Timestamp,
    changes: i32,
    changed_with: Option<Declarer>,
    attribution: Option<Attribution>,
    no_event_from: Option<String>,
}

impl Store {
    pub async fn record_changes(&self, query: &ChangeQuery<'_>) -> Result<Page<RecordChange>> {
        let (first, last) = name_range(query.name);
        let partial = Vec::from_iter(query.only.iter().map(|(zone, _)| zone.clone()));
        let only = Vec::from_iter(
            query
                .only
                .iter()
                .map(|(zone, key)| format!("{zone} {}", key_columns(key).join(" "))),
        );
        // The best index depends on the filters, so the statement is planned anew each time.
        let found = sqlx::query_scalar!(
            r#"WITH matching AS NOT MATERIALIZED (
                   SELECT * FROM record_changes
                   WHERE zone = ANY($1) AND name BETWEEN $2 AND $3
                     AND ($4::timestamptz IS NULL OR seen_at >= $4) AND ($5::timestamptz IS NULL OR seen_at < $5)
                     AND (zone <> ALL($9) OR concat_ws(' ', zone, name, type, set_identifier) = ANY($6))
               ), page AS (
                   SELECT * FROM matching WHERE $7::bigint IS NULL OR id < $7 ORDER BY id DESC LIMIT $8
               )
               SELECT json_build_array((SELECT count(*) FROM matching), ARRAY(SELECT to_json(page)::text FROM page ORDER BY id DESC))::text AS "found!""#,
            &query.zones,
            first,
            last,
            query.since.map(ToSqlx::to_sqlx),
            query.until.map(ToSqlx::to_sqlx),
            &only,
            query.before,
            query.limit as i64 + 1,
            &partial
        );
        let (total, rows): (i64, Vec<String>) =
            json(&found.persistent(false).fetch_one(&self.pool).await?)?;
        let rows = rows
            .iter()
            .map(|row| json(row))
            .collect::<Result<Vec<Row>>>()?;
        Page::from_lookahead(rows, query.limit, total, |row| row.id.to_string()).decode(|row| {
            Ok(RecordChange {
                id: row.id,
                zone: zone_id(&row.zone)?,
                key: key(row.name, &row.r#type, &row.set_identifier)?,
                before: row.before,
                after: row.after,
                not_before: row.not_before,
                seen_at: row.seen_at,
                changes: row.changes,
                changed_with: row.changed_with,
                attribution: row.attribution,
                unannounced: row.no_event_from.is_some(),
            })
        })
    }

    /// Notes the caller on the change that a finding showed at `shown_at`, if the audit log's time fits it.
    pub(crate) async fn attribute_change(
        transaction: &mut Transaction<'_, Postgres>,
        (zone, key): (&ZoneId, RecordKey),
        shown_at: Timestamp,
        attribution: &Attribution,
    ) -> Result<()> {
        let [name, record_type, set_identifier] = key_columns(&key);
        sqlx::query!(
            "UPDATE record_changes SET attribution = $6
             WHERE id = (SELECT max(id) FROM record_changes WHERE (zone, name, type, set_identifier) = ($1, $2, $3, $4) AND seen_at <= $5)
               AND $7 BETWEEN not_before - interval '1 minute' AND seen_at + interval '1 minute'",
            zone.to_string(), name, record_type, set_identifier, shown_at.to_sqlx(), without_nul_in(serde_json::to_value(attribution)?), attribution.at.map(ToSqlx::to_sqlx)
        ).execute(&mut **transaction).await?;
        Ok(())
    }
}

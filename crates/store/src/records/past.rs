//! Reads what the zones hold now, or held at some time.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use zonedrift_model::history::{PastRecord, ZoneHistory};
use zonedrift_model::{DnsName, LabelSelector, RecordKey, ZoneId};

use super::{key, zone_id};
use crate::{Result, Store, decodable_rows, filters, json, time};

/// The first and the last name to select. A range, unlike `$1 IS NULL OR …`, can always use an index.
pub(super) fn name_range(name: Option<&DnsName>) -> (&str, &str) {
    name.map_or(("", "\u{7f}"), |name| (name.as_str(), name.as_str()))
}

impl Store {
    /// The zones that have a history, by name. With `name`, only those that it could be in.
    pub async fn zone_histories(&self, containing: Option<&DnsName>) -> Result<Vec<ZoneHistory>> {
        let names = containing.map(|name| {
            Vec::from_iter(
                name.self_and_ancestors()
                    .map(|each| each.as_str().to_owned())
                    .chain([String::new()]),
            )
        });
        let rows = sqlx::query!(
            r#"SELECT zone_histories.id, name, details::text AS "details!", since, deleted_at, sources.id IS NOT NULL AS "is_watched!",
                      CASE WHEN (records_read_at = attempted_at AND current_until > now()) IS NOT TRUE
                           THEN greatest(records_read_at, last_read_at) END AS until
               FROM zone_histories LEFT JOIN sources ON sources.id = source
               WHERE $1::text[] IS NULL OR name = ANY($1) ORDER BY name, id"#,
            names.as_deref()
        ).fetch_all(&self.pool).await?;
        decodable_rows(rows.into_iter().map(|row| {
            Ok(ZoneHistory {
                id: zone_id(&row.id)?,
                name: serde_json::from_value(row.name.into())?,
                details: json(&row.details)?,
                since: row.since.to_jiff(),
                until: time(row.until),
                is_watched: row.is_watched,
                deleted_at: time(row.deleted_at),
            })
        }))
    }

    /// The ids of the watched zones that only states with these labels use.
    pub async fn zones_used_only_by(&self, labels: &LabelSelector) -> Result<Vec<String>> {
        let ids = sqlx::query_scalar!(
            "SELECT id FROM zones WHERE states <> '{}' AND states <@ (SELECT states_with($1))",
            filters::labels(labels)
        );
        Ok(ids.fetch_all(&self.pool).await?)
    }

    /// The record sets that the last read before `at` showed, or that the latest read shows.
    pub async fn records_at(
        &self,
        zones: &[String],
        name: Option<&DnsName>,
        at: Option<Timestamp>,
    ) -> Result<Vec<PastRecord>> {
        let (first, last) = name_range(name);
        let rows = sqlx::query!(
            r#"WITH live AS (
                   SELECT zone, name, type, set_identifier, data FROM live_records WHERE zone = ANY($1) AND name BETWEEN $2 AND $3
               ), next_change AS (
                   SELECT DISTINCT ON (zone, name, type, set_identifier) zone, name, type, set_identifier, id, before, not_before
                   FROM record_changes WHERE zone = ANY($1) AND name BETWEEN $2 AND $3 AND seen_at > $4
                   ORDER BY zone, name, type, set_identifier, id
               ), past AS (
                   SELECT zone, name, type, set_identifier, CASE WHEN id IS NULL THEN data ELSE before END AS data,
                          data IS NOT NULL AS still_exists, (not_before < $4) IS TRUE AS uncertain
                   FROM live FULL JOIN next_change USING (zone, name, type, set_identifier)
               )
               SELECT zone AS "zone!", name AS "name!", type AS "record_type!", set_identifier AS "set_identifier!",
                      data::text AS "data!", still_exists AS "still_exists!", uncertain AS "uncertain!"
               FROM past WHERE data IS NOT NULL ORDER BY zone, name, type, set_identifier"#,
            zones, first, last, at.map(ToSqlx::to_sqlx)
        ).fetch_all(&self.pool).await?;
        let records = rows.into_iter().map(|row| {
            Ok(PastRecord {
                zone: zone_id(&row.zone)?,
                key: key(row.name, &row.record_type, &row.set_identifier)?,
                version: json(&row.data)?,
                still_exists: row.still_exists,
                uncertain: row.uncertain,
            })
        });
        // A backup that lacks a record without saying so would be worse than an error.
        records.collect()
    }

    /// A zone is emptied before it is deleted, which may take several polls. This is when the first of its
    /// final deletions was seen. `None` if the zone still had other records long after its last deletion.
    pub async fn emptying_began(&self, zone: &ZoneHistory) -> Result<Option<Timestamp>> {
        let began = sqlx::query_scalar!(
            "WITH last AS (
                 SELECT max(seen_at) FILTER (WHERE after IS NOT NULL) AS written,
                        coalesce(max(seen_at) FILTER (WHERE name <> $2 OR type NOT IN ('NS', 'SOA')), max(seen_at)) AS changed
                 FROM record_changes WHERE zone = $1
             )
             SELECT min(seen_at) FROM record_changes, last
             WHERE zone = $1 AND seen_at > greatest(written, changed - interval '1 hour')
               AND (changed > $3::timestamptz - interval '1 hour'
                    OR NOT EXISTS (SELECT FROM live_records WHERE zone = $1 AND (name <> $2 OR type NOT IN ('NS', 'SOA'))))",
            zone.id.to_string(),
            zone.name.as_str(),
            zone.until.map(ToSqlx::to_sqlx)
        );
        Ok(time(began.fetch_one(&self.pool).await?))
    }

    /// The record sets that the last read before `at` lacked and the next one had, so that they may have existed.
    pub async fn maybe_created_by(
        &self,
        zones: &[String],
        name: Option<&DnsName>,
        at: Timestamp,
    ) -> Result<Vec<(ZoneId, RecordKey)>> {
        let (first, last) = name_range(name);
        let rows = sqlx::query!(
            "SELECT DISTINCT zone, name, type, set_identifier FROM record_changes
             WHERE zone = ANY($1) AND name BETWEEN $2 AND $3 AND before IS NULL AND not_before < $4 AND seen_at > $4
             ORDER BY zone, name, type, set_identifier",
            zones,
            first,
            last,
            at.to_sqlx()
        )
        .fetch_all(&self.pool)
        .await?;
        let record = |zone: &str, key: Result<RecordKey>| Ok((zone_id(zone)?, key?));
        rows.into_iter()
            .map(|row| record(&row.zone, key(row.name, &row.r#type, &row.set_identifier)))
            .collect()
    }

    /// Up to `limit` live record sets that point at `target`.
    pub async fn records_pointing_at(
        &self,
        zones: &[String],
        target: &DnsName,
        limit: usize,
    ) -> Result<Vec<PastRecord>> {
        let rows = sqlx::query!(
            r#"WITH pointing AS MATERIALIZED (SELECT * FROM live_records WHERE targets @> ARRAY[$2::text])
               SELECT zone, name, type AS record_type, set_identifier, data::text AS "data!" FROM pointing
               WHERE zone = ANY($1) ORDER BY name, zone, type, set_identifier LIMIT $3"#,
            zones, target.as_str(), limit as i64
        ).fetch_all(&self.pool).await?;
        decodable_rows(rows.into_iter().map(|row| {
            let key = key(row.name, &row.record_type, &row.set_identifier)?;
            Ok(PastRecord {
                zone: zone_id(&row.zone)?,
                key,
                version: json(&row.data)?,
                still_exists: true,
                uncertain: false,
            })
        }))
    }
}

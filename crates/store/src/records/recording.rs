//! Writes the difference between a zone's new snapshot and what the history holds.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde_json::{Value, json};
use sqlx::{Postgres, Transaction};
use zonedrift_model::history::{RecordVersion, ZoneDetails};
use zonedrift_model::{Content, Part, Reading, RecordSet, Records, Snapshot, ZoneId, digest};

use super::{Fingerprint, ROWS_PER_STATEMENT, announcements, key_columns, lock_zones, sensitive};
use crate::{Result, without_nul_in};

/// A record's older changes are merged to one an hour, so that one that changes every minute stays bounded.
const CHANGES_KEPT_APART: i64 = 100;

/// One read of a zone that got its records, or found it gone.
pub struct ZoneRead<'a> {
    id: &'a ZoneId,
    /// `None` if the zone is gone.
    records: Option<&'a Records>,
    snapshot: &'a Snapshot,
}

impl<'a> ZoneRead<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Option<Self> {
        snapshot.parts().find_map(|part| match part {
            (Part::Records(id), Reading::Found(Content::Records(records))) => Some(Self {
                id,
                records: Some(records),
                snapshot,
            }),
            (Part::Records(id), Reading::Gone) => Some(Self {
                id,
                records: None,
                snapshot,
            }),
            _ => None,
        })
    }

    fn details(&self) -> ZoneDetails {
        let mut details = ZoneDetails::default();
        for reading in self.snapshot.readings() {
            match reading {
                Reading::Found(Content::Object(object)) => {
                    details.object = Some((**object).clone());
                }
                Reading::Found(Content::Tags(tags)) => details.tags = Some(tags.clone()),
                _ => {}
            }
        }
        details
    }

    /// The first read of a zone is where its history starts, and counts as no change.
    pub async fn record(
        &self,
        transaction: &mut Transaction<'_, Postgres>,
        content_hash: &str,
        now: Timestamp,
        fingerprint: Fingerprint,
    ) -> Result<()> {
        let (zone, source) = (self.id.to_string(), self.id.source().name);
        let known = sqlx::query!(
            r#"SELECT zone_histories.content_hash, name, greatest(last_read_at, records_read_at) AS "last_read!"
               FROM zone_histories JOIN sources ON sources.id = source WHERE source = $1"#,
            source
        ).fetch_optional(&mut **transaction).await?;
        if known
            .as_ref()
            .is_some_and(|known| known.content_hash == content_hash)
        {
            return Ok(());
        }
        let details = self.details();
        let live_name = details
            .object
            .as_ref()
            .and_then(|object| object.name())
            .or_else(|| self.records?.apex().cloned());
        let name = live_name
            .map(|name| name.as_str().to_owned())
            .or(known.as_ref().map(|known| known.name.clone()));
        let Some(name) = name else { return Ok(()) };

        sensitive::lock_list_shared(transaction).await?;
        lock_zones(transaction, std::slice::from_ref(&zone)).await?;
        sqlx::query!(
            "INSERT INTO zone_histories VALUES ($1, $2, $3, $4, $5, $6, $6, CASE WHEN $7 THEN $6::timestamptz END)
             ON CONFLICT (id) DO UPDATE SET name = $2, content_hash = $4, since = least(zone_histories.since, $6), details = zone_histories.details || $5,
                 deleted_at = CASE WHEN $7 THEN coalesce(zone_histories.deleted_at, $6) END",
            zone, name, source, content_hash, without_nul_in(json!(details)), now.to_sqlx(), self.records.is_none()
        ).execute(&mut **transaction).await?;

        // Changes are undone in the order of their times, which a clock that was set back would upset.
        sqlx::query!(
            "UPDATE record_changes SET seen_at = $2::timestamptz - interval '1 microsecond',
                 not_before = least(not_before, $2::timestamptz - interval '1 microsecond')
             WHERE zone = $1 AND seen_at > $2",
            zone,
            now.to_sqlx()
        )
        .execute(&mut **transaction)
        .await?;
        let window = known.map(|known| (known.last_read.to_jiff().min(now), now));
        let mut stale: HashSet<String> =
            sqlx::query_scalar!("SELECT digest FROM live_records WHERE zone = $1", zone)
                .fetch_all(&mut **transaction)
                .await?
                .into_iter()
                .collect();
        let mut changed = Vec::new();
        for set in self.records.iter().flat_map(|records| records.iter()) {
            let digest = digest(&[&serde_json::to_vec(set)?]);
            if !stale.remove(&digest) {
                changed.push((set, digest));
            }
        }
        for sets in changed.chunks(ROWS_PER_STATEMENT) {
            let row = |(set, digest): &(&RecordSet, String)| {
                let [name, record_type, set_identifier] = key_columns(&set.key);
                json!({
                    "name": name, "type": record_type, "set_identifier": set_identifier, "digest": digest,
                    "data": RecordVersion::from(*set),
                    "targets": Some(set.targets(self.id)).filter(|targets| !targets.is_empty()),
                    "fingerprint": window.map(|_| fingerprint(self.id.provider(), set)),
                })
            };
            write(
                transaction,
                &zone,
                without_nul_in(sets.iter().map(row).collect()),
                window,
            )
            .await?;
        }
        if let Some(window) = window.filter(|_| !changed.is_empty() || !stale.is_empty()) {
            delete(transaction, &zone, &Vec::from_iter(stale), window).await?;
            link_to_declarations(transaction, &zone, now).await?;
            await_events(transaction, self.id, now).await?;
            merge_old_changes(transaction, &zone, now).await?;
        }
        Ok(())
    }
}

/// Adds or replaces record sets. Without a window of time, no change is noted.
async fn write(
    transaction: &mut Transaction<'_, Postgres>,
    zone: &str,
    rows: Value,
    window: Option<(Timestamp, Timestamp)>,
) -> Result<()> {
    let (not_before, seen_at) = window
        .map(|(from, to)| (from.to_sqlx(), to.to_sqlx()))
        .unzip();
    sqlx::query!(
        r#"WITH new AS (
               SELECT name, type, set_identifier, digest, fingerprint,
                      CASE WHEN sensitive_records IS NULL THEN data ELSE concealed(data) END AS data,
                      CASE WHEN sensitive_records IS NULL THEN targets END AS targets
               FROM jsonb_to_recordset($2) AS given (name text COLLATE "C", type text COLLATE "C", set_identifier text COLLATE "C",
                                                     digest text, data jsonb, targets text[], fingerprint text)
               LEFT JOIN sensitive_records USING (name, type)
           ), noted AS (
               INSERT INTO record_changes (zone, name, type, set_identifier, before, after, not_before, seen_at, fingerprint)
               SELECT $1, name, type, set_identifier,
                      (SELECT data FROM live_records AS old
                       WHERE (zone, old.name, old.type, old.set_identifier) = ($1, new.name, new.type, new.set_identifier)),
                      data, $3, $4, fingerprint
               FROM new WHERE $4::timestamptz IS NOT NULL
           )
           INSERT INTO live_records SELECT DISTINCT ON (name, type, set_identifier) $1, name, type, set_identifier, digest, data, targets FROM new
           ON CONFLICT (zone, name, type, set_identifier)
           DO UPDATE SET digest = excluded.digest, data = excluded.data, targets = excluded.targets"#,
        zone, rows, not_before, seen_at
    ).execute(&mut **transaction).await?;
    Ok(())
}

/// Deletes the record sets that still have one of these digests, which no write has replaced.
async fn delete(
    transaction: &mut Transaction<'_, Postgres>,
    zone: &str,
    digests: &[String],
    (not_before, seen_at): (Timestamp, Timestamp),
) -> Result<()> {
    sqlx::query!(
        "WITH deleted AS (
             DELETE FROM live_records WHERE zone = $1 AND digest IN (SELECT unnest($2::text[])) RETURNING *
         )
         INSERT INTO record_changes (zone, name, type, set_identifier, before, not_before, seen_at, fingerprint)
         SELECT zone, name, type, set_identifier, data, $3, $4, '' FROM deleted ORDER BY name, type, set_identifier",
        zone, digests, not_before.to_sqlx(), seen_at.to_sqlx()
    ).execute(&mut **transaction).await?;
    Ok(())
}

/// Finishes the changes that have just been noted. One of a name that was read on its own happened after
/// that read, and a provider's queues should announce each while they can be read.
async fn await_events(
    transaction: &mut Transaction<'_, Postgres>,
    zone: &ZoneId,
    seen_at: Timestamp,
) -> Result<()> {
    sqlx::query!(
        "WITH queue AS (SELECT lane, min(added_at) AS added_at FROM sources WHERE kind = 'event_queue' AND lane = $4
                           GROUP BY lane HAVING count(error) = 0)
         UPDATE record_changes AS change
         SET not_before = greatest(not_before, (SELECT read_at FROM name_reads WHERE source = $3 AND name = change.name AND read_at <= $2)),
             no_event_from = (SELECT lane FROM queue WHERE added_at < not_before)
         WHERE zone = $1 AND seen_at = $2 AND (EXISTS (SELECT FROM queue) OR name IN (SELECT name FROM name_reads WHERE source = $3))",
        zone.to_string(),
        seen_at.to_sqlx(),
        zone.source().name,
        <&str>::from(zone.provider())
    )
    .execute(&mut **transaction)
    .await?;
    announcements::link(transaction, &[zone.to_string()], None, seen_at).await
}

/// For the states that were read before the zone.
async fn link_to_declarations(
    transaction: &mut Transaction<'_, Postgres>,
    zone: &str,
    seen_at: Timestamp,
) -> Result<()> {
    sqlx::query!(
        "WITH used AS (
             DELETE FROM declaration_changes AS declared USING record_changes AS change
             WHERE change.zone = $1 AND change.seen_at = $2 AND declared.zone = $1 AND declared.seen_at >= change.not_before
               AND (declared.name, declared.type, declared.set_identifier, declared.fingerprint)
                 = (change.name, change.type, change.set_identifier, change.fingerprint)
             RETURNING change.id, declarer
         )
         UPDATE record_changes SET changed_with = declarer FROM used WHERE record_changes.id = used.id",
        zone, seen_at.to_sqlx()
    ).execute(&mut **transaction).await?;
    Ok(())
}

/// For each record that has just changed, merges the change that is no longer among its latest with the one
/// before, if they are of the same hour.
async fn merge_old_changes(
    transaction: &mut Transaction<'_, Postgres>,
    zone: &str,
    seen_at: Timestamp,
) -> Result<()> {
    sqlx::query!(
        "WITH pairs AS (
             SELECT max(old.id) AS later, min(old.id) AS earlier
             FROM record_changes AS new, LATERAL (
                 SELECT id, seen_at FROM record_changes
                 WHERE (zone, name, type, set_identifier) = (new.zone, new.name, new.type, new.set_identifier)
                 ORDER BY id DESC OFFSET $3 LIMIT 2
             ) AS old
             WHERE new.zone = $1 AND new.seen_at = $2
             GROUP BY new.id, date_trunc('hour', old.seen_at, 'UTC') HAVING count(*) = 2
         ), earlier AS (
             DELETE FROM record_changes USING pairs WHERE id = earlier RETURNING later, before, not_before, changes, changed_with, attribution
         )
         UPDATE record_changes
         SET before = earlier.before, not_before = earlier.not_before, changes = record_changes.changes + earlier.changes,
             changed_with = CASE WHEN earlier.changed_with IS NOT NULL THEN record_changes.changed_with END,
             attribution = CASE WHEN earlier.attribution -> 'actor' = record_changes.attribution -> 'actor' THEN record_changes.attribution END
         FROM earlier WHERE id = later",
        zone, seen_at.to_sqlx(), CHANGES_KEPT_APART
    ).execute(&mut **transaction).await?;
    Ok(())
}

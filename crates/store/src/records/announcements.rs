//! Matches the changes that reads found with the events that announced them. Either may come first.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde_json::{Value, json};
use sqlx::{Postgres, Transaction};
use zonedrift_model::{
    Attribution, AuditEvent, Finding, FindingId, Kind, LONGEST_ID, Notice, Provider, RecordData,
    RecordKey, RecordSet,
};

use super::{Fingerprint, key_columns, lock_zones};
use crate::{Result, Store, decodable_rows, json, without_nul_in};

impl Store {
    /// Keeps what these notices say was written in watched zones.
    pub async fn record_announcements(
        &self,
        notices: &[Notice],
        fingerprint: Fingerprint,
    ) -> Result<()> {
        let events = Vec::from_iter(notices.iter().filter_map(|notice| match notice {
            Notice::Records(provider, event) => Some((*provider, event)),
            _ => None,
        }));
        let Some(earliest) = events.iter().map(|(_, event)| event.at).min() else {
            return Ok(());
        };
        let zones = Vec::from_iter(events.iter().map(|(_, event)| zone_of(event)));
        let rows = events
            .iter()
            .flat_map(|(provider, event)| rows(*provider, event, fingerprint));
        let mut transaction = self.begin().await?;
        lock_zones(&mut transaction, &zones).await?;
        sqlx::query!(
            "INSERT INTO announced_changes
             SELECT * FROM jsonb_to_recordset($1) AS _ (provider text, zone text, name text, type text, set_identifier text,
                                                        event text, at timestamptz, fingerprint text, attribution jsonb)
             WHERE zone = '' OR zone IN (SELECT id FROM zone_histories)
             ON CONFLICT DO NOTHING",
            without_nul_in(rows.collect())
        )
        .execute(&mut *transaction)
        .await?;
        link(
            &mut transaction,
            &zones,
            names_in(&events).as_deref(),
            earliest.max(Timestamp::UNIX_EPOCH),
        )
        .await?;
        Ok(transaction.commit().await?)
    }
}

/// `None` if some event does not say what it changed.
fn names_in(events: &[(Provider, &AuditEvent)]) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for (_, event) in events {
        let edits = event.edits.as_ref().filter(|_| event.zone.is_some())?;
        names.extend(edits.iter().map(|(key, _)| key.name.as_str().to_owned()));
    }
    Some(names)
}

/// Empty if it is not known.
fn zone_of(event: &AuditEvent) -> String {
    event
        .zone
        .as_ref()
        .map(|zone| crate::without_nul(&zone.to_string()))
        .unwrap_or_default()
}

fn rows(provider: Provider, event: &AuditEvent, fingerprint: Fingerprint) -> Vec<Value> {
    let row = |[name, record_type, set_identifier]: [String; 3], fingerprint: Option<String>| {
        json!({
            "provider": provider, "zone": zone_of(event), "name": name, "type": record_type,
            "set_identifier": set_identifier, "event": event.id, "at": event.at.max(Timestamp::UNIX_EPOCH),
            "fingerprint": fingerprint, "attribution": event.attribution(),
        })
    };
    let Some(edits) = event.edits.as_ref().filter(|_| event.zone.is_some()) else {
        return vec![row(Default::default(), None)];
    };
    // If one request deletes and recreates a record, the last edit wins.
    let last_edits = BTreeMap::from_iter(edits.iter().map(|(key, data)| (key, data)));
    let indexable = last_edits
        .into_iter()
        .filter(|(key, _)| key_columns(key).concat().len() <= LONGEST_ID);
    let edit = |(key, data): (&RecordKey, &Option<RecordData>)| {
        let set = data.clone().map(|data| RecordSet::new(key.clone(), data));
        row(
            key_columns(key),
            Some(
                set.map(|set| fingerprint(provider, &set))
                    .unwrap_or_default(),
            ),
        )
    };
    indexable.map(edit).collect()
}

/// Links the changes that were seen since about then, in these zones and perhaps only at these names. An
/// empty id stands for any zone.
///
/// Any event about its record, at about its time, announces a change, unless an earlier read already
/// showed what the event wrote. It names the caller only if it
/// wrote the values that were read, and no event of that time or later has another caller or other values.
pub(super) async fn link(
    transaction: &mut Transaction<'_, Postgres>,
    zones: &[String],
    names: Option<&[String]>,
    since: Timestamp,
) -> Result<()> {
    sqlx::query!(
        "WITH pairs AS (
             SELECT change.id, event.event, event.at, event.attribution, event.fingerprint = change.fingerprint AS agrees
             FROM record_changes AS change, LATERAL (
                 SELECT * FROM announced_changes
                 WHERE (zone, name, type, set_identifier) = (change.zone, change.name, change.type, change.set_identifier)
                 UNION ALL
                 SELECT * FROM announced_changes WHERE (zone, name, type) IN ((change.zone, '', ''), ('', '', ''))
                     AND provider = coalesce(change.no_event_from, provider)
             ) AS event
             WHERE (change.zone = ANY($1) OR '' = ANY($1)) AND change.seen_at >= $2::timestamptz - interval '5s'
               AND ($3::text[] IS NULL OR change.name = ANY($3))
               AND event.at BETWEEN change.not_before - interval '1 minute' AND change.seen_at + interval '5s'
               AND NOT EXISTS (
                   SELECT FROM record_changes AS earlier
                   WHERE (zone, name, type, set_identifier) = (change.zone, change.name, change.type, change.set_identifier)
                     AND earlier.id < change.id AND earlier.seen_at >= event.at AND earlier.fingerprint = event.fingerprint)
         ), timed AS (
             SELECT *, max(at) FILTER (WHERE agrees) OVER (PARTITION BY id) AS agreed_at FROM pairs
         ), callers AS (
             SELECT id, array_agg(event) AS events, CASE
                 WHEN count(DISTINCT coalesce(attribution ->> 'actor', '')) FILTER (WHERE at >= agreed_at) = 1
                     AND bool_or(NOT agrees AND at > agreed_at) IS NOT TRUE
                 THEN (array_agg(attribution ORDER BY at DESC, event) FILTER (WHERE agrees))[1] END AS attribution
             FROM timed GROUP BY id
         )
         UPDATE record_changes SET no_event_from = NULL, attribution = coalesce(callers.attribution,
             CASE WHEN record_changes.attribution ->> 'event_id' <> ALL(events) THEN record_changes.attribution END)
         FROM callers WHERE record_changes.id = callers.id",
        zones, since.to_sqlx(), names
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

/// For the findings about one record: who made its latest change, if that is known and was seen by `as_of`.
pub(crate) async fn callers<'f>(
    transaction: &mut Transaction<'_, Postgres>,
    findings: impl Iterator<Item = &'f Finding>,
    as_of: Timestamp,
) -> Result<HashMap<FindingId, Attribution>> {
    let row = |finding: &Finding| {
        let (zone, key) = finding.record().filter(|_| {
            matches!(
                finding.kind,
                Kind::Changed | Kind::Missing | Kind::Unmanaged
            )
        })?;
        let [name, record_type, set_identifier] = key_columns(&key);
        Some(
            json!({"id": finding.id, "zone": zone.to_string(), "name": name, "type": record_type, "set_identifier": set_identifier}),
        )
    };
    let records = Vec::from_iter(findings.filter_map(row));
    if records.is_empty() {
        return Ok(HashMap::new());
    }
    let rows = sqlx::query!(
        r#"SELECT given.id AS "id!", attribution::text AS "attribution!"
           FROM jsonb_to_recordset($1) AS given (id text, zone text COLLATE "C", name text COLLATE "C", type text COLLATE "C",
                                                 set_identifier text COLLATE "C"),
           LATERAL (SELECT attribution, seen_at FROM record_changes
                    WHERE (zone, name, type, set_identifier) = (given.zone, given.name, given.type, given.set_identifier)
                    ORDER BY id DESC LIMIT 1) AS latest
           WHERE attribution IS NOT NULL AND seen_at <= $2"#,
        without_nul_in(records.into()),
        as_of.to_sqlx()
    )
    .fetch_all(&mut **transaction)
    .await?;
    let callers = decodable_rows(
        rows.into_iter()
            .map(|row| Ok((row.id.into(), json(&row.attribution)?))),
    )?;
    Ok(callers.into_iter().collect())
}

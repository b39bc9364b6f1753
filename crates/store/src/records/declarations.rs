//! Notes what changed in a state, so that a change to a record can say whether a state changed with it.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde_json::{Value, json};
use sqlx::{Postgres, Transaction};
use zonedrift_model::{DnsName, RecordKey, RecordSet, Shared, SourceId, State, ZoneId};

use super::{Fingerprint, ROWS_PER_STATEMENT, key_columns, lock_zones};
use crate::{Result, Store, without_nul_in};

/// How long after a record an apply may write its state.
const LONGEST_APPLY_SECONDS: f64 = 3600.0;

/// The records whose declarations differ between two reads of a state.
#[derive(Default)]
pub struct DeclarationChanges {
    zones: Vec<String>,
    rows: Vec<Value>,
}

impl Store {
    /// Compares a state with its stored snapshot. Only zones that have a history count, so a first start
    /// notes nothing.
    pub(crate) async fn declaration_changes(
        &self,
        source: &SourceId,
        new: &State,
        fingerprint: Fingerprint,
    ) -> Result<DeclarationChanges> {
        let stored = self.snapshot(&source.name).await?;
        let old = stored.as_ref().and_then(|stored| stored.snapshot.state());
        let resources = old
            .into_iter()
            .chain([new])
            .flat_map(|state| &state.resources);
        let mut all_zones = HashSet::new();
        all_zones.extend(resources.filter_map(|resource| resource.declared.zone()));
        let ids = Vec::from_iter(all_zones.iter().map(ToString::to_string));
        let known = sqlx::query!(
            "SELECT id, name FROM zone_histories WHERE id = ANY($1)",
            &ids
        )
        .fetch_all(&self.pool)
        .await?;
        let names: HashMap<_, DnsName> = known
            .into_iter()
            .filter_map(|row| Some((row.id, row.name.parse().ok()?)))
            .collect();
        let all_zones: HashMap<_, _> = all_zones
            .into_iter()
            .filter_map(|zone| Some((zone, names.get(&zone.to_string())?)))
            .collect();
        let zones = Vec::from_iter(names.keys().cloned());

        let row = |(zone, key): &(&ZoneId, RecordKey), address: &str, fingerprint: String| {
            let [name, record_type, set_identifier] = key_columns(key);
            json!({
                "zone": zone.to_string(), "name": name, "type": record_type, "set_identifier": set_identifier,
                "fingerprint": fingerprint, "declarer": {"state": source.name, "address": address},
            })
        };
        let mut before = old
            .map(|old| declarations(old, &all_zones))
            .unwrap_or_default();
        let mut rows = Vec::new();
        for (record, (set, address)) in declarations(new, &all_zones) {
            if before.remove(&record).is_none_or(|(old, _)| old != set) {
                rows.push(row(
                    &record,
                    address,
                    fingerprint(record.0.provider(), &set),
                ));
            }
        }
        rows.extend(
            before
                .into_iter()
                .map(|(record, (_, address))| row(&record, address, String::new())),
        );
        Ok(DeclarationChanges { zones, rows })
    }
}

/// Each record set that a state declares in these zones, with its address.
fn declarations<'a>(
    state: &'a State,
    zones: &HashMap<&ZoneId, &DnsName>,
) -> HashMap<(&'a ZoneId, RecordKey), (Shared<RecordSet>, &'a str)> {
    let mut all = HashMap::new();
    for resource in &state.resources {
        if let Some(zone) = resource.declared.zone()
            && let Some(apex) = zones.get(zone)
        {
            let sets = resource.declared.qualified_sets(Some(apex));
            all.extend(sets.map(|set| ((zone, set.key.clone()), (set, &*resource.address))));
        }
    }
    all
}

impl DeclarationChanges {
    /// Links each to its record's latest change if that has the same values, and otherwise keeps it for the
    /// next read of its zone.
    pub async fn record(
        &self,
        transaction: &mut Transaction<'_, Postgres>,
        now: Timestamp,
    ) -> Result<()> {
        for rows in self.rows.chunks(ROWS_PER_STATEMENT) {
            lock_zones(transaction, &self.zones).await?;
            sqlx::query!(
                r#"WITH declared AS (
                       SELECT given.*, latest.id
                       FROM jsonb_to_recordset($1) AS given (zone text COLLATE "C", name text COLLATE "C", type text COLLATE "C",
                                                             set_identifier text COLLATE "C", fingerprint text, declarer jsonb)
                       LEFT JOIN LATERAL (
                           SELECT id, fingerprint, seen_at, changed_with FROM record_changes
                           WHERE (zone, name, type, set_identifier) = (given.zone, given.name, given.type, given.set_identifier)
                           ORDER BY id DESC LIMIT 1
                       ) AS latest ON latest.fingerprint = given.fingerprint AND latest.changed_with IS NULL
                                  AND latest.seen_at > $2::timestamptz - make_interval(secs => $3)
                   ), linked AS (
                       UPDATE record_changes SET changed_with = declarer FROM declared WHERE record_changes.id = declared.id
                   )
                   INSERT INTO declaration_changes
                   SELECT DISTINCT ON (zone, name, type, set_identifier) zone, name, type, set_identifier, fingerprint, declarer, $2
                   FROM declared WHERE id IS NULL
                   ON CONFLICT (zone, name, type, set_identifier)
                   DO UPDATE SET fingerprint = excluded.fingerprint, declarer = excluded.declarer, seen_at = $2"#,
                without_nul_in(rows.into()), now.to_sqlx(), LONGEST_APPLY_SECONDS
            ).execute(&mut **transaction).await?;
        }
        Ok(())
    }
}

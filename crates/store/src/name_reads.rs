//! Reads of single names, which are merged into their zone's snapshot.
//!
//! They have leases of their own, so that they need not wait for the listing of a large zone. For each
//! name, the snapshot keeps the read that began last.

use std::borrow::Cow;
use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::{Postgres, Transaction};
use zonedrift_model::{DnsName, PlacedZone, Records, Snapshot, SourceId};

use crate::encoded::Encoded;
use crate::records::recording::ZoneRead;
use crate::{Fingerprint, Lease, Result, Schedule, Store, if_decodable, json};

const JOB_PREFIX: &str = "read-names:";
const ZONES_PER_LANE: i64 = 2;
/// What is read is stored after this many names, so that the first does not wait for the last.
const NAMES_PER_READ: usize = 10;

/// A read of names that has begun. Pass it to [`Store::finish_name_read`].
pub struct StartedNameRead {
    pub zone: PlacedZone,
    pub names: BTreeSet<DnsName>,
    snapshot: Snapshot,
    content_hash: String,
    began: Timestamp,
}

impl Store {
    /// The lease names of the zones in which names are due, the longest waiting first.
    pub async fn due_name_reads(&self, schedule: Schedule) -> Result<Vec<String>> {
        let jobs = sqlx::query_scalar!(
            r#"SELECT job AS "job!" FROM (
                   SELECT $1 || source AS job, row_number() OVER (PARTITION BY lane ORDER BY min(due_at), source) AS turn
                   FROM due_names GROUP BY source, lane) AS turns
               WHERE turn <= $2 AND NOT EXISTS (
                   SELECT FROM leases WHERE name = job
                   AND expires_at BETWEEN now() AND clock_timestamp() + make_interval(secs => 2 * $3::float8))"#,
            JOB_PREFIX,
            ZONES_PER_LANE,
            schedule.lease_term.as_secs_f64()
        );
        Ok(jobs.fetch_all(&self.pool).await?)
    }

    /// `None` if no name is due, or if the whole zone is to be listed instead: because that is cheaper, or
    /// because there is no current snapshot to merge the names into.
    pub async fn begin_name_read(&self, lease: &Lease) -> Result<Option<StartedNameRead>> {
        let source = lease.name().trim_start_matches(JOB_PREFIX);
        let row = sqlx::query!(
            r#"SELECT target, memo, now() AS "began!", (current_until > now()) IS TRUE AS "is_current!",
                      ARRAY(SELECT name FROM due_names WHERE source = id ORDER BY due_at) AS "names!"
               FROM sources WHERE id = $1"#,
            source
        )
        .fetch_optional(&self.pool)
        .await?;
        let Some(row) = row.filter(|row| !row.names.is_empty()) else {
            return Ok(None);
        };
        let (began, memo) = (row.began.to_jiff(), json(&row.memo).unwrap_or_default());
        let zone =
            if_decodable(json(&row.target))?.and_then(|target| PlacedZone::of(&target, &memo));
        let stored = self.snapshot(source).await?.filter(|stored| {
            let records = stored.snapshot.records();
            row.is_current
                && records.is_some_and(|(zone, records)| {
                    records.is_cheaper_by_name(zone.provider(), row.names.len())
                })
        });
        let Some((zone, stored)) = zone.zip(stored) else {
            self.list_instead(source, &row.names, began).await?;
            return Ok(None);
        };
        let names = serde_json::from_value(row.names.into_iter().take(NAMES_PER_READ).collect())?;
        Ok(Some(StartedNameRead {
            zone,
            names,
            snapshot: stored.snapshot,
            content_hash: stored.content_hash,
            began,
        }))
    }

    /// `records` has the sets of all its names. Without them, the zone is listed instead, and that read
    /// reports any error.
    pub async fn finish_name_read(
        &self,
        lease: &Lease,
        read: &StartedNameRead,
        records: Option<&Records>,
        fingerprint: Fingerprint,
    ) -> Result<()> {
        let source = read.zone.id.source();
        let names = Vec::from_iter(read.names.iter().map(|name| name.as_str().to_owned()));
        let Some(merged) =
            records.and_then(|records| read.snapshot.with_names_from(records, &read.names))
        else {
            return self.list_instead(&source.name, &names, read.began).await;
        };
        let merged = Encoded::new(Cow::Owned(merged))?;
        let mut transaction = self.fenced(lease).await?;
        // If a listing has been stored meanwhile, it may be newer. The names then stay due.
        let now = sqlx::query_scalar!(
            r#"UPDATE sources SET record_count = $4
               WHERE id = (SELECT id FROM sources WHERE id = $1 AND content_hash = $2 AND attempted_at <= $3 FOR UPDATE)
               RETURNING clock_timestamp() AS "now!""#,
            source.name,
            read.content_hash,
            read.began.to_sqlx(),
            merged.record_count()
        )
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(now) = now else {
            return Ok(());
        };
        if let Some(zone) =
            ZoneRead::of(&merged.snapshot).filter(|_| merged.hash != read.content_hash)
        {
            zone.record(&mut transaction, &merged.hash, now.to_jiff(), fingerprint)
                .await?;
            merged.save(&mut transaction, &source, None).await?;
        }
        sqlx::query!(
            "UPDATE name_reads SET tried_at = $3, read_at = $3 WHERE source = $1 AND name = ANY($2)",
            source.name,
            &names,
            read.began.min(now.to_jiff()).to_sqlx()
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    async fn list_instead(&self, source: &str, names: &[String], began: Timestamp) -> Result<()> {
        sqlx::query!(
            "WITH zone AS (UPDATE sources SET changed_at = now() WHERE id = $1 RETURNING id)
             UPDATE name_reads SET tried_at = $3 WHERE source = (SELECT id FROM zone) AND name = ANY($2)",
            source,
            names,
            began.to_sqlx()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub(crate) async fn schedule_name_reads(
        &self,
        reads: &[(SourceId, DnsName, Timestamp)],
    ) -> Result<()> {
        if reads.is_empty() {
            return Ok(());
        }
        let rows = reads.iter().map(
            |(source, name, at)| serde_json::json!({"source": source.name, "name": name, "at": at}),
        );
        sqlx::query!(
            r#"WITH new AS (
                   SELECT * FROM jsonb_to_recordset($1) AS _ (source text, name text COLLATE "C", at timestamptz)
                   EXCEPT SELECT source, name, confirm_at FROM name_reads
               )
               INSERT INTO name_reads (source, name, confirm_at)
               SELECT * FROM new
               WHERE source = ANY(ARRAY(SELECT id FROM sources WHERE id IN (SELECT source FROM new) ORDER BY id FOR UPDATE))
               ON CONFLICT (source, name) DO UPDATE SET confirm_at = excluded.confirm_at"#,
            serde_json::Value::from_iter(rows)
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

/// A listing, with the stored sets of the names that were read after it `began`. `None` if there are none.
pub(crate) async fn with_later_reads(
    transaction: &mut Transaction<'_, Postgres>,
    source: &SourceId,
    listed: &Snapshot,
    began: Timestamp,
) -> Result<Option<Snapshot>> {
    if listed.records().is_none() {
        return Ok(None);
    }
    let later = sqlx::query!(
        r#"SELECT content, names::text AS "names!" FROM snapshots, (
               SELECT json_agg(name) AS names FROM name_reads WHERE source = $1 AND read_at > $2 AND read_at <= clock_timestamp()) AS later
           WHERE source_id = $1 AND names IS NOT NULL"#,
        source.name,
        began.to_sqlx()
    )
    .fetch_optional(&mut **transaction)
    .await?;
    let Some(later) = later else {
        return Ok(None);
    };
    let (stored, names): (Snapshot, _) =
        (serde_json::from_slice(&later.content)?, json(&later.names)?);
    Ok(stored
        .records()
        .and_then(|(_, records)| listed.with_names_from(records, &names)))
}

/// Forgets what a listing that `began` then has made obsolete. A time in the future is from before the
/// clock was set back, except for a confirmation, which the evaluator schedules again.
pub(crate) async fn forget_served(
    transaction: &mut Transaction<'_, Postgres>,
    source: &SourceId,
    began: Timestamp,
) -> Result<()> {
    sqlx::query!(
        "DELETE FROM name_reads
         WHERE source = $1 AND (greatest(changed_at, confirm_at, read_at) <= $2 OR greatest(changed_at, read_at) > clock_timestamp())",
        source.name,
        began.to_sqlx()
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

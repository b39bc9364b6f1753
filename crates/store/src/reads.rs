//! The collectors' queries: which sources are due, and the result of each read.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use zonedrift_model::history::ZoneDetails;
use zonedrift_model::{ExtraReads, Memo, Outcome, ReadResult, SourceKind, StateAnomaly, Target};

use crate::encoded::Encoded;
use crate::records::Fingerprint;
use crate::records::declarations::DeclarationChanges;
use crate::records::recording::ZoneRead;
use crate::{Lease, Result, Store, if_decodable, json, name_reads, without_nul};

/// A snapshot is stale after this many polling periods, plus [`STALENESS_GRACE`], without a
/// successful read.
const PERIODS_UNTIL_STALE: f64 = 3.0;
const STALENESS_GRACE: Duration = Duration::from_secs(15);
/// Limits on concurrent reads in a lane (a group of sources, such as one account's), across all
/// replicas. Slow reads count only toward [`READS_PER_LANE`], so that a few huge or hung sources do
/// not block the lane.
const QUICK_READS_PER_LANE: i64 = 4;
const READS_PER_LANE: i64 = 16;

/// The settings that decide when a source is due.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub interval: Duration,
    /// When a read starts to count as slow.
    pub slow_after: Duration,
    /// When this replica started with this config. Sources that failed before then are tried at
    /// once, since a restart is how people apply a fix.
    pub configured_at: Instant,
    /// Since when this replica has been polling.
    pub polling_since: Instant,
    pub lease_term: Duration,
}

/// A read that has begun. Pass it to [`Store::finish_read`] with its outcome.
pub struct StartedRead {
    pub target: Target,
    pub memo: Memo,
    /// Somebody or something waits for it, so its requests go ahead of those of regular polls.
    pub is_urgent: bool,
    /// Details of a zone that bulk requests have shown to be unchanged.
    pub known: ZoneDetails,
    /// Database time, just before the read.
    began: Timestamp,
    /// The same moment on the monotonic clock.
    started: Instant,
    added_at: Timestamp,
    reads_asked: i64,
    content_hash: Option<String>,
}

/// The errors of the previous read, so that the caller can log only changes.
#[derive(Default)]
pub struct PreviousRead {
    pub error: Option<String>,
    pub lock_error: Option<String>,
}

impl Store {
    /// Returns the lease names of up to `limit` due sources, round-robin across lanes. Urgent reads
    /// go first, but get only half of a busy lane, so that constantly changing zones cannot starve
    /// the regular polling. One may always start, however full its lane is.
    pub async fn due(&self, schedule: Schedule, limit: usize) -> Result<Vec<String>> {
        let names = sqlx::query_scalar!(
            r#"WITH held AS (
                 SELECT name, acquired_at FROM leases
                 WHERE expires_at BETWEEN now() AND clock_timestamp() + make_interval(secs => 2 * $7::float8)),
             work AS (
                 SELECT id, lane, attempted_at, acquired_at, is_urgent(sources) AND attempted_at IS NOT NULL AS urgent, is_due(sources, $1, $2) AS due
                 FROM sources LEFT JOIN held ON name = 'read:' || id),
             busy AS (
                 SELECT lane, count(*) AS reads, count(*) FILTER (WHERE urgent) AS urgent_reads,
                        count(*) FILTER (WHERE acquired_at BETWEEN now() - make_interval(secs => $3) AND clock_timestamp()) AS quick
                 FROM work WHERE acquired_at IS NOT NULL GROUP BY lane),
             turns AS (
                 SELECT id, lane, attempted_at, urgent, reads, quick,
                        row_number() OVER (PARTITION BY lane, urgent ORDER BY attempted_at NULLS FIRST, id)
                        + coalesce(CASE WHEN urgent THEN urgent_reads ELSE reads - urgent_reads END, 0) AS turn
                 FROM work LEFT JOIN busy USING (lane) WHERE due AND acquired_at IS NULL),
             queue AS (SELECT *, row_number() OVER (PARTITION BY lane ORDER BY turn, NOT urgent) AS place FROM turns)
             SELECT 'read:' || id AS "name!" FROM queue
             WHERE place + coalesce(quick, 0) <= $4 AND place + coalesce(reads, 0) <= $5 OR urgent AND turn = 1
             ORDER BY place + coalesce(reads, 0), attempted_at NULLS FIRST LIMIT $6"#,
            schedule.interval.as_secs_f64(),
            schedule.configured_at.elapsed().as_secs_f64(),
            schedule.slow_after.as_secs_f64(),
            QUICK_READS_PER_LANE,
            READS_PER_LANE,
            limit as i64,
            schedule.lease_term.as_secs_f64()
        );
        Ok(names.fetch_all(&self.pool).await?)
    }

    /// `None` if another replica has read or taken the source in the meantime, if it has left the
    /// scope, or if only a newer version can read it.
    pub async fn begin_read(
        &self,
        lease: &Lease,
        schedule: Schedule,
    ) -> Result<Option<StartedRead>> {
        // The query drops the memo if the stored snapshot is undecodable. Otherwise the backend
        // could answer "not modified", and the snapshot would never be replaced.
        // Nothing is reused in a read that was asked for, or while a finding waits for confirmation.
        let row = sqlx::query!(
            r#"UPDATE sources SET unfinished_since = least(unfinished_since, now())
             WHERE id = substr($3, length('read:') + 1) AND EXISTS (SELECT FROM leases WHERE name = $3 AND token = $4) AND is_due(sources, $1, $2)
             RETURNING target, CASE WHEN content_hash = undecodable_hash THEN '{}' ELSE memo END AS "memo!",
                       now() AS "began!", added_at, reads_asked, content_hash,
                   is_urgent(sources) AND attempted_at IS NOT NULL AS "is_urgent!",
                   (SELECT jsonb_build_object(
                        'object', CASE WHEN settings_match_at BETWEEN now() - make_interval(secs => 3 * $1::float8) AND now()
                                       THEN details -> 'object' END,
                        'tags', CASE WHEN tags_match_at BETWEEN attempted_at AND now() THEN details -> 'tags' END)::text
                    FROM zone_histories JOIN zone_checks USING (source)
                    WHERE source = sources.id AND error IS NULL AND reads_asked = reads_served
                      AND (confirm_at > attempted_at) IS NOT TRUE AND (details_changed_at >= details_read_at) IS NOT TRUE
                      AND details_read_at BETWEEN now() - interval '1 day' * (1 + 5 * jitter) AND now()) AS known"#,
            schedule.interval.as_secs_f64(),
            schedule.configured_at.elapsed().as_secs_f64(),
            lease.name(),
            lease.token
        )
        .fetch_optional(&self.pool)
        .await?;
        let Some(row) = row else {
            return Ok(None);
        };
        // Ignore a memo in another version's format. Failing here would block the read that
        // replaces it.
        let memo = serde_json::from_str(&row.memo).unwrap_or_default();
        let Some(target) = if_decodable(json(&row.target))? else {
            return Ok(None);
        };
        let began = row.began.to_jiff();
        let added_at = row.added_at.to_jiff();
        Ok(Some(StartedRead {
            target,
            memo,
            is_urgent: row.is_urgent,
            known: row
                .known
                .and_then(|known| json(&known).ok())
                .unwrap_or_default(),
            began,
            started: Instant::now(),
            added_at,
            reads_asked: row.reads_asked,
            content_hash: row.content_hash,
        }))
    }

    /// Schedules one extra, urgent read of each source and name at the given time.
    pub async fn schedule_reads(
        &self,
        ExtraReads {
            sources: reads,
            names,
        }: &ExtraReads,
    ) -> Result<()> {
        self.schedule_name_reads(names).await?;
        if reads.is_empty() {
            return Ok(());
        }
        let sources = Vec::from_iter(reads.keys().map(|source| source.name.as_str()));
        let times = Vec::from_iter(reads.values().map(|at| at.to_sqlx()));
        sqlx::query!(
            "UPDATE sources SET confirm_at = wanted.at FROM (
                 SELECT id, at FROM sources JOIN unnest($1::text[], $2::timestamptz[]) AS _ (id, at) USING (id)
                 WHERE confirm_at IS DISTINCT FROM at ORDER BY id FOR UPDATE OF sources) AS wanted
             WHERE sources.id = wanted.id",
            &sources as &[&str],
            &times as &[jiff_sqlx::Timestamp]
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Stores a read's outcome and, if its content changed, the new snapshot and its part of the history.
    pub async fn finish_read(
        &self,
        lease: &Lease,
        read: &StartedRead,
        outcome: &Outcome,
        schedule: Schedule,
        fingerprint: Fingerprint,
    ) -> Result<PreviousRead> {
        let source = &read.target.source;
        let mut snapshot = match &outcome.result {
            ReadResult::Taken(snapshot) => Some(Encoded::new(Cow::Borrowed(snapshot))?),
            ReadResult::Unchanged | ReadResult::Failed(_) => None,
        };
        let changed = snapshot
            .as_ref()
            .filter(|each| read.content_hash.as_ref() != Some(&each.hash));
        let declarations = match changed.and_then(|each| each.snapshot.state()) {
            Some(state) => self.declaration_changes(source, state, fingerprint).await?,
            None => DeclarationChanges::default(),
        };
        let mut transaction = self.fenced(lease).await?;
        let took = read.started.elapsed();
        // Matching on `added_at` discards the result if the source was removed, or removed and
        // added again, during the read.
        let before = sqlx::query!(
            r#"SELECT error, lock_error, content_hash, lineage, clock_timestamp() AS "now!" FROM sources
             WHERE id = $1 AND added_at = $2 FOR UPDATE"#,
            &source.name,
            read.added_at.to_sqlx()
        )
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(before) = before else {
            return Ok(PreviousRead::default());
        };
        // The computed start is earlier than the recorded one only if the clock was set back during
        // the read.
        let began = read.began.min(before.now.to_jiff() - took);
        if let Some(listed) = &snapshot
            && let Some(merged) =
                name_reads::with_later_reads(&mut transaction, source, &listed.snapshot, began)
                    .await?
        {
            snapshot = Some(Encoded::new(Cow::Owned(merged))?);
        }
        let zone = snapshot
            .as_ref()
            .and_then(|each| Some((ZoneRead::of(&each.snapshot)?, &each.hash)));
        if let Some((zone, hash)) = &zone {
            zone.record(&mut transaction, hash, before.now.to_jiff(), fingerprint)
                .await?;
            name_reads::forget_served(&mut transaction, source, began).await?;
        }
        declarations
            .record(&mut transaction, before.now.to_jiff())
            .await?;
        if let Some(encoded) = &snapshot
            && before.content_hash.as_ref() != Some(&encoded.hash)
        {
            let previous_lineage = before
                .lineage
                .as_deref()
                .filter(|_| source.kind == SourceKind::State);
            let anomaly = previous_lineage
                .and_then(|lineage| StateAnomaly::about(lineage, encoded.snapshot.state()));
            encoded.save(&mut transaction, source, anomaly).await?;
        }
        // The measured polling period excludes the daemon's downtime: the gap since the previous read is
        // limited by this replica's uptime or by the previous period. `least` keeps the earlier of two
        // times, unless the clock has been set back since. Before a second read, the period is
        // estimated from the size of the lane, so that a long first round does not make snapshots stale.
        sqlx::query!(
            "    WITH pace AS (
        SELECT greatest(make_interval(secs => $9) * intervals, make_interval(secs => $13),
                        least($2::timestamptz - coalesce(attempted_at, added_at), greatest(period, make_interval(secs => $10)))) AS achieved,
                   CASE WHEN attempted_at IS NULL THEN make_interval(secs => least($13, $9))
                       * (SELECT count(*) FROM sources AS other WHERE other.lane = sources.lane) / $18 END AS estimated
        FROM sources WHERE id = $1)
    UPDATE sources SET
        attempted_at = $2, finished_at = now(), reads_served = $3, jitter = random() / 10, period = achieved,
        unfinished_since = NULL,
        new_since = CASE WHEN new_since IS NOT NULL AND attempted_at IS NULL THEN now()
                         WHEN new_since IS NOT NULL THEN least(new_since, now()) END,
        error = $4::text, lock_error = $14,
        failing_since = CASE WHEN $4::text IS NOT NULL OR doubt IS NOT NULL THEN least(failing_since, $2) END,
        last_success = CASE WHEN $4 IS NULL THEN now() ELSE last_success END,
        current_since = CASE WHEN $5 THEN $2 END,
        current_until = CASE WHEN $5 THEN now() + $11::float8 * greatest(achieved, estimated) + make_interval(secs => $12) END,
        memo = $6, records_read_at = CASE WHEN $15 THEN $2 ELSE records_read_at END,
                record_count = $16, details_read_at = CASE WHEN $17 THEN $2 ELSE details_read_at END,
        lock_id = CASE WHEN $5 OR $7::text IS NOT NULL THEN $7 ELSE lock_id END,
        lock_holder = CASE WHEN $5 OR $7 IS NOT NULL THEN $8 ELSE lock_holder END,
        locked_since = CASE WHEN lock_id = $7 THEN least(locked_since, $2)
                            WHEN NOT $5 AND $7 IS NULL THEN locked_since
                            WHEN $7 IS NOT NULL THEN $2 END
    FROM pace WHERE id = $1",
            &source.name,
            began.to_sqlx(),
            read.reads_asked,
            outcome.result.error().as_deref().map(without_nul),
            !matches!(outcome.result, ReadResult::Failed(_)),
            serde_json::to_string(&outcome.memo)?,
            outcome.lock.as_ref().map(|lock| without_nul(&lock.id)),
            outcome.lock.as_ref().map(|lock| without_nul(&lock.who)),
            schedule.interval.as_secs_f64(),
            schedule.polling_since.elapsed().as_secs_f64(),
            PERIODS_UNTIL_STALE,
            STALENESS_GRACE.as_secs_f64(),
            took.as_secs_f64(),
            outcome.lock_error.as_deref().map(without_nul), zone.is_some(),
            snapshot.as_ref().and_then(Encoded::record_count),
            read.known.object.is_none(),
            QUICK_READS_PER_LANE as f64
        )
        .execute(&mut *transaction)
        .await?;
        let clear = sqlx::query!("DELETE FROM failures WHERE job = $1", lease.name());
        clear.execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(PreviousRead {
            error: before.error,
            lock_error: before.lock_error,
        })
    }
}

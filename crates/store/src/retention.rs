use std::time::Duration;

use crate::{Lease, Result, Store};

impl Store {
    /// Deletes what ended longer ago than `retention`. Nothing that is open or waiting is touched,
    /// apart from alerts for destinations that are no longer among `destinations`.
    pub async fn prune(
        &self,
        lease: &Lease,
        retention: Duration,
        destinations: &[&str],
    ) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        for statement in [
            "DELETE FROM findings WHERE status = 'resolved' AND resolved_at < now() - $1 * interval '1s'",
            // However old it is, the event that opened a finding stays for as long as the finding does.
            "DELETE FROM events WHERE at < now() - $1 * interval '1s' AND id <> (
                 SELECT max(id) FROM events AS opening WHERE opening.finding_id = events.finding_id AND event = 'opened')",
            // The cap and the memory of a record's last repair must outlast a short retention.
            "DELETE FROM repairs WHERE at < now() - greatest($1 * interval '1s', interval '1 day')
             AND NOT EXISTS (SELECT FROM findings WHERE findings.id = finding_id AND status = 'open')",
            "DELETE FROM hourly_counts WHERE hour + interval '1h' < now() - $1 * interval '1s'",
            "DELETE FROM silences WHERE expires_at < now() - $1 * interval '1s'",
            "DELETE FROM actions WHERE at < now() - $1 * interval '1s'",
            "DELETE FROM outbox WHERE created_at < now() - $1 * interval '1s' AND (parked IS NOT NULL OR destination <> ALL($2))",
            "DELETE FROM leases WHERE name IN (
                 SELECT name FROM leases WHERE expires_at < now() - interval '1h' FOR UPDATE SKIP LOCKED)",
        ] {
            let query = sqlx::query(statement).bind(retention.as_secs_f64()).bind(destinations);
            query.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}

//! The outbox of undelivered alerts, and each destination's delivery status.

use std::time::Duration;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::Serialize;
use sqlx::{Postgres, Transaction};
use utoipa::ToSchema;
use zonedrift_model::{Alert, Batch, Event, Finding};

use crate::{Lease, Page, Result, Store, if_decodable, json, time};

/// The delivery status of an alert destination.
#[derive(Debug, Serialize, ToSchema)]
pub struct DestinationHealth {
    pub name: String,
    pub healthy: bool,
    pub last_success: Option<Timestamp>,
    pub error: Option<String>,
    /// The destination refuses all messages until its URL or credentials are fixed.
    pub revoked: bool,
    /// Alerts that have yet to be delivered.
    pub waiting: i64,
    pub oldest_waiting: Option<Timestamp>,
    /// Alerts that the destination rejected permanently. They are not retried.
    pub parked: i64,
}

pub(crate) async fn add(
    transaction: &mut Transaction<'_, Postgres>,
    alerts: &[(&str, &Alert)],
    now: Timestamp,
) -> Result<()> {
    let documents = alerts.iter().map(|(_, alert)| serde_json::to_string(alert));
    let documents = documents.collect::<serde_json::Result<Vec<_>>>()?;
    let destinations = Vec::from_iter(alerts.iter().map(|(destination, _)| *destination));
    let openings = Vec::from_iter(alerts.iter().map(|(_, alert)| {
        matches!(
            alert,
            Alert::Finding {
                event: Event::Opened,
                existing: false,
                ..
            }
        )
    }));
    sqlx::query!(
        "INSERT INTO outbox (destination, alert, is_opening, created_at)
         SELECT destination, alert::json, is_opening, $3
         FROM unnest($1::text[], $2::text[], $4::boolean[]) AS _ (destination, alert, is_opening)",
        &destinations as &[&str],
        &documents,
        now.to_sqlx(),
        &openings
    )
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

impl Store {
    /// The oldest undelivered batch, if any. An alert that cannot be decoded is an error, so that
    /// the lease is released and a newer replica can take over.
    async fn unsent_batch(&self, destination: &str) -> Result<Option<Batch>> {
        let rows = sqlx::query!(
            r#"SELECT id, batch AS "batch!", created_at, alert::text AS "alert!" FROM outbox
             WHERE destination = $1
               AND batch = (SELECT batch FROM outbox WHERE destination = $1 AND parked IS NULL ORDER BY id LIMIT 1)
             ORDER BY id"#,
            destination
        )
        .fetch_all(&self.pool)
        .await?;
        let Some(id) = rows.first().map(|row| row.batch.clone()) else {
            return Ok(None);
        };
        let alerts = rows
            .iter()
            .map(|row| Ok((row.created_at.to_jiff(), json(&row.alert)?)))
            .collect::<Result<_>>()?;
        Ok(Some(Batch {
            id,
            alerts,
            rows: rows.iter().map(|row| row.id).collect(),
        }))
    }

    /// The oldest undelivered batch, or else a new one of up to `limit` alerts. A new batch is made
    /// only once the oldest alert has waited `group_wait`, so that alerts close in time are sent
    /// together. A new finding does not wait unless another may open meanwhile.
    pub async fn next_batch(
        &self,
        lease: &Lease,
        destination: &str,
        (group_wait, confirm_after): (Duration, Duration),
        limit: usize,
    ) -> Result<Option<Batch>> {
        let oldest = sqlx::query!(
            r#"SELECT batch IS NOT NULL AS "is_batched!",
                    created_at NOT BETWEEN now() - make_interval(secs => $2) AND clock_timestamp()
                    OR EXISTS (SELECT FROM outbox WHERE destination = $1 AND parked IS NULL AND is_opening) AND NOT EXISTS (
                        SELECT FROM findings JOIN finding_documents USING (id)
                        WHERE status = 'pending' AND abs(extract(epoch FROM now() - suspected_at)::float8 - $3) <= $2
                    ) AS "has_waited!"
             FROM outbox
             WHERE destination = $1 AND parked IS NULL ORDER BY id LIMIT 1"#,
            destination,
            group_wait.as_secs_f64(),
            confirm_after.as_secs_f64()
        )
        .fetch_optional(&self.pool)
        .await?;
        let Some(oldest) = oldest else {
            return Ok(None);
        };
        if !oldest.is_batched {
            if !oldest.has_waited {
                return Ok(None);
            }
            let mut transaction = self.fenced(lease).await?;
            sqlx::query!(
                "UPDATE outbox SET batch = (SELECT 'msg_' || replace(gen_random_uuid()::text, '-', ''))
                 WHERE id IN (SELECT id FROM outbox WHERE destination = $1 AND parked IS NULL ORDER BY id LIMIT $2)",
                destination,
                limit as i64
            )
            .execute(&mut *transaction)
            .await?;
            transaction.commit().await?;
        }
        self.unsent_batch(destination).await
    }

    /// How long a new lease holder must wait before sending: the rest of the destination's
    /// `Retry-After`, or `send_timeout` if the previous holder may still have a message in flight.
    pub async fn wait_on_takeover(
        &self,
        destination: &str,
        send_timeout: Duration,
    ) -> Result<Duration> {
        // Store the deadline, so that further takeovers do not restart the wait.
        sqlx::query!(
            "INSERT INTO destinations (name, retry_at, retry_set_at)
             SELECT $1, now() + make_interval(secs => $2), now()
             WHERE EXISTS (SELECT FROM outbox WHERE destination = $1 AND parked IS NULL AND batch IS NOT NULL)
             ON CONFLICT (name) DO UPDATE SET retry_at = excluded.retry_at, retry_set_at = now()
             WHERE destinations.retry_at IS NULL",
            destination,
            send_timeout.as_secs_f64()
        )
        .execute(&self.pool)
        .await?;
        let seconds: Option<Option<f64>> = sqlx::query_scalar!(
            "SELECT extract(epoch FROM retry_at - greatest(now(), retry_set_at))::float8 FROM destinations WHERE name = $1",
            destination
        )
        .fetch_optional(&self.pool)
        .await?;
        Ok(Duration::try_from_secs_f64(seconds.flatten().unwrap_or_default()).unwrap_or_default())
    }

    /// Checks the lease just before a message is sent, and clears the retry time.
    pub async fn begin_attempt(&self, lease: &Lease, destination: &str) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query!(
            "UPDATE destinations SET retry_at = NULL WHERE name = $1 AND retry_at IS NOT NULL",
            destination
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// Removes a delivered batch. The lease is not checked: the message was sent in any case, and
    /// recording that avoids a duplicate.
    pub async fn record_delivery(&self, destination: &str, batch: Option<&str>) -> Result<()> {
        sqlx::query!(
            "WITH sent AS (DELETE FROM outbox WHERE destination = $1 AND batch = $2)
             INSERT INTO destinations VALUES ($1, now())
             ON CONFLICT (name) DO UPDATE SET last_success = now(), error = NULL, revoked = false",
            destination,
            batch
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Splits a batch in half, and gives each half its own id.
    pub async fn split_batch(&self, destination: &str, batch: &str) -> Result<()> {
        sqlx::query!(
            "UPDATE outbox SET batch = batch || half
             FROM (SELECT id, ntile(2) OVER (ORDER BY id) AS half FROM outbox WHERE destination = $1 AND batch = $2) AS halves
             WHERE outbox.id = halves.id AND batch = $2",
            destination,
            batch
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Records a failed attempt. The `parked` batch, if any, is never retried.
    pub async fn record_failed_delivery(
        &self,
        destination: &str,
        cause: &str,
        revoked: bool,
        retry_after: Duration,
        parked: Option<&str>,
    ) -> Result<()> {
        sqlx::query!(
            "WITH parked AS (UPDATE outbox SET parked = $2 WHERE destination = $1 AND batch = $4)
             INSERT INTO destinations VALUES ($1, NULL, $2, $3, now() + make_interval(secs => $5), now())
             ON CONFLICT (name) DO UPDATE SET error = $2, revoked = $3, retry_at = excluded.retry_at, retry_set_at = now()",
            destination,
            cause,
            revoked,
            parked,
            retry_after.as_secs_f64()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// A page of the open, unsilenced findings that were sent to a destination, each with its
    /// confirmed severity and the time it opened. `after` is the previous [`Page::next`]. The total
    /// is not counted.
    pub async fn announced_to(
        &self,
        destination: &str,
        after: &str,
        limit: usize,
    ) -> Result<Page<(Timestamp, Finding)>> {
        let rows = sqlx::query!(
            r#"SELECT coalesce(opened_at, first_seen)
                    AS "opened!", id, body::text AS "body!", confirmed AS "confirmed!"
             FROM findings JOIN finding_documents USING (id)
             WHERE status = 'open' AND announced ? $1 AND silenced_until IS NULL AND id > $2 ORDER BY id LIMIT $3"#,
            destination,
            after,
            limit as i64 + 1
        )
        .fetch_all(&self.pool)
        .await?;
        let confirmed = |body: &str, severity: &str| {
            Ok(Finding {
                severity: severity.parse()?,
                ..json(body)?
            })
        };
        let items = rows.into_iter().map(|row| {
            let finding = if_decodable(confirmed(&row.body, &row.confirmed))?;
            Ok((
                row.id,
                finding.map(|finding| (row.opened.to_jiff(), finding)),
            ))
        });
        let items: Vec<(String, _)> = items.collect::<Result<_>>()?;
        Ok(Page::from_lookahead(items, limit, 0, |(id, _)| id.clone())
            .filter_map(|(_, finding)| finding))
    }

    /// The destinations whose last attempt failed, and that have alerts waiting or have rejected one
    /// within `rejected_within`. Each comes with its error.
    pub async fn failing_destinations(
        &self,
        names: &[&str],
        rejected_within: Duration,
    ) -> Result<Vec<(String, String)>> {
        let failing = sqlx::query!(
            r#"SELECT name, error AS "error!" FROM destinations WHERE name = ANY($1) AND error IS NOT NULL AND EXISTS (
                 SELECT FROM outbox WHERE destination = name
                 AND (parked IS NULL OR created_at > now() - make_interval(secs => $2)))"#,
            names as &[&str],
            rejected_within.as_secs_f64()
        );
        let failing = failing.fetch_all(&self.pool).await?.into_iter();
        Ok(failing.map(|row| (row.name, row.error)).collect())
    }

    pub async fn destination_health(&self, names: &[&str]) -> Result<Vec<DestinationHealth>> {
        let rows = sqlx::query!(
            r#"SELECT name AS "name!", last_success, error, coalesce(revoked, false) AS "revoked!",
                    waiting AS "waiting!", parked AS "parked!", oldest_waiting
             FROM unnest($1::text[]) AS _ (name) LEFT JOIN destinations USING (name), LATERAL (
                 SELECT count(*) - count(parked) AS waiting, count(parked) AS parked,
                        min(created_at) FILTER (WHERE parked IS NULL) AS oldest_waiting
                 FROM outbox WHERE destination = name) AS queue
             ORDER BY name"#,
            names as &[&str]
        )
        .fetch_all(&self.pool)
        .await?;
        let health = rows.into_iter().map(|row| DestinationHealth {
            name: row.name,
            healthy: row.error.is_none(),
            last_success: time(row.last_success),
            error: row.error,
            revoked: row.revoked,
            waiting: row.waiting,
            oldest_waiting: time(row.oldest_waiting),
            parked: row.parked,
        });
        Ok(health.collect())
    }
}

use std::time::Duration;

use sqlx::types::Json;
use zonedrift_model::Alert;

use crate::{Lease, Result, Store};

/// The alerts that a destination has yet to be sent, the oldest first.
#[derive(Default)]
pub struct Waiting {
    pub alerts: Vec<Alert>,
    ids: Vec<i64>,
}

impl Store {
    /// Nothing until the oldest has waited `group_wait`, so that those close behind it can join it.
    pub async fn waiting(&self, destination: &str, group_wait: Duration) -> Result<Waiting> {
        let rows: Vec<(i64, Json<Alert>)> = sqlx::query_as(
            "SELECT id, alert FROM outbox WHERE destination = $1 AND parked IS NULL AND (
                 SELECT created_at FROM outbox WHERE destination = $1 AND parked IS NULL ORDER BY id LIMIT 1
             ) + make_interval(secs => $2) <= now()
             ORDER BY id",
        )
        .bind(destination)
        .bind(group_wait.as_secs_f64())
        .fetch_all(&self.pool)
        .await?;
        let (ids, alerts) = rows.into_iter().map(|(id, Json(alert))| (id, alert)).unzip();
        Ok(Waiting { alerts, ids })
    }

    /// Not fenced: the message has gone whoever holds the lease now, and saying so saves a repeat.
    pub async fn delivered(&self, waiting: &Waiting) -> Result<()> {
        sqlx::query("DELETE FROM outbox WHERE id = ANY($1)")
            .bind(&waiting.ids)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn park(&self, lease: &Lease, waiting: &Waiting, reason: &str) -> Result<()> {
        let mut transaction = self.fenced(lease).await?;
        sqlx::query("UPDATE outbox SET parked = $2 WHERE id = ANY($1)")
            .bind(&waiting.ids)
            .bind(reason)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }
}

//! Leases, which decide which replica runs a job, and the fencing that rejects a former holder's
//! writes.

use std::time::Duration;

use sqlx::{Postgres, Transaction};

use crate::{Result, Store, StoreError};

/// The exclusive right to run one job. It expires unless renewed, and a takeover changes its
/// fencing token.
#[derive(Clone, Debug)]
pub struct Lease {
    name: String,
    pub(crate) token: i64,
}

impl Lease {
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Store {
    /// Returns `None` while another worker holds the lease. A lease that expires more than twice
    /// `term` from now predates a clock change, and counts as expired.
    pub async fn acquire(&self, name: &str, term: Duration) -> Result<Option<Lease>> {
        sqlx::query!(
            "INSERT INTO leases (name) SELECT $1 WHERE NOT EXISTS (SELECT FROM leases WHERE name = $1) ON CONFLICT DO NOTHING",
            name
        )
        .execute(&self.pool)
        .await?;
        let taken: Option<i64> = sqlx::query_scalar!(
            "UPDATE leases SET token = nextval('lease_tokens'), acquired_at = now(),
                 expires_at = now() + make_interval(secs => $2)
             WHERE name = (
                 SELECT name FROM leases
                 WHERE name = $1 AND expires_at NOT BETWEEN now() AND clock_timestamp() + make_interval(secs => 2 * $2::float8)
                 FOR UPDATE SKIP LOCKED)
             RETURNING token",
            name,
            term.as_secs_f64()
        )
        .fetch_optional(&self.pool)
        .await?;
        Ok(taken.map(|token| Lease {
            name: name.to_owned(),
            token,
        }))
    }

    /// Extends the lease, or fails with [`StoreError::LeaseLost`] if it was released or taken over.
    pub async fn renew(&self, lease: &Lease, term: Duration) -> Result<()> {
        let renewed = sqlx::query!(
            "UPDATE leases SET expires_at = now() + make_interval(secs => $3) WHERE name = $1 AND token = $2",
            &lease.name,
            lease.token,
            term.as_secs_f64()
        )
        .execute(&self.pool)
        .await?;
        if renewed.rows_affected() == 1 {
            Ok(())
        } else {
            Err(StoreError::LeaseLost)
        }
    }

    /// Also resets the token, so that a renewal still in flight cannot revive the released lease.
    pub async fn release(&self, lease: &Lease) -> Result<()> {
        sqlx::query!(
            "UPDATE leases SET token = 0, expires_at = '-infinity' WHERE name = $1 AND token = $2",
            &lease.name,
            lease.token
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Expires every lease, so that a restart after a crash need not wait. Only for a database that
    /// no other replica uses.
    pub async fn expire_leases(&self) -> Result<()> {
        sqlx::query!("UPDATE leases SET expires_at = '-infinity'")
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Begins a transaction that checks the lease's token, and blocks a takeover until it ends.
    pub(crate) async fn fenced(&self, lease: &Lease) -> Result<Transaction<'static, Postgres>> {
        let mut transaction = self.begin().await?;
        // `FOR KEY SHARE` blocks a takeover, but not our own renewals.
        let held = sqlx::query!(
            "SELECT token FROM leases WHERE name = $1 AND token = $2 FOR KEY SHARE",
            &lease.name,
            lease.token
        )
        .fetch_optional(&mut *transaction)
        .await?;
        held.map(|_| transaction).ok_or(StoreError::LeaseLost)
    }
}

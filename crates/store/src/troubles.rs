//! Blind sources and stuck locks, for as long as they last.

use jiff::Timestamp;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{Postgres, Row, Transaction};
use zonedrift_model::{Alert, TrackedTrouble, TroubleChange};

use crate::{Result, Store, outbox, understood};

impl Store {
    pub async fn troubles(&self) -> Result<Vec<TrackedTrouble>> {
        let rows = sqlx::query("SELECT body, announced FROM troubles ORDER BY kind, source");
        let tracked = |row: &PgRow| {
            let (Json(trouble), announced): (_, Vec<_>) =
                (row.try_get("body")?, row.try_get("announced")?);
            Ok(TrackedTrouble {
                trouble,
                announced: announced.into_iter().collect(),
            })
        };
        understood(rows.fetch_all(&self.pool).await?.iter().map(tracked))
    }
}

pub(crate) async fn save(
    transaction: &mut Transaction<'_, Postgres>,
    changes: &[TroubleChange],
    now: Timestamp,
) -> Result<()> {
    for TroubleChange {
        tracked: TrackedTrouble { trouble, announced },
        ended,
        notify,
    } in changes
    {
        let (statement, alert) = match ended {
            true => (
                "DELETE FROM troubles WHERE kind = $1 AND source = $2",
                Alert::TroubleEnded(trouble.clone()),
            ),
            false => (
                "INSERT INTO troubles VALUES ($1, $2, $3::json, $4)
                 ON CONFLICT (kind, source) DO UPDATE SET body = excluded.body, announced = $4",
                Alert::TroubleBegan(trouble.clone()),
            ),
        };
        sqlx::query(statement)
            .bind(<&str>::from(trouble.kind))
            .bind(&trouble.source)
            .bind(serde_json::to_string(trouble)?)
            .bind(Vec::from_iter(announced))
            .execute(&mut **transaction)
            .await?;
        let alerts: Vec<_> = notify
            .iter()
            .map(|destination| (destination.as_str(), &alert))
            .collect();
        outbox::add(transaction, &alerts, now).await?;
    }
    Ok(())
}

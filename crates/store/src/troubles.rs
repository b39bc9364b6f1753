//! Ongoing problems with sources: unreadable for too long, or locked for too long.

use jiff::Timestamp;
use sqlx::{Postgres, Transaction};
use zonedrift_model::{Alert, TrackedTrouble, TroubleChange};

use crate::{Result, Store, decodable_rows, json, outbox};

impl Store {
    pub async fn troubles(&self) -> Result<Vec<TrackedTrouble>> {
        let rows = sqlx::query!(
            r#"SELECT body::text AS "body!", announced FROM troubles ORDER BY kind, source"#
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        decodable_rows(rows.map(|row| {
            Ok(TrackedTrouble {
                trouble: json(&row.body)?,
                announced: row.announced.into_iter().collect(),
            })
        }))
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
        let kind = <&str>::from(trouble.kind);
        let source = &trouble.source;
        let alert = if *ended {
            sqlx::query!(
                "DELETE FROM troubles WHERE kind = $1 AND source = $2",
                kind,
                source
            )
            .execute(&mut **transaction)
            .await?;
            Alert::TroubleEnded(trouble.clone())
        } else {
            sqlx::query!(
                "INSERT INTO troubles VALUES ($1, $2, $3::text::json, $4)
                 ON CONFLICT (kind, source) DO UPDATE SET body = excluded.body, announced = $4",
                kind,
                source,
                serde_json::to_string(trouble)?,
                &Vec::from_iter(announced.iter().cloned())
            )
            .execute(&mut **transaction)
            .await?;
            Alert::TroubleBegan(trouble.clone())
        };
        let alerts: Vec<_> = notify
            .iter()
            .map(|destination| (destination.as_str(), &alert))
            .collect();
        outbox::add(transaction, &alerts, now).await?;
    }
    Ok(())
}

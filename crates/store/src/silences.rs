use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use zonedrift_model::{Matcher, Silence};

use crate::{Result, Store, understood};

impl Store {
    /// Those that have not expired, the newest first.
    pub async fn silences(&self) -> Result<Vec<Silence>> {
        let rows = sqlx::query("SELECT * FROM silences WHERE expires_at > now() ORDER BY id DESC");
        understood(rows.fetch_all(&self.pool).await?.iter().map(silence))
    }

    pub async fn add_silence(
        &self,
        matcher: &Matcher,
        comment: &str,
        expires_at: Timestamp,
        actor: &str,
    ) -> Result<Silence> {
        let mut transaction = self.begin().await?;
        let row = sqlx::query(
            "INSERT INTO silences (matcher, comment, created_by, expires_at) VALUES ($1::json, $2, $3, $4) RETURNING *",
        )
        .bind(serde_json::to_string(matcher)?)
        .bind(comment)
        .bind(actor)
        .bind(expires_at.to_sqlx())
        .fetch_one(&mut *transaction)
        .await?;
        let silence = silence(&row)?;
        crate::actions::commit_action(transaction, actor, "silence", &silence.id.to_string())
            .await?;
        Ok(silence)
    }

    /// Returns whether it was in force.
    pub async fn end_silence(&self, id: i64, actor: &str) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let ended = sqlx::query(
            "UPDATE silences SET expires_at = now() WHERE id = $1 AND expires_at > now()",
        );
        let was_in_force = ended
            .bind(id)
            .execute(&mut *transaction)
            .await?
            .rows_affected()
            > 0;
        if was_in_force {
            crate::actions::commit_action(transaction, actor, "end_silence", &id.to_string())
                .await?;
        }
        Ok(was_in_force)
    }
}

fn silence(row: &PgRow) -> Result<Silence> {
    let at = |column| row.try_get(column).map(jiff_sqlx::Timestamp::to_jiff);
    Ok(Silence {
        id: row.try_get("id")?,
        matcher: row.try_get::<Json<_>, _>("matcher")?.0,
        comment: row.try_get("comment")?,
        created_by: row.try_get("created_by")?,
        created_at: at("created_at")?,
        expires_at: at("expires_at")?,
    })
}

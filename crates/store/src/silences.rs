use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use zonedrift_model::{Matcher, Silence};

use crate::{Result, Store, decodable_rows, json};

/// What to do with a silence that the same person has just made in the same way.
#[derive(Clone, Copy, PartialEq)]
pub enum Duplicates {
    Allow,
    Merge,
}

impl Store {
    /// Lists the silences that were active at `since` or later, or else those active now, newest first.
    pub async fn silences(&self, since: Option<Timestamp>) -> Result<Vec<Silence>> {
        let rows = sqlx::query_as!(
            SilenceRow,
            r#"SELECT id, matcher::text AS "matcher!", comment, created_by, created_at, expires_at
               FROM silences WHERE expires_at > coalesce($1::timestamptz, now()) ORDER BY id DESC"#,
            since.map(ToSqlx::to_sqlx)
        );
        decodable_rows(rows.fetch_all(&self.pool).await?.into_iter().map(silence))
    }

    pub async fn add_silence(
        &self,
        matcher: &Matcher,
        comment: &str,
        expires_at: Timestamp,
        actor: &str,
        duplicates: Duplicates,
    ) -> Result<Silence> {
        let matcher = serde_json::to_string(matcher)?;
        let mut transaction = self.begin().await?;
        if duplicates == Duplicates::Merge {
            // The two requests of a double click may reach two replicas at once.
            sqlx::query!("SELECT FROM pg_advisory_xact_lock('silences'::regclass::integer, 0)")
                .execute(&mut *transaction)
                .await?;
            let same = sqlx::query_as!(
                SilenceRow,
                r#"SELECT id, matcher::text AS "matcher!", comment, created_by, created_at, expires_at FROM silences
                   WHERE (matcher::text, comment, created_by) = ($1, $2, $3)
                     AND expires_at BETWEEN $4::timestamptz - interval '1 minute' AND $4::timestamptz + interval '1 minute'"#,
                &matcher,
                comment,
                actor,
                expires_at.to_sqlx()
            );
            if let Some(row) = same.fetch_optional(&mut *transaction).await? {
                return silence(row);
            }
        }
        let row = sqlx::query_as!(
            SilenceRow,
            r#"INSERT INTO silences (matcher, comment, created_by, expires_at) VALUES ($1::text::json, $2, $3, $4)
               RETURNING id, matcher::text AS "matcher!", comment, created_by, created_at, expires_at"#,
            &matcher, comment,
            actor,
            expires_at.to_sqlx()
        )
        .fetch_one(&mut *transaction)
        .await?;
        let silence = silence(row)?;
        crate::actions::commit_action(transaction, actor, "silence", &silence.id.to_string())
            .await?;
        Ok(silence)
    }

    /// Expires a silence now. Returns whether it was active.
    pub async fn end_silence(&self, id: i64, actor: &str) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let was_active = sqlx::query!(
            "UPDATE silences SET expires_at = now() WHERE id = $1 AND expires_at > now()",
            id
        )
        .execute(&mut *transaction)
        .await?
        .rows_affected()
            > 0;
        if was_active {
            crate::actions::commit_action(transaction, actor, "end_silence", &id.to_string())
                .await?;
        }
        Ok(was_active)
    }
}

struct SilenceRow {
    id: i64,
    matcher: String,
    comment: String,
    created_by: String,
    created_at: jiff_sqlx::Timestamp,
    expires_at: jiff_sqlx::Timestamp,
}

fn silence(row: SilenceRow) -> Result<Silence> {
    Ok(Silence {
        id: row.id,
        matcher: json(&row.matcher)?,
        comment: row.comment,
        created_by: row.created_by,
        created_at: row.created_at.to_jiff(),
        expires_at: row.expires_at.to_jiff(),
    })
}

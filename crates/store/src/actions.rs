//! What people do through the API and the dashboard. Each is recorded with who did it.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::{Postgres, Transaction};
use utoipa::ToSchema;

use crate::{Result, Store};

/// This is public JSON.
#[derive(Debug, Serialize, ToSchema)]
pub struct Action {
    pub id: i64,
    pub at: Timestamp,
    /// The name of the token.
    pub actor: String,
    pub action: String,
    /// The id of the finding, silence or source.
    pub subject: String,
}

impl Store {
    /// Sets or withdraws the acknowledgement of an open finding. Returns whether there is such a one.
    pub async fn acknowledge(
        &self,
        id: &str,
        acknowledged: bool,
        comment: Option<&str>,
        actor: &str,
    ) -> Result<bool> {
        let event = if acknowledged {
            "acknowledged"
        } else {
            "unacknowledged"
        };
        let mut transaction = self.begin().await?;
        crate::lock_events(&mut transaction).await?;
        let is_open = sqlx::query_scalar!(r#"WITH changed AS (
                 UPDATE findings SET acknowledged_at = CASE WHEN $2 THEN now() END, acknowledged_by = CASE WHEN $2 THEN $3 END
                 WHERE id = $1 AND status = 'open' AND ($2 OR acknowledged_at IS NOT NULL) RETURNING id),
             told AS (
                 INSERT INTO events (finding_id, at, event, actor, note, body)
                 SELECT id, now(), $4, $3, $5, body FROM changed JOIN finding_documents USING (id))
             SELECT EXISTS (SELECT FROM findings WHERE id = $1 AND status = 'open') AS "is_open!""#, id, acknowledged, actor, event, comment)
        .fetch_one(&mut *transaction)
        .await?;
        if is_open {
            commit_action(
                transaction,
                actor,
                if acknowledged {
                    "acknowledge"
                } else {
                    "unacknowledge"
                },
                id,
            )
            .await?;
        }
        Ok(is_open)
    }

    /// Makes sources due at once. Asking again before a read has begun adds nothing. Returns those that exist.
    pub async fn ask_for_reads(&self, sources: &[String], actor: &str) -> Result<Vec<String>> {
        let mut transaction = self.begin().await?;
        let mut asked: Vec<String> = sqlx::query_scalar!("UPDATE sources SET reads_asked = reads_asked + 1
             WHERE id IN (SELECT id FROM sources WHERE id = ANY($1) ORDER BY id FOR UPDATE) RETURNING id", sources)
        .fetch_all(&mut *transaction)
        .await?;
        asked.sort();
        if let Some(source) = sources.first().filter(|_| !asked.is_empty()) {
            commit_action(transaction, actor, "poll", source).await?;
        }
        Ok(asked)
    }

    /// Forgets all that an unhealthy state declared. If it is still configured, it is watched afresh.
    /// Returns whether there was such a state.
    pub async fn retire(&self, state: &str, actor: &str) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let existed = sqlx::query!(
            "DELETE FROM sources WHERE id = $1 AND kind = 'state' AND failing_since IS NOT NULL",
            state
        )
        .execute(&mut *transaction)
        .await?
        .rows_affected()
            > 0;
        if existed {
            commit_action(transaction, actor, "retire", state).await?;
        }
        Ok(existed)
    }

    /// The newest first.
    pub async fn actions(&self, before: Option<i64>, limit: usize) -> Result<crate::Page<Action>> {
        let rows = sqlx::query!(
            "SELECT * FROM actions WHERE $1::bigint IS NULL OR id < $1 ORDER BY id DESC LIMIT $2",
            before,
            limit as i64 + 1
        )
        .fetch_all(&self.pool)
        .await?;
        let total = sqlx::query_scalar!(r#"SELECT count(*) AS "total!" FROM actions"#)
            .fetch_one(&self.pool)
            .await?;
        let actions = rows.into_iter().map(|row| Action {
            id: row.id,
            at: row.at.to_jiff(),
            actor: row.actor,
            action: row.action,
            subject: row.subject,
        });
        Ok(crate::Page::cut(actions.collect(), limit, total, |last| {
            last.id.to_string()
        }))
    }
}

/// Records the action, and commits it together with its effect.
pub(crate) async fn commit_action(
    mut transaction: Transaction<'_, Postgres>,
    actor: &str,
    action: &str,
    subject: &str,
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO actions (actor, action, subject) VALUES ($1, $2, $3)",
        actor,
        action,
        subject
    )
    .execute(&mut *transaction)
    .await?;
    Ok(transaction.commit().await?)
}

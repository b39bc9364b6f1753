//! What people do through the API and the dashboard. Each is recorded with who did it.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::{Postgres, Transaction};
use utoipa::ToSchema;

use crate::{Result, Store};

/// A change that a user made through the API or the dashboard.
#[derive(Debug, Serialize, ToSchema)]
pub struct Action {
    pub id: i64,
    pub at: Timestamp,
    /// The name of the API token that was used.
    pub actor: String,
    pub action: String,
    /// The id of the finding, silence or source.
    pub subject: String,
}

impl Store {
    /// Returns `false` if no open finding has this id.
    pub async fn acknowledge(&self, id: &str, comment: Option<&str>, actor: &str) -> Result<bool> {
        self.set_acknowledged(id, true, comment, actor).await
    }

    /// Returns `false` if no open finding has this id.
    pub async fn unacknowledge(&self, id: &str, actor: &str) -> Result<bool> {
        self.set_acknowledged(id, false, None, actor).await
    }

    async fn set_acknowledged(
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
        let is_open = sqlx::query_scalar!(
            r#"WITH changed AS (
                 UPDATE findings SET acknowledged_at = CASE WHEN $2 THEN now() END, acknowledged_by = CASE WHEN $2 THEN $3 END
                 WHERE id = $1 AND status = 'open' AND ($2 OR acknowledged_at IS NOT NULL) RETURNING id),
             told AS (
                 INSERT INTO events (finding_id, at, event, actor, note, body)
                 SELECT id, now(), $4, $3, $5, body FROM changed JOIN finding_documents USING (id))
             SELECT EXISTS (SELECT FROM findings WHERE id = $1 AND status = 'open') AS "is_open!""#,
            id,
            acknowledged,
            actor,
            event,
            comment
        )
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

    /// Makes the sources due now, and returns those that exist. Requests that arrive before a read
    /// begins share that read.
    pub async fn request_reads(&self, sources: &[String], actor: &str) -> Result<Vec<String>> {
        let mut transaction = self.begin().await?;
        let mut asked: Vec<String> = sqlx::query_scalar!(
            "UPDATE sources SET reads_asked = reads_asked + 1
             WHERE id IN (SELECT id FROM sources WHERE id = ANY($1) ORDER BY id FOR UPDATE) RETURNING id",
            sources
        )
        .fetch_all(&mut *transaction)
        .await?;
        asked.sort();
        if let Some(source) = sources.first().filter(|_| !asked.is_empty()) {
            commit_action(transaction, actor, "poll", source).await?;
        }
        Ok(asked)
    }

    /// Deletes an unhealthy state's source and snapshot. If the config still names the state, it is
    /// added again as a new source. Returns whether such a state existed.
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

    /// Lists the audit trail, newest first.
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
        Ok(crate::Page::from_lookahead(
            actions.collect(),
            limit,
            total,
            |last| last.id.to_string(),
        ))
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

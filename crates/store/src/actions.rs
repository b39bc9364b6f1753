//! What people do through the API and the dashboard. Each is recorded with who did it.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::{Postgres, Transaction};
use utoipa::ToSchema;
use zonedrift_model::{Alert, LabelSelector, Remark};

use crate::{Result, Store, filters, json, outbox};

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

/// An acknowledgement to make.
pub struct Acknowledging<'a> {
    pub comment: Option<&'a str>,
    /// Whether it takes the place of an earlier one.
    pub replaces: bool,
}

/// What became of an acknowledgement or its withdrawal.
#[derive(PartialEq)]
pub enum ActionOutcome {
    Done,
    NotOpen,
    AlreadyAcknowledged,
}

impl Store {
    /// Acknowledges a finding or, with `None`, withdraws that. Of the destinations that were alerted
    /// about it, those among `followers` are told.
    pub async fn set_acknowledged(
        &self,
        id: &str,
        acknowledging: Option<Acknowledging<'_>>,
        actor: &str,
        followers: &[&str],
    ) -> Result<ActionOutcome> {
        let mut transaction = self.begin().await?;
        crate::lock_events(&mut transaction).await?;
        let open = sqlx::query!(
            r#"SELECT acknowledged_by, body::text AS "body!",
                   (SELECT note FROM events WHERE finding_id = $1 AND event = 'acknowledged' ORDER BY id DESC LIMIT 1),
                   ARRAY(SELECT name FROM jsonb_object_keys(announced) AS name WHERE name = ANY($2)) AS "followers!"
               FROM findings JOIN finding_documents USING (id) WHERE id = $1 AND status = 'open'"#,
            id, followers as &[&str]
        ).fetch_optional(&mut *transaction).await?;
        let Some(open) = open else {
            return Ok(ActionOutcome::NotOpen);
        };

        let comment = acknowledging.as_ref().and_then(|new| new.comment);
        let (remark, mut note) = match (&acknowledging, open.acknowledged_by.as_deref()) {
            // A repeated request, as from a double click, changes nothing.
            (None, None) => return Ok(ActionOutcome::Done),
            (Some(_), Some(earlier)) if (earlier, open.note.as_deref()) == (actor, comment) => {
                return Ok(ActionOutcome::Done);
            }
            (
                Some(Acknowledging {
                    replaces: false, ..
                }),
                Some(_),
            ) => return Ok(ActionOutcome::AlreadyAcknowledged),
            (Some(_), Some(earlier)) if earlier != actor => (
                Remark::Acknowledged,
                format!("{actor}, taking over from {earlier}"),
            ),
            (Some(_), _) => (Remark::Acknowledged, actor.to_owned()),
            (None, Some(_)) => (Remark::Unacknowledged, actor.to_owned()),
        };
        let at = sqlx::query_scalar!(
            "WITH changed AS (
                 UPDATE findings SET acknowledged_at = CASE WHEN $2 THEN now() END, acknowledged_by = CASE WHEN $2 THEN $3 END
                 WHERE id = $1
             )
             INSERT INTO events (finding_id, at, event, actor, note, body)
             SELECT id, now(), $4, $3, $5, body FROM finding_documents WHERE id = $1 RETURNING at",
            id, acknowledging.is_some(), actor, <&str>::from(remark), comment
        ).fetch_one(&mut *transaction).await?;

        note.extend(comment.map(|comment| format!(": {comment}")));
        let alert = Alert::Remark {
            remark,
            finding: json(&open.body)?,
            note,
        };
        let alerts = Vec::from_iter(
            open.followers
                .iter()
                .map(|destination| (destination.as_str(), &alert)),
        );
        outbox::add(&mut transaction, &alerts, at.to_jiff()).await?;
        let action = if acknowledging.is_some() {
            "acknowledge"
        } else {
            "unacknowledge"
        };
        commit_action(transaction, actor, action, id).await?;
        Ok(ActionOutcome::Done)
    }

    /// Makes the sources due now, and returns those that exist and have the labels. Nothing is done
    /// unless the first is among them. Requests that arrive before a read begins share that read.
    pub async fn request_reads(
        &self,
        sources: &[String],
        labels: &LabelSelector,
        actor: &str,
    ) -> Result<Vec<String>> {
        let mut transaction = self.begin().await?;
        let mut asked: Vec<String> = sqlx::query_scalar!(
            "UPDATE sources SET reads_asked = reads_asked + 1
             WHERE id IN (SELECT id FROM sources WHERE id = ANY($1) AND has_labels(label_sets, $2) ORDER BY id FOR UPDATE)
             RETURNING id", sources, filters::labels(labels)
        )
        .fetch_all(&mut *transaction)
        .await?;
        asked.sort();
        let Some(source) = sources.first().filter(|first| asked.contains(first)) else {
            return Ok(Vec::new());
        };
        commit_action(transaction, actor, "poll", source).await?;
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

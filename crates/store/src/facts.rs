//! What the latest evaluation found besides findings, kept so that any replica can serve it.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::{Lease, Page, Result, Store};

/// Bounds the copies that a statement needs.
const FACTS_PER_STATEMENT: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Ignored,
    Equivalences,
    Certificates,
    Zones,
    /// One fact, which says what is not compared although that is no error.
    Unchecked,
}

#[derive(Hash)]
pub struct Fact {
    /// Facts are listed in the order of their ids.
    pub id: String,
    /// What they are counted and filtered by.
    pub category: String,
    pub json: String,
}

pub struct FactQuery<'a> {
    /// The last word of the id, which is the thing's own where the rest gives the order.
    pub last_word: Option<&'a str>,
    pub category: Option<&'a str>,
    pub after: Option<&'a str>,
    pub limit: usize,
}

impl FactQuery<'_> {
    pub const ALL: Self = Self {
        last_word: None,
        category: None,
        after: None,
        limit: i32::MAX as usize,
    };
}

impl Store {
    /// Makes a topic's facts exactly these, and rewrites only those that differ.
    pub async fn set_facts(&self, lease: &Lease, topic: Topic, facts: &[Fact]) -> Result<()> {
        let column = |facts: &[Fact], pick: fn(&Fact) -> &str| {
            Vec::from_iter(facts.iter().map(|fact| crate::without_nul(pick(fact))))
        };
        let (topic, mut transaction) = (<&str>::from(topic), self.fenced(lease).await?);
        let drop_others = sqlx::query(
            "DELETE FROM facts WHERE topic = $1 AND NOT EXISTS (
                 SELECT FROM unnest($2::text[]) AS wanted (id) WHERE wanted.id COLLATE \"C\" = facts.id)",
        );
        drop_others
            .bind(topic)
            .bind(column(facts, |fact| &fact.id))
            .execute(&mut *transaction)
            .await?;
        for facts in facts.chunks(FACTS_PER_STATEMENT) {
            sqlx::query(
                "INSERT INTO facts
                 SELECT DISTINCT ON (id) $1::text, id, category, body
                 FROM unnest($2::text[], $3::text[], $4::text[]) AS wanted (id, category, body)
                 WHERE (SELECT (category, body) = (wanted.category, wanted.body) FROM facts
                        WHERE topic = $1 AND id = wanted.id COLLATE \"C\") IS NOT TRUE
                 ON CONFLICT (topic, id) DO UPDATE SET category = excluded.category, body = excluded.body",
            )
            .bind(topic)
            .bind(column(facts, |fact| &fact.id))
            .bind(column(facts, |fact| &fact.category))
            .bind(column(facts, |fact| &fact.json))
            .execute(&mut *transaction)
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn facts<T: DeserializeOwned>(
        &self,
        topic: Topic,
        query: &FactQuery<'_>,
    ) -> Result<Page<T>> {
        let (total, ids, bodies): (i64, Vec<String>, Vec<String>) = sqlx::query_as(
            "WITH matching AS NOT MATERIALIZED (
                 SELECT id, body FROM facts
                 WHERE topic = $1 AND ($2::text IS NULL OR right(id, length($2) + 1) = ' ' || $2)
                       AND ($3::text IS NULL OR category = $3)),
             page AS (SELECT * FROM matching WHERE $4::text IS NULL OR id > $4 ORDER BY id LIMIT $5)
             SELECT (SELECT count(*) FROM matching), array(SELECT id FROM page ORDER BY id),
                    array(SELECT body FROM page ORDER BY id)",
        )
        .bind(<&str>::from(topic))
        .bind(query.last_word)
        .bind(query.category)
        .bind(query.after)
        .bind(query.limit as i64 + 1)
        .persistent(false)
        .fetch_one(&self.pool)
        .await?;
        let page = Page::cut(
            ids.into_iter().zip(bodies).collect(),
            query.limit,
            total,
            |(id, _)| id.clone(),
        );
        // One that an older version wrote is replaced by the next evaluation.
        Ok(page.filter_map(|(_, body)| serde_json::from_str(&body).ok()))
    }

    /// Those whose ids start with any of the prefixes.
    pub async fn facts_starting_with<T: DeserializeOwned>(
        &self,
        topic: Topic,
        prefixes: &[String],
    ) -> Result<Vec<T>> {
        let bodies = sqlx::query_scalar::<_, String>(
            "SELECT unnest(ARRAY(SELECT body FROM facts WHERE topic = $1 AND id >= prefix AND id < prefix || $3))
             FROM unnest($2::text[]) AS prefix",
        );
        let bodies = bodies
            .bind(<&str>::from(topic))
            .bind(prefixes)
            .bind(char::MAX.to_string());
        let bodies = bodies.persistent(false).fetch_all(&self.pool).await?;
        Ok(bodies
            .iter()
            .filter_map(|body| serde_json::from_str(body).ok())
            .collect())
    }

    pub async fn fact_counts(&self, topic: Topic) -> Result<BTreeMap<String, i64>> {
        let counts = sqlx::query_as(
            "SELECT category, count(*) FROM facts WHERE topic = $1 GROUP BY category",
        );
        Ok(counts
            .bind(<&str>::from(topic))
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .collect())
    }
}

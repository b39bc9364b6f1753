//! An evaluation's results other than findings: what is ignored, equivalent or not compared. These
//! items have no ids, so each is stored as JSON under a sort key.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zonedrift_model::overview::Unchecked;
use zonedrift_model::{Equivalence, Ignored, IgnoredBy, RecordKey, ZoneId, digest};

use crate::{Lease, Page, Result, Store, decodable_rows, json, without_nul};

/// Limits the memory that one statement's parameters take.
const FACTS_PER_STATEMENT: usize = 1000;

/// Which list a row of the `facts` table belongs to.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Ignored,
    Equivalences,
    /// A single row that lists what is not compared, such as unsupported resource types.
    Unchecked,
}

struct Fact {
    id: String,
    /// What facts are counted and filtered by.
    category: String,
    body: String,
}

impl Fact {
    /// `order` is truncated, because Postgres limits the size of an index key.
    fn new(order: &str, category: &str, body: &impl Serialize) -> Result<Self> {
        let body = serde_json::to_string(body)?;
        Ok(Self {
            id: without_nul(&format!("{order:.400} {}", digest(&[body.as_bytes()]))),
            category: category.to_owned(),
            body,
        })
    }
}

impl Store {
    pub async fn set_ignored(&self, lease: &Lease, ignored: &[Arc<Ignored>]) -> Result<()> {
        let facts = ignored.iter().map(|each| {
            let zone = each
                .finding
                .zone
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            Fact::new(
                &format!("{zone} {}", each.finding.title()),
                each.ignored_by.into(),
                each,
            )
        });
        self.set_facts(lease, Topic::Ignored, facts.collect::<Result<_>>()?)
            .await
    }

    pub async fn set_equivalences(
        &self,
        lease: &Lease,
        equivalences: &[Arc<Equivalence>],
    ) -> Result<()> {
        let facts = equivalences.iter().map(|each| {
            Fact::new(
                &format!("{} {}", each.state, each.address),
                &each.rule,
                each,
            )
        });
        self.set_facts(lease, Topic::Equivalences, facts.collect::<Result<_>>()?)
            .await
    }

    pub async fn set_unchecked(&self, lease: &Lease, unchecked: &Unchecked) -> Result<()> {
        let fact = Fact {
            id: "unchecked".into(),
            category: String::new(),
            body: serde_json::to_string(unchecked)?,
        };
        self.set_facts(lease, Topic::Unchecked, vec![fact]).await
    }

    /// `after` is the [`Page::next`] of the page before.
    pub async fn ignored(
        &self,
        by: Option<IgnoredBy>,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<Ignored>> {
        self.facts(Topic::Ignored, by.map(Into::into), after, limit)
            .await
    }

    /// `after` is the [`Page::next`] of the page before.
    pub async fn equivalences(
        &self,
        rule: Option<&str>,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<Equivalence>> {
        self.facts(Topic::Equivalences, rule, after, limit).await
    }

    pub async fn unchecked(&self) -> Result<Unchecked> {
        let mut page = self.facts(Topic::Unchecked, None, None, 1).await?;
        Ok(page.items.pop().unwrap_or_default())
    }

    /// The ignored findings about these records. It matches by prefix, so it may return others too.
    pub async fn ignored_in_zone(&self, zone: &ZoneId, keys: &[RecordKey]) -> Result<Vec<Ignored>> {
        // A fact's id holds only the start of a long title.
        let prefixes = Vec::from_iter(
            keys.iter()
                .map(|key| format!("{zone} {:.200}", key.to_string())),
        );
        let bodies = sqlx::query_scalar!(
            r#"SELECT unnest(ARRAY(SELECT body FROM facts WHERE topic = $1 AND id >= prefix AND id < prefix || $3)) AS "body!"
               FROM unnest($2::text[]) AS prefix"#,
            <&str>::from(Topic::Ignored),
            &prefixes,
            char::MAX.to_string()
        );
        let bodies = bodies.persistent(false).fetch_all(&self.pool).await?;
        decodable_rows(bodies.iter().map(|body| json(body)))
    }

    /// Counts equivalences by rule, or ignored findings by `ignored_by`.
    pub async fn fact_counts(&self, topic: Topic) -> Result<BTreeMap<String, i64>> {
        let counts = sqlx::query!(
            r#"SELECT category, count(*) AS "count!" FROM facts WHERE topic = $1 GROUP BY category"#,
            <&str>::from(topic)
        );
        let counts = counts.fetch_all(&self.pool).await?.into_iter();
        Ok(counts.map(|row| (row.category, row.count)).collect())
    }

    /// Replaces a topic's rows, writing only those that changed.
    async fn set_facts(&self, lease: &Lease, topic: Topic, facts: Vec<Fact>) -> Result<()> {
        fn column(facts: &[Fact], pick: fn(&Fact) -> &str) -> Vec<&str> {
            facts.iter().map(pick).collect()
        }
        let topic = <&str>::from(topic);
        let mut transaction = self.fenced(lease).await?;
        sqlx::query!(
            r#"DELETE FROM facts WHERE topic = $1 AND NOT EXISTS (
                   SELECT FROM unnest($2::text[]) AS wanted (id) WHERE wanted.id COLLATE "C" = facts.id)"#,
            topic,
            column(&facts, |fact| &fact.id) as Vec<&str>
        )
        .execute(&mut *transaction)
        .await?;
        for facts in facts.chunks(FACTS_PER_STATEMENT) {
            sqlx::query!(
                r#"INSERT INTO facts
                   SELECT DISTINCT ON (id) $1::text, id, category, body
                   FROM unnest($2::text[], $3::text[], $4::text[]) AS wanted (id, category, body)
                   WHERE (SELECT (category, body) = (wanted.category, wanted.body) FROM facts
                          WHERE topic = $1 AND id = wanted.id COLLATE "C") IS NOT TRUE
                   ON CONFLICT (topic, id) DO UPDATE SET category = excluded.category, body = excluded.body"#,
                topic,
                column(facts, |fact| &fact.id) as Vec<&str>,
                column(facts, |fact| &fact.category) as Vec<&str>,
                column(facts, |fact| &fact.body) as Vec<&str>
            )
            .execute(&mut *transaction)
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn facts<T: DeserializeOwned>(
        &self,
        topic: Topic,
        category: Option<&str>,
        after: Option<String>,
        limit: usize,
    ) -> Result<Page<T>> {
        let found = sqlx::query!(
            r#"WITH matching AS NOT MATERIALIZED (
                   SELECT id, body FROM facts WHERE topic = $1 AND ($2::text IS NULL OR category = $2)),
               page AS (SELECT * FROM matching WHERE id > $3 ORDER BY id LIMIT $4)
               SELECT (SELECT count(*) FROM matching) AS "total!", array(SELECT id FROM page ORDER BY id) AS "ids!",
                      array(SELECT body FROM page ORDER BY id) AS "bodies!""#,
            <&str>::from(topic),
            category,
            after.unwrap_or_default(),
            limit as i64 + 1
        )
        .fetch_one(&self.pool)
        .await?;
        let facts = found.ids.into_iter().zip(found.bodies).collect();
        let page = Page::from_lookahead(facts, limit, found.total, |(id, _)| id.clone());
        // Skip rows that another version wrote in a different format. The next evaluation replaces
        // them.
        Ok(page.filter_map(|(_, body)| json(&body).ok()))
    }
}

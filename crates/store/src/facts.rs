//! An evaluation's results other than findings: what is ignored, equivalent or not compared. These
//! items have no ids, so each is stored as JSON under a sort key.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zonedrift_model::overview::Unchecked;
use zonedrift_model::{
    DnsName, Equivalence, Ignored, LabelSelector, LabelSets, Labels, RecordKey, Search,
    TerraformCoverage, ZoneId, digest,
};

use crate::{
    Lease, Page, Result, Store, decodable_rows, filters, json, search_text, without_nul,
    without_nul_in,
};

/// Only this many rows are held in memory at once.
const FACTS_PER_STATEMENT: usize = 1000;

/// Which list a row of the `facts` table belongs to.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Ignored,
    Equivalences,
    /// A single row that lists what is not compared, such as unsupported resource types.
    Unchecked,
    /// A single row that says how much is under Terraform.
    Coverage,
}

/// Selects a page of ignored findings or equivalences.
#[derive(Default)]
pub struct FactQuery<'a> {
    /// An `ignored_by`, or a rule's id.
    pub category: Option<&'a str>,
    pub labels: LabelSelector,
    pub search: Option<Search>,
    /// The [`Page::next`] of the page before.
    pub after: Option<String>,
    pub limit: usize,
}

#[derive(Default, Serialize)]
struct Fact {
    id: String,
    /// What facts are counted and filtered by.
    category: String,
    body: String,
    label_sets: LabelSets,
    name: String,
    search: String,
}

impl Fact {
    /// `order` is truncated, because Postgres limits the size of an index key.
    fn new(
        order: &str,
        category: &str,
        name: Option<&DnsName>,
        body: &impl Serialize,
    ) -> Result<Self> {
        let body = serde_json::to_string(body)?;
        Ok(Self {
            id: without_nul(&format!("{order:.400} {}", digest(&[body.as_bytes()]))),
            category: category.to_owned(),
            body,
            name: name.map(ToString::to_string).unwrap_or_default(),
            ..Self::default()
        })
    }
}

impl Store {
    pub async fn set_ignored(&self, lease: &Lease, ignored: &[Arc<Ignored>]) -> Result<()> {
        self.set_facts(lease, Topic::Ignored, ignored, |each| {
            let finding = &each.finding;
            let zone = finding
                .zone
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            let name = finding.domain.as_ref().or(finding.name.as_ref());
            let words = [
                search_text::of_finding(finding),
                finding.id.to_string(),
                each.reason.clone(),
            ];
            Ok(Fact {
                label_sets: finding.label_sets(),
                search: search_text::searchable(&words),
                ..Fact::new(
                    &format!("{zone} {}", finding.title()),
                    each.ignored_by.into(),
                    name,
                    each,
                )?
            })
        })
        .await
    }

    /// `labels` has those of each state.
    pub async fn set_equivalences(
        &self,
        lease: &Lease,
        equivalences: &[Arc<Equivalence>],
        labels: &HashMap<String, Labels>,
    ) -> Result<()> {
        self.set_facts(lease, Topic::Equivalences, equivalences, |each| {
            Ok(Fact {
                label_sets: labels.get(&each.state).cloned().into_iter().collect(),
                search: search_text::of_equivalence(each),
                ..Fact::new(
                    &format!("{} {}", each.state, each.address),
                    &each.rule,
                    each.name.as_ref(),
                    each,
                )?
            })
        })
        .await
    }

    pub async fn set_unchecked(&self, lease: &Lease, unchecked: &Unchecked) -> Result<()> {
        self.set_only_fact(lease, Topic::Unchecked, unchecked).await
    }

    pub async fn set_terraform_coverage(
        &self,
        lease: &Lease,
        coverage: &TerraformCoverage,
    ) -> Result<()> {
        self.set_only_fact(lease, Topic::Coverage, coverage).await
    }

    async fn set_only_fact(
        &self,
        lease: &Lease,
        topic: Topic,
        body: &impl Serialize,
    ) -> Result<()> {
        self.set_facts(lease, topic, &[body], |body| {
            Ok(Fact {
                id: <&str>::from(topic).into(),
                body: serde_json::to_string(body)?,
                ..Fact::default()
            })
        })
        .await
    }

    pub async fn ignored(&self, query: FactQuery<'_>) -> Result<Page<Ignored>> {
        self.facts(Topic::Ignored, query).await
    }

    pub async fn equivalences(&self, query: FactQuery<'_>) -> Result<Page<Equivalence>> {
        self.facts(Topic::Equivalences, query).await
    }

    pub async fn unchecked(&self) -> Result<Unchecked> {
        self.only_fact(Topic::Unchecked).await
    }

    pub async fn terraform_coverage(&self) -> Result<TerraformCoverage> {
        self.only_fact(Topic::Coverage).await
    }

    async fn only_fact<T: DeserializeOwned + Default>(&self, topic: Topic) -> Result<T> {
        let mut page = self
            .facts(
                topic,
                FactQuery {
                    limit: 1,
                    ..FactQuery::default()
                },
            )
            .await?;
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
    pub async fn fact_counts(
        &self,
        topic: Topic,
        labels: &LabelSelector,
    ) -> Result<BTreeMap<String, i64>> {
        let counts = sqlx::query!(
            r#"SELECT category, count(*) AS "count!" FROM facts WHERE topic = $1 AND has_labels(label_sets, $2)
               GROUP BY category"#,
            <&str>::from(topic),
            filters::labels(labels)
        );
        let counts = counts.fetch_all(&self.pool).await?.into_iter();
        Ok(counts.map(|row| (row.category, row.count)).collect())
    }

    /// Replaces a topic's rows, writing only those that changed.
    async fn set_facts<T>(
        &self,
        lease: &Lease,
        topic: Topic,
        items: &[T],
        to_fact: impl Fn(&T) -> Result<Fact>,
    ) -> Result<()> {
        let topic = <&str>::from(topic);
        let mut transaction = self.fenced(lease).await?;
        let mut ids = Vec::with_capacity(items.len());
        for items in items.chunks(FACTS_PER_STATEMENT) {
            let facts = items.iter().map(&to_fact).collect::<Result<Vec<_>>>()?;
            ids.extend(facts.iter().map(|fact| fact.id.clone()));
            sqlx::query!(
                r#"INSERT INTO facts SELECT DISTINCT ON (id) $1::text, wanted.*
                   FROM jsonb_to_recordset($2)
                       AS wanted (id text, category text, body text, label_sets jsonb, name text, search text)
                   WHERE (
                       SELECT (body, label_sets, search) = (wanted.body, wanted.label_sets, wanted.search)
                       FROM facts WHERE topic = $1 AND id = wanted.id COLLATE "C"
                   ) IS NOT TRUE
                   ON CONFLICT (topic, id) DO UPDATE SET category = excluded.category, body = excluded.body,
                       label_sets = excluded.label_sets, name = excluded.name, search = excluded.search"#,
                topic, without_nul_in(serde_json::to_value(facts)?)
            )
            .execute(&mut *transaction)
            .await?;
        }
        sqlx::query!(
            r#"DELETE FROM facts WHERE topic = $1 AND NOT EXISTS (
                   SELECT FROM unnest($2::text[]) AS wanted (id) WHERE wanted.id COLLATE "C" = facts.id)"#,
            topic, &ids
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    async fn facts<T: DeserializeOwned>(
        &self,
        topic: Topic,
        query: FactQuery<'_>,
    ) -> Result<Page<T>> {
        let FactQuery {
            category,
            labels,
            search,
            after,
            limit,
        } = query;
        let names = Vec::from_iter(search.iter().flat_map(Search::spellings));
        // A position is an id. That of an exact match starts with a character that sorts first.
        let found = sqlx::query!(
            r#"WITH matching AS NOT MATERIALIZED (
                   SELECT CASE WHEN $6::text[] IS NOT NULL AND name = ANY($7) THEN chr(1) || id ELSE id END AS id, body
                   FROM facts
                   WHERE topic = $1 AND ($2::text IS NULL OR category = $2) AND has_labels(label_sets, $5)
                     AND ($6 IS NULL OR search LIKE ANY($6))
               ), page AS (
                   SELECT * FROM matching WHERE id > $3 ORDER BY id LIMIT $4
               )
               SELECT (SELECT count(*) FROM matching) AS "total!",
                   array(SELECT id FROM page ORDER BY id) AS "ids!", array(SELECT body FROM page ORDER BY id) AS "bodies!""#,
            <&str>::from(topic), category, after.unwrap_or_default(), limit as i64 + 1, filters::labels(&labels),
            search.as_ref().map(filters::containing) as Option<Vec<String>>, &names as &[&str]
        ).fetch_one(&self.pool)
        .await?;
        let facts = found.ids.into_iter().zip(found.bodies).collect();
        let page = Page::from_lookahead(facts, limit, found.total, |(id, _)| id.clone());
        // Skip rows that another version wrote in a different format. The next evaluation replaces
        // them.
        Ok(page.filter_map(|(_, body)| json(&body).ok()))
    }
}

//! Findings as the API shows them.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{Postgres, QueryBuilder, Row};
use utoipa::ToSchema;
use zonedrift_model::{Attribution, Finding, Kind, Provider, Resolution, Severity, Status};

use crate::attributions::OF_FINDING;
use crate::{Page, Result, Store, if_decodable, time};

/// A finding must match every filter that is set. A list matches if any of its values does.
#[derive(Clone, Debug, Default)]
pub struct FindingFilter {
    pub id: Vec<String>,
    /// Titles, as returned by [`Finding::title`].
    pub title: Vec<String>,
    pub status: Vec<Status>,
    pub kind: Vec<Kind>,
    pub severity: Vec<Severity>,
    pub provider: Vec<Provider>,
    /// Zone ids or names.
    pub zone: Vec<String>,
    pub state: Vec<String>,
    pub text: Option<String>,
    /// First seen from this time on.
    pub since: Option<Timestamp>,
    /// First seen before this time.
    pub until: Option<Timestamp>,
    pub acknowledged: Option<bool>,
    pub silenced: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    /// In the order in which they were first seen.
    #[default]
    Oldest,
    Newest,
    /// The worst first.
    Severity,
    Name,
}

/// A page cursor: the sort keys of the last finding on the previous page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    sort: Sort,
    seq: i64,
    rank: i16,
    title: String,
}

impl Position {
    /// Returns `None` if the cursor is malformed, or was made for another sort order.
    pub fn parse(text: &str, sort: Sort) -> Option<Self> {
        serde_json::from_str(text)
            .ok()
            .filter(|position: &Self| position.sort == sort && !position.title.contains('\0'))
    }
}

/// A finding with its status, timestamps and acknowledgement.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct StoredFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub status: Status,
    /// A source that it depends on cannot be read, so this is its last known status.
    pub stale: bool,
    /// It has come back soon after being resolved, so it must stay clear for longer to resolve again.
    pub flapping: bool,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub resolved_at: Option<Timestamp>,
    pub resolution: Option<Resolution>,
    pub acknowledged_at: Option<Timestamp>,
    pub acknowledged_by: Option<String>,
    pub silenced_until: Option<Timestamp>,
    /// Who changed the record, if attribution is on.
    pub attribution: Option<Attribution>,
}

/// The severity as stored in the `rank` column, which sorts the worst first.
pub(crate) fn rank(severity: Severity) -> i16 {
    match severity {
        Severity::Critical => 0,
        Severity::Warning => 1,
        Severity::Info => 2,
    }
}

/// Truncates a title: Postgres limits an index row to 2,704 bytes, and a resource address can be
/// any length.
pub(crate) fn indexed_title(title: &str) -> String {
    title
        .chars()
        .filter(|each| *each != '\0')
        .take(400)
        .collect()
}

impl Store {
    pub async fn finding(&self, id: &str) -> Result<Option<StoredFinding>> {
        let filter = FindingFilter {
            id: vec![id.to_owned()],
            ..FindingFilter::default()
        };
        Ok(self
            .findings(&filter, Sort::Oldest, None, 1)
            .await?
            .items
            .pop())
    }

    /// Lists findings. A single statement returns the page and the total, so the two are
    /// consistent.
    pub async fn findings(
        &self,
        filter: &FindingFilter,
        sort: Sort,
        after: Option<&Position>,
        limit: usize,
    ) -> Result<Page<StoredFinding>> {
        let mut sql = page_query(filter, sort, after, limit);
        // Do not cache the statement: a generic query plan would ignore how selective most filters
        // are.
        let mut rows = sql.build().persistent(false).fetch_all(&self.pool).await?;
        let total = rows.first().map_or(Ok(0), |row| row.try_get("total"))?;
        rows.retain(|row| matches!(row.try_get::<Option<i64>, _>("seq"), Ok(Some(_))));
        let items = rows
            .iter()
            .map(|row| Ok((if_decodable(stored(row))?, position(row, sort)?)));
        let page = Page::from_lookahead(
            items.collect::<Result<_>>()?,
            limit,
            total,
            |(_, position)| serde_json::to_string(position).unwrap_or_default(),
        );
        Ok(page.filter_map(|(finding, _)| finding))
    }
}

/// This query is built from the filters and the sort order, so sqlx cannot check it at compile
/// time.
///
/// Every row includes the total. An empty page returns one row with only the total.
fn page_query(
    filter: &FindingFilter,
    sort: Sort,
    after: Option<&Position>,
    limit: usize,
) -> QueryBuilder<Postgres> {
    let (key, order) = match sort {
        Sort::Oldest => ("seq", "seq"),
        Sort::Newest => ("seq", "seq DESC"),
        Sort::Severity => ("rank, seq", "rank, seq"),
        Sort::Name => ("title, seq", "title, seq"),
    };
    let mut sql = QueryBuilder::new(format!(
        "WITH matching AS NOT MATERIALIZED (SELECT {key} FROM findings"
    ));
    filter.push_where_clause(&mut sql);
    sql.push("), counted AS (");
    if filter.can_count_from_tallies() {
        filter.push_where_clause(
            sql.push("SELECT coalesce(sum(findings), 0)::bigint AS total FROM tallies"),
        );
    } else {
        sql.push("SELECT count(*) AS total FROM matching");
    }
    sql.push("), page AS (SELECT seq FROM matching WHERE (SELECT total FROM counted) > 0");
    if let Some(after) = after {
        sql.push(format_args!(
            " AND ({key}) {} (",
            if sort == Sort::Newest { '<' } else { '>' }
        ));
        match sort {
            Sort::Oldest | Sort::Newest => &mut sql,
            Sort::Severity => sql.push_bind(after.rank).push(", "),
            Sort::Name => sql.push_bind(&after.title).push(", "),
        }
        .push_bind(after.seq)
        .push(")");
    }
    sql.push(format_args!(
        " ORDER BY {order} LIMIT {})
         SELECT total, seq, rank, title, status, first_seen, acknowledged_at, acknowledged_by, silenced_until,
                (SELECT body FROM finding_documents WHERE id = findings.id), {OF_FINDING} AS attribution,
                status <> 'resolved' AND (stale OR (SELECT valid_until <= now() FROM evaluation)) AS stale,
                status <> 'resolved' AND flaps > 0 AS flapping,
                coalesce(last_seen, (SELECT as_of FROM evaluation)) AS last_seen,
                CASE WHEN status = 'resolved' THEN resolved_at END AS resolved_at,
                CASE WHEN status = 'resolved' THEN resolution END AS resolution
         FROM counted LEFT JOIN findings ON seq = ANY(ARRAY(SELECT seq FROM page)) ORDER BY {order}",
        limit + 1,
    ));
    sql
}

impl FindingFilter {
    /// Whether the filter uses only columns of `tallies`, so that the total can be read from there.
    fn can_count_from_tallies(&self) -> bool {
        matches!(self, Self {
            id, title, text: None, since: None, until: None, acknowledged: None, silenced: None,
            status: _, kind: _, severity: _, provider: _, zone: _, state: _,
        } if id.is_empty() && title.is_empty())
    }

    fn push_where_clause(&self, sql: &mut QueryBuilder<Postgres>) {
        fn names<T: Copy + Into<&'static str>>(values: &[T]) -> Vec<String> {
            values
                .iter()
                .map(|value| (*value).into().to_owned())
                .collect()
        }
        sql.push(" WHERE true");
        for (column, values) in [
            ("id", self.id.clone()),
            (
                "title",
                self.title
                    .iter()
                    .map(|title| indexed_title(title))
                    .collect(),
            ),
            ("status", names(&self.status)),
            ("kind", names(&self.kind)),
            ("provider", names(&self.provider)),
            ("state", self.state.clone()),
        ] {
            // With `=` an index can also provide the sort order, which it cannot with `ANY`.
            match &values[..] {
                [] => continue,
                [value] => sql
                    .push(format_args!(" AND {column} = "))
                    .push_bind(value.clone()),
                _ => sql
                    .push(format_args!(" AND {column} = ANY("))
                    .push_bind(values)
                    .push(")"),
            };
        }
        if !self.severity.is_empty() {
            let ranks = Vec::from_iter(self.severity.iter().map(|each| rank(*each).to_string()));
            sql.push(format_args!(" AND rank IN ({})", ranks.join(", ")));
        }
        if !self.zone.is_empty() {
            let as_names = self
                .zone
                .iter()
                .map(|zone| zone.trim_end_matches('.').to_lowercase());
            sql.push(" AND (zone = ANY(").push_bind(self.zone.clone());
            sql.push(") OR zone_name = ANY(")
                .push_bind(Vec::from_iter(as_names))
                .push("))");
        }
        if let Some(text) = &self.text {
            let literal = text
                .replace('\\', r"\\")
                .replace('%', r"\%")
                .replace('_', r"\_");
            sql.push(" AND search LIKE ")
                .push_bind(format!("%{}%", literal.to_lowercase()));
        }
        for (comparison, time) in [(">=", self.since), ("<", self.until)] {
            if let Some(time) = time {
                sql.push(format_args!(" AND first_seen {comparison} "))
                    .push_bind(time.max(Timestamp::UNIX_EPOCH).to_sqlx());
            }
        }
        for (column, wanted) in [
            ("acknowledged_at", self.acknowledged),
            ("silenced_until", self.silenced),
        ] {
            if let Some(wanted) = wanted {
                sql.push(format_args!(
                    " AND {column} IS {} NULL",
                    if wanted { "NOT" } else { "" }
                ));
            }
        }
    }
}

fn position(row: &PgRow, sort: Sort) -> Result<Position> {
    let title = if sort == Sort::Name {
        row.try_get("title")?
    } else {
        String::new()
    };
    Ok(Position {
        sort,
        seq: row.try_get("seq")?,
        rank: row.try_get("rank")?,
        title,
    })
}

fn stored(row: &PgRow) -> Result<StoredFinding> {
    let at = |column| row.try_get(column).map(jiff_sqlx::Timestamp::to_jiff);
    Ok(StoredFinding {
        finding: row.try_get::<Json<_>, _>("body")?.0,
        status: row.try_get::<&str, _>("status")?.parse()?,
        stale: row.try_get("stale")?,
        flapping: row.try_get("flapping")?,
        first_seen: at("first_seen")?,
        last_seen: at("last_seen")?,
        resolved_at: time(row.try_get("resolved_at")?),
        resolution: row
            .try_get::<Option<&str>, _>("resolution")?
            .map(str::parse)
            .transpose()?,
        acknowledged_at: time(row.try_get("acknowledged_at")?),
        acknowledged_by: row.try_get("acknowledged_by")?,
        silenced_until: time(row.try_get("silenced_until")?),
        attribution: row
            .try_get::<Option<Json<_>>, _>("attribution")?
            .map(|Json(each)| each),
    })
}

//! Findings as the API shows them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{Postgres, QueryBuilder, Row};
use utoipa::ToSchema;
use zonedrift_model::{
    Attribution, Finding, LabelSelector, Resolution, Resolving, Severity, Status,
};

use crate::attributions::OF_FINDING;
use crate::{FindingFilter, Page, Result, Store, filters, if_decodable, time};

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
    /// In the order in which they last opened.
    LongestOpen,
    RecentlyOpened,
}

impl Sort {
    /// The columns of the sort key, and the `ORDER BY` clause.
    fn sql(self) -> (&'static str, &'static str) {
        match self {
            Self::Oldest => ("seq", "seq"),
            Self::Newest => ("seq", "seq DESC"),
            Self::Severity => ("rank, opening", "rank, opening"),
            Self::Name => ("title, seq", "title, seq"),
            Self::LongestOpen => ("opening", "opening"),
            Self::RecentlyOpened => ("opening", "opening DESC"),
        }
    }
}

/// A page cursor: the sort keys of the last finding on the previous page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    sort: Sort,
    /// The `seq` or the `opening`, whichever the order uses.
    seq: i64,
    rank: i16,
    title: String,
    /// It matched the search exactly. Such findings come first.
    #[serde(default)]
    is_exact: bool,
}

impl Position {
    fn push_condition(&self, sql: &mut QueryBuilder<Postgres>) {
        let (key, order) = self.sort.sql();
        sql.push(format_args!(
            " AND ({key}) {} (",
            if order.ends_with("DESC") { '<' } else { '>' }
        ));
        match self.sort {
            Sort::Severity => sql.push_bind(self.rank).push(", "),
            Sort::Name => sql.push_bind(&self.title).push(", "),
            Sort::Oldest | Sort::Newest | Sort::LongestOpen | Sort::RecentlyOpened => &mut *sql,
        }
        .push_bind(self.seq)
        .push(")");
    }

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
    /// When it last opened. Null while it is pending.
    pub opened_at: Option<Timestamp>,
    /// When the reads that made it pending were compared. Null unless it is pending.
    pub pending_since: Option<Timestamp>,
    /// Set while it is open, but the latest reads no longer show it.
    pub resolving: Option<Resolving>,
    /// How many findings of the same status it causes.
    pub effects: i64,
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
    pub async fn finding(&self, id: &str, labels: &LabelSelector) -> Result<Option<StoredFinding>> {
        let filter = FindingFilter {
            id: vec![id.to_owned()],
            labels: labels.clone(),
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
    let (_, order) = sort.sql();
    let limit = limit + 1;
    let mut sql = QueryBuilder::new(
        "WITH matching AS NOT MATERIALIZED (SELECT id, seq, rank, title, opening FROM findings",
    );
    filter.push_where_clause(&mut sql);
    sql.push("), counted AS (");
    if filter.can_count_from_tallies() {
        filter.push_where_clause(
            sql.push("SELECT coalesce(sum(findings), 0)::bigint AS total FROM tallies"),
        );
    } else {
        sql.push("SELECT count(*) AS total FROM matching");
    }

    // The exact matches and the others are fetched apart, so that each can use an index.
    sql.push("), page AS (");
    let may_be_exact = filter.search.is_some() && after.is_none_or(|after| after.is_exact);
    for is_exact in [true, false]
        .into_iter()
        .filter(|is_exact| may_be_exact || !is_exact)
    {
        sql.push(format_args!("(SELECT seq, {is_exact} AS is_exact FROM matching WHERE (SELECT total FROM counted) > 0 AND "));
        filter.push_is_exact(sql.push(if is_exact { "" } else { "NOT " }));
        if let Some(after) = after.filter(|after| after.is_exact == is_exact) {
            after.push_condition(&mut sql);
        }
        sql.push(format_args!(
            " ORDER BY {order} LIMIT {limit}){}",
            if is_exact { " UNION ALL " } else { "" }
        ));
    }

    sql.push(format_args!(
        ")
        SELECT total, seq, rank, title, opening, status, first_seen, acknowledged_at, acknowledged_by, silenced_until,
            seq IN (SELECT seq FROM page WHERE is_exact) AS is_exact, document.*, {OF_FINDING} AS attribution,
            status <> 'resolved' AND (stale OR (SELECT valid_until <= now() FROM evaluation)) AS stale,
            status <> 'resolved' AND flaps > 0 AS flapping,
            coalesce(last_seen, (SELECT as_of FROM evaluation)) AS last_seen,
            CASE WHEN status <> 'pending' THEN opened_at END AS opened_at,
            CASE WHEN status = 'resolved' THEN resolved_at END AS resolved_at,
            CASE WHEN status = 'resolved' THEN resolution END AS resolution,
            (SELECT count(*) FROM findings AS effect
             WHERE effect.caused_by = findings.id AND effect.status = findings.status AND has_labels(effect.label_sets, "
    ));
    sql.push_bind(filters::labels(&filter.labels)).push(format_args!(
        ")) AS effects
        FROM counted
        LEFT JOIN findings ON seq = ANY(ARRAY(SELECT seq FROM page))
        LEFT JOIN LATERAL (
            SELECT body, CASE WHEN status = 'pending' THEN suspected_at END AS pending_since,
                CASE WHEN status = 'open' AND clearing_since IS NOT NULL THEN resolving END AS resolving
            FROM finding_documents WHERE id = findings.id LIMIT 1
        ) AS document ON true
        ORDER BY is_exact DESC, {order} LIMIT {limit}"
    ));
    sql
}

fn position(row: &PgRow, sort: Sort) -> Result<Position> {
    let title = if sort == Sort::Name {
        row.try_get("title")?
    } else {
        String::new()
    };
    Ok(Position {
        sort,
        seq: row.try_get(if sort.sql().0.ends_with("seq") {
            "seq"
        } else {
            "opening"
        })?,
        is_exact: row.try_get("is_exact")?,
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
        opened_at: time(row.try_get("opened_at")?),
        pending_since: time(row.try_get("pending_since")?),
        resolving: row
            .try_get::<Option<Json<_>>, _>("resolving")?
            .map(|Json(each)| each),
        effects: row.try_get("effects")?,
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

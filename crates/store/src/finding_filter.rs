//! The conditions of a list of findings, and their SQL.

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use sqlx::{Postgres, QueryBuilder};
use zonedrift_model::{Kind, LabelSelector, Provider, Search, Severity, Status};

use crate::filters;
use crate::findings::{indexed_title, rank};

/// A finding must match every filter that is set. A list matches if any of its values does.
#[derive(Clone, Debug, Default)]
pub struct FindingFilter {
    pub id: Vec<String>,
    /// Titles, as returned by [`zonedrift_model::Finding::title`].
    pub title: Vec<String>,
    pub status: Vec<Status>,
    pub kind: Vec<Kind>,
    pub severity: Vec<Severity>,
    pub provider: Vec<Provider>,
    /// Zone ids or names.
    pub zone: Vec<String>,
    /// Patterns of state names.
    pub state: Vec<String>,
    pub labels: LabelSelector,
    pub caused_by: Vec<String>,
    /// Leaves out each finding whose cause passes the filter too.
    pub grouped: bool,
    pub search: Option<Search>,
    /// First seen from this time on, and before that time.
    pub first_seen: [Option<Timestamp>; 2],
    pub opened: [Option<Timestamp>; 2],
    pub acknowledged: Option<bool>,
    pub silenced: Option<bool>,
}

impl FindingFilter {
    /// Whether the filter uses only columns of `tallies`, so that the total can be read from there.
    pub(crate) fn can_count_from_tallies(&self) -> bool {
        matches!(self, Self {
            id, title, labels, caused_by, grouped: false, search: None, first_seen: [None, None], opened: [None, None],
            acknowledged: None, silenced: None, status: _, kind: _, severity: _, provider: _, zone: _, state: _,
        } if id.is_empty() && title.is_empty() && labels.is_empty() && caused_by.is_empty())
    }

    pub(crate) fn push_where_clause(&self, sql: &mut QueryBuilder<Postgres>) {
        self.push_conditions(sql.push(" WHERE true"));
        if self.grouped {
            sql.push(" AND NOT EXISTS (SELECT FROM findings AS cause WHERE cause.id = findings.caused_by AND cause.status = findings.status");
            self.push_conditions(sql);
            sql.push(")");
        }
    }

    /// Adds a test of whether the whole of a finding's name, title or id was searched for.
    pub(crate) fn push_is_exact(&self, sql: &mut QueryBuilder<Postgres>) {
        sql.push("(false");
        for spelling in self.search.iter().flat_map(Search::spellings) {
            sql.push(" OR id = ").push_bind(spelling);
            sql.push(" OR title = ").push_bind(spelling);
            sql.push(" OR title LIKE ")
                .push_bind(filters::literal(spelling) + " %");
        }
        sql.push(")");
    }

    fn push_conditions(&self, sql: &mut QueryBuilder<Postgres>) {
        fn names<T: Copy + Into<&'static str>>(values: &[T]) -> Vec<String> {
            values
                .iter()
                .map(|value| (*value).into().to_owned())
                .collect()
        }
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
            ("caused_by", self.caused_by.clone()),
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
        if !self.state.is_empty() {
            let patterns = Vec::from_iter(self.state.iter().map(|state| filters::glob(state)));
            sql.push(" AND state LIKE ANY(")
                .push_bind(patterns)
                .push(")");
        }
        if !self.zone.is_empty() {
            let spellings =
                |zone: &String| Vec::from_iter(Search::new(zone).spellings().map(str::to_owned));
            sql.push(" AND (zone = ANY(").push_bind(self.zone.clone());
            sql.push(") OR zone_name = ANY(")
                .push_bind(Vec::from_iter(self.zone.iter().flat_map(spellings)))
                .push("))");
        }
        if let Some(labels) = filters::labels(&self.labels) {
            sql.push(" AND has_labels(label_sets, ")
                .push_bind(labels)
                .push(")");
        }
        if let Some(search) = &self.search {
            sql.push(" AND (false");
            for (spelling, pattern) in search.spellings().zip(filters::containing(search)) {
                sql.push(" OR search LIKE ")
                    .push_bind(pattern)
                    .push(" OR id = ")
                    .push_bind(spelling);
            }
            sql.push(")");
        }
        for (column, times) in [("first_seen", self.first_seen), ("opened_at", self.opened)] {
            for (comparison, time) in [">=", "<"].into_iter().zip(times) {
                if let Some(time) = time {
                    sql.push(format_args!(" AND {column} {comparison} "))
                        .push_bind(time.max(Timestamp::UNIX_EPOCH).to_sqlx());
                }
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

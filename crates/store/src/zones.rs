//! The watched zones, as the latest evaluation saw them.

use std::str::FromStr;

use serde_json::Value;
use zonedrift_model::LabelSelector;
use zonedrift_model::overview::ZoneOverview;

use crate::records::zone_id;
use crate::{Lease, Page, Result, Store, filters, if_decodable, json, without_nul_in};

/// Represents "no name" in a page cursor. It sorts after every name.
const NO_NAME: &str = "~";

/// A page cursor: the last zone of the previous page, parsed from [`Page::next`].
#[derive(Default)]
pub struct ZonePosition {
    name: String,
    id: String,
}

impl FromStr for ZonePosition {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        let (name, id) = text.split_once(' ').ok_or(())?;
        Ok(Self {
            name: name.to_owned(),
            id: id.to_owned(),
        })
    }
}

struct ZoneRow {
    id: String,
    name: Option<String>,
    provider: String,
    private: Option<bool>,
    presence: String,
    source: String,
    owners: String,
    states: Vec<String>,
    declared_records: i64,
    live_records: Option<i64>,
    account: Option<String>,
    coverage: Option<String>,
}

impl Store {
    /// Replaces the stored zones, writing only the rows that changed.
    pub async fn set_zones(&self, lease: &Lease, zones: &[ZoneOverview]) -> Result<()> {
        let zones: Value = without_nul_in(serde_json::to_value(zones)?);
        let mut transaction = self.fenced(lease).await?;
        sqlx::query!(
            "WITH wanted AS (SELECT DISTINCT ON (id) * FROM jsonb_populate_recordset(NULL::zones, $1)),
             dropped AS (DELETE FROM zones WHERE id NOT IN (SELECT id FROM wanted))
             INSERT INTO zones
             SELECT * FROM wanted WHERE wanted::text IS DISTINCT FROM (SELECT zones::text FROM zones WHERE id = wanted.id)
             ON CONFLICT (id) DO UPDATE SET
                 name = excluded.name, private = excluded.private, presence = excluded.presence,
                 source = excluded.source, owners = excluded.owners, states = excluded.states,
                 declared_records = excluded.declared_records, live_records = excluded.live_records,
                 account = excluded.account, coverage = excluded.coverage",
            zones
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// Lists the zones that states with these labels use, by name. Those without a name come last.
    pub async fn zones(
        &self,
        labels: &LabelSelector,
        after: Option<ZonePosition>,
        limit: usize,
    ) -> Result<Page<ZoneOverview>> {
        let after = after.unwrap_or_default();
        let rows = sqlx::query_as!(
            ZoneRow,
            r#"SELECT id, name, provider, private, presence, source, owners::text AS "owners!", states,
                      declared_records, live_records, account, coverage::text
               FROM zones WHERE (coalesce(name, '~'), id) > ($1, $2) AND ($4::text IS NULL OR states && (SELECT states_with($4))) ORDER BY coalesce(name, '~'), id LIMIT $3"#,
            after.name,
            after.id,
            limit as i64 + 1, filters::labels(labels)
        )
        .fetch_all(&self.pool)
        .await?;
        let position =
            |row: &ZoneRow| format!("{} {}", row.name.as_deref().unwrap_or(NO_NAME), row.id);
        Page::from_lookahead(rows, limit, self.zone_count(labels).await?, position).decode(overview)
    }

    pub async fn zone(&self, id: &str, labels: &LabelSelector) -> Result<Option<ZoneOverview>> {
        let row = sqlx::query_as!(
            ZoneRow,
            r#"SELECT id, name, provider, private, presence, source, owners::text AS "owners!", states,
                      declared_records, live_records, account, coverage::text
               FROM zones WHERE id = $1 AND ($2::text IS NULL OR states && states_with($2))"#, id, filters::labels(labels)
        )
        .fetch_optional(&self.pool)
        .await?;
        row.map_or(Ok(None), |row| if_decodable(overview(row)))
    }

    pub async fn zone_count(&self, labels: &LabelSelector) -> Result<i64> {
        let count = sqlx::query_scalar!(
            r#"SELECT count(*) AS "count!" FROM zones WHERE $1::text IS NULL OR states && (SELECT states_with($1))"#,
            filters::labels(labels)
        );
        Ok(count.fetch_one(&self.pool).await?)
    }
}

fn overview(row: ZoneRow) -> Result<ZoneOverview> {
    let count = |count: i64| usize::try_from(count).unwrap_or_default();
    Ok(ZoneOverview {
        id: zone_id(&row.id)?,
        name: serde_json::from_value(row.name.into())?,
        provider: row.provider.parse()?,
        private: row.private,
        presence: row.presence.parse()?,
        source: row.source,
        owners: json(&row.owners)?,
        states: row.states,
        declared_records: count(row.declared_records),
        live_records: row.live_records.map(count),
        account: row.account,
        coverage: row.coverage.as_deref().map(json).transpose()?,
    })
}

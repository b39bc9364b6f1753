//! The watched certificates, as the latest evaluation saw them.

use std::collections::BTreeMap;
use std::str::FromStr;

use jiff::Timestamp;
use jiff_sqlx::ToSqlx;
use serde_json::Value;
use zonedrift_model::overview::{CertificateOverview, Health};
use zonedrift_model::{DnsName, FindingId, LabelSelector, Search};

use crate::{
    Lease, Page, Result, Store, filters, if_decodable, json, optional_enum, time, without_nul_in,
};

/// Represents "no expiry" in a page cursor.
const NO_EXPIRY: &str = "~";

/// A page cursor: the last certificate of the previous page, parsed from [`Page::next`].
pub struct CertificatePosition {
    expires_at: Option<Timestamp>,
    id: String,
}

impl FromStr for CertificatePosition {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        let (expiry, id) = text.split_once(' ').ok_or(())?;
        let expires_at = match expiry {
            NO_EXPIRY => None,
            time => Some(
                time.parse::<Timestamp>()
                    .map_err(drop)?
                    .max(Timestamp::UNIX_EPOCH),
            ),
        };
        Ok(Self {
            expires_at,
            id: id.to_owned(),
        })
    }
}

/// A certificate must pass every filter that is set.
#[derive(Default)]
pub struct CertificateFilter {
    pub labels: LabelSelector,
    pub health: Option<Health>,
    pub expires_before: Option<Timestamp>,
    pub in_use: Option<bool>,
    /// Whether some state declares it.
    pub managed: Option<bool>,
    /// A name that it is valid for, itself or by a wildcard.
    pub covering: Option<DnsName>,
    pub search: Option<Search>,
}

struct CertificateRow {
    id: String,
    cloud_id: String,
    name: Option<String>,
    provider: String,
    presence: String,
    source: String,
    owners: String,
    status: Option<String>,
    expires_at: Option<jiff_sqlx::Timestamp>,
    in_use: Option<bool>,
    renewal: Option<String>,
    health: String,
    chains: String,
    findings: Vec<String>,
    account: Option<String>,
    domains: Option<Vec<String>>,
    owned_by_service: Option<bool>,
}

impl Store {
    /// Replaces the stored certificates, writing only the rows that changed.
    pub async fn set_certificates(
        &self,
        lease: &Lease,
        certificates: &[CertificateOverview],
    ) -> Result<()> {
        let certificates: Value = without_nul_in(serde_json::to_value(certificates)?);
        let mut transaction = self.fenced(lease).await?;
        sqlx::query!(
            "WITH wanted AS (SELECT DISTINCT ON (id) * FROM jsonb_populate_recordset(NULL::certificates, $1)),
             dropped AS (DELETE FROM certificates WHERE id NOT IN (SELECT id FROM wanted))
             INSERT INTO certificates
             SELECT * FROM wanted
             WHERE wanted::text IS DISTINCT FROM (SELECT certificates::text FROM certificates WHERE id = wanted.id)
             ON CONFLICT (id) DO UPDATE SET
                 name = excluded.name, presence = excluded.presence, source = excluded.source, owners = excluded.owners,
                 status = excluded.status, expires_at = excluded.expires_at, in_use = excluded.in_use,
                 renewal = excluded.renewal, health = excluded.health, chains = excluded.chains, findings = excluded.findings,
                 account = excluded.account, domains = excluded.domains, owned_by_service = excluded.owned_by_service",
            certificates
        )
        .execute(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// Lists certificates by expiry, soonest first. Those without an expiry come last.
    pub async fn certificates(
        &self,
        filter: &CertificateFilter,
        after: Option<CertificatePosition>,
        limit: usize,
    ) -> Result<Page<CertificateOverview>> {
        let CertificateFilter {
            labels,
            health,
            expires_before,
            in_use,
            managed,
            covering,
            search,
        } = filter;
        let covering = covering.as_ref().map(|name| {
            Vec::from_iter(
                [
                    Some(name.clone()),
                    name.parent().map(|parent| parent.wildcard()),
                ]
                .iter()
                .flatten()
                .map(ToString::to_string),
            )
        });
        let ids = sqlx::query_scalar!(
        r#"SELECT id FROM certificates
           WHERE ($1::text IS NULL OR is_owned_by(owners, (SELECT states_with($1)))) AND ($2::text IS NULL OR health = $2)
             AND ($3::timestamptz IS NULL OR expires_at < $3) AND ($4::boolean IS NULL OR in_use = $4)
             AND ($5::boolean IS NULL OR (json_array_length(owners) > 0) = $5) AND ($6::text[] IS NULL OR domains && $6)
             AND ($7::text[] IS NULL OR lower(concat_ws(' ', name, array_to_string(domains, ' '), cloud_id)) LIKE ANY($7))"#,
        filters::labels(labels), health.map(<&str>::from), expires_before.map(ToSqlx::to_sqlx), *in_use, *managed,
        covering as Option<Vec<String>>, search.as_ref().map(filters::containing) as Option<Vec<String>>
    ).fetch_all(&self.pool).await?;
        let (expires_at, id) = after.map(|after| (after.expires_at, after.id)).unzip();
        let rows = sqlx::query_as!(
        CertificateRow,
        r#"SELECT id, cloud_id, name, provider, presence, source, owners::text AS "owners!", status, expires_at, in_use,
                  renewal, health, chains::text AS "chains!", findings, account, domains, owned_by_service
           FROM certificates
           WHERE id IN (SELECT unnest($1::text[]))
             AND ($3::text IS NULL OR (coalesce(expires_at, 'infinity'), id) > (coalesce($2::timestamptz, 'infinity'), $3))
           ORDER BY coalesce(expires_at, 'infinity'), id LIMIT $4"#,
        &ids, expires_at.flatten().map(ToSqlx::to_sqlx), id, limit as i64 + 1
    ).fetch_all(&self.pool).await?;
        let position = |row: &CertificateRow| {
            let expiry = time(row.expires_at).map_or(NO_EXPIRY.to_owned(), |time| time.to_string());
            format!("{expiry} {}", row.id)
        };
        Page::from_lookahead(rows, limit, ids.len() as i64, position).decode(overview)
    }

    pub async fn certificate(
        &self,
        id: &str,
        labels: &LabelSelector,
    ) -> Result<Option<CertificateOverview>> {
        let row = sqlx::query_as!(
            CertificateRow,
            r#"SELECT id, cloud_id, name, provider, presence, source, owners::text AS "owners!", status, expires_at,
                      in_use, renewal, health, chains::text AS "chains!", findings, account, domains, owned_by_service
               FROM certificates WHERE id = $1 AND ($2::text IS NULL OR is_owned_by(owners, (SELECT states_with($2))))"#, id, filters::labels(labels)
        )
        .fetch_optional(&self.pool)
        .await?;
        row.map_or(Ok(None), |row| if_decodable(overview(row)))
    }

    /// The id of the certificate that a pending or open finding is about.
    pub async fn certificate_with(&self, finding: &FindingId) -> Result<Option<String>> {
        let id = sqlx::query_scalar!(
            "SELECT id FROM certificates WHERE $1 = ANY(findings)",
            finding.as_str()
        );
        Ok(id.fetch_optional(&self.pool).await?)
    }

    pub async fn certificates_by_health(
        &self,
        labels: &LabelSelector,
    ) -> Result<BTreeMap<String, i64>> {
        let counts = sqlx::query!(
            r#"SELECT health, count(*) AS "count!" FROM certificates
               WHERE ($1::text IS NULL OR is_owned_by(owners, (SELECT states_with($1)))) GROUP BY health"#,
            filters::labels(labels)
        );
        let counts = counts.fetch_all(&self.pool).await?.into_iter();
        Ok(counts.map(|row| (row.health, row.count)).collect())
    }
}

fn overview(row: CertificateRow) -> Result<CertificateOverview> {
    Ok(CertificateOverview {
        id: row.id,
        cloud_id: row.cloud_id,
        name: serde_json::from_value(row.name.into())?,
        provider: row.provider.parse()?,
        presence: row.presence.parse()?,
        source: row.source,
        owners: json(&row.owners)?,
        status: row.status,
        expires_at: time(row.expires_at),
        in_use: row.in_use,
        renewal: optional_enum(row.renewal)?,
        health: row.health.parse()?,
        chains: json(&row.chains)?,
        findings: row.findings.into_iter().map(FindingId::from).collect(),
        account: row.account,
        domains: serde_json::from_value(row.domains.unwrap_or_default().into())?,
        owned_by_service: row.owned_by_service.unwrap_or(false),
    })
}

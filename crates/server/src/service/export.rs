//! Exports findings and certificates as CSV.

use axum::body::Body;
use axum::http::{HeaderName, header};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde_json::Value;
use zonedrift_engine::display::rows::side;
use zonedrift_model::overview::CertificateOverview;
use zonedrift_store::{Position, StoreError, StoredFinding};

use super::certificates::CertificateParams;
use super::findings::FindingParams;
use super::list::{Limit, MAX_LIMIT};
use super::{Problem, ScopedService};

/// Carries the `complete` field of a JSON list, for which CSV has no place.
pub const COMPLETE_HEADER: HeaderName = HeaderName::from_static("zonedrift-complete");

/// These are public, so add columns only at the end. All but `expected` and `actual` are fields of
/// a finding's JSON.
const COLUMNS: [&str; 27] = [
    "id",
    "status",
    "severity",
    "kind",
    "name",
    "type",
    "set_identifier",
    "domain",
    "provider",
    "zone",
    "zone_name",
    "state",
    "address",
    "message",
    "expected",
    "actual",
    "stale",
    "first_seen",
    "last_seen",
    "resolved_at",
    "resolution",
    "acknowledged_by",
    "opened_at",
    "caused_by",
    "replaced_by",
    "labels",
    "record_id",
];

impl ScopedService {
    /// Streams the matching findings, all of them unless `limit` is set.
    pub async fn findings_as_csv(
        &self,
        params: FindingParams,
    ) -> Result<impl IntoResponse + use<>, Problem> {
        let store = self.store()?.clone();
        let filter = params.filter(self.labels());
        let sort = params.sort;
        let complete = store.coverage().await?.complete;
        let pages = stream::try_unfold(Some(params.position()?), move |next| {
            let store = store.clone();
            let filter = filter.clone();
            async move {
                let Some(after) = next else {
                    return Ok::<_, StoreError>(None);
                };
                let limit = params.limit.map_or(MAX_LIMIT, |limit| limit.0);
                let page = store.findings(&filter, sort, after.as_ref(), limit).await?;
                let next = page
                    .next
                    .filter(|_| params.limit.is_none())
                    .map(|next| Position::parse(&next, sort));
                Ok(Some((csv(page.items.iter().map(row)), next)))
            }
        });
        let head = stream::iter([Ok(csv([COLUMNS.map(str::to_owned)].into_iter()))]);
        let headers = headers("findings", complete);
        Ok((headers, Body::from_stream(head.chain(pages))))
    }

    /// All the matching certificates, unless `limit` is set.
    pub async fn certificates_as_csv(
        &self,
        mut params: CertificateParams,
    ) -> Result<impl IntoResponse + use<>, Problem> {
        params.limit.get_or_insert(Limit(i32::MAX as usize));
        let list = self.certificates(&params).await?;
        Ok((
            headers("certificates", list.coverage.complete),
            certificates_csv(&list.items),
        ))
    }
}

fn row(stored: &StoredFinding) -> [String; COLUMNS.len()] {
    let fields = &stored.finding.fields;
    let json = serde_json::json!(stored);
    COLUMNS.map(|column| {
        escape_formula(match (column, &json[column]) {
            ("expected", _) => side(fields, |diff| &diff.expected),
            ("actual", _) => side(fields, |diff| &diff.actual),
            ("labels", _) => Vec::from_iter(
                stored
                    .finding
                    .labels
                    .iter()
                    .map(|(key, value)| format!("{key}={value}")),
            )
            .join(", "),
            (_, value) => cell(value),
        })
    })
}

/// Prefixes a cell that a spreadsheet would run as a formula, to prevent CSV injection.
fn escape_formula(cell: String) -> String {
    let is_formula =
        cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{cell}") } else { cell }
}

fn csv<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> Vec<u8> {
    // Quoted throughout, since in some locales a spreadsheet splits at semicolons.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    // Writing rows of one length to memory cannot fail.
    for row in rows {
        let _ = writer.write_record(row);
    }
    writer.into_inner().unwrap_or_default()
}

fn headers(name: &str, complete: bool) -> [(HeaderName, String); 3] {
    [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".into()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"{name}.csv\""),
        ),
        (COMPLETE_HEADER, complete.to_string()),
    ]
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(cell)).join(", "),
        other => other.to_string(),
    }
}

/// The certificate report. Its columns are public, so add to them only at the end.
pub fn certificates_csv(certificates: &[CertificateOverview]) -> Vec<u8> {
    let columns = [
        "name",
        "domains",
        "expires_at",
        "health",
        "renewal",
        "in_use",
        "status",
        "presence",
        "state",
        "address",
        "provider",
        "account",
        "cloud_id",
    ];
    let row = |certificate: &CertificateOverview| {
        let json = serde_json::json!(certificate);
        let of_owners = |field| {
            json["owners"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|owner| owner[field].clone())
                .collect()
        };
        columns.map(|column| {
            escape_formula(match column {
                "state" | "address" => cell(&of_owners(column)),
                _ => cell(&json[column]),
            })
        })
    };
    csv([columns.map(str::to_owned)]
        .into_iter()
        .chain(certificates.iter().map(row)))
}

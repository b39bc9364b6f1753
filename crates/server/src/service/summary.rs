//! Counts of everything, now and over time.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::{IntoParams, ToSchema};
use zonedrift_model::overview::Unchecked;
use zonedrift_model::{Kind, Severity, Stall, Status, TerraformCoverage};
use zonedrift_store::{Coverage, HourlyCount, Topic};

use super::{List, Problem, ScopedService};

const DEFAULT_SPAN: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Serialize, ToSchema)]
pub struct Summary {
    #[serde(flatten)]
    pub coverage: Coverage,
    pub open: i64,
    pub pending: i64,
    #[schema(value_type = BTreeMap<String, i64>)]
    pub open_by_severity: BTreeMap<Severity, i64>,
    #[schema(value_type = BTreeMap<String, i64>)]
    pub open_by_kind: BTreeMap<Kind, i64>,
    pub sources: usize,
    pub unhealthy_sources: usize,
    pub unhealthy_destinations: usize,
    pub zones: i64,
    pub certificates_by_health: BTreeMap<String, i64>,
    pub forgiven: i64,
    pub ignored: i64,
    #[serde(flatten)]
    pub unchecked: Unchecked,
    /// Why the responding replica rejected its latest config. It still runs with the previous one.
    pub config_error: Option<String>,
    /// The daemon's stalled background jobs, as seen by the responding replica.
    pub stalled: Vec<Stall>,
}

/// What cannot be read is not counted, so check `complete`.
#[derive(Serialize, ToSchema)]
pub struct CoverageReport {
    #[serde(flatten)]
    pub view: Coverage,
    #[serde(flatten)]
    pub coverage: TerraformCoverage,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Span {
    /// Default: a week ago.
    pub since: Option<Timestamp>,
}

impl ScopedService {
    pub async fn summary(&self) -> Result<Summary, Problem> {
        let store = self.store()?;
        let labels = self.labels();
        let coverage = store.coverage().await?;
        let counts = store.counts(labels).await?;
        let sources = store.source_health(labels).await?;
        let destinations = self.destinations().await?.items;
        let total = async |topic| {
            store
                .fact_counts(topic, labels)
                .await
                .map(|counts| counts.values().sum())
        };
        let mut summary = Summary {
            coverage,
            open: 0,
            pending: 0,
            open_by_severity: [Severity::Critical, Severity::Warning, Severity::Info]
                .map(|each| (each, 0))
                .into(),
            open_by_kind: Kind::VARIANTS.iter().map(|kind| (*kind, 0)).collect(),
            sources: sources.len(),
            unhealthy_sources: sources.iter().filter(|each| !each.healthy).count(),
            unhealthy_destinations: destinations.iter().filter(|each| !each.healthy).count(),
            zones: store.zone_count(labels).await?,
            certificates_by_health: store.certificates_by_health(labels).await?,
            forgiven: total(Topic::Equivalences).await?,
            ignored: total(Topic::Ignored).await?,
            unchecked: Unchecked::default(),
            config_error: None,
            stalled: Vec::new(),
        };
        // These can name any state.
        if !self.is_limited() {
            summary.unchecked = store.unchecked().await?;
            summary.config_error.clone_from(&self.config_error.borrow());
            summary.stalled = self.replica.stalls();
        }
        for count in counts {
            if count.status == Status::Open {
                summary.open += count.findings;
                *summary.open_by_severity.entry(count.severity).or_default() += count.findings;
                *summary.open_by_kind.entry(count.kind).or_default() += count.findings;
            } else {
                summary.pending += count.findings;
            }
        }
        Ok(summary)
    }

    pub async fn terraform_coverage(&self) -> Result<CoverageReport, Problem> {
        self.require_unlimited("the coverage")?;
        let store = self.store()?;
        Ok(CoverageReport {
            view: store.coverage().await?,
            coverage: store.terraform_coverage().await?,
        })
    }

    pub async fn hourly_counts(
        &self,
        since: Option<Timestamp>,
    ) -> Result<List<HourlyCount>, Problem> {
        self.require_unlimited("the count by hour")?;
        let since = since
            .unwrap_or_else(|| Timestamp::now() - DEFAULT_SPAN)
            .max(Timestamp::UNIX_EPOCH);
        self.list_unpaged(self.store()?.hourly_counts(since)).await
    }
}

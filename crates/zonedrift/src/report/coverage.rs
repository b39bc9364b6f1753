//! How much of the estate is under Terraform, for a scan with discovery.

use jiff::Timestamp;
use serde::Serialize;
use zonedrift_engine::{Estate, Evaluation, Options};
use zonedrift_model::{DnsName, Managed, ManagedResources, TerraformCoverage};

#[derive(Serialize)]
pub struct CoverageSummary {
    #[serde(flatten)]
    all: TerraformCoverage,
    by_zone: Vec<ZoneCoverage>,
}

#[derive(Serialize)]
struct ZoneCoverage {
    zone: String,
    name: Option<DnsName>,
    account: Option<String>,
    percent: Option<f64>,
    records: Managed,
}

impl CoverageSummary {
    pub fn new(estate: &Estate<'_>, evaluation: &Evaluation, options: &Options) -> Self {
        let zones = estate.zone_overviews(evaluation);
        let certificates =
            estate.certificate_overviews(std::iter::empty(), options, Timestamp::now());
        let all = TerraformCoverage::of(&zones, &certificates, true);
        let by_zone = zones.into_iter().filter_map(|zone| {
            let records = zone.coverage?;
            Some(ZoneCoverage {
                zone: zone.id.to_string(),
                name: zone.name,
                account: zone.account,
                percent: records.percent(),
                records,
            })
        });
        Self {
            all,
            by_zone: by_zone.collect(),
        }
    }

    /// One line for the whole, and one for each account if there are several.
    pub fn lines(&self, complete: bool) -> Vec<String> {
        let line = |start: String,
                    ManagedResources {
                        percent,
                        zones,
                        records,
                        certificates,
                    }: &ManagedResources| {
            Some(format!(
                "{start}: {}% ({zones} zones, {records} records, {certificates} certificates).",
                (*percent)?
            ))
        };
        let start = if complete {
            "Under Terraform"
        } else {
            "Under Terraform, of what could be read"
        };
        let accounts = self
            .all
            .accounts
            .iter()
            .filter(|_| self.all.accounts.len() > 1);
        let accounts = accounts.filter_map(|each| {
            line(
                format!(
                    "In {}",
                    each.account.as_deref().unwrap_or("an unknown account")
                ),
                &each.resources,
            )
        });
        line(start.into(), &self.all.resources)
            .into_iter()
            .chain(accounts)
            .collect()
    }
}

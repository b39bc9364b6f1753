//! An evaluation's results other than findings. They are stored so that any replica can serve them,
//! and written only when they change.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use zonedrift_engine::{Estate, Evaluation, Options};
use zonedrift_model::overview::{CertificateOverview, Unchecked, ZoneOverview};
use zonedrift_model::{
    Detection, Equivalence, Ignored, Inventory, Labels, RecordKey, TerraformCoverage,
};
use zonedrift_store::{Lease, Store};

use crate::timeouts::with_long_timeout;

pub struct Overviews {
    zones: Vec<ZoneOverview>,
    certificates: Vec<CertificateOverview>,
    ignored: Vec<Arc<Ignored>>,
    equivalences: Vec<Arc<Equivalence>>,
    unchecked: Unchecked,
    coverage: TerraformCoverage,
    sensitive_records: Vec<RecordKey>,
    /// By state. They change only with the config, and then everything is saved anew.
    labels: HashMap<String, Labels>,
}

impl Overviews {
    /// `active` are the pending and open findings.
    pub fn of<'t>(
        estate: &Estate<'_>,
        inventory: &Inventory,
        evaluation: &Evaluation,
        active: impl Iterator<Item = &'t Detection>,
        options: &Options,
        now: Timestamp,
    ) -> Self {
        let zones = estate.zone_overviews(evaluation);
        let certificates = estate.certificate_overviews(active, options, now);
        Self {
            coverage: TerraformCoverage::of(
                &zones,
                &certificates,
                options.discovery.finds_unmanaged,
            ),
            sensitive_records: estate.sensitive_records(),
            zones,
            certificates,
            ignored: evaluation.ignored.clone(),
            labels: inventory
                .states()
                .map(|(name, _)| (name.to_owned(), inventory.labels(name)))
                .collect(),
            equivalences: evaluation.equivalences.clone(),
            unchecked: Unchecked {
                unwatched: evaluation.unwatched.clone(),
                notes: evaluation.notes.clone(),
            },
        }
    }

    /// This must be saved before a new zone is read, or its history would have those values.
    pub async fn save_sensitive_records(
        &self,
        stored: Option<&Self>,
        store: &Store,
        lease: &Lease,
    ) -> anyhow::Result<()> {
        if stored.is_none_or(|stored| stored.sensitive_records != self.sensitive_records) {
            with_long_timeout(store.set_sensitive_records(lease, &self.sensitive_records)).await?;
        }
        Ok(())
    }

    /// Writes whatever differs from `stored`, which is what was last saved under this lease.
    pub async fn save(
        &self,
        stored: Option<&Self>,
        store: &Store,
        lease: &Lease,
    ) -> anyhow::Result<()> {
        if stored.is_none_or(|stored| stored.ignored != self.ignored) {
            with_long_timeout(store.set_ignored(lease, &self.ignored)).await?;
        }
        if stored.is_none_or(|stored| stored.certificates != self.certificates) {
            with_long_timeout(store.set_certificates(lease, &self.certificates)).await?;
        }
        if stored.is_none_or(|stored| stored.zones != self.zones) {
            with_long_timeout(store.set_zones(lease, &self.zones)).await?;
        }
        if stored.is_none_or(|stored| stored.coverage != self.coverage) {
            with_long_timeout(store.set_terraform_coverage(lease, &self.coverage)).await?;
        }
        if stored.is_none_or(|stored| stored.unchecked != self.unchecked) {
            with_long_timeout(store.set_unchecked(lease, &self.unchecked)).await?;
        }
        if stored.is_none_or(|stored| stored.equivalences != self.equivalences) {
            with_long_timeout(store.set_equivalences(lease, &self.equivalences, &self.labels))
                .await?;
        }
        Ok(())
    }
}

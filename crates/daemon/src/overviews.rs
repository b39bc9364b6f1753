//! An evaluation's results other than findings. They are stored so that any replica can serve them,
//! and written only when they change.

use std::sync::Arc;

use jiff::Timestamp;
use zonedrift_engine::{Estate, Evaluation, Options};
use zonedrift_model::overview::{CertificateOverview, Unchecked, ZoneOverview};
use zonedrift_model::{Equivalence, Ignored};
use zonedrift_store::{Lease, Store};

use crate::timeouts::with_long_timeout;

pub struct Overviews {
    zones: Vec<ZoneOverview>,
    certificates: Vec<CertificateOverview>,
    ignored: Vec<Arc<Ignored>>,
    equivalences: Vec<Arc<Equivalence>>,
    unchecked: Unchecked,
}

impl Overviews {
    pub fn of(
        estate: &Estate<'_>,
        evaluation: &Evaluation,
        options: &Options,
        now: Timestamp,
    ) -> Self {
        Self {
            zones: estate.zone_overviews(evaluation),
            certificates: estate.certificate_overviews(evaluation, options, now),
            ignored: evaluation.ignored.clone(),
            equivalences: evaluation.equivalences.clone(),
            unchecked: Unchecked {
                unwatched: evaluation.unwatched.clone(),
                notes: evaluation.notes.clone(),
            },
        }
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
        if stored.is_none_or(|stored| stored.unchecked != self.unchecked) {
            with_long_timeout(store.set_unchecked(lease, &self.unchecked)).await?;
        }
        if stored.is_none_or(|stored| stored.equivalences != self.equivalences) {
            with_long_timeout(store.set_equivalences(lease, &self.equivalences)).await?;
        }
        Ok(())
    }
}

//! Reverts the repairs that an undo file lists.

use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};

use anyhow::anyhow;
use zonedrift_engine::reconcile::{RepairStatus, repair_status, reverse};
use zonedrift_model::UndoFile;
use zonedrift_readers::writer;

use super::report::{Report, Skipped};
use super::{Mode, Session};
use crate::signals::stop_on_signal;

impl Session {
    pub(super) async fn undo(&self, saved: &UndoFile) -> anyhow::Result<Report> {
        let mut zones = BTreeMap::new();
        let mut repairs = Vec::new();
        let mut skipped = Vec::new();
        for repair in saved.repairs.iter().rev() {
            let records = match zones.entry(&repair.zone) {
                Entry::Occupied(read) => read.into_mut(),
                Entry::Vacant(unread) => {
                    let records = writer::records(&self.readers.clouds, repair).await;
                    unread.insert(records.map_err(|cause| {
                        anyhow!("nothing was changed: {}: {cause}", repair.zone)
                    })?)
                }
            };
            match (repair_status(repair, records), reverse(repair, records)) {
                (RepairStatus::Before, _) => {}
                (_, Some(reversed)) => repairs.push(reversed),
                (_, None) => skipped.extend(repair.swaps.iter().map(|swap| Skipped {
                    id: swap.finding.clone(),
                    title: swap.key.to_string(),
                    refusal: "changed_since",
                    reason: "it is no longer as zonedrift left it".into(),
                })),
            }
        }
        let mut report = Report::new(repairs, skipped);
        self.preview(&report, Mode::Apply)?;
        if !report.repairs.is_empty() {
            self.confirm(&report)?;
            let no_states = |_: &_| BTreeSet::new();
            report.outcomes = Some(
                self.write_all(&report.repairs, no_states, &stop_on_signal()?)
                    .await,
            );
        }
        Ok(report)
    }
}

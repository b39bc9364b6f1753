//! Restores records to the values that their states declare.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use zonedrift_engine::reconcile::{Deletions, Locks, Refusal};
use zonedrift_engine::{Estate, Evaluation};
use zonedrift_model::{Finding, Kind, Repair, UndoFile, WriteResult, counted, listed, printable};

use super::report::{Report, Skipped};
use super::undo_file::{self, IfExists};
use super::{Mode, Session};
use crate::collection::{Progress, read_all};
use crate::signals::stop_on_signal;

impl Session {
    pub(super) async fn restore(&self) -> anyhow::Result<Report> {
        let args = &self.args;
        let options = &self.config.options;
        ensure!(
            !args.apply || !self.config.reads_standard_input(),
            "--apply needs to see the state's lock, which standard input does not show; name the state's backend"
        );
        let collection = read_all(&self.readers, options, Progress::Shown).await;
        let unread = collection
            .errors
            .iter()
            .map(|(source, cause)| format!("{source}: {cause}"));
        let unread = Vec::from_iter(unread).join("; ").replace('\n', "; ");
        let estate = Estate::new(&collection.inventory);
        let evaluation = estate.evaluate(options, Timestamp::now());
        // With --only, a record can be restored even while unrelated sources are unreadable, which
        // matters in an emergency.
        let is_targeted = !args.only.is_empty() && args.delete.is_empty();
        let is_found = |id: &String| {
            evaluation
                .detections
                .iter()
                .any(|each| each.finding.id.as_str() == id)
        };
        ensure!(
            unread.is_empty() || is_targeted && args.only.iter().all(is_found),
            "nothing is reconciled while the view is incomplete: {unread}"
        );
        self.validate_finding_ids(&evaluation)?;
        let locks = if args.only.is_empty() {
            Locks::OfZone
        } else {
            Locks::OfOwners
        };
        let deletions = if args.force {
            Deletions::Forced
        } else {
            Deletions::Careful
        };
        let proposal = estate.propose(&evaluation, options, (deletions, locks), |finding| {
            self.is_chosen(finding)
        });
        let should_report =
            |(_, refusal): &(_, Refusal)| *refusal != Refusal::NotARecord || !args.only.is_empty();
        let skipped = proposal
            .refusals
            .into_iter()
            .filter(should_report)
            .map(Skipped::from)
            .collect();
        let mut report = Report::new(proposal.repairs, skipped);

        let states_affecting = |repair: &Repair| estate.states_affecting(repair, locks);
        if !unread.is_empty() {
            report.notes.push(format!(
                "These could not be read, and were not taken into account: {unread}"
            ));
        }
        report.notes.extend(estate.providers_off());
        let unknown = BTreeSet::from_iter(
            report
                .repairs
                .iter()
                .filter_map(|each| estate.state_with_unknown_ignore_changes(each)),
        );
        if !unknown.is_empty() {
            let state = listed(unknown);
            report.notes.push(format!("The `ignore_changes` of {state} are not known, and so not honoured; --terraform-dir reads them."));
        }
        if report.repairs.iter().any(Repair::deletes) {
            let states = counted(collection.inventory.states().count(), "state");
            report.notes.push(format!("Only the {states} given were read. If another state owns a record, do not delete it."));
        }
        let unmanaged = evaluation
            .detections
            .iter()
            .filter(|each| each.finding.kind == Kind::Unmanaged)
            .count();
        if unmanaged > 0 && args.only.is_empty() && args.delete.is_empty() {
            let left = counted(unmanaged, "unmanaged record");
            report.notes.push(format!(
                "{left} will stay. `zonedrift scan` gives the --delete for each."
            ));
        }
        let mode = if args.apply {
            Mode::Apply
        } else {
            Mode::DryRun
        };
        self.preview(&report, mode)?;
        if !args.apply || report.repairs.is_empty() {
            return Ok(report);
        }

        self.confirm(&report)?;
        // A whole apply may have run while the prompt was waiting, so check the states again.
        for state in BTreeSet::from_iter(report.repairs.iter().flat_map(states_affecting)) {
            self.readers
                .confirm_state(&collection.inventory, state)
                .await
                .context("nothing was changed")?;
        }
        let path = args.save.clone().unwrap_or_else(default_undo_path);
        let interrupt = stop_on_signal()?;
        undo_file::save(&UndoFile::of(report.repairs.clone()), &path, IfExists::Fail)
            .context("nothing was changed")?;
        anstream::eprintln!(
            "Whatever is replaced will be in {}.",
            printable(&path.to_string_lossy())
        );
        let outcomes = self
            .write_all(&report.repairs, states_affecting, &interrupt)
            .await;
        report.undo_file = trim_undo_file(&report.repairs, &outcomes, path);
        report.outcomes = Some(outcomes);
        Ok(report)
    }

    fn is_chosen(&self, finding: &Finding) -> bool {
        let args = &self.args;
        let id = finding.id.to_string();
        match finding.kind {
            Kind::Unmanaged => args.delete.contains(&id),
            _ => args.only.contains(&id) || args.only.is_empty() && args.delete.is_empty(),
        }
    }

    fn validate_finding_ids(&self, evaluation: &Evaluation) -> anyhow::Result<()> {
        let find = |id: &String| {
            evaluation
                .detections
                .iter()
                .find(|each| each.finding.id.as_str() == id)
        };
        let (only, delete) = (&self.args.only, &self.args.delete);
        let unknown = Vec::from_iter(only.iter().chain(delete).filter(|id| find(id).is_none()));
        ensure!(
            unknown.is_empty(),
            "there is no finding {} now; give an id that `scan` prints. It depends on the state's name, so give the states as they were given to `scan` or `serve`",
            listed(unknown)
        );
        let is_unmanaged =
            |id: &&String| find(id).is_some_and(|each| each.finding.kind == Kind::Unmanaged);
        if let Some(id) = only.iter().find(is_unmanaged) {
            bail!(
                "{id} is an unmanaged record, and has nothing to be restored to; to delete it, pass --delete {id}"
            );
        }
        if let Some(id) = delete.iter().find(|id| !is_unmanaged(id)) {
            bail!(
                "{id} is not an unmanaged record, and only those are deleted; to restore it, pass --only {id}"
            );
        }
        Ok(())
    }
}

fn default_undo_path() -> PathBuf {
    format!(
        "zonedrift-undo-{}.json",
        Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")
    )
    .into()
}

/// Removes the repairs that were not applied from the undo file, since undoing one could revert
/// somebody else's change.
fn trim_undo_file(repairs: &[Repair], outcomes: &[WriteResult], path: PathBuf) -> Option<PathBuf> {
    let made = repairs
        .iter()
        .zip(outcomes)
        .filter(|(_, outcome)| matches!(outcome, WriteResult::Done | WriteResult::InDoubt(_)));
    let saved = UndoFile::of(made.map(|(repair, _)| repair.clone()).collect());
    let trimmed = match saved.repairs.len() {
        0 => std::fs::remove_file(&path).map_err(Into::into),
        count if count < repairs.len() => undo_file::save(&saved, &path, IfExists::Replace),
        _ => Ok(()),
    };
    if let Err(error) = trimmed {
        tracing::warn!(
            error = format!("{error:#}"),
            "the saved file also lists changes that were not made"
        );
    }
    (!saved.repairs.is_empty()).then_some(path)
}

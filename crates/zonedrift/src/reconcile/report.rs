//! The output of `zonedrift reconcile`: the planned changes, and then their outcomes.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use zonedrift_engine::advice::shell_word;
use zonedrift_engine::reconcile::{Refusal, changed_fields};
use zonedrift_model::{Finding, FindingId, Repair, Swap, WriteResult, counted, printable};

use crate::Exit;
use crate::report::terminal::{ALARM, BOLD, CAUTION, DIM, GOOD, Page};

pub struct Report {
    pub repairs: Vec<Repair>,
    skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    /// `None` for a preview. There is one for each repair, or fewer after an interruption.
    pub outcomes: Option<Vec<WriteResult>>,
    pub undo_file: Option<PathBuf>,
}

/// This is public JSON.
#[derive(Serialize)]
pub struct Skipped {
    pub id: FindingId,
    pub title: String,
    pub refusal: &'static str,
    pub reason: String,
}

impl From<(&Finding, Refusal)> for Skipped {
    fn from((finding, refusal): (&Finding, Refusal)) -> Self {
        Self {
            id: finding.id.clone(),
            title: finding.title(),
            reason: refusal.to_string(),
            refusal: refusal.into(),
        }
    }
}

impl Report {
    pub fn new(repairs: Vec<Repair>, skipped: Vec<Skipped>) -> Self {
        Self {
            repairs,
            skipped,
            notes: Vec::new(),
            outcomes: None,
            undo_file: None,
        }
    }

    fn each(&self) -> impl Iterator<Item = (&Repair, &Swap, Option<&WriteResult>)> {
        self.repairs
            .iter()
            .enumerate()
            .flat_map(|(position, repair)| {
                let outcome = self.outcomes.as_ref().and_then(|all| all.get(position));
                repair.swaps.iter().map(move |swap| (repair, swap, outcome))
            })
    }

    pub fn swaps(&self) -> usize {
        self.each().count()
    }

    fn made(&self) -> usize {
        self.each()
            .filter(|(.., outcome)| *outcome == Some(&WriteResult::Done))
            .count()
    }

    fn was_interrupted(&self) -> bool {
        self.outcomes
            .as_ref()
            .is_some_and(|outcomes| outcomes.len() < self.repairs.len())
    }

    pub fn exit(&self) -> Exit {
        let has_failed = |outcome: &WriteResult| {
            matches!(outcome, WriteResult::Failed(_) | WriteResult::InDoubt(_))
        };
        if self.was_interrupted() || self.outcomes.iter().flatten().any(has_failed) {
            Exit::Error
        } else if self.made() < self.swaps() || !self.skipped.is_empty() {
            Exit::Findings
        } else {
            Exit::Clean
        }
    }

    pub fn preview(&self) -> String {
        Page::render(|page| {
            for (repair, swap, _) in self.each() {
                let style = if swap.after.is_none() { ALARM } else { CAUTION };
                let title = printable(&swap.key.to_string());
                writeln!(
                    page,
                    "{style}{}{style:#}  {BOLD}{title}{BOLD:#}",
                    action(swap)
                )?;
                writeln!(
                    page,
                    "  {DIM}{}{DIM:#}",
                    printable(&format!("zone {}, finding {}", repair.zone, swap.finding))
                )?;
                page.table(["now", "then"], &changed_fields(&repair.zone, swap))?;
                writeln!(page)?;
            }
            for Skipped {
                id, title, reason, ..
            } in &self.skipped
            {
                writeln!(
                    page,
                    "{ALARM}refused{ALARM:#}  {BOLD}{}{BOLD:#}",
                    printable(title)
                )?;
                page.paragraph(&format!("Finding {id}: {reason}."))?;
                writeln!(page)?;
            }
            self.notes
                .iter()
                .try_for_each(|note| writeln!(page, "{}", printable(note)))
        })
    }

    pub fn outcome_summary(&self) -> String {
        Page::render(|page| {
            for (_, swap, outcome) in self.each() {
                let (word, style) = match outcome {
                    None => continue,
                    Some(WriteResult::Done) => ("done", GOOD),
                    Some(WriteResult::Raced) => ("refused", ALARM),
                    Some(WriteResult::Failed(_)) => ("failed", ALARM),
                    Some(WriteResult::InDoubt(_)) => ("in doubt", ALARM),
                };
                let cause = outcome
                    .and_then(cause)
                    .map_or(String::new(), |cause| format!(": {cause}"));
                writeln!(
                    page,
                    "{style}{word}{style:#}  {}",
                    printable(&format!("{}{cause}", swap.key))
                )?;
            }
            let all = counted(self.swaps(), "change");
            let made = self.made();
            let headline = match (self.repairs.is_empty(), self.outcomes.is_none()) {
                (true, _) => "Nothing to change.".to_owned(),
                (_, true) => format!("{all} to make. Nothing was changed; --apply does that."),
                _ if self.was_interrupted() => format!("Interrupted. Made {made} of {all}."),
                _ => format!("Made {made} of {all}."),
            };
            match self.skipped.len() {
                0 => writeln!(page, "{BOLD}{headline}{BOLD:#}")?,
                count => writeln!(page, "{BOLD}{headline} {count} refused.{BOLD:#}")?,
            }
            let undo_file = self
                .undo_file
                .as_ref()
                .and_then(|path| shell_word(&path.to_string_lossy()));
            undo_file
                .iter()
                .try_for_each(|path| writeln!(page, "To undo: zonedrift reconcile --undo {path}"))
        })
    }

    /// This is public JSON.
    pub fn json(&self) -> serde_json::Result<String> {
        let changes = self.each().map(|(repair, swap, outcome)| {
            let fields = changed_fields(&repair.zone, swap).into_iter();
            let fields = fields.map(
                |diff| json!({"field": diff.field, "before": diff.expected, "after": diff.actual}),
            );
            json!({
                "id": swap.finding,
                "action": action(swap),
                "zone": repair.zone.to_string(),
                "name": swap.key.name,
                "type": swap.key.record_type,
                "set_identifier": swap.key.set_identifier,
                "fields": Value::from_iter(fields),
                "outcome": outcome.map(<&str>::from),
                "error": outcome.and_then(cause),
            })
        });
        let report = json!({
            "format_version": 1,
            "changes": Value::from_iter(changes),
            "refused": self.skipped,
            "notes": self.notes,
            "undo_file": self.undo_file.as_ref().map(|path| path.to_string_lossy()),
        });
        Ok(serde_json::to_string_pretty(&report)? + "\n")
    }
}

fn action(swap: &Swap) -> &'static str {
    match (&swap.before, &swap.after) {
        (None, _) => "create",
        (_, None) => "delete",
        _ => "update",
    }
}

fn cause(outcome: &WriteResult) -> Option<&str> {
    match outcome {
        WriteResult::Done => None,
        WriteResult::Raced => Some("somebody changed it meanwhile, and their change was kept"),
        WriteResult::Failed(cause) | WriteResult::InDoubt(cause) => Some(cause),
    }
}

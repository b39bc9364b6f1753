//! The sections of a Slack message about repairs, attributions and acknowledgements.

use serde_json::{Value, json};
use zonedrift_model::{Finding, Remark, printable};

use super::markup::{code, formatted, link, plain};
use crate::links::Links;

pub const SHOWN: usize = 20;
/// Each takes two of a section's ten fields.
const PER_SECTION: usize = 5;
const NOTE_LIMIT: usize = 500;

pub struct RemarkEntry<'a> {
    pub remark: Remark,
    pub finding: &'a Finding,
    pub note: &'a str,
}

impl RemarkEntry<'_> {
    /// The wording for the headline. `{}` stands for the number of records.
    pub fn phrase(&self) -> &'static str {
        match self.remark {
            Remark::ReconcileStopped => "stopped restoring {}",
            Remark::ReconcileFailed => "failed to restore {}",
            Remark::Reconciled => "restored {}",
            Remark::ReconcileDeferred => "put off restoring {}",
            Remark::Attributed => "found who changed {}",
            Remark::Acknowledged => "has an acknowledgement of {}",
            Remark::Unacknowledged => "no longer has an acknowledgement of {}",
        }
    }

    pub fn noun(&self) -> &'static str {
        if matches!(self.remark, Remark::Acknowledged | Remark::Unacknowledged) {
            "finding"
        } else {
            "record"
        }
    }

    fn fields(&self, links: &Links) -> [Value; 2] {
        let label = match self.remark {
            Remark::ReconcileStopped => ":octagonal_sign: *Stopped restoring*",
            Remark::ReconcileFailed => ":x: *Not restored*",
            Remark::Reconciled => ":wrench: *Restored*",
            Remark::ReconcileDeferred => ":hourglass: *Not restored yet*",
            Remark::Attributed => ":mag: *Who changed it*",
            Remark::Acknowledged => ":eyes: *Acknowledged by*",
            Remark::Unacknowledged => ":leftwards_arrow_with_hook: *Acknowledgement withdrawn by*",
        };
        let id = self.finding.id.to_string();
        let reference = links
            .finding(&self.finding.id)
            .map_or(id.clone(), |url| link(&url, &id));
        let about = format!("{label}\n{} {reference}", code(&self.finding.title()));
        [formatted(&about), plain(&printable(self.note), NOTE_LIMIT)]
    }
}

pub fn sections(remarks: &[RemarkEntry<'_>], links: &Links) -> Vec<Value> {
    let section = |remarks: &[RemarkEntry<'_>]| {
        let fields = Vec::from_iter(remarks.iter().flat_map(|each| each.fields(links)));
        json!({"type": "section", "fields": fields})
    };
    remarks[..remarks.len().min(SHOWN)]
        .chunks(PER_SECTION)
        .map(section)
        .collect()
}

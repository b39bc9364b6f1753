//! Compares the findings before and after the plans.

use std::collections::HashMap;

use zonedrift_model::{Detection, Finding, Kind, ZoneId};

use super::change::Change;
use super::doubts::Doubts;
use crate::estate::Estate;
use crate::evaluation::Evaluation;

/// The findings that are introduced, and those that are resolved.
pub fn compare<'e>(
    [before, after]: [&'e Evaluation; 2],
    estate_after: &Estate<'_>,
    changes: &[Change<'_>],
    doubts: &Doubts<'_>,
) -> [Vec<&'e Detection>; 2] {
    let replaced = changes
        .iter()
        .filter_map(|change| Some((change.deleted_zone()?.0, change.created_zone()?.0)));
    let successors: HashMap<_, _> = replaced.collect();
    let index = |evaluation: &'e Evaluation| {
        let findings = evaluation.detections.iter().map(|each| &each.finding);
        let by_id: HashMap<_, _> = findings
            .clone()
            .map(|each| (&each.id, each.severity))
            .collect();
        let by_meaning: HashMap<_, _> = findings
            .map(|each| (meaning(each, &successors), each.severity))
            .collect();
        (by_id, by_meaning)
    };
    let indexes = [index(before), index(after)];
    let severity_in = |side: usize, finding: &Finding| {
        let (by_id, by_meaning) = &indexes[side];
        by_id
            .get(&finding.id)
            .or_else(|| by_meaning.get(&meaning(finding, &successors)))
            .copied()
    };

    let is_introduced = |each: &&Detection| {
        // A stray record only gets more severe because its zone comes under Terraform.
        let is_worse = |old| each.finding.severity > old && each.finding.kind != Kind::Unmanaged;
        severity_in(0, &each.finding).is_none_or(is_worse) && !doubts.cover(each)
    };
    let is_resolved = |each: &&Detection| {
        severity_in(1, &each.finding).is_none()
            && !doubts.cover(each)
            && !doubts.may_hide(each)
            && !after.withheld.contains(&each.finding.id)
            && each
                .evidence
                .needs
                .iter()
                .all(|need| estate_after.covers(need, &each.evidence.subject))
    };
    [
        after
            .detections
            .iter()
            .map(AsRef::as_ref)
            .filter(is_introduced)
            .collect(),
        before
            .detections
            .iter()
            .map(AsRef::as_ref)
            .filter(is_resolved)
            .collect(),
    ]
}

/// What a finding is about, in terms that outlast the replacement of a zone or a certificate.
fn meaning(
    finding: &Finding,
    successors: &HashMap<&ZoneId, &ZoneId>,
) -> (Kind, String, Option<ZoneId>, [Option<String>; 2]) {
    let zone = finding
        .zone
        .as_ref()
        .map(|zone| *successors.get(zone).unwrap_or(&zone));
    let address = finding
        .address
        .clone()
        .filter(|_| finding.record_type.is_none());
    (
        finding.kind,
        finding.title(),
        zone.cloned(),
        [finding.state.clone(), address],
    )
}

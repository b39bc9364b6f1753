//! The DNSSEC half of `delegation`. While a parent publishes a DS record for an unsigned zone,
//! validating resolvers refuse every answer from that zone.

use zonedrift_model::{
    Answer, Content, DnsName, Need, ObjectId, Part, Probe, RecordKey, Severity, Signing, ZoneId,
};

use super::checker::{Checker, probe_answer};
use super::child_zones::{Child, uses_live_dns};
use super::draft::Problem;
use crate::estate::Estate;
use crate::lookup::{CheckResult, Needs, PublicDns, Reach};
use crate::options::Options;

pub fn check(
    checker: &Checker<'_>,
    name: &DnsName,
    children: &[Child<'_>],
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let estate = checker.estate;
    let parent = match has_ds(estate, checker.dns, checker.options, name, needs) {
        CheckResult::Fail(parent) => parent,
        CheckResult::Pass | CheckResult::Inconclusive => return CheckResult::Pass,
        CheckResult::Unreadable => return CheckResult::Unreadable,
    };
    // Nothing is validated below an unsigned parent. Assume that it is signed if its status is
    // unknown.
    if parent
        .as_ref()
        .is_some_and(|parent| is_signed(estate, parent) == Some(false))
    {
        return CheckResult::Pass;
    }
    let by_child = reachable_children(checker.dns, name, children).map(|child| {
        needs.extend(signing_part(child).map(Need::Part));
        match is_signed(estate, child) {
            Some(true) => CheckResult::Pass,
            Some(false) => CheckResult::Fail(()),
            // This is reported as a note. Withholding the result would stop an NS finding from ever
            // resolving.
            None if is_refused(estate, child) => CheckResult::Inconclusive,
            None => CheckResult::Unreadable,
        }
    });
    CheckResult::best_of(by_child).map(|()| {
        let key = RecordKey::new(name.clone(), "DS", None);
        let message = format!(
            "The parent zone has a DS record for {name}, but the zone is not signed, so validating resolvers fail for every name in it. Turn DNSSEC signing back on, or remove the DS record."
        );
        Problem::new(Severity::Critical, message)
            .with_diff("dnssec", "signed", "unsigned")
            .fixed_by(parent.and_then(|parent| estate.record_owner(&parent, &key)))
    })
}

/// The extra reads that this check needs. The signing status is only requested if there is a DS
/// record, so most zones need no extra cloud request.
pub fn extra_parts(
    estate: &Estate<'_>,
    dns: &PublicDns<'_>,
    options: &Options,
    name: &DnsName,
    children: &[Child<'_>],
) -> Vec<Part> {
    let mut parts = Vec::new();
    if uses_live_dns(dns, name, options) {
        parts.push(Part::Probe(Probe::Ds(name.clone())));
    }
    if let CheckResult::Fail(parent) = has_ds(estate, dns, options, name, &mut Needs::new()) {
        parts.extend(
            reachable_children(dns, name, children)
                .chain(&parent)
                .filter_map(signing_part),
        );
    }
    parts
}

/// Returns `Fail` if there is a DS record, with the parent zone's id if that is watched.
fn has_ds(
    estate: &Estate<'_>,
    dns: &PublicDns<'_>,
    options: &Options,
    name: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Option<ZoneId>> {
    if !uses_live_dns(dns, name, options) {
        return dns.in_mentioned_parent_of(name, needs, |parent, _| {
            if parent.at(name).has("DS") {
                CheckResult::Fail(Some(parent.id.clone()))
            } else {
                CheckResult::Pass
            }
        });
    }
    match probe_answer(estate, Probe::Ds(name.clone()), needs) {
        Some(Answer::Ds) => CheckResult::Fail(None),
        Some(_) => CheckResult::Pass,
        None => CheckResult::Unreadable,
    }
}

fn reachable_children<'a>(
    dns: &'a PublicDns<'a>,
    name: &'a DnsName,
    children: &'a [Child<'a>],
) -> impl Iterator<Item = &'a ZoneId> {
    let is_bypassed = |id| {
        dns.listed(name, id)
            .is_some_and(|(_, reach)| reach == Reach::Bypassed)
    };
    children
        .iter()
        .map(|child| child.id)
        .filter(move |id| !is_bypassed(id))
}

/// `None` if the cloud returns the status as part of the zone's details.
fn signing_part(zone: &ZoneId) -> Option<Part> {
    let is_separate = zone.provider().dialect().zones.reads_signing_separately;
    is_separate.then(|| Part::Signing(zone.clone()))
}

fn is_signed(estate: &Estate<'_>, zone: &ZoneId) -> Option<bool> {
    let details = estate.object(&ObjectId::Zone(zone.clone())).found()?;
    if let Some(is_signed) = details.settings.is_signed() {
        return Some(is_signed);
    }
    let known = |content: &Content| match content {
        Content::Signing(Signing::Signed) => Some(true),
        Content::Signing(Signing::Unsigned) => Some(false),
        _ => None,
    };
    estate.current(&Part::Signing(zone.clone()), known).found()
}

fn is_refused(estate: &Estate<'_>, zone: &ZoneId) -> bool {
    let refusal = |content| matches!(content, &Content::Signing(Signing::Refused(_))).then_some(());
    estate
        .current(&Part::Signing(zone.clone()), refusal)
        .found()
        .is_some()
}

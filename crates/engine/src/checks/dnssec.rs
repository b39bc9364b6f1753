//! The DNSSEC half of `delegation`. While a parent publishes a DS record for an unsigned zone,
//! validating resolvers refuse every answer from that zone.

use zonedrift_model::{
    Answer, Content, DnsName, Need, ObjectId, Part, Probe, RecordKey, Severity, Signing, ZoneId,
};

use super::child_zones::{Child, is_asked_live};
use super::draft::Problem;
use super::pass::{Pass, answer};
use crate::estate::Estate;
use crate::lookup::{CheckResult, Needs, PublicDns, Reach};
use crate::options::Options;

pub fn judge(
    pass: &Pass<'_>,
    name: &DnsName,
    children: &[Child<'_>],
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let estate = pass.estate;
    let parent = match has_ds(estate, pass.dns, pass.options, name, needs) {
        CheckResult::Fail(parent) => parent,
        CheckResult::Pass | CheckResult::Elsewhere => return CheckResult::Pass,
        CheckResult::Blind => return CheckResult::Blind,
    };
    // Below an unsigned parent nothing is validated. One that does not say is taken to be signed.
    if parent
        .as_ref()
        .is_some_and(|parent| is_signed(estate, parent) == Some(false))
    {
        return CheckResult::Pass;
    }
    let by_child = answering(pass.dns, name, children).map(|child| {
        needs.extend(signing_part(child).map(Need::Part));
        match is_signed(estate, child) {
            Some(true) => CheckResult::Pass,
            Some(false) => CheckResult::Fail(()),
            // A note says so. Withholding would also keep a finding about the NS set open for good.
            None if is_refused(estate, child) => CheckResult::Elsewhere,
            None => CheckResult::Blind,
        }
    });
    CheckResult::best_of(by_child).map(|()| {
        let key = RecordKey::new(name.clone(), "DS", None);
        let message = format!(
            "The parent zone has a DS record for {name}, but the zone is not signed, so validating resolvers fail for every name in it. Turn DNSSEC signing back on, or remove the DS record."
        );
        Problem::new(Severity::Critical, message)
            .comparing("dnssec", "signed", "unsigned")
            .fixed_by(parent.and_then(|parent| estate.record_owner(&parent, &key)))
    })
}

/// A cloud is asked about signing only where there is a DS record, so most zones cost nothing.
pub fn further_parts(
    estate: &Estate<'_>,
    dns: &PublicDns<'_>,
    options: &Options,
    name: &DnsName,
    children: &[Child<'_>],
) -> Vec<Part> {
    let mut parts = Vec::new();
    if is_asked_live(dns, name, options) {
        parts.push(Part::Probe(Probe::Ds(name.clone())));
    }
    if let CheckResult::Fail(parent) = has_ds(estate, dns, options, name, &mut Needs::new()) {
        parts.extend(
            answering(dns, name, children)
                .chain(&parent)
                .filter_map(signing_part),
        );
    }
    parts
}

/// Fails if there is a DS record, with the parent zone if that is watched.
fn has_ds(
    estate: &Estate<'_>,
    dns: &PublicDns<'_>,
    options: &Options,
    name: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Option<ZoneId>> {
    if !is_asked_live(dns, name, options) {
        return dns.in_parent_of(name, needs, |parent, _| {
            if parent.at(name).has("DS") {
                CheckResult::Fail(Some(parent.id.clone()))
            } else {
                CheckResult::Pass
            }
        });
    }
    match answer(estate, Probe::Ds(name.clone()), needs) {
        Some(Answer::Ds) => CheckResult::Fail(None),
        Some(_) => CheckResult::Pass,
        None => CheckResult::Blind,
    }
}

fn answering<'a>(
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

/// `None` where the cloud gives the status with the zone's details.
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

//! The checks, one per file, grouped by when they have to be rerun.

pub mod cert_caa;
pub mod cert_lifetime;
pub mod cert_validation;
pub mod certificates;
mod changed;
mod checker;
mod child_zones;
mod conflict;
mod dangling;
mod delegation;
mod discovered;
mod dnssec;
mod draft;
mod ignoring;
mod objects;
mod records;
pub mod targets;
mod unmanaged;
mod vpc;

pub use checker::Checker;
pub use draft::{Draft, Problem, whole_set};
use jiff::Timestamp;
pub use unmanaged::may_belong_to_service_zone;
use zonedrift_model::{Need, Part, Probe, ZoneId};

use crate::estate::{Estate, ZoneScope};
use crate::evaluation::Evaluation;
use crate::lookup::{Needs, PublicDns, is_private_use};
use crate::options::Options;

type Check = fn(&mut Checker<'_>);
type ZoneCheck = fn(&mut Checker<'_>, &ZoneId, &ZoneScope<'_>);

/// Rerun for a zone only when its cached inputs change, so these must not read anything else.
const WITHIN_A_ZONE: &[ZoneCheck] = &[records::check, unmanaged::check, discovered::check_zone];

/// Run when any source has changed.
pub const ACROSS_ZONES: &[Check] = &[
    delegation::check,
    dangling::check,
    discovered::check_certificates,
];

/// Run in every evaluation. Only these may depend on the current time.
pub const EVERY_TIME: &[Check] = &[
    objects::check,
    vpc::check,
    cert_lifetime::check,
    cert_validation::check,
    cert_caa::check,
];

/// The extra parts that the checks need, beyond those that the states refer to.
pub fn extra_parts(estate: &Estate<'_>, dns: &PublicDns<'_>, options: &Options) -> Vec<Part> {
    let mut parts = cert_validation::authorizations(estate);
    parts.extend(delegation::extra_parts(estate, dns, options));
    parts.extend(deciding_settings(&Checker::new(
        estate,
        dns,
        options,
        Timestamp::UNIX_EPOCH,
    )));
    if options.resolve {
        parts.extend(dangling::probes(estate, dns).map(Part::Probe));
        parts.extend(
            dns.unproven_zones()
                .filter(|name| !is_private_use(name))
                .map(|name| Part::Probe(Probe::Referral(name.clone()))),
        );
    }
    parts
}

/// The settings of zones on which the result of a certificate check depends.
fn deciding_settings(checker: &Checker<'_>) -> Vec<Part> {
    if checker.dns.zones().all(|(zone, _)| zone.proxy.is_none()) {
        return Vec::new();
    }
    let mut needs = Needs::new();
    for certificate in
        certificates::watched_certificates(checker.estate).filter(|each| each.depends_on_dns())
    {
        for domain in &certificate.live.domains {
            cert_validation::check_domain(checker, &certificate, domain, &mut needs);
            cert_caa::check_domain(checker, &certificate, domain, &mut needs);
        }
    }
    let setting = |need| match need {
        Need::Part(part @ Part::ZoneSetting(..)) => Some(part),
        _ => None,
    };
    needs.into_iter().filter_map(setting).collect()
}

pub fn run(mut checker: Checker<'_>, checks: &[Check]) -> Evaluation {
    checks.iter().for_each(|check| check(&mut checker));
    checker.evaluation
}

pub fn run_in_zone(mut checker: Checker<'_>, zone: &ZoneId, scope: &ZoneScope<'_>) -> Evaluation {
    // Work on a copy, so that its index of claims is freed before the next zone's is built.
    let scope = &scope.clone();
    WITHIN_A_ZONE
        .iter()
        .for_each(|check| check(&mut checker, zone, scope));
    checker
        .evaluation
        .declared_records
        .insert(zone.clone(), scope.claims.keys().count());
    checker.evaluation
}

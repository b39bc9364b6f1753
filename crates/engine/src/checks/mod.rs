//! The checks, one to a file, and the lists that say when each is run.

pub mod cert_caa;
pub mod cert_lifetime;
pub mod cert_validation;
pub mod certificates;
mod changed;
mod child_zones;
mod conflict;
mod dangling;
mod delegation;
mod dnssec;
mod draft;
mod external_dns;
mod ignoring;
mod objects;
mod pass;
mod records;
mod unmanaged;
mod vpc;

pub use draft::Problem;
pub use pass::Pass;
pub use unmanaged::may_belong_to_service_zone;
use zonedrift_model::{Part, ZoneId};

use crate::estate::{Estate, ZoneScope};
use crate::evaluation::Evaluation;
use crate::lookup::PublicDns;
use crate::options::Options;

type Check = fn(&mut Pass<'_>);
type ZoneCheck = fn(&mut Pass<'_>, &ZoneId, &ZoneScope<'_>);

/// Run for a zone when its cached inputs have changed, and so may look at nothing else.
const WITHIN_A_ZONE: &[ZoneCheck] = &[records::check, unmanaged::check];

/// Run when any source has changed.
pub const ACROSS_ZONES: &[Check] = &[delegation::check, dangling::check];

/// Only these may look at the time.
pub const EVERY_TIME: &[Check] = &[
    objects::check,
    vpc::check,
    cert_lifetime::check,
    cert_validation::check,
    cert_caa::check,
];

/// What checks ask to have read, beyond what the states name.
pub fn further_parts(estate: &Estate<'_>, dns: &PublicDns<'_>, options: &Options) -> Vec<Part> {
    let mut parts = cert_validation::authorizations(estate);
    parts.extend(delegation::further_parts(estate, dns, options));
    if options.resolve {
        parts.extend(dangling::probes(estate, dns).map(Part::Probe));
    }
    parts
}

pub fn run(mut pass: Pass<'_>, checks: &[Check]) -> Evaluation {
    checks.iter().for_each(|check| check(&mut pass));
    pass.evaluation
}

pub fn run_in_zone(mut pass: Pass<'_>, zone: &ZoneId, scope: &ZoneScope<'_>) -> Evaluation {
    // A copy, so that the index of its claims is freed before the next zone's is made.
    let scope = &scope.clone();
    WITHIN_A_ZONE
        .iter()
        .for_each(|check| check(&mut pass, zone, scope));
    pass.evaluation
        .declared_records
        .insert(zone.clone(), scope.claims.keys().count());
    pass.evaluation
}

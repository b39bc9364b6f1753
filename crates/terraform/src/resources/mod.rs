//! One decoder for each supported resource type.

mod acm;
pub mod amplify;
mod cloud_dns_record;
mod cloud_dns_zone;
mod google_certificates;
mod route53_exclusive;
mod route53_health_check;
mod route53_record;
mod route53_zone;
pub mod unwatched;

use zonedrift_model::{Declared, DnsName, Escapes};

use crate::attributes::{AttributeError, Attributes, Result};

pub type Decoder = fn(Attributes<'_>) -> Result<Declared>;

const SUPPORTED: &[(&str, Decoder)] = &[
    ("aws_acm_certificate", acm::certificate),
    (
        "aws_route53_health_check",
        route53_health_check::health_check,
    ),
    ("aws_route53_record", route53_record::record),
    ("aws_route53_records_exclusive", route53_exclusive::records),
    ("aws_route53_zone", route53_zone::zone),
    ("aws_route53_zone_association", route53_zone::association),
    (
        "google_certificate_manager_certificate",
        google_certificates::manager_certificate,
    ),
    (
        "google_certificate_manager_dns_authorization",
        google_certificates::dns_authorization,
    ),
    (
        "google_compute_managed_ssl_certificate",
        google_certificates::compute_certificate,
    ),
    (
        "google_compute_region_ssl_certificate",
        google_certificates::compute_certificate,
    ),
    (
        "google_compute_ssl_certificate",
        google_certificates::compute_certificate,
    ),
    ("google_dns_managed_zone", cloud_dns_zone::zone),
    ("google_dns_record_set", cloud_dns_record::record_set),
];

pub fn decoder(resource_type: &str) -> Option<Decoder> {
    SUPPORTED
        .iter()
        .find(|(name, _)| *name == resource_type)
        .map(|(_, decode)| *decode)
}

/// For names that only add context, so that one odd spelling does not fail the state.
fn parseable_names<C: FromIterator<DnsName>>(names: &[String], escapes: Escapes) -> C {
    names
        .iter()
        .filter_map(|name| DnsName::parse(name, escapes).ok())
        .collect()
}

/// A Google resource's project, which old providers recorded only in its id or its link.
fn google_project(attributes: Attributes<'_>) -> Result<String> {
    if let Some(project) = attributes.optional("project")? {
        return Ok(project);
    }
    let (id, link) = (attributes.text("id")?, attributes.text("self_link")?);
    let path = id
        .strip_prefix("projects/")
        .or_else(|| Some(link.split_once("/projects/")?.1));
    let project = path.and_then(|path| path.split('/').next());
    project
        .map(str::to_owned)
        .ok_or(AttributeError::Unset("project"))
}

/// The short name of a Google resource that may be given as a path.
fn last_segment(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_owned()
}

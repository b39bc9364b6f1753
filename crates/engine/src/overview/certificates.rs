use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use zonedrift_model::dialect::ObjectKind;
use zonedrift_model::overview::{CertificateOverview, Chain, Health, Link, Method};
use zonedrift_model::{Detection, DnsName, ObjectId, Presence, Renewal, Subject, digest};

use crate::checks::cert_validation::{self, ValidationProof};
use crate::checks::certificates::{WatchedCertificate, watched_certificates};
use crate::checks::{Checker, Problem, cert_caa, cert_lifetime};
use crate::estate::Estate;
use crate::estate::Sensitivity;
use crate::lookup::{CheckResult, Needs};
use crate::options::Options;

fn link(result: CheckResult<Problem>) -> Link {
    let (health, message) = match result {
        CheckResult::Pass => (Health::Ok, None),
        CheckResult::Inconclusive => (Health::Unwatched, None),
        CheckResult::Unreadable => (Health::Unknown, None),
        CheckResult::Fail(problem) => (Health::Broken, Some(problem.message)),
    };
    Link { health, message }
}

impl Estate<'_> {
    /// A summary of every watched certificate, including the healthy ones. `active` are the
    /// pending and open findings, among them those that cannot be checked now.
    pub fn certificate_overviews<'t>(
        &self,
        active: impl Iterator<Item = &'t Detection>,
        options: &Options,
        now: Timestamp,
    ) -> Vec<CertificateOverview> {
        let dns = self.public_dns();
        let checker = Checker::new(self, &dns, options, now);
        let live: HashMap<_, _> = watched_certificates(self)
            .map(|each| (each.id, each))
            .collect();
        let mut detections: HashMap<&ObjectId, Vec<&Detection>> = HashMap::new();
        for detection in active {
            if let Subject::Object(id) = &detection.evidence.subject {
                detections.entry(id).or_default().push(detection);
            }
        }

        let certificates = self
            .objects
            .iter()
            .filter(|(id, _)| id.kind() == ObjectKind::Certificate);
        let declared = certificates.map(|(&id, claims)| (id, &claims[..]));
        // One that was deleted since it was listed is of no interest.
        let discovered = self
            .discovered_certificates()
            .filter(|id| self.object(id).presence() != Presence::Gone);
        let overviews = declared
            .chain(discovered.map(|id| (id, &[][..])))
            .map(|(id, claims)| {
                let certificate = live.get(id);
                let presence = self.object(id).presence();
                let findings = detections
                    .get(id)
                    .into_iter()
                    .flatten()
                    .map(|each| &each.finding);
                let chains: Vec<Chain> = certificate
                    .into_iter()
                    .filter(|each| each.depends_on_dns())
                    .flat_map(|each| {
                        each.live
                            .domains
                            .iter()
                            .map(|domain| chain(&checker, each, domain))
                    })
                    .collect();
                // Rerun the check instead of using its findings, which may be ignored or withheld.
                let has_failed_or_expires = certificate
                    .is_some_and(|each| cert_lifetime::find_problem(&checker, each).is_some());
                let renewal = certificate.map(|each| each.status.renewal);
                let own_health = match presence {
                    Presence::Unknown => Health::Unknown,
                    _ if has_failed_or_expires => Health::Broken,
                    Presence::Found if renewal == Some(Renewal::Automatic) => Health::Ok,
                    Presence::Found => Health::NotRenewing,
                    Presence::Gone => Health::Broken,
                };
                // Most names have no CAA record in a watched zone, so that does not lower the health.
                let links = chains.iter().flat_map(|chain| {
                    let caa = Some(chain.caa.health).filter(|caa| *caa != Health::Unwatched);
                    caa.into_iter().chain([chain.validation.health])
                });
                CertificateOverview {
                    id: digest(&[id.to_string().as_bytes()]),
                    cloud_id: id.to_string(),
                    name: self.name_of(&Subject::Object(id.clone())),
                    account: self.account_of(id),
                    domains: certificate
                        .map(|each| each.live.domains.clone())
                        .unwrap_or_default(),
                    owned_by_service: claims.is_empty()
                        && self
                            .sightings
                            .get(id)
                            .is_some_and(|each| each.owned_by_service),
                    provider: id.provider(),
                    presence,
                    source: id.source().name,
                    owners: claims.iter().map(|claim| claim.owner.into()).collect(),
                    status: certificate.map(|each| each.live.status.clone()),
                    expires_at: certificate.and_then(|each| each.live.expires),
                    in_use: certificate.and_then(|each| each.live.in_use),
                    renewal,
                    health: links.fold(own_health, Health::max),
                    findings: BTreeSet::from_iter(findings.map(|each| each.id.clone()))
                        .into_iter()
                        .collect(),
                    chains,
                }
            });
        overviews.collect()
    }
}

fn chain<'a>(
    checker: &Checker<'a>,
    certificate: &WatchedCertificate<'a>,
    domain: &DnsName,
) -> Chain {
    let (method, record) = match cert_validation::proof(checker.estate, certificate, domain) {
        ValidationProof::Cname(record, _) => (Method::Cname, Some(record)),
        ValidationProof::Unauthorized(_) | ValidationProof::Unknown => (Method::Cname, None),
        ValidationProof::Address => (Method::Address, None),
        ValidationProof::OutsideDns => (Method::EmailOrHttp, None),
    };
    let needs = &mut Needs::new();
    let validation = cert_validation::check_domain(checker, certificate, domain, needs);
    // If several zones have the name, show the one that the finding is about.
    let mut authoritative = match &validation {
        CheckResult::Fail(Problem {
            location: Some(location),
            ..
        }) => Some(location.zone().clone()),
        _ => None,
    };
    checker.dns.in_zone_of(
        record.map_or(domain, |record| &record.name),
        needs,
        |zone, _| {
            authoritative.get_or_insert_with(|| zone.id.clone());
            CheckResult::<()>::Pass
        },
    );

    Chain {
        domain: domain.clone(),
        method,
        record: record
            .filter(|each| checker.estate.sensitivity(&each.name, "CNAME") == Sensitivity::Plain)
            .cloned(),
        zone: authoritative.as_ref().map(ToString::to_string),
        zone_name: authoritative.and_then(|id| checker.estate.zones.get(&id)?.name.clone()),
        validation: link(validation),
        caa: link(cert_caa::check_domain(checker, certificate, domain, needs)),
    }
}

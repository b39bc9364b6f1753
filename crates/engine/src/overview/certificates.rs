use std::collections::HashMap;

use jiff::Timestamp;
use zonedrift_model::dialect::ObjectKind;
use zonedrift_model::overview::{CertificateOverview, Chain, Health, Link, Method};
use zonedrift_model::{Detection, DnsName, ObjectId, Presence, Renewal, Subject, digest};

use crate::checks::cert_validation::{self, Proof};
use crate::checks::certificates::{Managed, managed};
use crate::checks::{Pass, Problem, cert_caa, cert_lifetime};
use crate::estate::Estate;
use crate::estate::Secrecy;
use crate::evaluation::Evaluation;
use crate::lookup::{CheckResult, Needs};
use crate::options::Options;

fn link(verdict: CheckResult<Problem>) -> Link {
    let (health, message) = match verdict {
        CheckResult::Pass => (Health::Ok, None),
        CheckResult::Elsewhere => (Health::Unwatched, None),
        CheckResult::Blind => (Health::Unknown, None),
        CheckResult::Fail(problem) => (Health::Broken, Some(problem.message)),
    };
    Link { health, message }
}

impl Estate<'_> {
    pub fn certificate_overviews(
        &self,
        evaluation: &Evaluation,
        options: &Options,
        now: Timestamp,
    ) -> Vec<CertificateOverview> {
        let dns = self.public_dns();
        let pass = Pass::new(self, &dns, options, now);
        let live: HashMap<_, _> = managed(self).map(|each| (each.id, each)).collect();
        let mut detections: HashMap<&ObjectId, Vec<&Detection>> = HashMap::new();
        for detection in &evaluation.detections {
            if let Subject::Object(id) = &detection.evidence.subject {
                detections.entry(id).or_default().push(detection);
            }
        }

        let certificates = self
            .objects
            .iter()
            .filter(|(id, _)| id.kind() == ObjectKind::Certificate);
        let overviews = certificates.map(|(&id, claims)| {
            let (certificate, presence) = (live.get(id), self.object(id).presence());
            let findings = detections
                .get(id)
                .into_iter()
                .flatten()
                .map(|each| &each.finding);
            let chains: Vec<Chain> = (certificate.into_iter().filter(|each| each.depends_on_dns()))
                .flat_map(|each| {
                    each.live
                        .domains
                        .iter()
                        .map(|domain| chain(&pass, each, domain))
                })
                .collect();
            // Not from its findings, which may be ignored or withheld.
            let is_ending =
                certificate.is_some_and(|each| cert_lifetime::judge(&pass, each).is_some());
            let renewal = certificate.map(|each| each.status.renewal);
            let own_health = match presence {
                Presence::Unknown => Health::Unknown,
                _ if is_ending => Health::Broken,
                Presence::Found if renewal == Some(Renewal::Automatic) => Health::Ok,
                Presence::Found => Health::NotRenewing,
                Presence::Gone => Health::Broken,
            };
            // A name with no CAA record in sight is the usual case, and no reason for doubt.
            let links = chains.iter().flat_map(|chain| {
                let caa = Some(chain.caa.health).filter(|caa| *caa != Health::Unwatched);
                caa.into_iter().chain([chain.validation.health])
            });
            CertificateOverview {
                id: digest(&[id.to_string().as_bytes()]),
                cloud_id: id.to_string(),
                name: claims.first().and_then(|claim| claim.value.name.clone()),
                provider: id.provider(),
                presence,
                source: id.source().name,
                owners: claims.iter().map(|claim| claim.owner.into()).collect(),
                status: certificate.map(|each| each.live.status.clone()),
                expires_at: certificate.and_then(|each| each.live.expires),
                in_use: certificate.and_then(|each| each.live.in_use),
                renewal,
                health: links.fold(own_health, Health::max),
                findings: findings.map(|each| each.id.clone()).collect(),
                chains,
            }
        });
        overviews.collect()
    }
}

fn chain<'a>(pass: &Pass<'a>, certificate: &Managed<'a>, domain: &DnsName) -> Chain {
    let (method, record) = match cert_validation::proof(pass.estate, certificate, domain) {
        Proof::Cname(record, _) => (Method::Cname, Some(record)),
        Proof::Unauthorized(_) | Proof::Unknown => (Method::Cname, None),
        Proof::Address => (Method::Address, None),
        Proof::OutsideDns => (Method::EmailOrHttp, None),
    };
    let (needs, mut answering) = (&mut Needs::new(), None);
    pass.dns.in_zone_of(
        record.map_or(domain, |record| &record.name),
        needs,
        |zone, _| {
            answering.get_or_insert((zone.id.to_string(), zone.name.clone()));
            CheckResult::<()>::Pass
        },
    );
    let (zone, zone_name) = answering.unzip();
    Chain {
        domain: domain.clone(),
        method,
        record: record
            .filter(|each| pass.estate.secrecy(&each.name, "CNAME") == Secrecy::Plain)
            .cloned(),
        zone,
        zone_name,
        validation: link(cert_validation::judge(pass, certificate, domain, needs)),
        caa: link(cert_caa::judge(pass, certificate, domain, needs)),
    }
}

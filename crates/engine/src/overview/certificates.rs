use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zonedrift_model::{
    Cname, Detection, DnsName, FindingId, ObjectId, Part, Provider, Renewal, Subject, digest,
};

use super::Declarer;
use super::zones::{Presence, presence};
use crate::checks::cert_validation::{self, Proof};
use crate::checks::certificates::{Managed, managed};
use crate::checks::{Pass, cert_caa, cert_lifetime};
use crate::draft::Problem;
use crate::lookup::{CheckResult, Needs, PublicDns};
use crate::secrecy::Secrecy;
use crate::{Estate, Evaluation, Options};

/// From the best to the worst.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Health {
    Ok,
    /// The answer lies outside the watched zones.
    Unwatched,
    /// Nothing is wrong yet, but the cloud will let it expire.
    NotRenewing,
    /// Something that it rests on cannot be read.
    Unknown,
    Broken,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CertificateOverview {
    pub id: String,
    /// Its ARN, or its path at Google.
    pub cloud_id: String,
    pub name: Option<DnsName>,
    pub provider: Provider,
    pub presence: Presence,
    /// The id of the source that it is read from.
    pub source: String,
    pub owners: Vec<Declarer>,
    /// As its cloud spells it.
    pub status: Option<String>,
    pub expires_at: Option<Timestamp>,
    pub in_use: Option<bool>,
    #[serde(default)]
    pub renewal: Option<Renewal>,
    /// The worst of its links; `broken` too if it has failed, is gone or expires soon.
    pub health: Health,
    /// Empty where no authority will look at DNS again, as for an imported certificate.
    pub chains: Vec<Chain>,
    pub findings: Vec<FindingId>,
}

/// What one domain needs in order to be renewed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Chain {
    pub domain: DnsName,
    pub method: Method,
    /// The record that the authority asks for, unless a state marks it as sensitive.
    pub record: Option<Cname>,
    /// The id of the watched public zone that answers for it.
    pub zone: Option<String>,
    pub zone_name: Option<DnsName>,
    pub validation: Link,
    pub caa: Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Cname,
    /// The domain must lead to the load balancer.
    Address,
    EmailOrHttp,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Link {
    pub health: Health,
    /// What is broken, and what to do.
    pub message: Option<String>,
}

impl From<CheckResult<Problem>> for Link {
    fn from(verdict: CheckResult<Problem>) -> Self {
        let (health, message) = match verdict {
            CheckResult::Pass => (Health::Ok, None),
            CheckResult::Elsewhere => (Health::Unwatched, None),
            CheckResult::Blind => (Health::Unknown, None),
            CheckResult::Fail(problem) => (Health::Broken, Some(problem.message)),
        };
        Self { health, message }
    }
}

impl Estate<'_> {
    pub fn certificate_overviews(
        &self,
        evaluation: &Evaluation,
        options: &Options,
        now: Timestamp,
    ) -> Vec<CertificateOverview> {
        let dns = PublicDns::new(self);
        let pass = Pass {
            estate: self,
            dns: &dns,
            options,
            now,
            evaluation: Evaluation::default(),
        };
        let live: HashMap<_, _> = managed(self).map(|each| (each.id, each)).collect();
        let mut detections: HashMap<&ObjectId, Vec<&Detection>> = HashMap::new();
        for detection in &evaluation.detections {
            if let Subject::Object(id) = &detection.evidence.subject {
                detections.entry(id).or_default().push(detection);
            }
        }

        let certificates = self.objects.iter().filter(|(id, _)| id.is_certificate());
        let overviews = certificates.map(|(&id, claims)| {
            let (certificate, presence) = (live.get(id), presence(&self.object(id)));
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
            let renewal = certificate.map(|each| each.live.renewal());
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
                source: Part::Object(id.clone()).source().name,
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
        validation: cert_validation::judge(pass, certificate, domain, needs).into(),
        caa: cert_caa::judge(pass, certificate, domain, needs).into(),
    }
}

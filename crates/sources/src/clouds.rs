//! Reads a target from whichever service holds it.

use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, stream};
use zonedrift_model::{
    Content, ObjectId, Part, Reading, Snapshot, SourceKind, Target, Wanted, ZoneId,
};

use crate::aws::Aws;
use crate::failure::Failure;
use crate::google::Google;
use crate::live_dns::LiveDns;

/// Sources that share a rate limit or a fate, and so are read by one worker at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Collector {
    States,
    Route53,
    Acm,
    Google,
    LiveDns,
}

impl Collector {
    pub fn of(kind: SourceKind) -> Self {
        match kind {
            SourceKind::State => Self::States,
            SourceKind::Route53Zone | SourceKind::Route53HealthChecks => Self::Route53,
            SourceKind::AcmCertificates => Self::Acm,
            SourceKind::CloudDnsZone
            | SourceKind::ComputeCertificates
            | SourceKind::CertificateManager => Self::Google,
            SourceKind::LiveDns => Self::LiveDns,
        }
    }
}

/// No client is made, and no credentials are looked for, until something is read through it.
pub struct Clouds {
    pub aws: Arc<Aws>,
    pub google: Google,
    pub live_dns: LiveDns,
}

impl Clouds {
    /// Never fails: what could not be read is in the snapshot, with its cause.
    pub async fn read(&self, target: &Target) -> Snapshot {
        let outage = &OnceLock::new();
        // A DNS timeout is ordinary, and must not hold up the questions behind it.
        let at_once = if target.source.kind == SourceKind::LiveDns { 16 } else { 1 };
        let reads: Vec<_> =
            target.wanted.iter().map(|wanted| self.reading(wanted, outage)).collect();
        stream::iter(reads)
            .buffer_unordered(at_once)
            .collect::<Vec<_>>()
            .await
            .into_iter()
            .collect()
    }

    async fn reading(&self, wanted: &Wanted, outage: &OnceLock<Failure>) -> (Part, Reading) {
        let outcome = match outage.get() {
            Some(failure) => Err(failure.clone()),
            None => self.content(&wanted.part).await,
        };
        let reading = match outcome {
            Ok(content) => Reading::Found(content),
            Err(Failure::NotFound) => match self.aws.vouch_for_absence(&wanted.accounts).await {
                Ok(()) => Reading::Gone,
                Err(doubt) => Reading::Unreadable(doubt),
            },
            Err(failure) => {
                if failure.affects_whole_service() {
                    outage.get_or_init(|| failure.clone());
                }
                Reading::Unreadable(failure.to_string())
            }
        };
        (wanted.part.clone(), reading)
    }

    async fn content(&self, part: &Part) -> Result<Content, Failure> {
        use ObjectId::*;
        let Self { aws, google, live_dns } = self;
        Ok(match part {
            Part::Records(ZoneId::Route53(id)) => {
                Content::Records(aws.route53().await.records(id).await?)
            }
            Part::Object(Zone(ZoneId::Route53(id))) => aws.route53().await.zone(id).await?.into(),
            Part::Tags(Zone(ZoneId::Route53(id))) => {
                Content::Tags(aws.route53().await.zone_tags(id).await?)
            }
            Part::Object(HealthCheck(id)) => aws.route53().await.health_check(id).await?.into(),
            Part::Tags(HealthCheck(id)) => {
                Content::Tags(aws.route53().await.health_check_tags(id).await?)
            }
            Part::Object(AcmCertificate(arn)) => {
                aws.acm(&arn.region).await.certificate(arn).await?.into()
            }
            Part::Tags(AcmCertificate(arn)) => {
                Content::Tags(aws.acm(&arn.region).await.tags(arn).await?)
            }
            Part::Records(ZoneId::CloudDns { project, name }) => {
                Content::Records(google.records(project, name).await?)
            }
            Part::Object(Zone(ZoneId::CloudDns { project, name })) => {
                google.zone(project, name).await?.into()
            }
            Part::Object(ComputeCertificate { project, name }) => {
                google.compute_certificate(project, name).await?.into()
            }
            Part::Object(ManagerCertificate(name)) => {
                google.manager_certificate(name).await?.into()
            }
            Part::Object(DnsAuthorization(name)) => google.dns_authorization(name).await?.into(),
            Part::Probe(probe) => Content::Answer(live_dns.ask(probe).await?),
            Part::Tags(_) | Part::State(_) => {
                return Err(Failure::Refused("no cloud holds this".into()));
            }
        })
    }
}

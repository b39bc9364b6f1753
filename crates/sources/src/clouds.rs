//! Reads a target from whichever service holds it.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use zonedrift_model::{
    Content, Memo, ObjectId, Part, Placement, Reading, Signing, Snapshot, SourceKind, Target,
    Wanted, ZoneId,
};

use crate::aws::Aws;
use crate::failure::Failure;
use crate::google::Google;
use crate::live_dns::LiveDns;

/// A DNS timeout is ordinary, and must not hold up the questions behind it.
const QUESTIONS_AT_ONCE: usize = 16;

/// No client is made, and no credentials are looked for, until something is read through it.
pub struct Clouds {
    pub aws: Arc<Aws>,
    pub google: Arc<Google>,
    pub live_dns: LiveDns,
}

impl Clouds {
    /// Never fails: what could not be read is in the snapshot, with its cause.
    pub async fn read(&self, target: &Target, memo: &mut Memo) -> Snapshot {
        if target.source.kind == SourceKind::LiveDns {
            let ask = async |wanted: &Wanted| {
                (
                    wanted.part.clone(),
                    reading(self.content(wanted, &mut Memo::default()).await),
                )
            };
            let questions: Vec<_> = target.wanted.iter().map(ask).collect();
            let answers = stream::iter(questions).buffer_unordered(QUESTIONS_AT_ONCE);
            return answers.collect::<Vec<_>>().await.into_iter().collect();
        }
        let mut readings = Vec::new();
        let mut outages: Vec<(&Placement, Failure)> = Vec::new();
        for wanted in &target.wanted {
            let outage = outages
                .iter()
                .find(|(placement, _)| **placement == wanted.placement);
            let outcome = match outage {
                Some((_, failure)) => Err(failure.clone()),
                None => self.content(wanted, memo).await.inspect_err(|failure| {
                    if failure.affects_whole_service() {
                        outages.push((&wanted.placement, failure.clone()));
                    }
                }),
            };
            readings.push((wanted.part.clone(), reading(outcome)));
        }
        readings.into_iter().collect()
    }

    async fn content(&self, wanted: &Wanted, memo: &mut Memo) -> Result<Content, Failure> {
        use ObjectId::*;
        let Self {
            aws,
            google,
            live_dns,
        } = self;
        Ok(match &wanted.part {
            Part::Records(ZoneId::CloudDns { project, name }) => {
                Content::Records(google.project(project).records(name).await?)
            }
            Part::Object(Zone(ZoneId::CloudDns { project, name })) => {
                google.project(project).zone(name).await?.into()
            }
            Part::Object(ComputeCertificate {
                project,
                name,
                region,
            }) => google
                .project(project)
                .compute_certificate(name, region.as_deref())
                .await?
                .into(),
            Part::Object(ManagerCertificate(name)) => google
                .project(&name.project)
                .manager_certificate(name)
                .await?
                .into(),
            Part::Object(DnsAuthorization(name)) => google
                .project(&name.project)
                .dns_authorization(name)
                .await?
                .into(),
            Part::Probe(probe) => Content::Answer(live_dns.ask(probe).await?),
            // The permission is optional, so that a role made without it stays complete.
            Part::Signing(_) => match aws.find(wanted, memo).await {
                Err(Failure::Refused(cause)) => Content::Signing(Signing::Refused(cause)),
                outcome => outcome?,
            },
            _ => aws.find(wanted, memo).await?,
        })
    }
}

fn reading(outcome: Result<Content, Failure>) -> Reading {
    match outcome {
        Ok(content) => Reading::Found(content),
        Err(Failure::NotFound) => Reading::Gone,
        Err(failure) => Reading::Unreadable(failure.to_string()),
    }
}

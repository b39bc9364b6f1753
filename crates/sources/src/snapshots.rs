//! Reads the parts of a target into a snapshot. This never fails: a part that cannot be read is
//! recorded in the snapshot with the cause.

use futures_util::{StreamExt, stream};
use zonedrift_model::{Content, Memo, Part, Placement, Reading, Snapshot, Target, Wanted};

use crate::clouds::Clouds;
use crate::failure::Failure;
use crate::live_dns::LiveDns;

/// DNS timeouts are common, so queries run concurrently to keep one from delaying the rest.
const MAX_CONCURRENT_QUERIES: usize = 16;

impl Clouds {
    pub async fn read(&self, target: &Target, memo: &mut Memo) -> Snapshot {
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
        let provider = wanted
            .part
            .provider()
            .ok_or_else(Failure::unsupported_part)?;
        self.of(provider).read(wanted, memo).await
    }
}

impl LiveDns {
    pub async fn read(&self, target: &Target) -> Snapshot {
        let ask = async |Wanted { part, .. }: &Wanted| {
            let outcome = match part {
                Part::Probe(probe) => self.ask(probe).await.map(Content::Answer),
                _ => Err(Failure::unsupported_part()),
            };
            (part.clone(), reading(outcome))
        };
        let questions: Vec<_> = target.wanted.iter().map(ask).collect();
        let answers = stream::iter(questions).buffer_unordered(MAX_CONCURRENT_QUERIES);
        answers.collect::<Vec<_>>().await.into_iter().collect()
    }
}

fn reading(outcome: Result<Content, Failure>) -> Reading {
    match outcome {
        Ok(content) => Reading::Found(content),
        Err(Failure::NotFound) => Reading::Gone,
        Err(failure) => Reading::Unreadable(failure.to_string()),
    }
}

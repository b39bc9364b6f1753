//! Reads the parts of a target into a snapshot. This never fails: a part that cannot be read is
//! recorded in the snapshot with the cause.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use zonedrift_model::history::ZoneDetails;
use zonedrift_model::{
    Content, DnsName, Memo, Part, PlacedZone, Placement, Provider, Reading, Records, Snapshot,
    Tags, Target, Wanted, ZoneId,
};

use crate::clouds::Clouds;
use crate::failure::Failure;
use crate::live_dns::LiveDns;

/// DNS timeouts are common, so queries run concurrently to keep one from delaying the rest.
const MAX_CONCURRENT_QUERIES: usize = 16;

impl Clouds {
    /// `known` are details of a zone that are known to be up to date. They are used only if its records
    /// can be read, so that a zone that is gone or denied is so in every part.
    pub async fn read(&self, target: &Target, memo: &mut Memo, known: &ZoneDetails) -> Snapshot {
        let mut parts = Vec::from_iter(&target.wanted);
        parts.sort_by_key(|wanted| !matches!(wanted.part, Part::Records(_)));
        let mut readings = Vec::new();
        let mut outages: Vec<(&Placement, Failure)> = Vec::new();
        let mut listed_zone = None;
        let mut together = match parts.first().and_then(|wanted| wanted.part.provider()) {
            Some(provider) => self.of(provider).read_together(&target.wanted).await,
            None => BTreeMap::new(),
        };
        for wanted in parts {
            let outage = outages
                .iter()
                .find(|(placement, _)| **placement == wanted.placement);
            let reused = listed_zone.and_then(|zone| known.content_of(zone, &wanted.part));
            let outcome = match (reused.map(Ok).or(together.remove(&wanted.part)), outage) {
                (Some(outcome), _) => outcome,
                (None, Some((_, failure))) => Err(failure.clone()),
                (None, None) => self.content(wanted, memo).await.inspect_err(|failure| {
                    if failure.affects_whole_service() {
                        outages.push((&wanted.placement, failure.clone()));
                    }
                }),
            };
            if let (Part::Records(zone), Ok(_)) = (&wanted.part, &outcome) {
                listed_zone = Some(zone);
            }
            readings.push((wanted.part.clone(), reading(outcome)));
        }
        readings.into_iter().collect()
    }

    /// The record sets of some names in a zone.
    pub async fn records_named(
        &self,
        zone: &PlacedZone,
        names: &BTreeSet<DnsName>,
    ) -> Result<Records, Failure> {
        let (cloud, mut sets) = (self.of(zone.id.provider()), Vec::new());
        for name in names {
            sets.extend(cloud.records_named(zone, name).await?);
        }
        Ok(Records::new(sets))
    }

    /// The tags of those zones that want them, as far as they can be read in bulk.
    pub async fn zone_tags(&self, zones: &[PlacedZone]) -> BTreeMap<ZoneId, Tags> {
        let mut tags = BTreeMap::new();
        for provider in Provider::all() {
            let own = zones
                .iter()
                .filter(|zone| zone.wants_tags && zone.id.provider() == provider);
            let own = Vec::from_iter(own.cloned());
            if !own.is_empty() {
                tags.extend(self.of(provider).zone_tags(&own).await);
            }
        }
        tags
    }

    async fn content(&self, wanted: &Wanted, memo: &mut Memo) -> Result<Content, Failure> {
        let provider = wanted
            .part
            .provider()
            .ok_or_else(Failure::unsupported_part)?;
        match (self.of(provider).read(wanted, memo).await, &wanted.part) {
            // A list that is gone would look like an empty one.
            (Err(Failure::NotFound), Part::CloudListing(_)) => Err(Failure::Refused(
                "not found; check the id of the account or project".into(),
            )),
            (outcome, _) => outcome,
        }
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

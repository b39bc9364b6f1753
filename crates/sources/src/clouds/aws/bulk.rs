//! The Route 53 requests that cover many zones at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use aws_sdk_route53::types::{HostedZone, TagResourceType};
use futures_util::TryFutureExt;
use futures_util::future::{OptionFuture, join_all};
use zonedrift_model::providers::aws::{Route53Zone, zone_id};
use zonedrift_model::{PlacedZone, Settings, Tags, ZoneId, ZoneSummary};

use super::error::classify;
use super::route53::{Route53, tags_in};
use super::{Account, Aws, text};
use crate::Failure;

/// The most that ListTagsForResources takes.
const ZONES_PER_TAG_REQUEST: usize = 10;

impl Aws {
    /// The credentials for a zone's account, if there is no need to search for it.
    pub(super) async fn known_account(&self, id: Option<&str>) -> Option<Arc<Account>> {
        let all = self.all_accounts().await;
        let own = match id {
            Some(id) => self.credentials_for(id, &all).await,
            None => None,
        };
        own.or_else(|| all.first().filter(|_| all.len() == 1).cloned())
    }

    async fn by_account<'z>(
        &self,
        zones: &'z [PlacedZone],
    ) -> Vec<(Arc<Account>, Vec<&'z ZoneId>)> {
        let mut by_id = BTreeMap::<_, Vec<_>>::new();
        for zone in zones {
            by_id
                .entry(zone.account.as_deref())
                .or_default()
                .push(&zone.id);
        }
        let mut groups = Vec::new();
        for (id, zones) in by_id {
            groups.extend(self.known_account(id).await.map(|account| (account, zones)));
        }
        groups
    }

    /// It fails only if no account can be listed.
    pub(super) async fn summaries(
        &self,
        zones: &[PlacedZone],
    ) -> Result<BTreeMap<ZoneId, ZoneSummary>, Failure> {
        let (mut all, mut failure) = (BTreeMap::new(), None);
        for (account, zones) in self.by_account(zones).await {
            match account.route53().await.summaries(&zones).await {
                Ok(summaries) => all.extend(summaries),
                Err(cause) => failure = Some(cause),
            }
        }
        failure.filter(|_| all.is_empty()).map_or(Ok(all), Err)
    }

    pub(super) async fn tags(&self, zones: &[PlacedZone]) -> BTreeMap<ZoneId, Tags> {
        let groups = self.by_account(zones).await;
        let reads = groups.iter().map(|(account, zones)| async move {
            account.route53().await.tags_of_zones(zones).await
        });
        join_all(reads).await.into_iter().flatten().collect()
    }
}

impl Route53 {
    /// A zone's summary saves one request, so no more pages are read than there are zones.
    async fn summaries(&self, zones: &[&ZoneId]) -> Result<BTreeMap<ZoneId, ZoneSummary>, Failure> {
        let (mut summaries, mut marker) = (BTreeMap::new(), None);
        let wanted = BTreeSet::from_iter(zones.iter().copied());
        for _ in zones {
            let (page, next) = self.zones_page(marker).await?;
            summaries.extend(
                page.iter()
                    .filter_map(summary)
                    .filter(|(id, _)| wanted.contains(id)),
            );
            if next.is_none() || summaries.len() == wanted.len() {
                break;
            }
            marker = next;
        }
        Ok(summaries)
    }

    /// One zone that is deleted or denied fails its whole request, and those zones are left out.
    async fn tags_of_zones(&self, zones: &[&ZoneId]) -> Vec<(ZoneId, Tags)> {
        let read = |zones: &[&ZoneId]| {
            let request = self
                .client
                .list_tags_for_resources()
                .resource_type(TagResourceType::Hostedzone);
            let request =
                request.set_resource_ids(Some(zones.iter().map(ToString::to_string).collect()));
            self.pacer.call(move || {
                request
                    .clone()
                    .send()
                    .map_err(classify("route53:ListTagsForResources"))
            })
        };
        let mut batches = zones.chunks(ZONES_PER_TAG_REQUEST);
        // The first request shows whether the permission is there.
        let mut answers = Vec::from_iter(OptionFuture::from(batches.next().map(read)).await);
        if !matches!(
            answers[..],
            [Err(Failure::Refused(_)
                | Failure::Credentials(_)
                | Failure::Unreachable(_))]
        ) {
            answers.extend(join_all(batches.map(read)).await);
        }
        let sets = answers
            .into_iter()
            .flatten()
            .flat_map(|answer| answer.resource_tag_sets);
        sets.filter_map(|set| Some((zone_id(set.resource_id()?), tags_in(&set))))
            .collect()
    }
}

fn summary(zone: &HostedZone) -> Option<(ZoneId, ZoneSummary)> {
    let config = zone.config();
    // The list lacks a private zone's VPCs.
    let is_private = config.is_some_and(|config| config.private_zone());
    let settings = Route53Zone {
        comment: text(config.and_then(|config| config.comment())),
        vpc: Default::default(),
    };
    let summary = ZoneSummary {
        record_count: zone.resource_record_set_count()?.try_into().ok()?,
        settings: (!is_private).then_some(Settings::Route53Zone(settings)),
    };
    Some((zone_id(zone.id()), summary))
}

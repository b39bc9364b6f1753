//! Reads hosted zones, records, health checks and tags from Route 53.

use std::collections::HashSet;

use aws_config::SdkConfig;
use aws_sdk_route53::Client;
use aws_sdk_route53::types::{HostedZone, ResourceTagSet, TagResourceType};
use futures_util::TryFutureExt;
use zonedrift_model::providers::aws::{Route53Zone, zone_id};
use zonedrift_model::{
    DnsName, Escapes, ListedObject, LiveObject, ObjectId, Provider, RecordSet, Records, Role,
    Serving, Settings, Shared, Signing, Tags, Zone,
};

use super::{classify, health_check, record_set, text};
use crate::failure::{Failure, dns_name, dns_names};
use crate::listing::all_pages;
use crate::pacer::Pacer;

/// Route 53's maximum page size.
const PAGE_SIZE: i32 = 300;
/// Few names have more record sets than this.
const PAGE_SIZE_FOR_A_NAME: i32 = 100;

pub struct Route53 {
    pub(super) client: Client,
    pub(super) pacer: Pacer,
}

impl Route53 {
    pub fn new(config: &SdkConfig, pacer: Pacer) -> Self {
        Self {
            client: Client::new(config),
            pacer,
        }
    }

    pub async fn zone(&self, id: &str) -> Result<LiveObject, Failure> {
        let request = self.client.get_hosted_zone().id(id);
        let answer = self
            .pacer
            .call(|| {
                request
                    .clone()
                    .send()
                    .map_err(classify("route53:GetHostedZone"))
            })
            .await?;
        let zone = answer
            .hosted_zone()
            .ok_or_else(|| Failure::malformed("it has no hosted zone"))?;
        let name_servers = answer
            .delegation_set()
            .map_or(&[][..], |set| set.name_servers());
        Ok(LiveObject {
            settings: Settings::Route53Zone(Route53Zone {
                comment: text(zone.config().and_then(|config| config.comment())),
                vpc: answer.vpcs().iter().map(|vpc| text(vpc.vpc_id())).collect(),
            }),
            role: Role::Zone(Zone {
                name: dns_name(zone.name(), Escapes::Octal)?,
                private: zone.config().is_some_and(|config| config.private_zone()),
                name_servers: dns_names(name_servers, Escapes::Octal)?,
                owned_by_service: zone.linked_service().is_some(),
                id_and_name: None,
                account: None,
                serving: Serving::default(),
                delegation_set: answer
                    .delegation_set()
                    .and_then(|set| set.id())
                    .map(|id| id.trim_start_matches("/delegationset/").to_owned()),
            }),
        })
    }

    pub async fn zones(&self) -> Result<Vec<ListedObject>, Failure> {
        let zones = all_pages(|marker| self.zones_page(marker)).await?;
        let listed = zones.iter().map(|zone| ListedObject {
            id: ObjectId::Zone(zone_id(zone.id())),
            owned_by_service: zone.linked_service().is_some(),
        });
        Ok(listed.collect())
    }

    pub(super) async fn zones_page(
        &self,
        marker: Option<String>,
    ) -> Result<(Vec<HostedZone>, Option<String>), Failure> {
        let request = self.client.list_hosted_zones().set_marker(marker);
        let list = || {
            request
                .clone()
                .send()
                .map_err(classify("route53:ListHostedZones"))
        };
        let page = self.pacer.call(list).await?;
        if page.is_truncated && page.next_marker.is_none() {
            return Err(Failure::malformed("its next-page marker is missing"));
        }
        Ok((
            page.hosted_zones,
            page.next_marker.filter(|_| page.is_truncated),
        ))
    }

    pub async fn signing(&self, id: &str) -> Result<Signing, Failure> {
        let request = self.client.get_dnssec().hosted_zone_id(id);
        let get = || {
            request
                .clone()
                .send()
                .map_err(classify("route53:GetDNSSEC"))
        };
        let answer = self.pacer.call(get).await?;
        // With a key that needs attention (`ACTION_NEEDED`), the zone is still served signed.
        match answer.status().and_then(|status| status.serve_signature()) {
            Some("NOT_SIGNING" | "DELETING") => Ok(Signing::Unsigned),
            Some(_) => Ok(Signing::Signed),
            None => Err(Failure::malformed("it has no DNSSEC signing status")),
        }
    }

    /// Lists the whole zone or fails, since a partial listing would look like a mass deletion.
    pub async fn records(&self, id: &str) -> Result<Records, Failure> {
        let sets = self.record_sets(id, None).await?;
        // Every zone has SOA and NS records, so an empty listing cannot be right.
        if sets.is_empty() {
            return Err(Failure::malformed("it lists no records at all"));
        }
        Ok(Records::new(sets))
    }

    /// The record sets of one name, or of the whole zone.
    pub async fn record_sets(
        &self,
        id: &str,
        name: Option<&DnsName>,
    ) -> Result<Vec<Shared<RecordSet>>, Failure> {
        let page_size = if name.is_some() {
            PAGE_SIZE_FOR_A_NAME
        } else {
            PAGE_SIZE
        };
        let first = self
            .client
            .list_resource_record_sets()
            .hosted_zone_id(id)
            .max_items(page_size);
        let mut request = first.clone().set_start_record_name(name.map(as_stored));
        let mut sets = Vec::new();
        let mut cursors = HashSet::new();
        loop {
            let list = || {
                request
                    .clone()
                    .send()
                    .map_err(classify("route53:ListResourceRecordSets"))
            };
            let page = self.pacer.call(list).await?;
            for set in page.resource_record_sets {
                let set = record_set::convert(set)?;
                // The start name is a position and not a filter, so other names follow it.
                if name.is_some_and(|name| set.key.name != *name) {
                    return Ok(sets);
                }
                sets.push(Shared::new(set));
            }
            if !page.is_truncated {
                return Ok(sets);
            }
            // A page can end between weighted records of one name, so the cursor needs all three
            // values.
            let cursor = (
                page.next_record_name,
                page.next_record_type,
                page.next_record_identifier,
            );
            if cursor.0.is_none() || !cursors.insert(cursor.clone()) {
                return Err(Failure::malformed(
                    "its next-page marker is missing or repeats",
                ));
            }
            request = first
                .clone()
                .set_start_record_name(cursor.0)
                .set_start_record_type(cursor.1)
                .set_start_record_identifier(cursor.2);
        }
    }

    pub async fn health_check(&self, id: &str) -> Result<LiveObject, Failure> {
        let request = self.client.get_health_check().health_check_id(id);
        let answer = self
            .pacer
            .call(|| {
                request
                    .clone()
                    .send()
                    .map_err(classify("route53:GetHealthCheck"))
            })
            .await?;
        let config = answer
            .health_check()
            .and_then(|check| check.health_check_config());
        let config = config.ok_or_else(|| Failure::malformed("it has no health check"))?;
        Ok(LiveObject {
            settings: Settings::HealthCheck(health_check::convert(config)),
            role: Role::None,
        })
    }

    pub async fn zone_tags(&self, id: &str) -> Result<Tags, Failure> {
        self.tags(TagResourceType::Hostedzone, id).await
    }

    pub async fn health_check_tags(&self, id: &str) -> Result<Tags, Failure> {
        self.tags(TagResourceType::Healthcheck, id).await
    }

    async fn tags(&self, resource_type: TagResourceType, id: &str) -> Result<Tags, Failure> {
        let request = self
            .client
            .list_tags_for_resource()
            .resource_type(resource_type)
            .resource_id(id);
        let list = || {
            request
                .clone()
                .send()
                .map_err(classify("route53:ListTagsForResource"))
        };
        let answer = self.pacer.call(list).await?;
        let set = answer
            .resource_tag_set()
            .ok_or_else(|| Failure::malformed("it has no tag set"))?;
        Ok(tags_in(set))
    }
}

pub(super) fn tags_in(set: &ResourceTagSet) -> Tags {
    set.tags()
        .iter()
        .map(|tag| (text(tag.key()), text(tag.value())))
        .collect()
}

/// Route 53 sorts a wildcard by its escape.
fn as_stored(name: &DnsName) -> String {
    name.spelled_for(Provider::Aws).replace('*', r"\052")
}

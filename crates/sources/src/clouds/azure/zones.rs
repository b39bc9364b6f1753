//! Reads a zone and its links, and lists the zones of a subscription.

use std::collections::BTreeMap;

use serde_json::Value;
use zonedrift_model::providers::azure::{AzureZone, AzureZoneId, NetworkLink, Soa};
use zonedrift_model::{
    CloudListing, Escapes, Listed, ListedObject, LiveObject, ObjectId, Role, Settings, Zone, ZoneId,
};

use super::Azure;
use super::api::{Call, api_version, member, tags};
use crate::api_client::{text, texts};
use crate::failure::{Failure, dns_names};
use crate::listing::objects;

/// Any other 404, such as that for an unknown subscription, says nothing about the zone.
const ZONE_IS_GONE: &[&str] = &["ResourceGroupNotFound", "ResourceNotFound"];
pub(super) const SET_IS_GONE: &[&str] = &["NotFound"];

impl Azure {
    async fn zone_details(&self, zone: &AzureZoneId) -> Result<Value, Failure> {
        self.get(&self.call_in(zone, &[], "read")?, ZONE_IS_GONE)
            .await
    }

    /// Lists a zone's record sets or links. Only the zone itself can show that it is gone.
    pub(super) async fn children(
        &self,
        zone: &AzureZoneId,
        collection: &str,
    ) -> Result<Vec<Value>, Failure> {
        let codes = [
            "NotFound",
            "ParentResourceNotFound",
            "ResourceGroupNotFound",
            "ResourceNotFound",
        ];
        match self
            .get_all(self.call_in(zone, &[collection], "read")?, &codes)
            .await
        {
            Err(Failure::NotFound) => {
                self.zone_details(zone).await?;
                Err(Failure::Refused(
                    "the zone exists, but its contents were not found; try again".into(),
                ))
            }
            listed => listed,
        }
    }

    pub(super) async fn zone(&self, id: &AzureZoneId) -> Result<LiveObject, Failure> {
        let details = self.zone_details(id).await?;
        let soa_record = match self
            .get(&self.call_in(id, &["SOA", "@"], "read")?, SET_IS_GONE)
            .await
        {
            Ok(set) => Some(soa(&set["properties"])),
            Err(Failure::NotFound) => None,
            Err(failure) => return Err(failure),
        };
        let settings = AzureZone {
            tags: tags(&details["tags"]),
            name_servers: texts(&details["properties"]["nameServers"]),
            soa_record,
        };
        let zone = Zone::new(
            id.name.clone(),
            id.private,
            dns_names(&settings.name_servers, Escapes::Decimal)?,
        );
        Ok(LiveObject {
            settings: Settings::AzureZone(settings),
            role: Role::Zone(zone),
        })
    }

    /// By name, in lower case.
    pub(super) async fn links(
        &self,
        zone: &AzureZoneId,
    ) -> Result<BTreeMap<String, LiveObject>, Failure> {
        let link = |listed: &Value| {
            let name = listed["name"]
                .as_str()
                .ok_or_else(|| Failure::malformed("a link has no name"))?;
            let properties = &listed["properties"];
            let settings = Settings::NetworkLink(NetworkLink {
                virtual_network_id: text(&properties["virtualNetwork"]["id"]),
                registration_enabled: properties["registrationEnabled"] == true,
                resolution_policy: properties["resolutionPolicy"]
                    .as_str()
                    .unwrap_or("Default")
                    .to_owned(),
                tags: tags(&listed["tags"]),
            });
            Ok((
                name.to_lowercase(),
                LiveObject {
                    settings,
                    role: Role::None,
                },
            ))
        };
        self.children(zone, "virtualNetworkLinks")
            .await?
            .iter()
            .map(link)
            .collect()
    }

    pub(super) async fn list(&self, listing: &CloudListing) -> Result<Listed, Failure> {
        let Some(subscription) = listing.account.as_deref() else {
            return Ok(Listed::Names(self.access.listed_subscriptions.clone()));
        };
        let mut zones = Vec::new();
        for (kind, private) in [("dnszones", false), ("privateDnsZones", true)] {
            let url = self.url(
                [
                    "subscriptions",
                    subscription,
                    "providers",
                    "Microsoft.Network",
                    kind,
                ],
                api_version(private),
            )?;
            let call = Call {
                subscription,
                action: format!("Microsoft.Network/{kind}/read"),
                url,
            };
            for listed in self.get_all(call, &[]).await? {
                let id = listed["id"]
                    .as_str()
                    .and_then(AzureZoneId::parse)
                    .ok_or_else(|| Failure::malformed("a zone has no id"))?;
                // AKS keeps a private cluster's zone in the group of its nodes.
                let owned_by_service =
                    id.private && id.group.starts_with("mc_") && id.name.is_below("azmk8s.io");
                zones.push(ListedObject {
                    id: ObjectId::Zone(ZoneId::Azure(id)),
                    owned_by_service,
                });
            }
        }
        Ok(objects(zones))
    }
}

fn soa(properties: &Value) -> Soa {
    let record = member(properties, "soaRecord");
    let number = |object, name| member(object, name).as_i64().unwrap_or(0);
    Soa {
        email: text(&record["email"]),
        expire_time: number(record, "expireTime"),
        minimum_ttl: number(record, "minimumTtl"),
        refresh_time: number(record, "refreshTime"),
        retry_time: number(record, "retryTime"),
        ttl: number(properties, "ttl"),
        tags: tags(member(properties, "metadata")),
    }
}

//! Reads a zone's details and settings, and lists the zones that the token sees.

use serde_json::Value;
use zonedrift_model::providers::cloudflare::{CloudflareZone, zone_id};
use zonedrift_model::{
    CloudListing, Escapes, Listed, ListedObject, LiveObject, ObjectId, Role, Settings, Signing,
    Zone, ZoneSetting,
};

use super::Cloudflare;
use super::api::Call;
use super::records::DNS_READ;
use crate::api_client::{text, texts};
use crate::failure::{Failure, dns_name, dns_names};
use crate::listing::objects;

const PAGE_SIZE: &str = "50";

impl Cloudflare {
    pub(super) async fn zone_details(&self, zone: &str) -> Result<Value, Failure> {
        Ok(self.get(Call::new(DNS_READ, &["zones", zone])).await?["result"].take())
    }

    pub(super) async fn setting(&self, zone: &str, setting: ZoneSetting) -> Result<bool, Failure> {
        let (needs, path, member) = match setting {
            ZoneSetting::FlattensCnames => (
                DNS_READ,
                &["zones", zone, "dns_settings"][..],
                "flatten_all_cnames",
            ),
            ZoneSetting::AddsCaa => (
                "SSL and Certificates Read",
                &["zones", zone, "ssl", "universal", "settings"][..],
                "enabled",
            ),
        };
        let answer = self.get(Call::new(needs, path)).await?;
        answer["result"][member]
            .as_bool()
            .ok_or_else(|| Failure::malformed(&format!("it lacks `{member}`")))
    }

    pub(super) async fn signing(&self, zone: &str) -> Result<Signing, Failure> {
        match self
            .get(Call::new(DNS_READ, &["zones", zone, "dnssec"]))
            .await
        {
            // A zone that is waiting for its DS record to be added or removed is signed.
            Ok(answer) if answer["result"]["status"] == "disabled" => Ok(Signing::Unsigned),
            Ok(_) => Ok(Signing::Signed),
            Err(Failure::Refused(cause)) => Ok(Signing::Refused(cause)),
            Err(failure) => Err(failure),
        }
    }

    /// The accounts are those of the zones, since listing them takes another permission.
    pub(super) async fn list(&self, listing: &CloudListing) -> Result<Listed, Failure> {
        let zones = self
            .get_all(Call::new("Zone Read", &["zones"]), PAGE_SIZE)
            .await?;
        if listing.account.is_none() {
            return Ok(Listed::Names(zones.iter().filter_map(account).collect()));
        }
        let own = zones.iter().filter(|zone| account(zone) == listing.account);
        Ok(objects(own.map(|zone| ListedObject {
            id: ObjectId::Zone(zone_id(&text(&zone["id"]))),
            owned_by_service: false,
        })))
    }
}

pub(super) fn account(zone: &Value) -> Option<String> {
    zone["account"]["id"].as_str().map(str::to_owned)
}

pub(super) fn zone(details: &Value) -> Result<LiveObject, Failure> {
    let [Some(name), Some(status)] = ["name", "status"].map(|member| details[member].as_str())
    else {
        return Err(Failure::malformed("the zone lacks its name or its status"));
    };
    let settings = CloudflareZone {
        paused: details["paused"] == true,
        zone_type: details["type"].as_str().unwrap_or("full").to_owned(),
        vanity_name_servers: texts(&details["vanity_name_servers"]),
    };
    let name_servers = dns_names(&texts(&details["name_servers"]), Escapes::Decimal)?;
    let zone = Zone {
        account: account(details),
        ..settings.details(dns_name(name, Escapes::Decimal)?, name_servers, status)
    };
    Ok(LiveObject {
        settings: Settings::CloudflareZone(settings),
        role: Role::Zone(zone),
    })
}

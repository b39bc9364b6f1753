//! One small zone at each DNS host: as Terraform records it, and as the cloud has it.

use serde_json::{Value, json};
use zonedrift_fakecloud::Estate;

use crate::support::{Managed, Record, ZONE, Zone, resource};

pub const TARGET: &str = "site.example.net";
pub const CLOUDFLARE_ZONE: &str = "0123456789abcdef0123456789abcdef";
pub const AZURE_ZONE: &str = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/dns/providers/Microsoft.Network/dnsZones/example.com";

pub trait Host {
    /// The zone example.com, and a CNAME from `www` to [`TARGET`].
    fn declared(&self) -> Vec<Value>;
    /// Creates the zone, with at least two records that are not drift.
    fn create(&self, estate: &mut Estate);
    /// Writes a CNAME in place, or deletes it.
    fn set_cname(&self, estate: &mut Estate, label: &str, target: Option<&str>);
    /// The zone, as `deny_zones` names it.
    fn zone(&self) -> &'static str;
}

pub struct Route53;

impl Host for Route53 {
    fn declared(&self) -> Vec<Value> {
        Zone::new(ZONE, "example.com")
            .with(Record::new("www.example.com", "CNAME", TARGET))
            .declared()
    }

    fn create(&self, estate: &mut Estate) {
        Zone::new(ZONE, "example.com").create(estate);
    }

    fn set_cname(&self, estate: &mut Estate, label: &str, target: Option<&str>) {
        let name = format!("{label}.example.com");
        match target {
            Some(target) => estate.upsert_record(ZONE, Record::new(&name, "CNAME", target).live()),
            None => estate.delete_record(ZONE, &name, "CNAME"),
        }
    }

    fn zone(&self) -> &'static str {
        ZONE
    }
}

pub struct CloudDns;

impl Host for CloudDns {
    fn declared(&self) -> Vec<Value> {
        let record = json!({"project": "acme", "managed_zone": "public", "name": "www.example.com.", "type": "CNAME", "ttl": 300, "rrdatas": [TARGET]});
        vec![
            resource(
                "google_dns_managed_zone",
                "main",
                json!({"project": "acme", "name": "public", "dns_name": "example.com."}),
            ),
            resource("google_dns_record_set", "www", record),
        ]
    }

    fn create(&self, estate: &mut Estate) {
        let set = |record_type, value| json!({"name": "example.com.", "type": record_type, "ttl": 300, "rrdatas": [value]});
        let sets = [
            set("NS", "ns.test."),
            set("SOA", "ns.test. hostmaster.test. 1 2 3 4 5"),
        ];
        estate.cloud_dns.push(json!({"project": "acme", "name": "public", "dnsName": "example.com.", "visibility": "public", "rrsets": sets}));
    }

    fn set_cname(&self, estate: &mut Estate, label: &str, target: Option<&str>) {
        let name = format!("{label}.example.com.");
        let set = target
            .map(|target| json!({"name": name, "type": "CNAME", "ttl": 300, "rrdatas": [target]}));
        replace(&mut estate.cloud_dns[0]["rrsets"], &name, set);
    }

    fn zone(&self) -> &'static str {
        "public"
    }
}

pub struct Cloudflare;

impl Cloudflare {
    /// A record as the API has it, and as a state does. Its id is made from `seed`.
    pub fn record(seed: &str, name: &str, record_type: &str, content: &str) -> Value {
        let id = format!(
            "{:0>32}",
            String::from_iter(seed.bytes().map(|byte| format!("{byte:02x}")))
        );
        json!({"id": id, "zone_id": CLOUDFLARE_ZONE, "name": name, "type": record_type, "content": content, "ttl": 300, "proxied": false, "comment": null})
    }

    pub fn www() -> Value {
        Self::record("www", "www.example.com", "CNAME", TARGET)
    }

    pub fn zone_attributes() -> Value {
        json!({"id": CLOUDFLARE_ZONE, "name": "example.com", "type": "full", "status": "active", "name_servers": ["a.ns.cloudflare.com"], "account": {"id": "acme"}})
    }
}

impl Host for Cloudflare {
    fn declared(&self) -> Vec<Value> {
        let mut record = Self::www();
        record["name"] = "www".into();
        vec![
            resource("cloudflare_zone", "main", Self::zone_attributes()),
            resource("cloudflare_dns_record", "www", record),
        ]
    }

    fn create(&self, estate: &mut Estate) {
        let routed = |host| {
            let mut record = Self::record(host, "example.com", "MX", host);
            record["meta"] = json!({"email_routing": true});
            record
        };
        let mut zone = Self::zone_attributes();
        zone["dns_records"] = json!([routed("mx1.test"), routed("mx2.test")]);
        estate.cloudflare.push(zone);
    }

    fn set_cname(&self, estate: &mut Estate, label: &str, target: Option<&str>) {
        let name = format!("{label}.example.com");
        replace(
            &mut estate.cloudflare[0]["dns_records"],
            &name,
            target.map(|target| Self::record(label, &name, "CNAME", target)),
        );
    }

    fn zone(&self) -> &'static str {
        CLOUDFLARE_ZONE
    }
}

pub struct Azure;

impl Azure {
    pub fn set(name: &str, record_type: &str, properties: Value) -> Value {
        json!({"name": name, "type": format!("Microsoft.Network/dnszones/{record_type}"), "properties": properties})
    }

    /// The attributes of a record resource, without its values.
    pub fn attributes(name: &str, record_type: &str) -> Value {
        json!({"id": format!("{AZURE_ZONE}/{record_type}/{name}"), "name": name, "zone_name": "example.com", "resource_group_name": "DNS", "ttl": 300})
    }

    pub fn www() -> Value {
        super::with(&Self::attributes("www", "CNAME"), json!({"record": TARGET}))
    }
}

impl Host for Azure {
    fn declared(&self) -> Vec<Value> {
        vec![
            resource(
                "azurerm_dns_zone",
                "main",
                json!({"id": AZURE_ZONE, "name": "example.com"}),
            ),
            resource("azurerm_dns_cname_record", "www", Self::www()),
        ]
    }

    fn create(&self, estate: &mut Estate) {
        let server = "ns1-01.azure-dns.com.";
        let sets = [
            Self::set(
                "@",
                "NS",
                json!({"TTL": 300, "NSRecords": [{"nsdname": server}]}),
            ),
            Self::set(
                "@",
                "SOA",
                json!({"TTL": 300, "SOARecord": {"host": server, "email": "hostmaster.test", "minimumTTL": 5}}),
            ),
        ];
        estate.azure_dns.push(json!({"id": AZURE_ZONE.to_lowercase(), "properties": {"nameServers": [server]}, "recordSets": sets}));
    }

    fn set_cname(&self, estate: &mut Estate, label: &str, target: Option<&str>) {
        let set = target.map(|target| {
            Self::set(
                label,
                "CNAME",
                json!({"TTL": 300, "CNAMERecord": {"cname": target}}),
            )
        });
        replace(&mut estate.azure_dns[0]["recordSets"], label, set);
    }

    fn zone(&self) -> &'static str {
        AZURE_ZONE
    }
}

/// Replaces everything of this name in a list of records.
pub fn replace(list: &mut Value, name: &str, records: impl IntoIterator<Item = Value>) {
    let list = list.as_array_mut().expect("a list of records");
    list.retain(|record| record["name"] != name);
    list.extend(records);
}

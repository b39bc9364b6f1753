//! A made-up estate, as Route 53 holds it and as Terraform would have recorded it.

use std::ops::Range;

use serde_json::{Value, json};
use zonedrift_fakecloud::Estate;

use crate::support::World;

pub const TTL: u32 = 300;
pub const BALANCER_ZONE: &str = "Z35SXDOTRQ7X7K";
const ACCOUNT: &str = "123456789012";
const PROVIDER: &str = r#"provider["registry.terraform.io/hashicorp/aws"]"#;
const SERVERS: [&str; 2] = ["ns-1.awsdns-01.org", "ns-2.awsdns-02.net"];
/// The provider's own notes on a resource, which add to the size of every real state.
const PRIVATE: &str = "eyJlMmJmYjczMC1lY2FhLTExZTYtOGY4OC0zNDM2M2JjN2M0YzAiOnsiY3JlYXRlIjoxODAwMDAwMDAwMDAwLCJkZWxldGUiOjE4MDAwMDAwMDAwMDAsInVwZGF0ZSI6MTgwMDAwMDAwMDAwMH0sInNjaGVtYV92ZXJzaW9uIjoiMiJ9";

/// The records are dealt evenly to the zones, and to the states.
#[derive(Clone, Copy)]
pub struct Shape {
    pub records: usize,
    pub zones: usize,
    pub states: usize,
}

pub struct Zone(pub usize);

pub struct Record {
    pub zone: Zone,
    pub label: String,
    pub kind: &'static str,
    /// For an alias, its target.
    pub value: String,
    pub is_alias: bool,
}

impl Shape {
    pub fn single(records: usize) -> Self {
        Self {
            records,
            zones: 1,
            states: 1,
        }
    }

    /// The cloud, and the states in the folder `states`.
    pub fn world(self) -> World {
        let route53 = (0..self.zones).map(|zone| self.live_zone(zone)).collect();
        let world = World::new(Estate {
            route53,
            ..Estate::default()
        });
        for state in 0..self.states {
            world.write(
                &format!("states/{state}.tfstate"),
                &self.state(share(self.records, self.states, state)),
            );
        }
        world
    }

    /// Of every twenty: twelve addresses, four CNAMEs, two texts, an MX and an alias.
    pub fn record(self, number: usize) -> Record {
        let zone = Zone(number / (self.records / self.zones));
        let (kind, value) = match number % 20 {
            0..12 => (
                "A",
                format!(
                    "10.{}.{}.{}",
                    number >> 16,
                    (number >> 8) & 255,
                    number & 255
                ),
            ),
            12..16 => ("CNAME", format!("host-{}.{}.", number - 12, zone.name())),
            16..18 => ("TXT", format!("site-verification={number:032}")),
            18 => ("MX", "10 mail.example.net.".into()),
            _ => ("A", format!("web-{number}.us-east-1.elb.amazonaws.com")),
        };
        Record {
            zone,
            label: format!("host-{number}"),
            kind,
            value,
            is_alias: number % 20 == 19,
        }
    }

    fn live_zone(self, number: usize) -> Value {
        let zone = Zone(number);
        let own = |kind, values: &[&str]| {
            let values = Value::from_iter(values.iter().map(|value| json!({"Value": value})));
            json!({"Name": zone.name() + ".", "Type": kind, "TTL": 900, "ResourceRecords": values})
        };
        let soa = "ns-1.awsdns-01.org. hostmaster.example.com. 1 7200 900 1209600 86400";
        let apex = [
            own("SOA", &[soa]),
            own("NS", &["ns-1.awsdns-01.org.", "ns-2.awsdns-02.net."]),
        ];
        let sets = share(self.records, self.zones, number).map(|each| self.record(each).live());
        let mut live = json!({"Id": zone.id(), "Name": zone.name() + ".", "Comment": "Managed by Terraform", "NameServers": SERVERS});
        live["RecordSets"] = apex.into_iter().chain(sets).collect();
        live
    }

    /// A zone belongs to the state that has its first record.
    fn state(self, records: Range<usize>) -> String {
        let per_zone = self.records / self.zones;
        let firsts = records.clone().filter(|number| number % per_zone == 0);
        let zones = firsts.map(|number| Zone(number / per_zone).instance());
        let records = records.map(|number| self.record(number).instance());
        let mut state = json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "bench", "outputs": {}});
        state["resources"] = json!(["ZONES", "RECORDS"]);
        let pretty = serde_json::to_string_pretty(&state).expect("JSON");
        let zones = resource("aws_route53_zone", zones);
        pretty
            .replace("\"ZONES\"", &zones)
            .replace("\"RECORDS\"", &resource("aws_route53_record", records))
    }
}

fn share(count: usize, parts: usize, part: usize) -> Range<usize> {
    count / parts * part..count / parts * (part + 1)
}

/// Laid out as Terraform does: indented, and with the type before the instances.
fn resource(resource_type: &str, instances: impl Iterator<Item = Value>) -> String {
    let indented = |instance| format!("\n{instance:#}").replace('\n', "\n        ");
    let (provider, instances) = (
        json!(PROVIDER),
        Vec::from_iter(instances.map(indented)).join(","),
    );
    format!(
        r#"{{"mode": "managed", "type": "{resource_type}", "name": "all", "provider": {provider}, "instances": [{instances}]}}"#
    )
}

impl Zone {
    pub fn id(&self) -> String {
        format!("Z0BENCH{:014}", self.0)
    }

    pub fn name(&self) -> String {
        format!("zone-{}.example.com", self.0)
    }

    fn instance(&self) -> Value {
        let (id, name) = (self.id(), self.name());
        json!({
            "index_key": name, "schema_version": 0, "sensitive_attributes": [],
            "identity_schema_version": 0, "identity": {"account_id": ACCOUNT, "zone_id": id},
            "attributes": {
                "arn": format!("arn:aws:route53:::hostedzone/{id}"), "comment": "Managed by Terraform",
                "delegation_set_id": "", "enable_accelerated_recovery": false, "force_destroy": false,
                "id": id, "name": name, "name_servers": SERVERS, "primary_name_server": SERVERS[0],
                "tags": {}, "tags_all": {}, "timeouts": null, "vpc": [], "zone_id": id,
            },
        })
    }
}

impl Record {
    pub fn fqdn(&self) -> String {
        format!("{}.{}", self.label, self.zone.name())
    }

    pub fn live(&self) -> Value {
        let (name, value) = (self.fqdn() + ".", &self.value);
        if self.is_alias {
            let target = json!({"DNSName": format!("{value}."), "HostedZoneId": BALANCER_ZONE, "EvaluateTargetHealth": false});
            return json!({"Name": name, "Type": self.kind, "AliasTarget": target});
        }
        let value = if self.kind == "TXT" {
            format!("\"{value}\"")
        } else {
            value.clone()
        };
        json!({"Name": name, "Type": self.kind, "TTL": TTL, "ResourceRecords": [{"Value": value}]})
    }

    fn instance(&self) -> Value {
        let Self {
            label, kind, value, ..
        } = self;
        let zone = self.zone.id();
        let (ttl, records, alias) = if self.is_alias {
            (
                0,
                json!([]),
                json!([{"evaluate_target_health": false, "name": value, "zone_id": BALANCER_ZONE}]),
            )
        } else {
            (TTL, json!([value]), json!([]))
        };
        json!({
            "index_key": label, "schema_version": 2,
            "attributes": {
                "alias": alias, "allow_overwrite": null, "cidr_routing_policy": [], "failover_routing_policy": [],
                "fqdn": self.fqdn(), "geolocation_routing_policy": [], "geoproximity_routing_policy": [],
                "health_check_id": "", "id": format!("{zone}_{label}_{kind}"), "latency_routing_policy": [],
                "multivalue_answer_routing_policy": false, "name": label, "records": records, "set_identifier": "",
                "timeouts": null, "ttl": ttl, "type": kind, "weighted_routing_policy": [], "zone_id": zone,
            },
            "sensitive_attributes": [], "identity_schema_version": 0,
            "identity": {"account_id": ACCOUNT, "name": label, "set_identifier": null, "type": kind, "zone_id": zone},
            "private": PRIVATE, "dependencies": ["aws_route53_zone.all"],
        })
    }
}

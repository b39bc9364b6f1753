//! The property: after any edits, `reconcile` leaves a clean scan, and `--undo` the very same cloud.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{UNDO, apply, records, writable};
use crate::support::{GoogleZone, MAIN, Managed, ZONE, Zone, items, resource, state, text};

const SEEDS: u64 = 8;
const NAMES: usize = 24;
/// Each as a state spells it, and as Route 53 does.
const LABELS: [(&str, &str); 4] = [
    ("www", "www"),
    ("*", r"\052"),
    ("_a_b", "_a_b"),
    (r"a\100b", r"a\100b"),
];

/// One record set, as its resource's attributes and as its cloud lists it.
struct Pair {
    declared: Value,
    live: Value,
}

#[test]
fn reconcile_then_scan_is_clean_and_undo_restores_the_cloud_exactly() {
    for seed in 0..SEEDS {
        let (world, mut rng) = (writable(), Rng::with_seed(seed));
        let (route53, google) = (
            Zone::new(ZONE, "example.com"),
            GoogleZone { project: "acme" },
        );
        world.apply(MAIN, &[&route53, &google]);
        let mut resources = [route53.declared(), google.declared()].concat();
        for index in 0..NAMES {
            let is_aws = rng.bool();
            let label = LABELS[rng.usize(..if is_aws { 4 } else { 3 })];
            let draw = |rng: &mut Rng| {
                if is_aws {
                    route53_sets(
                        rng,
                        &format!("{}.n{index}.example.com", label.0),
                        &format!("{}.n{index}.example.com.", label.1),
                    )
                } else {
                    vec![cloud_dns_set(
                        rng,
                        &format!("{}.n{index}.example.org.", label.0),
                    )]
                }
            };
            // Drawing again gives other values, and perhaps another type or policy.
            let (mut again, seed) = (rng.fork(), rng.u64(..));
            let declared = if rng.u8(..6) == 0 {
                Vec::new()
            } else {
                draw(&mut Rng::with_seed(seed))
            };
            let live = match rng.u8(..6) {
                0 => draw(&mut Rng::with_seed(seed)),
                1 => Vec::new(),
                _ => draw(&mut again),
            };
            let resource_type = if is_aws {
                "aws_route53_record"
            } else {
                "google_dns_record_set"
            };
            resources.extend(declared.into_iter().enumerate().map(|(at, pair)| {
                resource(resource_type, &format!("r{index}_{at}"), pair.declared)
            }));
            world.cloud.edit(|estate| {
                let sets = if is_aws {
                    &mut estate.route53[0]["RecordSets"]
                } else {
                    &mut estate.cloud_dns[0]["rrsets"]
                };
                sets.as_array_mut()
                    .unwrap()
                    .extend(live.into_iter().map(|pair| pair.live));
            });
        }
        world.write(MAIN, &state(resources));
        let (before, report) = (
            records(&world),
            world.scan(&[MAIN]).json().exits(1).report(),
        );

        let flag = |finding: &Value| {
            if finding["kind"] == "unmanaged" {
                "--delete"
            } else {
                "--only"
            }
        };
        let choice = items(&report["findings"])
            .iter()
            .flat_map(|finding| [flag(finding), text(&finding["id"])]);
        apply(&world).args(choice).run().exits(0);
        assert_eq!(
            world.scan(&[MAIN]).json().exits(0).findings(),
            [""; 0],
            "seed {seed}"
        );
        world
            .zonedrift("reconcile")
            .args(["--undo", UNDO, "--yes"])
            .env("ZONEDRIFT_CONFIG", "zonedrift.toml")
            .run()
            .exits(0);
        assert_eq!(records(&world), before, "seed {seed}");
    }
}

/// A type, and values as a zone file has them.
fn values(rng: &mut Rng) -> (&'static str, Vec<String>) {
    let (kind, start) = (rng.u8(..8), rng.u8(..4));
    let numbers = start..=start + if kind == 0 { 0 } else { rng.u8(..3) };
    match kind {
        0 => (
            "CNAME",
            numbers.map(|n| format!("Host{n}.example.net.")).collect(),
        ),
        1 => (
            "TXT",
            numbers
                .map(|n| format!(r#""a \"{n}\" <&>" "\344 b""#))
                .collect(),
        ),
        _ => ("A", numbers.map(|n| format!("192.0.2.{n}")).collect()),
    }
}

fn route53_sets(rng: &mut Rng, declared_name: &str, live_name: &str) -> Vec<Pair> {
    let (ttl, policy, (record_type, values)) =
        (rng.choice([0, 60, 300]), rng.u8(..12), values(rng));
    let identifiers: &[&str] = if policy < 7 {
        &["blue", "green_1"]
    } else {
        &[""]
    };
    let set = |identifier: &&str| {
        let mut declared = json!({"zone_id": ZONE, "name": declared_name, "fqdn": declared_name, "type": record_type});
        let mut live = json!({"Name": live_name, "Type": record_type});
        let mut both = |attribute: &str, ours: Value, member: &str, theirs: Value| {
            (declared[attribute], live[member]) = (ours, theirs);
        };
        let (number, flag) = (rng.i64(0..3), rng.bool());
        if record_type == "A" && rng.u8(..4) == 0 {
            let alias = json!([{"name": format!("LB{number}.example.net"), "zone_id": "Z1", "evaluate_target_health": flag}]);
            let target = json!({"DNSName": format!("lb{number}.example.net."), "HostedZoneId": "Z1", "EvaluateTargetHealth": flag});
            both("alias", alias, "AliasTarget", target);
        } else {
            let bare = values.iter().map(|value| {
                value
                    .strip_prefix('"')
                    .and_then(|text| text.strip_suffix('"'))
                    .unwrap_or(value)
            });
            both(
                "records",
                bare.collect(),
                "ResourceRecords",
                values.iter().map(|value| json!({"Value": value})).collect(),
            );
            both("ttl", json!(ttl), "TTL", json!(ttl));
        }
        if policy < 7 {
            both(
                "set_identifier",
                json!(identifier),
                "SetIdentifier",
                json!(identifier),
            );
        }
        if policy < 7 && flag {
            both(
                "health_check_id",
                json!("check"),
                "HealthCheckId",
                json!("check"),
            );
        }
        match policy {
            0 => both(
                "weighted_routing_policy",
                json!([{"weight": number}]),
                "Weight",
                json!(number),
            ),
            1 => both(
                "failover_routing_policy",
                json!([{"type": "PRIMARY"}]),
                "Failover",
                json!("PRIMARY"),
            ),
            2 => both(
                "latency_routing_policy",
                json!([{"region": "eu-west-1"}]),
                "Region",
                json!("eu-west-1"),
            ),
            3 => both(
                "multivalue_answer_routing_policy",
                json!(true),
                "MultiValueAnswer",
                json!(true),
            ),
            4 => both(
                "geolocation_routing_policy",
                json!([{"country": "US", "subdivision": "WA", "continent": ""}]),
                "GeoLocation",
                json!({"CountryCode": "US", "SubdivisionCode": "WA"}),
            ),
            5 => both(
                "geoproximity_routing_policy",
                json!([{"bias": number + 1, "coordinates": [{"latitude": "1.50", "longitude": "-2"}]}]),
                "GeoProximityLocation",
                json!({"Bias": number + 1, "Coordinates": {"Latitude": "1.50", "Longitude": "-2"}}),
            ),
            6 => both(
                "cidr_routing_policy",
                json!([{"collection_id": "c", "location_name": "*"}]),
                "CidrRoutingConfig",
                json!({"CollectionId": "c", "LocationName": "*"}),
            ),
            _ => {}
        }
        Pair { declared, live }
    };
    identifiers.iter().map(set).collect()
}

fn cloud_dns_set(rng: &mut Rng, name: &str) -> Pair {
    let (ttl, (record_type, values)) = (rng.choice([60, 300]), values(rng));
    let mut declared = json!({"project": "acme", "managed_zone": "public", "name": name, "type": record_type, "ttl": ttl});
    let mut live = json!({"name": name, "type": record_type, "ttl": ttl});
    let (weighted, placed) = (
        json!([{"weight": 0.5, "rrdatas": values}]),
        json!([{"location": "us-east1", "rrdatas": values}]),
    );
    let balancer = json!({"load_balancer_type": "globalL7ilb", "ip_address": "10.0.0.1", "port": "80", "ip_protocol": "tcp", "network_url": "n", "project": "acme"});
    let listed = json!({"loadBalancerType": "globalL7ilb", "ipAddress": "10.0.0.1", "port": "80", "ipProtocol": "tcp", "networkUrl": "n", "project": "acme"});
    let (ours, theirs) = match rng.u8(..6) {
        0 => (
            json!({"wrr": weighted, "health_check": "projects/acme/c"}),
            json!({"wrr": {"items": weighted}, "healthCheck": "projects/acme/c"}),
        ),
        1 => (
            json!({"geo": placed, "enable_geo_fencing": true}),
            json!({"geo": {"items": placed, "enableFencing": true}}),
        ),
        2 => (
            json!({"primary_backup": [{"trickle_ratio": 0.25, "backup_geo": placed, "primary": [{"internal_load_balancers": [balancer]}]}]}),
            json!({"primaryBackup": {"trickleTraffic": 0.25, "backupGeoTargets": {"items": placed}, "primaryTargets": {"internalLoadBalancers": [listed]}}}),
        ),
        _ => {
            (declared["rrdatas"], live["rrdatas"]) = (json!(values), json!(values));
            return Pair { declared, live };
        }
    };
    (declared["routing_policy"], live["routingPolicy"]) = (json!([ours]), theirs);
    Pair { declared, live }
}

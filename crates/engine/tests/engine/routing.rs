//! Routing policies, in both clouds.

use serde_json::{Value, json};

use crate::support::*;

fn route53(policy: &str, expected: Value, actual: Value) -> Compared {
    let zone = aws_zone();
    let record = zone.host("www.example.com").with("set_identifier", "one");
    World::of(&[&zone]).compare(
        &record.with_block(policy, expected),
        &record.with_block(policy, actual),
    )
}

fn cloud_dns(expected: Value, actual: Value) -> Compared {
    let zone = google_zone();
    let routed = |policy| {
        zone.record("www.example.com", "AAAA", &[])
            .with_block("routing_policy", policy)
    };
    World::of(&[&zone]).compare(&routed(expected), &routed(actual))
}

/// `value` with the field at `pointer` replaced.
fn edited(value: &Value, pointer: &str, member: Value) -> Value {
    let mut copy = value.clone();
    *copy.pointer_mut(pointer).expect("a member") = member;
    copy
}

#[test]
fn every_field_of_a_route_53_policy_is_compared() {
    let geolocation = json!({ "continent": "", "country": "US", "subdivision": "CA" });
    let geoproximity = json!({
        "aws_region": "", "local_zone_group": "", "bias": 0,
        "coordinates": [{ "latitude": "49.22", "longitude": "-74.01" }],
    });
    let cidr = json!({ "collection_id": "c-1", "location_name": "office" });
    for (policy, block, pointer, other) in [
        ("weighted", &json!({ "weight": 10 }), "/weight", json!(0)),
        (
            "failover",
            &json!({ "type": "PRIMARY" }),
            "/type",
            json!("SECONDARY"),
        ),
        (
            "latency",
            &json!({ "region": "eu-west-1" }),
            "/region",
            json!("eu-west-2"),
        ),
        ("geolocation", &geolocation, "/continent", json!("EU")),
        ("geolocation", &geolocation, "/country", json!("*")),
        ("geolocation", &geolocation, "/subdivision", json!("")),
        (
            "geoproximity",
            &geoproximity,
            "/aws_region",
            json!("eu-west-1"),
        ),
        (
            "geoproximity",
            &geoproximity,
            "/local_zone_group",
            json!("us-west-2-lax-1"),
        ),
        ("geoproximity", &geoproximity, "/bias", json!(-5)),
        (
            "geoproximity",
            &geoproximity,
            "/coordinates/0/latitude",
            json!("49.23"),
        ),
        (
            "geoproximity",
            &geoproximity,
            "/coordinates/0/longitude",
            json!("74.01"),
        ),
        ("cidr", &cidr, "/collection_id", json!("c-2")),
        ("cidr", &cidr, "/location_name", json!("*")),
    ] {
        let field = format!("{policy}_routing_policy");
        assert_eq!(
            route53(&field, block.clone(), block.clone()),
            equal(&[]),
            "{field}"
        );
        let compared = route53(&field, block.clone(), edited(block, pointer, other));
        assert_eq!(compared, differs(&[&field]), "{field}{pointer}");
    }
}

#[test]
fn unset_fields_and_number_formats_are_no_change_to_a_route_53_policy() {
    let at = |latitude| json!({ "coordinates": [{ "latitude": latitude, "longitude": "1" }] });
    for (policy, expected, actual) in [
        (
            "geolocation",
            json!({ "country": "*", "continent": "" }),
            json!({ "country": "*" }),
        ),
        (
            "geoproximity",
            json!({ "aws_region": "r", "bias": 0 }),
            json!({ "aws_region": "r" }),
        ),
        ("geoproximity", at("49.20"), at("49.2")),
    ] {
        let compared = route53(&format!("{policy}_routing_policy"), expected, actual);
        assert_eq!(compared, equal(&[]), "{policy}");
    }
}

#[test]
fn a_policy_of_another_kind_differs_in_both_fields_even_at_weight_zero() {
    let zone = aws_zone();
    let record = zone.host("www.example.com").with("set_identifier", "one");
    let multivalue = record.with("multivalue_answer_routing_policy", true);
    let world = World::of(&[&zone]);
    assert_eq!(world.compare(&multivalue, &multivalue), equal(&[]));
    assert_eq!(
        world.compare(&record.weighted("one", 0), &multivalue),
        differs(&[
            "multivalue_answer_routing_policy",
            "weighted_routing_policy"
        ]),
    );
}

#[test]
fn siblings_are_compared_one_by_one() {
    let zone = aws_zone();
    let www = zone.host("www.example.com");
    let world = World::of(&[&zone, &www.weighted("blue", 90), &www.weighted("green", 10)]);
    assert_eq!(
        world.create(&www.weighted("green", 90)).findings(),
        ["critical changed www.example.com A [green]: weighted_routing_policy"],
    );
}

fn weighted(items: &[(f64, &str)]) -> Value {
    let item = |(weight, address): &(f64, &str)| json!({ "weight": weight, "rrdatas": [address] });
    json!({ "wrr": items.iter().map(item).collect::<Value>() })
}

#[test]
fn a_weight_belongs_to_its_item() {
    let expected = weighted(&[(0.9, "::a"), (0.1, "::b")]);
    for (actual, wanted) in [
        (&[(0.1, "::b"), (0.9, "::a")][..], equal(&[])),
        (&[(0.1, "0::B"), (0.9, "::a")], equal(&["ip-spelling"])),
        (&[(0.9, "::b"), (0.1, "::a")], differs(&["routing_policy"])),
        (&[(0.9, "::a")], differs(&["routing_policy"])),
        (
            &[(0.9, "::a"), (0.1, "::b"), (0.1, "::b")],
            differs(&["routing_policy"]),
        ),
    ] {
        assert_eq!(
            cloud_dns(expected.clone(), weighted(actual)),
            wanted,
            "{actual:?}"
        );
    }
}

#[test]
fn an_absent_weight_is_zero_and_numbers_compare_by_value() {
    let item = |weight: Value| json!({ "wrr": [{ "weight": weight, "rrdatas": ["::a"] }] });
    assert_eq!(cloud_dns(item(json!(null)), item(json!(0))), equal(&[]));
    assert_eq!(cloud_dns(item(json!(3)), item(json!(3.0))), equal(&[]));
    assert_eq!(
        cloud_dns(item(json!(null)), item(json!(0.5))),
        differs(&["routing_policy"])
    );
}

#[test]
fn a_location_belongs_to_its_item() {
    let item = |location, addresses: &[&str]| json!({ "location": location, "rrdatas": addresses });
    let expected = json!({ "geo": [item("us", &["::a", "::b"]), item("eu", &["::c"])] });
    let reordered = json!({ "geo": [item("eu", &["::c"]), item("us", &["::b", "::a"])] });
    let moved = json!({ "geo": [item("us", &["::a"]), item("eu", &["::b", "::c"])] });
    assert_eq!(cloud_dns(expected.clone(), reordered), equal(&[]));
    assert_eq!(cloud_dns(expected, moved), differs(&["routing_policy"]));
}

const BALANCER: &str = "/primary_backup/0/primary/0/internal_load_balancers/0";

/// No real policy has all of these at once, but each is compared on its own.
fn policy_with_every_field() -> Value {
    let balancer = json!({
        "load_balancer_type": "regionalL4ilb", "ip_address": "10.0.0.1", "port": "80",
        "ip_protocol": "tcp", "network_url": "projects/prod/global/networks/main",
        "project": "prod", "region": "us-east1",
    });
    let checked = json!([{ "external_endpoints": ["2001:db8::1"] }]);
    json!({
        "health_check": "projects/prod/global/healthChecks/web",
        "enable_geo_fencing": false,
        "wrr": [{ "weight": 1, "health_checked_targets": checked }],
        "geo": [{ "location": "us-east1", "health_checked_targets": checked }],
        "primary_backup": [{
            "primary": [{ "internal_load_balancers": [balancer] }],
            "trickle_ratio": 0,
            "enable_geo_fencing_for_backups": false,
            "backup_geo": [{ "location": "us-west1", "rrdatas": ["::a"] }],
        }],
    })
}

#[test]
fn every_field_of_a_cloud_dns_policy_is_compared() {
    let policy = policy_with_every_field();
    for (pointer, other) in [
        (
            "/health_check",
            json!("projects/staging/global/healthChecks/web"),
        ),
        ("/enable_geo_fencing", json!(true)),
        (
            "/wrr/0/health_checked_targets/0/external_endpoints/0",
            json!("2001:db8::2"),
        ),
        (
            "/geo/0/health_checked_targets/0/external_endpoints/0",
            json!("2001:db8::2"),
        ),
        ("/geo/0/location", json!("us-east4")),
        ("/primary_backup/0/trickle_ratio", json!(0.1)),
        (
            "/primary_backup/0/enable_geo_fencing_for_backups",
            json!(true),
        ),
        ("/primary_backup/0/backup_geo/0/location", json!("us-west2")),
        ("/primary_backup/0/backup_geo/0/rrdatas/0", json!("::b")),
        (
            &format!("{BALANCER}/load_balancer_type"),
            json!("regionalL7ilb"),
        ),
        (&format!("{BALANCER}/ip_address"), json!("10.0.0.2")),
        (&format!("{BALANCER}/port"), json!("81")),
        (&format!("{BALANCER}/ip_protocol"), json!("udp")),
        (
            &format!("{BALANCER}/network_url"),
            json!("projects/staging/global/networks/main"),
        ),
        (&format!("{BALANCER}/project"), json!("staging")),
        (&format!("{BALANCER}/region"), json!("us-east4")),
    ] {
        let compared = cloud_dns(policy.clone(), edited(&policy, pointer, other));
        assert_eq!(compared, differs(&["routing_policy"]), "{pointer}");
    }
}

#[test]
fn respellings_inside_a_cloud_dns_policy_are_forgiven() {
    let policy = policy_with_every_field();
    let link = |path| {
        json!(format!(
            "https://www.googleapis.com/compute/v1/projects/prod/{path}"
        ))
    };
    for (pointer, respelled, rules) in [
        (
            "/health_check",
            link("global/healthChecks/web"),
            &["self-link"][..],
        ),
        (
            &format!("{BALANCER}/network_url"),
            link("global/networks/main"),
            &["self-link"],
        ),
        (
            "/primary_backup/0/backup_geo/0/rrdatas/0",
            json!("0::A"),
            &["ip-spelling"],
        ),
        ("/primary_backup/0/trickle_ratio", json!(null), &[]),
        ("/enable_geo_fencing", json!(null), &[]),
    ] {
        let compared = cloud_dns(policy.clone(), edited(&policy, pointer, respelled));
        assert_eq!(compared, equal(rules), "{pointer}");
    }
}

#[test]
fn a_policy_replaced_by_plain_values_differs_in_both_fields() {
    let zone = google_zone();
    let plain = zone.record("www.example.com", "AAAA", &["::a"]);
    let routed = plain
        .with("rrdatas", json!([]))
        .with_block("routing_policy", weighted(&[(1.0, "::a")]));
    assert_eq!(
        World::of(&[&zone]).compare(&routed, &plain),
        differs(&["routing_policy", "rrdatas"])
    );
}

#[test]
fn a_coordinate_of_zero_has_no_sign() {
    let at = |longitude: &str| {
        let policy = json!({ "coordinates": [{ "latitude": "51.48", "longitude": longitude }] });
        let record = aws_zone()
            .host("www.example.com")
            .with("set_identifier", "greenwich");
        record.with_block("geoproximity_routing_policy", policy)
    };
    let world = World::of(&[&aws_zone()]);
    assert_eq!(world.compare(&at("-0.00"), &at("0")), equal(&[]));
    assert_eq!(
        world.compare(&at("-0.01"), &at("0.01")),
        differs(&["geoproximity_routing_policy"])
    );
}

//! Route 53 aliases, and the load balancers that they point at.

use serde_json::json;

use crate::support::*;

const CLASSIC: &str = "web-1.us-east-1.elb.amazonaws.com";
const NETWORK: &str = "web-1.elb.us-east-1.amazonaws.com";
const LEGACY_ID: &str = "Z3DZXE0Q79N41H";
const CURRENT_ID: &str = "Z35SXDOTRQ7X7K";
const NETWORK_ID: &str = "Z26RNL4JYFTOTI";

/// Each side is a target and its zone id. The result must be the same in both directions.
fn compare(record_type: &str, a: (&str, &str), b: (&str, &str)) -> Compared {
    let zone = aws_zone();
    let [a, b] = [a, b].map(|(target, id)| zone.alias("example.com", record_type, target, id));
    let world = World::of(&[&zone]);
    assert_eq!(world.compare(&a, &b), world.compare(&b, &a));
    world.compare(&a, &b)
}

fn compare_targets(record_type: &str, a: &str, b: &str) -> Compared {
    compare(record_type, (a, CURRENT_ID), (b, CURRENT_ID))
}

#[test]
fn a_target_is_a_host_name() {
    for (actual, wanted) in [
        ("a+b.example.net.", equal(&["trailing-dot"])),
        ("A+B.example.net", equal(&["name-case"])),
        (r"a\053b.example.net", equal(&["name-escape"])),
        ("a-b.example.net", differs(&["alias"])),
    ] {
        assert_eq!(
            compare_targets("A", "a+b.example.net", actual),
            wanted,
            "{actual}"
        );
    }
}

#[test]
fn an_a_alias_to_a_load_balancer_may_gain_or_lose_dualstack() {
    for target in [
        CLASSIC,
        NETWORK,
        "web-1.cn-north-1.elb.amazonaws.com.cn",
        "web-1.elb.cn-north-1.amazonaws.com.cn",
    ] {
        let compared = compare_targets("A", target, &format!("dualstack.{target}"));
        assert_eq!(compared, equal(&["alias-dualstack"]), "{target}");
    }
}

#[test]
fn dualstack_counts_on_aaaa_and_on_any_other_target() {
    for (record_type, target) in [
        ("AAAA", CLASSIC),
        ("A", "d111.cloudfront.net"),
        ("A", "s3-website.us-east-1.amazonaws.com"),
        ("A", "web-1.us-east-1.elb.amazonaws.com.example.net"),
    ] {
        let compared = compare_targets(record_type, target, &format!("dualstack.{target}"));
        assert_eq!(compared, differs(&["alias"]), "{record_type} {target}");
    }
}

#[test]
fn dualstack_counts_in_a_cname() {
    let zone = aws_zone();
    let cname = |target: &str| zone.record("www.example.com", "CNAME", &[target]);
    let compared =
        World::of(&[&zone]).compare(&cname(CLASSIC), &cname(&format!("dualstack.{CLASSIC}")));
    assert_eq!(compared, differs(&["records"]));
}

#[test]
fn another_load_balancer_behind_dualstack_is_a_change() {
    let other = "dualstack.web-2.us-east-1.elb.amazonaws.com";
    assert_eq!(compare_targets("A", CLASSIC, other), differs(&["alias"]));
}

#[test]
fn the_legacy_and_current_zone_id_of_a_region_are_one() {
    for (region, legacy, current) in [
        ("us-east-1", LEGACY_ID, CURRENT_ID),
        ("us-west-1", "Z1M58G0W56PQJA", "Z368ELLRRE2KJ0"),
        ("us-west-2", "Z33MTJ483KN6FU", "Z1H1FL5HABSF5"),
        ("eu-west-1", "Z3NF1Z3NOM5OY2", "Z32O12XQLNTSW2"),
        ("ap-northeast-1", "Z2YN17T5R711GT", "Z14GRHDCWA56QT"),
        ("ap-southeast-1", "Z1WI8VXHPB1R38", "Z1LMS91P8CMLE5"),
        ("ap-southeast-2", "Z2999QAZ9SRTIC", "Z1GM3OXH4ZPM65"),
        ("sa-east-1", "Z2ES78Y61JGQKS", "Z2P70J7HTTTPLU"),
    ] {
        let target = format!("web-1.{region}.elb.amazonaws.com");
        for record_type in ["A", "AAAA"] {
            let compared = compare(record_type, (&target, legacy), (&target, current));
            assert_eq!(compared, equal(&["alias-zone-id"]), "{region}");
        }
    }
}

#[test]
fn any_other_pair_of_zone_ids_is_a_change() {
    for (target, a, b) in [
        (CLASSIC, LEGACY_ID, "Z32O12XQLNTSW2"),
        (CLASSIC, LEGACY_ID, NETWORK_ID),
        (CLASSIC, CURRENT_ID, NETWORK_ID),
        (NETWORK, LEGACY_ID, CURRENT_ID),
        ("web-1.eu-west-1.elb.amazonaws.com", LEGACY_ID, CURRENT_ID),
        (
            "web-1.eu-central-1.elb.amazonaws.com",
            LEGACY_ID,
            "Z215JYRZR1TBD5",
        ),
        ("d111.cloudfront.net", LEGACY_ID, CURRENT_ID),
    ] {
        assert_eq!(
            compare("A", (target, a), (target, b)),
            differs(&["alias"]),
            "{target} {a} {b}"
        );
    }
}

#[test]
fn all_the_respellings_of_one_alias_are_listed() {
    let expected = ("Web-1.us-east-1.elb.amazonaws.com", LEGACY_ID);
    let actual = ("dualstack.web-1.us-east-1.elb.amazonaws.com.", CURRENT_ID);
    let rules = [
        "alias-dualstack",
        "alias-zone-id",
        "name-case",
        "trailing-dot",
    ];
    assert_eq!(compare("A", expected, actual), equal(&rules));
}

#[test]
fn evaluating_target_health_is_part_of_the_alias() {
    let zone = aws_zone();
    let alias = zone.alias("example.com", "A", CLASSIC, CURRENT_ID);
    let evaluating = |flag| {
        let block =
            json!({ "name": CLASSIC, "zone_id": CURRENT_ID, "evaluate_target_health": flag });
        alias.with_block("alias", block)
    };
    let world = World::of(&[&zone]);
    assert_eq!(world.compare(&evaluating(json!(null)), &alias), equal(&[]));
    assert_eq!(
        world.compare(&evaluating(json!(true)), &alias),
        differs(&["alias"])
    );
}

#[test]
fn an_alias_has_no_ttl_though_its_state_says_zero() {
    let zone = aws_zone();
    let alias = zone
        .alias("example.com", "A", CLASSIC, CURRENT_ID)
        .with("ttl", 0);
    let world = World::of(&[&zone, &alias]).edit_record(&alias, |live| live.data.ttl = None);
    assert_eq!(world.findings(), NOTHING);
}

#[test]
fn an_alias_replaced_by_a_plain_record_differs_in_three_fields() {
    let zone = aws_zone();
    let alias = zone.alias("example.com", "A", CLASSIC, CURRENT_ID);
    let compared = World::of(&[&zone]).compare(&alias, &zone.host("example.com"));
    assert_eq!(compared, differs(&["alias", "records", "ttl"]));
}

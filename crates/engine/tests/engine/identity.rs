//! Which live object a declared one is.

use serde_json::Value;

use crate::support::*;

#[test]
fn owner_names_match_in_any_spelling_and_list_no_rule() {
    for (zone, declared, live) in [
        (aws_zone(), "WWW.Example.com", "www.example.com."),
        (aws_zone(), "*.example.com", r"\052.example.com."),
        (aws_zone(), r"\052.example.com.", "*.example.com"),
        (aws_zone(), "@.example.com", r"\100.example.com."),
        (google_zone(), "WWW.example.com.", "www.example.com."),
    ] {
        let world = World::of(&[&zone]).declare(&zone.host(declared));
        let outcome = world.serve(&zone, live, "A", &["192.0.2.1"]).scan();
        assert_eq!(outcome.compared(), equal(&[]), "{declared}");
    }
}

#[test]
fn a_change_to_any_part_of_the_key_is_one_missing_and_one_unmanaged() {
    let zone = aws_zone();
    let www = zone.host("www.example.com");
    for (why, declared, live) in [
        ("name", www.clone(), zone.host("web.example.com")),
        ("type", www.clone(), www.with("type", "AAAA")),
        (
            "set identifier",
            www.weighted("blue", 1),
            www.weighted("green", 1),
        ),
        (
            "case of the set identifier",
            www.weighted("blue", 1),
            www.weighted("Blue", 1),
        ),
        ("routed or plain", www.weighted("blue", 1), www.clone()),
        ("wildcard", www.clone(), zone.host("*.example.com")),
        (
            "@ is a label",
            zone.host("@.example.com"),
            zone.host("example.com"),
        ),
        (
            "escaped dot",
            zone.host("a.b.example.com"),
            zone.host(r"a\056b.example.com"),
        ),
        (
            "punycode",
            zone.host("xn--9ca.example.com"),
            zone.host("é.example.com"),
        ),
    ] {
        let outcome = World::of(&[&zone]).declare(&declared).create(&live).scan();
        let mut kinds: Vec<_> = outcome
            .all()
            .iter()
            .map(|each| each.kind.to_string())
            .collect();
        kinds.sort();
        assert_eq!(kinds, ["missing", "unmanaged"], "{why}");
    }
}

#[test]
fn a_null_and_an_empty_set_identifier_are_both_none() {
    let zone = aws_zone();
    for unset in [Value::Null, "".into()] {
        let world = World::of(&[&zone])
            .declare(&zone.host("www.example.com").with("set_identifier", unset))
            .serve(&zone, "www.example.com", "A", &["192.0.2.1"]);
        assert_eq!(world.findings(), NOTHING);
    }
}

#[test]
fn the_fqdn_names_a_record_whatever_its_name_and_id_say() {
    let zone = aws_zone();
    let live = zone.host("_a_b.example.com").weighted("x_y", 1);
    let declared = live.with("name", "other").with("id", "Z1_other_A_x");
    assert_eq!(World::of(&[&zone]).compare(&declared, &live), equal(&[]));
}

#[test]
fn without_an_fqdn_a_name_is_completed_with_its_zones() {
    let zone = aws_zone();
    for (written, meant) in [
        ("", "example.com"),
        ("example.com", "example.com"),
        ("www", "www.example.com"),
        ("WWW.Example.com.", "www.example.com"),
        ("www.example.org", "www.example.org.example.com"),
        ("www.example.org.", "www.example.org.example.com"),
        ("notexample.com", "notexample.com.example.com"),
        ("@", "@.example.com"),
    ] {
        let declared = zone.host(written).with("fqdn", Value::Null);
        for world in [World::of(&[&zone]), World::default().create(&zone)] {
            assert_eq!(
                world.compare(&declared, &zone.host(meant)),
                equal(&[]),
                "{written}"
            );
        }
    }
}

#[test]
fn a_zone_id_may_have_its_path_in_front() {
    let zone = aws_zone();
    let record = zone.host("www.example.com");
    let world = World::default()
        .create(&zone)
        .declare(&zone.with("zone_id", "/hostedzone/Z1"));
    assert_eq!(
        world.compare(&record.with("zone_id", "/hostedzone/Z1"), &record),
        equal(&[])
    );
}

#[test]
fn a_record_in_a_private_zone_of_the_same_name_is_not_the_public_one() {
    let (public, private) = (aws_zone(), route53_zone("Z2", "example.com").private());
    let outcome = World::of(&[&public, &private])
        .declare(&public.host("www.example.com"))
        .create(&private.host("www.example.com"))
        .scan();
    let findings = [
        "critical missing www.example.com A",
        "warning unmanaged www.example.com A",
    ];
    assert_eq!(outcome.lines(), findings);
    let zones: Vec<_> = outcome
        .all()
        .iter()
        .map(|finding| finding.zone.as_ref().map(ToString::to_string))
        .collect();
    assert_eq!(zones, [Some("Z1".into()), Some("Z2".into())]);
}

#[test]
fn another_object_of_the_same_name_does_not_match_a_declared_one() {
    let (acm, compute) = (
        acm_certificate(&["example.com"]),
        compute_certificate(&["example.com"]),
    );
    for (declared, live) in [
        (aws_zone(), route53_zone("Z2", "example.com")),
        (google_zone(), google_zone().with("project", "staging")),
        (google_zone(), cloud_dns_zone("other", "example.com")),
        (
            acm.clone(),
            acm.with("arn", "arn:aws:acm:us-east-1:123456789012:certificate/site"),
        ),
        (compute.clone(), compute.with("project", "staging")),
    ] {
        let world = World::default().declare(&declared).create(&live);
        assert_eq!(
            world.findings(),
            ["critical missing example.com"],
            "{live:?}"
        );
    }
}

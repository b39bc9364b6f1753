//! `changed` and `missing` for record sets, and what such a finding carries.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_record_that_matches_gives_no_finding_and_lists_no_rule() {
    for zone in [aws_zone(), google_zone()] {
        let world = World::of(&[&zone]).declare(&zone.host("www.example.com"));
        let outcome = world
            .serve(&zone, "www.example.com", "A", &["192.0.2.1"])
            .scan();
        assert_eq!(outcome.compared(), equal(&[]));
    }
}

#[test]
fn one_finding_carries_every_field_that_differs_as_each_side_spells_it() {
    let zone = aws_zone();
    let record = zone
        .record("www.example.com", "CNAME", &["A.example.net"])
        .named("www");
    let outcome = World::of(&[&zone])
        .declare_in("web", &record.with("ttl", 60))
        .serve(&zone, "www.example.com", "CNAME", &["b.example.net."])
        .scan();

    let finding = serde_json::to_value(outcome.only()).unwrap();
    for (member, value) in [
        ("kind", json!("changed")),
        ("address", json!("aws_route53_record.www")),
        ("state", json!("web")),
        ("provider", json!("aws")),
        ("zone", json!("Z1")),
        ("zone_name", json!("example.com")),
        ("name", json!("www.example.com")),
        ("type", json!("CNAME")),
        (
            "fields",
            json!([
                { "field": "records", "expected": ["A.example.net"], "actual": ["b.example.net."] },
                { "field": "ttl", "expected": 60, "actual": 300 },
            ]),
        ),
    ] {
        assert_eq!(finding[member], value, "{member}");
    }
}

#[test]
fn a_change_is_as_severe_as_its_worst_field() {
    let zone = aws_zone();
    let record = zone.host("www.example.com");
    let longer = record.with("ttl", 600);
    for (live, finding) in [
        (&longer, "warning changed www.example.com A: ttl"),
        (
            &longer.with("records", ["192.0.2.2"]),
            "critical changed www.example.com A: records, ttl",
        ),
        (
            &record.with("health_check_id", "h"),
            "critical changed www.example.com A: health_check_id",
        ),
    ] {
        assert_eq!(
            World::of(&[&zone, &record]).create(live).findings(),
            [finding]
        );
    }
}

#[test]
fn a_forgiven_field_is_listed_beside_another_that_changed() {
    let zone = aws_zone();
    let record = zone
        .record("www.example.com", "CNAME", &["a.example.net"])
        .named("www");
    let live = record.with("records", ["a.example.net."]).with("ttl", 60);
    let outcome = World::of(&[&zone, &record]).create(&live).scan();

    assert_eq!(
        outcome.lines(),
        ["warning changed www.example.com CNAME: ttl"]
    );
    let listed = json!([{
        "address": "aws_route53_record.www", "state": "main", "name": "www.example.com", "field": "records",
        "rule": "trailing-dot", "expected": ["a.example.net"], "actual": ["a.example.net."],
    }]);
    assert_eq!(
        serde_json::to_value(&outcome.0.equivalences).unwrap(),
        listed
    );
}

#[test]
fn a_field_that_still_differs_lists_no_rule() {
    let zone = aws_zone();
    let record = zone.record(
        "example.com",
        "MX",
        &["10 a.example.net", "20 b.example.net"],
    );
    let live = record.with("records", ["10 a.example.net.", "30 b.example.net"]);
    let outcome = World::of(&[&zone, &record]).create(&live).scan();
    assert_eq!(outcome.compared(), differs(&["records"]));
    assert_eq!(outcome.0.equivalences, []);
}

#[test]
fn unset_and_uncompared_attributes_are_never_a_change() {
    let zone = aws_zone();
    for (attribute, value) in [
        ("health_check_id", json!("")),
        ("health_check_id", Value::Null),
        ("alias", json!([])),
        ("weighted_routing_policy", json!([])),
        ("multivalue_answer_routing_policy", json!(false)),
        ("ttl", json!(300.0)),
        ("allow_overwrite", json!(true)),
        ("timeouts", json!({ "create": "5m" })),
    ] {
        let world = World::of(&[&zone])
            .declare(&zone.host("www.example.com").with(attribute, value))
            .serve(&zone, "www.example.com", "A", &["192.0.2.1"]);
        assert_eq!(world.scan().compared(), equal(&[]), "{attribute}");
    }
}

#[test]
fn a_ttl_of_zero_is_a_real_value() {
    let zone = aws_zone();
    let record = zone.host("www.example.com").with("ttl", 0);
    let world = World::of(&[&zone, &record]);
    assert_eq!(world.findings(), NOTHING);
    for ttl in [Some(300), None] {
        let edited = world
            .clone()
            .edit_record(&record, |live| live.data.ttl = ttl);
        assert_eq!(edited.scan().compared(), differs(&["ttl"]), "{ttl:?}");
    }
}

#[test]
fn a_record_that_a_complete_listing_lacks_is_missing() {
    for zone in [aws_zone(), google_zone()] {
        let world = World::of(&[&zone]).declare(&zone.host("www.example.com"));
        assert_eq!(world.findings(), ["critical missing www.example.com A"]);
    }
}

#[test]
fn a_zone_that_is_gone_is_missing_with_each_of_its_records() {
    for zone in [aws_zone(), google_zone()] {
        let world = World::default()
            .declare(&zone)
            .declare(&zone.host("www.example.com"));
        let findings = [
            "critical missing example.com",
            "critical missing www.example.com A",
        ];
        assert_eq!(world.findings(), findings);
    }
}

#[test]
fn a_findings_id_follows_its_state_and_subject_but_no_value_or_address() {
    let zone = aws_zone();
    let record = zone.host("www.example.com");
    let id = |state: &str, record: &Resource, ttl: i64| {
        let world = World::of(&[&zone])
            .declare_in(state, record)
            .create(&record.with("ttl", ttl));
        world.scan().only().id.clone()
    };
    let original = id("web", &record, 1);
    assert_eq!(id("web", &record, 2), original);
    assert_eq!(id("web", &record.clone().named("moved"), 1), original);
    assert_ne!(id("other", &record, 1), original);
    assert_ne!(id("web", &record.weighted("blue", 1), 1), original);
}

#[test]
fn a_sensitive_value_is_shown_on_neither_side() {
    let zone = aws_zone();
    let unmarked = zone.record("key.example.com", "TXT", &["secret-one"]);
    let record = unmarked.clone().sensitive("records");
    let world = World::of(&[&zone]).declare(&record);
    for (case, world) in [
        ("missing", world.clone()),
        (
            "missing, for an owner with no mark",
            world.clone().declare_in("b", &unmarked),
        ),
        (
            "changed",
            world
                .clone()
                .create(&record.with("records", ["secret-two"])),
        ),
        (
            "forgiven",
            world
                .clone()
                .create(&record.with("records", [r#"secret-""one"#])),
        ),
        (
            "conflict",
            world
                .create(&record)
                .declare_in("b", &record.with("records", ["secret-two"])),
        ),
    ] {
        let outcome = world.scan();
        let shown = json!([outcome.all(), outcome.0.equivalences]).to_string();
        assert!(
            shown.contains("(sensitive)") && !shown.contains("secret-"),
            "{case}: {shown}"
        );
    }
}

#[test]
fn an_exclusive_list_owns_each_of_its_sets_and_allows_no_other() {
    let zone = aws_zone();
    let set = json!({
        "name": "www.example.com.", "type": "TXT", "ttl": 300,
        "resource_records": [{ "value": r#""a""# }],
    });
    let attributes = json!({ "zone_id": "Z1", "resource_record_set": [set] });
    let list = Resource::new("aws_route53_records_exclusive", "all", attributes);
    let world = World::default().create(&zone).declare(&list);
    let serving = |text| {
        world
            .clone()
            .serve(&zone, "www.example.com", "TXT", &[text])
    };

    assert_eq!(serving(r#""a""#).findings(), NOTHING);
    assert_eq!(world.findings(), ["critical missing www.example.com TXT"]);
    assert_eq!(
        serving(r#""b""#).scan().compared(),
        differs(&["resource_record_set"])
    );
    let advice = serving(r#""b""#).scan().advice();
    let edit = "# In the resource_record_set for \"www.example.com TXT\":\nresource_records {\n  value = \"\\\"b\\\"\"\n}\n";
    assert_eq!(advice[1].hcl.as_deref(), Some(edit));
    let extra = serving(r#""a""#).create(&zone.host("extra.example.com"));
    assert_eq!(extra.findings(), ["warning unmanaged extra.example.com A"]);
    let keep = extra.scan().advice().remove(1).hcl.unwrap();
    assert!(
        keep.starts_with("resource_record_set {\n  name = \"extra.example.com.\""),
        "{keep}"
    );
}

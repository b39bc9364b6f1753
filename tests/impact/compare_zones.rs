//! `compare-zones`.

use serde_json::{Value, json};

use crate::support::{
    GoogleZone, MAIN, Program, Record, World, Zone, assert_contains, assert_lacks, items, text,
};

fn compare<'w>(world: &'w World, a: &str, b: &str) -> Program<'w> {
    world
        .zonedrift("compare-zones")
        .args([a, b, "--from=*.tfstate"])
}

/// example.org at both providers. Each has `www` and the given further records.
fn both_providers(at_aws: &[Record], at_google: &[(&str, &str, &str)]) -> World {
    let world = World::empty();
    let zone = Zone::new("Z0ORG", "example.org").with(Record::a("www.example.org", "192.0.2.1"));
    world.apply(
        MAIN,
        &[
            &at_aws.iter().cloned().fold(zone, Zone::with),
            &GoogleZone { project: "acme" },
        ],
    );
    world.cloud.edit(|estate| {
        let sets = at_google.iter().map(|(name, kind, value)| json!({"name": name, "type": kind, "ttl": 300, "rrdatas": [value]}));
        estate.cloud_dns[0]["rrsets"].as_array_mut().expect("a list").extend(sets);
    });
    world
}

#[test]
fn each_provider_s_spelling_is_no_difference() {
    let world = both_providers(
        &[
            Record::new("alias.example.org", "CNAME", "WWW.example.org"),
            Record::new("v6.example.org", "AAAA", "2001:db8:0:0:0:0:0:1"),
            Record::new("text.example.org", "TXT", "caf\\303\\251"),
        ],
        &[
            ("alias.example.org.", "CNAME", "www.example.org."),
            ("v6.example.org.", "AAAA", "2001:db8::1"),
            ("text.example.org.", "TXT", "\"caf\\195\\169\""),
        ],
    );
    assert_eq!(
        compare(&world, "Z0ORG", "acme/public")
            .json()
            .exits(0)
            .report()["same"],
        4
    );
}

#[test]
fn different_values_and_records_on_one_side_are_listed() {
    let world = both_providers(
        &[
            Record::a("a.example.org", "192.0.2.2"),
            Record::a("both.example.org", "192.0.2.3").ttl(60),
        ],
        &[
            ("b.example.org.", "A", "192.0.2.4"),
            ("both.example.org.", "A", "192.0.2.5"),
        ],
    );
    let report = compare(&world, "Z0ORG", "acme/public")
        .json()
        .exits(1)
        .report();
    let line = |each: &Value| {
        format!(
            "{} {} {}",
            text(&each["kind"]),
            text(&each["name"]),
            items(&each["fields"]).len()
        )
    };
    assert_eq!(
        Vec::from_iter(items(&report["differences"]).iter().map(line)),
        [
            "only_in_a a.example.org 2",
            "only_in_b b.example.org 2",
            "differs both.example.org 2"
        ]
    );
}

#[test]
fn a_sensitive_value_is_compared_and_not_shown() {
    let world = both_providers(
        &[Record::new("key.example.org", "TXT", "planted")],
        &[("key.example.org.", "TXT", "\"planted-too\"")],
    );
    let marked =
        r#""sensitive_attributes": [[{"type": "get_attr", "value": "records"}]], "schema_version""#;
    world.write(
        MAIN,
        &world.read(MAIN).replace("\"schema_version\"", marked),
    );
    assert_lacks(
        &compare(&world, "acme/public", "Z0ORG").run().exits(1).all(),
        "planted",
    );
}

#[test]
fn a_zone_that_is_unclear_unknown_or_unreadable_is_an_error() {
    let world = both_providers(&[], &[]);
    let error = |a, b| compare(&world, a, b).run().exits(2).stderr;
    assert_contains(
        &error("example.org", "Z0ORG"),
        "give one of the ids Z0ORG and acme/public",
    );
    assert_contains(&error("Z0ORG", "Z0OTHER"), "the watched zones are");
    assert_contains(&error("Z0ORG", "/hostedzone/Z0ORG"), "give two zones");
    world.faults(|faults| faults.deny_zones = vec!["Z0ORG".into()]);
    assert_contains(&error("Z0ORG", "acme/public"), "denied");
}

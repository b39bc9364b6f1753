//! The conventions of driftctl's `.driftignore`.

use serde_json::json;
use zonedrift_engine::ignore::DriftIgnore;
use zonedrift_model::IgnoredBy;

use crate::support::*;

fn under(world: World, file: &str) -> Outcome {
    let (driftignore, _) = DriftIgnore::parse(file.lines()).expect("few patterns");
    world
        .configure(|options| options.driftignore = driftignore)
        .scan()
}

/// Whether the file hides an unmanaged record.
fn hides(file: &str, record: &Resource) -> bool {
    let outcome = under(World::of(&[&aws_zone()]).create(record), file);
    assert_eq!(outcome.lines().len() + outcome.ignored().len(), 1, "{file}");
    outcome.lines().is_empty()
}

#[test]
fn a_line_is_one_glob_over_type_and_id() {
    let record = aws_zone().host("api.example.com");
    for (file, is_hidden) in [
        ("aws_route53_record.Z1_api.example.com_A", true),
        (r"aws_route53_record.Z1_api\.example\.com_A", true),
        ("aws_route53_record.Z1_api.example.com_A  \r\n", true),
        ("aws_route53_record", true),
        ("aws_route53_record.Z1_api", true),
        ("*", true),
        ("aws_*_A", true),
        ("**com_A", true),
        ("*.Z?_[a-c][^x]i.*", true),
        ("aws_route53_record.Z1_ap", false),
        ("aws_route53", false),
        ("aws_route53_zone.Z1", false),
        ("aws_route53_record.z1_api.example.com_A", false),
        ("aws_route53_record.Z1_api.example.com_AAAA", false),
        ("*.Z1_[^a]pi.*", false),
        (r"aws_route53_record.\*", false),
        ("aws_route53_record.Z1_{api,www}", false),
        ("# aws_route53_record\n\n", false),
        ("aws_route53_record # no inline comments", false),
    ] {
        assert_eq!(hides(file, &record), is_hidden, "{file}");
    }
}

#[test]
fn the_last_line_to_match_wins() {
    let record = aws_zone().host("api.example.com");
    for (file, is_hidden) in [
        ("*\n!aws_route53_record", false),
        ("*\n!aws_route53_record.Z1_api.example.com_A", false),
        ("*\n!aws_route53_record.Z1_www", true),
        ("!aws_route53_record\n*", true),
        ("*\n!*_A\n*_api.*", true),
    ] {
        assert_eq!(hides(file, &record), is_hidden, "{file}");
    }
}

#[test]
fn a_malformed_line_is_named_and_matches_nothing() {
    let file = "# one\naws_route53_record.[Z\n\ngood\nbad\\";
    assert_eq!(
        DriftIgnore::parse(file.lines()).expect("few patterns").1,
        [2, 5]
    );
    assert!(!hides(file, &aws_zone().host("api.example.com")));
}

#[test]
fn a_records_id_is_built_as_driftctl_builds_it() {
    let zone = aws_zone();
    let blue = zone.host("www.example.com").weighted("blue", 1);
    for (record, id, is_hidden) in [
        (
            zone.record("_DMARC.example.com.", "TXT", &["a"]),
            "Z1__dmarc.example.com_TXT",
            true,
        ),
        (zone.host(r"\052.example.com"), r"Z1_\*.example.com_A", true),
        (
            zone.host("sibling.example.com"),
            r"Z1_*\.example\.com_A",
            true,
        ),
        (blue.clone(), "Z1_www.example.com_A_blue", true),
        (blue.clone(), "Z1_www.example.com_A", true),
        (blue, "Z1_www.example.com_A_green", false),
    ] {
        assert_eq!(
            hides(&format!("aws_route53_record.{id}"), &record),
            is_hidden,
            "{id}"
        );
    }
}

#[test]
fn other_resources_go_by_their_own_ids() {
    let check = Resource::new("aws_route53_health_check", "up", json!({"id": "0a1b-2c"}));
    for (resource, line) in [
        (aws_zone(), "aws_route53_zone.Z1"),
        (check, "aws_route53_health_check.0a1b-2c"),
        (
            google_zone(),
            "google_dns_managed_zone.projects/prod/managedZones/main",
        ),
        (google_zone(), "google_dns_managed_zone.*main"),
    ] {
        let outcome = under(World::default().declare(&resource), line);
        assert_eq!(outcome.lines(), NOTHING, "{line}");
        let ignored = &outcome.0.ignored[0];
        assert_eq!(
            (ignored.ignored_by, &*ignored.reason),
            (IgnoredBy::Driftignore, line)
        );
    }
}

#[test]
fn a_field_path_hides_that_field_and_its_children_only() {
    let (zone, www) = (aws_zone(), aws_zone().host("www.example.com"));
    let world = World::of(&[&zone, &www])
        .create(&zone.with("tags", json!({"cost": "9", "team": "db"})))
        .create(&www.with("ttl", 1).with("records", ["192.0.2.66"]))
        .create(&zone.host("stray.example.com"));
    let (stray, tags) = (
        "warning unmanaged stray.example.com A",
        "info changed example.com: tags",
    );
    let records = "critical changed www.example.com A: records";
    for (file, left) in [
        ("aws_route53_record.*.ttl", &[records, stray, tags][..]),
        (
            "aws_route53_record.*.ttl\naws_route53_zone.Z1.tags",
            &[records, stray],
        ),
        ("aws_route53_record\naws_route53_zone.Z1.tags.cost", &[tags]),
        ("aws_route53_record\n*.tags.cost\n*.tags.team", &[]),
        ("*\n!*.records", &[records]),
    ] {
        assert_eq!(under(world.clone(), file).lines(), left, "{file}");
    }
}

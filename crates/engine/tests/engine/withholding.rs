//! An unreadable source produces no findings, is listed as suspended, and does not affect other
//! findings.

use serde_json::json;
use zonedrift_model::{Kind, Part};

use crate::support::*;

const ZONE_CHANGED: &str = "info changed example.com: comment, tags";
const RECORD_CHANGED: &str = "warning changed changed.example.com A: ttl";
const RECORD_MISSING: &str = "critical missing missing.example.com A";
const STRAY: &str = "warning unmanaged stray.example.com A";
const OTHER_MISSING: &str = "critical missing missing.example.org A";
const OTHER_STRAY: &str = "warning unmanaged stray.example.org A";
const EXPIRING: &str = "warning cert_expiring cert.example.com";
const UNVALIDATED: &str = "critical cert_validation cert.example.com";
const TOKEN_MISSING: &str = "critical missing _token.cert.example.com CNAME";

const EVERYTHING: [&str; 9] = [
    TOKEN_MISSING,
    UNVALIDATED,
    RECORD_MISSING,
    OTHER_MISSING,
    EXPIRING,
    RECORD_CHANGED,
    STRAY,
    OTHER_STRAY,
    ZONE_CHANGED,
];

fn other_zone() -> Resource {
    cloud_dns_zone("org", "example.org")
}

fn certificate() -> Resource {
    acm_certificate(&["cert.example.com"])
}

/// Two states and two clouds, with something wrong everywhere.
fn drifted() -> World {
    let (zone, other) = (aws_zone(), other_zone());
    World::of(&[&zone, &zone.host("changed.example.com"), &certificate()])
        .create(
            &zone
                .with("comment", "edited")
                .with("tags", json!({ "team": "web" })),
        )
        .create(&zone.host("changed.example.com").with("ttl", 1))
        .create(&zone.host("stray.example.com"))
        .declare(&zone.host("missing.example.com"))
        .declare(&zone.record("_token.cert.example.com", "CNAME", &[ACM_PROOF]))
        .edit_certificate(&certificate(), |live| live.expires = in_days(10))
        .declare_in("other", &other)
        .declare_in("other", &other.host("missing.example.org"))
        .create(&other)
        .create(&other.host("stray.example.org"))
}

#[track_caller]
fn assert_withholds(world: World, source: &str, withheld: &[&str]) {
    let outcome = world.scan();
    let standing: Vec<_> = EVERYTHING
        .into_iter()
        .filter(|line| !withheld.contains(line))
        .collect();
    assert_eq!(outcome.lines(), standing);
    assert_eq!(outcome.suspended(), [source]);
    for finding in drifted()
        .scan()
        .all()
        .into_iter()
        .filter(|each| !outcome.all().contains(each))
    {
        assert!(
            outcome.suspends(finding.kind),
            "{} is withheld but not suspended",
            finding.kind
        );
    }
}

#[test]
fn when_everything_is_read_nothing_is_suspended_and_the_worst_comes_first() {
    let outcome = drifted().scan();
    assert_eq!(outcome.lines(), EVERYTHING);
    assert_eq!(outcome.suspended(), NOTHING);
}

#[test]
fn an_unread_state_withholds_its_own_resources_and_every_unmanaged_record() {
    for world in [
        drifted().deny(state("other")),
        drifted().stale(state("other")),
    ] {
        assert_withholds(world, "other", &[OTHER_MISSING, OTHER_STRAY, STRAY]);
    }
    let all_but_one: Vec<_> = EVERYTHING
        .into_iter()
        .filter(|line| *line != OTHER_MISSING)
        .collect();
    for world in [
        drifted().deny(state("main")),
        drifted().stale(state("main")),
    ] {
        assert_withholds(world, "main", &all_but_one);
    }
}

#[test]
fn an_unread_listing_withholds_its_records_and_lookups_in_either_cloud() {
    let withheld = [
        RECORD_CHANGED,
        RECORD_MISSING,
        TOKEN_MISSING,
        STRAY,
        UNVALIDATED,
    ];
    assert_withholds(
        drifted().deny(aws_zone().listing()),
        "route53://Z1",
        &withheld,
    );
    let world = drifted().deny(other_zone().listing());
    assert_withholds(world, "clouddns://prod/org", &[OTHER_MISSING, OTHER_STRAY]);
}

#[test]
fn a_snapshot_that_is_out_of_date_proves_nothing() {
    let withheld = [
        ZONE_CHANGED,
        RECORD_CHANGED,
        RECORD_MISSING,
        TOKEN_MISSING,
        STRAY,
        UNVALIDATED,
    ];
    assert_withholds(
        drifted().stale(aws_zone().listing()),
        "route53://Z1",
        &withheld,
    );
}

#[test]
fn unread_details_or_tags_withhold_only_the_fields_that_they_hold() {
    for (part, left) in [
        (aws_zone().details(), "tags"),
        (aws_zone().tags(), "comment"),
    ] {
        let outcome = drifted().deny(part).scan();
        let narrowed = format!("info changed example.com: {left}");
        let standing = EVERYTHING.map(|line| {
            if line == ZONE_CHANGED {
                &narrowed
            } else {
                line
            }
        });
        assert_eq!(outcome.lines(), standing);
        assert_eq!(outcome.suspended(), ["route53://Z1"]);
        assert!(outcome.suspends(Kind::Changed) && !outcome.suspends(Kind::Unmanaged));
    }
}

#[test]
fn an_unread_certificate_withholds_all_about_it_but_not_about_its_records() {
    let world = drifted().deny(certificate().details());
    assert_withholds(
        world,
        "acm://123456789012/eu-west-1",
        &[EXPIRING, UNVALIDATED],
    );
}

#[test]
fn the_tags_of_an_unread_certificate_are_withheld_too() {
    let tagged = certificate().with("tags", json!({ "team": "web" }));
    let world = World::of(&[&certificate()]).create(&tagged);
    assert_eq!(world.findings(), ["info changed cert.example.com: tags"]);
    assert_eq!(world.deny(certificate().details()).findings(), NOTHING);
}

#[test]
fn denied_is_not_deleted() {
    let compute = compute_certificate(&["example.com"]);
    for (object, parts) in [
        (
            aws_zone(),
            vec![
                aws_zone().details(),
                aws_zone().tags(),
                aws_zone().listing(),
            ],
        ),
        (
            google_zone(),
            vec![google_zone().details(), google_zone().listing()],
        ),
        (
            certificate(),
            vec![certificate().details(), certificate().tags()],
        ),
        (compute.clone(), vec![compute.details()]),
    ] {
        let gone = World::default().declare(&object);
        assert_eq!(gone.scan().only().kind, Kind::Missing);

        let source = Part::source(&parts[0]).name;
        let outcome = parts.into_iter().fold(gone, World::deny).scan();
        assert_eq!(outcome.lines(), NOTHING, "{source}");
        assert_eq!(outcome.suspended(), [source]);
        assert!(outcome.suspends(Kind::Missing));
    }
}

#[test]
fn a_shared_zone_whose_details_are_unread_still_knows_its_apex() {
    let zone = aws_zone();
    let relative = zone.host("www").with("fqdn", json!(null));
    let world = World::default()
        .create(&zone)
        .create(&zone.host("www.example.com"));
    assert_eq!(
        world.declare(&relative).deny(zone.details()).findings(),
        NOTHING
    );
}

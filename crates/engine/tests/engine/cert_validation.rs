//! `cert_validation`: whether public DNS holds what the authority needs.

use serde_json::json;
use zonedrift_model::{Certificate, Kind};

use crate::support::*;

const BLOCKED: &[&str] = &["warning cert_validation www.example.com"];
const URGENT: &[&str] = &["critical cert_validation www.example.com"];

fn acm() -> Resource {
    acm_certificate(&["www.example.com"])
}

fn compute() -> Resource {
    compute_certificate(&["www.example.com"])
}

fn token(zone: &Resource, target: &str) -> Resource {
    zone.record("_token.www.example.com", "CNAME", &[target])
}

fn challenge(zone: &Resource, target: &str) -> Resource {
    zone.record("_acme-challenge.www.example.com", "CNAME", &[target])
}

fn blocked(world: &World) -> Vec<String> {
    world.scan().lines_of(Kind::CertValidation)
}

/// The findings for a certificate in a zone that holds nothing for it.
fn unvalidated(certificate: &Resource, edit: impl FnOnce(&mut Certificate)) -> Vec<String> {
    blocked(&World::of(&[&aws_zone(), certificate]).edit_certificate(certificate, edit))
}

#[test]
fn acm_needs_a_cname_to_its_value_in_either_cloud() {
    for zone in [aws_zone(), google_zone()] {
        let world = World::of(&[&zone, &acm()]);
        assert_eq!(world.findings(), BLOCKED);
        for (record, findings) in [
            (token(&zone, ACM_PROOF), NOTHING),
            (token(&zone, "_PROOF.acm-validations.aws."), NOTHING),
            (token(&zone, "proof.acm-validations.aws"), NOTHING),
            (token(&zone, "_other.acm-validations.aws"), BLOCKED),
            (token(&zone, ACM_PROOF).with("type", "TXT"), BLOCKED),
            (
                zone.record("token.www.example.com", "CNAME", &[ACM_PROOF]),
                BLOCKED,
            ),
            (
                zone.record("_token.www.example.com.example.com", "CNAME", &[ACM_PROOF]),
                BLOCKED,
            ),
        ] {
            assert_eq!(
                world.clone().apply(&record).findings(),
                findings,
                "{record:?}"
            );
        }
    }
}

#[test]
fn a_deleted_validation_record_is_both_missing_and_blocking() {
    let outcome = World::of(&[&aws_zone(), &acm()])
        .declare(&token(&aws_zone(), ACM_PROOF))
        .scan();
    assert_eq!(
        outcome.lines(),
        ["critical missing _token.www.example.com CNAME", BLOCKED[0]]
    );
    let finding = outcome.all()[1];
    assert_eq!(finding.address.as_deref(), Some("aws_acm_certificate.site"));
    assert_eq!(finding.domain, Some(name("www.example.com")));
}

#[test]
fn each_failing_domain_has_a_finding_under_its_own_spelling() {
    let zone = aws_zone();
    let certificate = acm_certificate(&["example.com", "*.example.com", "www.example.com"]);
    let mut findings = World::of(&[&zone, &certificate, &token(&zone, ACM_PROOF)]).findings();
    findings.sort();
    assert_eq!(
        findings,
        [
            "warning cert_validation *.example.com",
            "warning cert_validation example.com"
        ]
    );
}

#[test]
fn a_visible_chain_of_at_most_five_cnames_passes() {
    let zone = aws_zone();
    for (length, findings) in [(2, NOTHING), (5, NOTHING), (6, BLOCKED)] {
        let mut names = vec!["_token.www.example.com".to_owned()];
        names.extend((1..length).map(|hop| format!("hop{hop}.example.com")));
        names.push(ACM_PROOF.to_owned());
        let world = names
            .windows(2)
            .fold(World::of(&[&zone, &acm()]), |world, link| {
                world.apply(&zone.record(&link[0], "CNAME", &[&link[1]]))
            });
        assert_eq!(world.findings(), findings, "{length}");
    }
}

#[test]
fn a_chain_that_loops_or_leaves_the_watched_zones_fails() {
    for target in ["_token.www.example.com", "hop.example.org"] {
        let world = World::of(&[&aws_zone(), &acm(), &token(&aws_zone(), target)]);
        assert_eq!(
            world.scan().lines_of(zonedrift_model::Kind::CertValidation),
            BLOCKED,
            "{target}"
        );
    }
}

#[test]
fn a_chain_through_an_unread_zone_is_unknown() {
    let other = cloud_dns_zone("org", "example.org");
    let world = World::of(&[
        &aws_zone(),
        &other,
        &acm(),
        &token(&aws_zone(), "hop.example.org"),
    ]);
    assert_eq!(blocked(&world), BLOCKED);
    assert_eq!(blocked(&world.deny(other.listing())), NOTHING);
}

#[test]
fn a_record_in_a_private_zone_or_left_in_the_parent_validates_nothing() {
    let (public, private) = (aws_zone(), route53_zone("Z2", "example.com").private());
    let outcome = World::of(&[&public, &private, &acm(), &token(&private, ACM_PROOF)]).scan();
    assert_eq!(outcome.lines(), BLOCKED);
    assert!(
        outcome.only().message.contains("private zone"),
        "{}",
        outcome.only().message
    );

    let child = cloud_dns_zone("www", "www.example.com");
    let delegation = public.record("www.example.com", "NS", &child.name_servers());
    let world = World::of(&[
        &public,
        &child,
        &delegation,
        &acm(),
        &token(&public, ACM_PROOF),
    ]);
    assert_eq!(world.findings(), BLOCKED);
    assert_eq!(world.apply(&token(&child, ACM_PROOF)).findings(), NOTHING);
}

#[test]
fn one_of_several_public_zones_of_the_same_name_is_enough() {
    let world = World::of(&[&aws_zone(), &google_zone(), &acm()]);
    assert_eq!(world.findings(), BLOCKED);
    assert_eq!(
        world.apply(&token(&google_zone(), ACM_PROOF)).findings(),
        NOTHING
    );
}

#[test]
fn nothing_is_raised_where_the_lookup_is_unknown() {
    let zone = aws_zone();
    let delegated = zone.record("www.example.com", "NS", &["ns.example.org"]);
    for certificate in [acm(), compute()] {
        for (why, world) in [
            ("out of scope", World::default().create(&zone)),
            ("private", World::of(&[&zone.private()])),
            ("unread", World::of(&[&zone]).deny(zone.listing())),
            ("delegated", World::of(&[&zone, &delegated])),
        ] {
            assert_eq!(world.apply(&certificate).findings(), NOTHING, "{why}");
        }
    }
}

#[test]
fn an_unread_child_zone_hides_its_parent_even_when_its_name_is_unknown() {
    let child = route53_zone("Z2", "www.example.com");
    let world = World::of(&[&aws_zone(), &acm()])
        .create(&child)
        .apply(&token(&child, ACM_PROOF));
    assert_eq!(
        world.deny(child.details()).deny(child.listing()).findings(),
        NOTHING
    );
}

#[test]
fn an_unread_zone_whose_name_a_short_record_name_gives_away_hides_only_what_lies_in_it() {
    for (apex, short, findings) in [
        ("sub.example.com", "app", BLOCKED),
        ("sub.example.com", "app.sub.example.com", NOTHING),
        // The parent does not delegate to it, so it would not answer anyway.
        ("www.example.com", "app", BLOCKED),
        ("example.com", "app", NOTHING),
    ] {
        let shared = route53_zone("Z2", apex);
        let record = shared.host(&format!("app.{apex}")).with("name", short);
        let world = World::of(&[&aws_zone(), &acm()])
            .create(&shared)
            .apply(&record);
        let world = world.deny(shared.details()).deny(shared.listing());
        assert_eq!(world.findings(), findings, "{short} in {apex}");
    }
}

#[test]
fn only_certificates_that_their_authority_will_validate_again_are_checked() {
    assert_eq!(
        unvalidated(&acm(), |live| live.publicly_issued = false),
        NOTHING
    );
    // Validation by email asks for no record.
    assert_eq!(
        unvalidated(&acm(), |live| live.validations.clear()),
        NOTHING
    );
    for (certificate, status, findings) in [
        (acm(), "ISSUED", BLOCKED),
        (acm(), "PENDING_VALIDATION", URGENT),
        (acm(), "EXPIRED", NOTHING),
        (acm(), "VALIDATION_TIMED_OUT", NOTHING),
        (compute(), "ACTIVE", BLOCKED),
        (compute(), "RENEWAL_FAILED", BLOCKED),
        (compute(), "PROVISIONING", URGENT),
        (compute(), "PROVISIONING_FAILED", URGENT),
        (compute(), "PROVISIONING_FAILED_PERMANENTLY", NOTHING),
    ] {
        assert_eq!(
            unvalidated(&certificate, |live| live.status = status.into()),
            findings,
            "{status}"
        );
    }
}

#[test]
fn it_is_critical_under_60_days_from_expiry() {
    for certificate in [acm(), compute()] {
        assert_eq!(
            unvalidated(&certificate, |live| live.expires = in_days(60)),
            BLOCKED
        );
        assert_eq!(
            unvalidated(&certificate, |live| live.expires = in_days(59)),
            URGENT
        );
    }
}

#[test]
fn google_needs_an_address_or_a_cname_at_each_domain() {
    let (aws, google, www) = (aws_zone(), google_zone(), "www.example.com");
    let policy = json!({ "wrr": [{ "weight": 1, "rrdatas": ["192.0.2.1"] }] });
    for certificate in [compute(), manager_certificate(&[www], &[])] {
        for (zone, record, findings) in [
            (&google, google.host(www), NOTHING),
            (
                &google,
                google.record(www, "AAAA", &["2001:db8::1"]),
                NOTHING,
            ),
            (
                &google,
                google.record(www, "CNAME", &["lb.example.net."]),
                NOTHING,
            ),
            (
                &google,
                google
                    .record(www, "A", &[])
                    .with_block("routing_policy", policy.clone()),
                NOTHING,
            ),
            (&aws, aws.alias(www, "A", "lb.example.net", "Z9"), NOTHING),
            (&aws, aws.host(www).weighted("blue", 1), NOTHING),
            (&google, google.record(www, "TXT", &["a"]), BLOCKED),
            (&google, google.host("example.com"), BLOCKED),
        ] {
            assert_eq!(
                World::of(&[zone, &certificate, &record]).findings(),
                findings,
                "{record:?}"
            );
        }
    }
}

#[test]
fn a_name_with_no_sets_at_all_takes_those_of_the_nearest_wildcard() {
    let zone = google_zone();
    let certificate = compute_certificate(&["a.b.example.com"]);
    let world = World::of(&[&zone, &certificate, &zone.host("*.example.com")]);
    assert_eq!(world.findings(), NOTHING);
    for shadow in ["a.b.example.com", "*.b.example.com"] {
        let world = world.clone().apply(&zone.record(shadow, "TXT", &["a"]));
        assert_eq!(
            world.findings(),
            ["warning cert_validation a.b.example.com"],
            "{shadow}"
        );
    }
}

fn authorized() -> Resource {
    manager_certificate(&["www.example.com"], &["www.example.com"])
}

#[test]
fn certificate_manager_needs_its_authorizations_cname_in_either_cloud_and_no_address() {
    for zone in [aws_zone(), google_zone()] {
        let world = World::of(&[&zone, &authorized(), &dns_authorization("www.example.com")]);
        for (record, findings) in [
            (challenge(&zone, GOOGLE_PROOF), NOTHING),
            (
                challenge(&zone, "other.authorize.certificatemanager.goog"),
                BLOCKED,
            ),
            (zone.host("www.example.com"), BLOCKED),
        ] {
            assert_eq!(
                world.clone().apply(&record).findings(),
                findings,
                "{record:?}"
            );
        }
    }
}

#[test]
fn an_authorization_covers_its_domain_and_that_wildcard_only() {
    let zone = google_zone();
    let domains = ["www.example.com", "*.www.example.com", "a.www.example.com"];
    let certificate = manager_certificate(&domains, &["www.example.com"]);
    let world = World::of(&[&zone, &certificate, &dns_authorization("www.example.com")])
        .apply(&challenge(&zone, GOOGLE_PROOF));
    assert_eq!(
        world.findings(),
        ["warning cert_validation a.www.example.com"]
    );
}

#[test]
fn an_authorization_is_read_though_no_state_manages_it() {
    let (zone, authorization) = (google_zone(), dns_authorization("www.example.com"));
    let gone = World::of(&[&zone, &authorized(), &challenge(&zone, GOOGLE_PROOF)]);
    assert_eq!(gone.findings(), BLOCKED);
    assert_eq!(gone.clone().create(&authorization).findings(), NOTHING);

    let denied = gone.deny(authorization.details()).scan();
    assert_eq!(denied.lines(), NOTHING);
    assert_eq!(denied.suspended(), ["certificatemanager://prod/global"]);
}

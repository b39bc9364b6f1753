//! `cert_caa`: whether CAA records allow the certificate's issuer.

use zonedrift_model::Kind;

use crate::support::*;

const REFUSED: &[&str] = &["warning cert_caa www.example.com"];
const WILDCARD_REFUSED: &[&str] = &["warning cert_caa *.example.com"];

const AMAZON: &str = r#"0 issue "amazon.com""#;
const OTHER: &str = r#"0 issue "ca.example.net""#;

fn acm() -> Resource {
    acm_certificate(&["www.example.com"])
}

fn caa(name: &str, values: &[&str]) -> Resource {
    aws_zone().record(name, "CAA", values)
}

fn refused(resources: &[&Resource]) -> Vec<String> {
    World::of(resources).scan().lines_of(Kind::CertCaa)
}

#[test]
fn each_cloud_has_its_own_issuers_wherever_the_zone_is() {
    let amazon = [
        "amazon.com",
        "amazontrust.com",
        "awstrust.com",
        "amazonaws.com",
    ];
    let google = ["pki.goog", "letsencrypt.org"];
    for zone in [aws_zone(), google_zone()] {
        for (certificate, own) in [
            (acm(), &amazon[..]),
            (compute_certificate(&["www.example.com"]), &google),
            (manager_certificate(&["www.example.com"], &[]), &google),
        ] {
            for issuer in amazon.iter().chain(&google) {
                let record = zone.record("example.com", "CAA", &[&format!("0 issue \"{issuer}\"")]);
                let findings = if own.contains(issuer) {
                    NOTHING
                } else {
                    REFUSED
                };
                assert_eq!(
                    refused(&[&zone, &certificate, &record]),
                    findings,
                    "{issuer}"
                );
            }
        }
    }
}

#[test]
fn one_issue_value_must_name_the_issuer_unless_there_are_none() {
    assert_eq!(refused(&[&aws_zone(), &acm()]), NOTHING);
    for (values, findings) in [
        (&[OTHER, AMAZON][..], NOTHING),
        (&[r#"0 ISSUE " Amazon.COM ; account=1""#], NOTHING),
        (&["128 issue amazon.com"], NOTHING),
        (&[r#"0 iodef "mailto:a@example.com""#], NOTHING),
        (&[r#"0 issuewild ";""#], NOTHING),
        (&[r#"0 issue ";""#, AMAZON], NOTHING),
        (&[r#"0 issue ";""#], REFUSED),
        (&[r#"0 issue """#], REFUSED),
        (&[r#"0 issue "notamazon.com""#], REFUSED),
        (&[r#"0 issue "ca.example.net; amazon.com""#], REFUSED),
        (&[OTHER, r#"0 issuewild "amazon.com""#], REFUSED),
    ] {
        assert_eq!(
            refused(&[&aws_zone(), &acm(), &caa("example.com", values)]),
            findings,
            "{values:?}"
        );
    }
}

#[test]
fn a_wildcard_goes_by_issuewild_if_there_is_any_and_else_by_issue() {
    let certificate = acm_certificate(&["*.example.com"]);
    for (values, findings) in [
        (&[AMAZON][..], NOTHING),
        (&[OTHER], WILDCARD_REFUSED),
        (&[OTHER, r#"0 issuewild "amazon.com""#], NOTHING),
        (&[AMAZON, r#"0 issuewild ";""#], WILDCARD_REFUSED),
    ] {
        let record = caa("example.com", values);
        assert_eq!(
            refused(&[&aws_zone(), &certificate, &record]),
            findings,
            "{values:?}"
        );
    }
}

#[test]
fn a_wildcard_domain_is_looked_up_without_its_star() {
    let (starred, base) = (
        caa("*.example.com", &[AMAZON]),
        caa("example.com", &[OTHER]),
    );
    let certificate = acm_certificate(&["*.example.com"]);
    assert_eq!(
        refused(&[&aws_zone(), &certificate, &starred, &base]),
        WILDCARD_REFUSED
    );
}

#[test]
fn the_first_set_on_the_way_up_decides_alone() {
    for (near, far, findings) in [
        (AMAZON, OTHER, NOTHING),
        (OTHER, AMAZON, REFUSED),
        (r#"0 iodef "mailto:a@example.com""#, OTHER, NOTHING),
    ] {
        let (near, far) = (caa("www.example.com", &[near]), caa("example.com", &[far]));
        assert_eq!(
            refused(&[&aws_zone(), &acm(), &near, &far]),
            findings,
            "{near:?}"
        );
    }
}

#[test]
fn the_way_up_crosses_zones_and_clouds() {
    let (parent, child) = (aws_zone(), cloud_dns_zone("www", "www.example.com"));
    let delegation = parent.record("www.example.com", "NS", &child.name_servers());
    let world = World::of(&[
        &parent,
        &child,
        &delegation,
        &acm(),
        &caa("example.com", &[OTHER]),
    ]);
    assert_eq!(world.scan().lines_of(Kind::CertCaa), REFUSED);
    for zone in [parent, child] {
        assert_eq!(
            world
                .clone()
                .deny(zone.listing())
                .scan()
                .lines_of(Kind::CertCaa),
            NOTHING
        );
    }
}

#[test]
fn the_way_up_stops_at_a_cname_to_an_unwatched_name_or_at_a_delegation() {
    let (zone, refusal) = (aws_zone(), caa("example.com", &[OTHER]));
    for (record_type, target, findings) in [
        ("CNAME", "a.example.net", NOTHING),
        ("NS", "a.example.net", NOTHING),
        ("PTR", "a.example.net", REFUSED),
        ("CNAME", "web-1.eu-west-1.elb.amazonaws.com", REFUSED),
        ("CNAME", "d1.cloudfront.net", REFUSED),
        ("CNAME", "www.example.com", NOTHING),
    ] {
        let record = zone.record("www.example.com", record_type, &[target]);
        assert_eq!(
            refused(&[&zone, &acm(), &refusal, &record]),
            findings,
            "{record_type} {target}"
        );
    }
}

#[test]
fn a_cname_takes_its_targets_set_but_never_that_of_the_targets_parent() {
    let (zone, other) = (aws_zone(), route53_zone("Z2", "example.net"));
    let cname = zone.record("www.example.com", "CNAME", &["edge.example.net"]);
    for (own_parent, name, value, findings) in [
        (AMAZON, "edge.example.net", OTHER, REFUSED),
        (OTHER, "edge.example.net", AMAZON, NOTHING),
        (AMAZON, "example.net", OTHER, NOTHING),
        (OTHER, "example.net", AMAZON, REFUSED),
    ] {
        let sets = [
            caa("example.com", &[own_parent]),
            other.record(name, "CAA", &[value]),
        ];
        let world = [&zone, &other, &acm(), &cname, &sets[0], &sets[1]];
        assert_eq!(refused(&world), findings, "{value} at {name}");
    }
}

#[test]
fn a_wildcard_answers_only_for_a_name_that_does_not_exist() {
    let (zone, wildcard) = (aws_zone(), caa("*.example.com", &[OTHER]));
    assert_eq!(refused(&[&zone, &acm(), &wildcard]), REFUSED);
    assert_eq!(
        refused(&[&zone, &acm(), &wildcard, &zone.host("www.example.com")]),
        NOTHING
    );
}

#[test]
fn an_unknown_tag_forbids_every_issuer_only_if_it_is_critical() {
    for (value, findings) in [(r#"128 future "x""#, REFUSED), (r#"0 future "x""#, NOTHING)] {
        let record = caa("example.com", &[AMAZON, value]);
        assert_eq!(
            refused(&[&aws_zone(), &acm(), &record]),
            findings,
            "{value}"
        );
    }
}

#[test]
fn a_private_zone_refuses_nobody() {
    assert_eq!(
        refused(&[&aws_zone().private(), &acm(), &caa("example.com", &[OTHER])]),
        NOTHING
    );
}

#[test]
fn it_is_urgent_while_pending_or_near_expiry_and_moot_for_an_imported_certificate() {
    let world = World::of(&[&aws_zone(), &acm(), &caa("example.com", &[OTHER])]);
    let after = |edit: fn(&mut zonedrift_model::Certificate)| {
        world
            .clone()
            .edit_certificate(&acm(), edit)
            .scan()
            .lines_of(Kind::CertCaa)
    };
    let urgent = ["critical cert_caa www.example.com"];
    assert_eq!(
        after(|live| live.status = "PENDING_VALIDATION".into()),
        urgent
    );
    assert_eq!(after(|live| live.expires = in_days(59)), urgent);
    assert_eq!(after(|live| live.publicly_issued = false), NOTHING);
    assert_eq!(after(|live| live.status = "REVOKED".into()), NOTHING);
}

#[test]
fn each_parent_is_searched_once_however_many_zones_share_a_name() {
    // Repeating the search for each zone of the same name at each label would take 12 ^ 12 steps.
    let domain = format!("{}example.com", "a.".repeat(11));
    let world = (0..12).fold(
        World::of(&[&acm_certificate(&[&domain])]),
        |world, number| {
            let zone = route53_zone(&format!("Z{number}"), "example.com");
            let caa = zone.record("example.com", "CAA", &[r#"0 issue ";""#]);
            world
                .apply(&zone)
                .apply(&caa.named(&format!("caa{number}")))
        },
    );
    let refused = world.scan().lines_of(zonedrift_model::Kind::CertCaa);
    assert_eq!(refused, [format!("warning cert_caa {domain}")]);
}

#[test]
fn the_target_of_a_sensitive_cname_is_not_named() {
    let alias = aws_zone().record("www.example.com", "CNAME", &["hidden.example.com"]);
    let (alias, target) = (
        alias.sensitive("records"),
        caa("hidden.example.com", &[OTHER]),
    );
    let outcome = World::of(&[&aws_zone(), &acm(), &alias, &target]).scan();
    assert_eq!(outcome.lines_of(Kind::CertCaa), REFUSED);
    let finding = outcome
        .all()
        .into_iter()
        .find(|each| each.kind == Kind::CertCaa);
    assert!(!format!("{finding:?}").contains("hidden"));
}

//! Which finding follows from which.

use zonedrift_model::Finding;

use crate::support::*;

/// One line for each finding, in order, with its cause after an arrow.
fn links(world: &World) -> Vec<String> {
    let outcome = world.scan();
    let all = outcome.all();
    let name = |finding: &Finding| format!("{} {}", finding.kind, finding.title());
    let line = |finding: &&Finding| match &finding.caused_by {
        Some(id) => format!(
            "{} <- {}",
            name(finding),
            name(all.iter().find(|each| each.id == *id).expect("its cause"))
        ),
        None => name(finding),
    };
    all.iter().map(line).collect()
}

#[test]
fn a_deleted_zone_causes_its_missing_records_and_the_dangling_delegation() {
    for child in [
        route53_zone("Z2", "sub.example.com"),
        cloud_dns_zone("sub", "sub.example.com"),
    ] {
        let delegation = aws_zone().record("sub.example.com", "NS", &child.name_servers());
        let elsewhere = aws_zone().host("b.example.com");
        let world = World::of(&[
            &aws_zone(),
            &child,
            &delegation,
            &elsewhere,
            &child.host("a.sub.example.com"),
        ]);
        assert_eq!(
            links(&world.delete(&child).delete(&elsewhere)),
            [
                "missing b.example.com A",
                "missing sub.example.com",
                "missing a.sub.example.com A <- missing sub.example.com",
                "dangling sub.example.com NS <- missing sub.example.com",
            ]
        );
    }
}

#[test]
fn the_first_record_stands_for_a_deleted_zone_that_no_state_declares() {
    let zone = aws_zone();
    let world = World::of(&[
        &zone,
        &zone.host("a.example.com"),
        &zone.host("b.example.com"),
    ])
    .forget(&zone)
    .delete(&zone);
    assert_eq!(
        links(&world),
        [
            "missing a.example.com A",
            "missing b.example.com A <- missing a.example.com A"
        ]
    );
}

#[test]
fn a_record_causes_what_fails_to_look_it_up() {
    let (zone, certificate) = (aws_zone(), acm_certificate(&["www.example.com"]));
    let token = zone.record("_token.www.example.com", "CNAME", &[ACM_PROOF]);
    let (target, alias) = (
        zone.host("origin.example.com"),
        zone.record("cdn.example.com", "CNAME", &["origin.example.com"]),
    );
    let child = route53_zone("Z2", "sub.example.com");
    let delegation = zone.record("sub.example.com", "NS", &child.name_servers());
    let world = || {
        World::of(&[
            &zone,
            &certificate,
            &token,
            &target,
            &alias,
            &child,
            &delegation,
        ])
    };
    let forbidding = zone.record("example.com", "CAA", &["0 issue \"other.example\""]);
    for (world, effect) in [
        (
            world().delete(&token),
            "cert_validation www.example.com <- missing _token.www.example.com CNAME",
        ),
        (
            world().create(&token.with("records", ["wrong.example.net"])),
            "cert_validation www.example.com <- changed _token.www.example.com CNAME",
        ),
        (
            world().create(&forbidding),
            "cert_caa www.example.com <- unmanaged example.com CAA",
        ),
        (
            world().delete(&target),
            "dangling cdn.example.com CNAME <- missing origin.example.com A",
        ),
        (
            world().delete(&delegation),
            "delegation sub.example.com <- missing sub.example.com NS",
        ),
    ] {
        assert_eq!(links(&world)[1..], [effect]);
    }
}

#[test]
fn a_finding_is_not_put_under_one_that_is_milder_or_that_did_not_cause_it() {
    let (zone, certificate) = (aws_zone(), acm_certificate(&["www.example.com"]));
    let token = |target| zone.record("_token.www.example.com", "CNAME", &[target]);
    let wrong = token("wrong.example.net");
    let only_its_ttl_drifted =
        World::of(&[&zone, &certificate, &wrong]).create(&wrong.with("ttl", 1));
    let urgent = World::of(&[&zone, &certificate, &token(ACM_PROOF)])
        .create(&zone.record("example.com", "CAA", &["0 issue \"other.example\""]))
        .edit_certificate(&certificate, |live| live.expires = in_days(50));
    for world in [only_its_ttl_drifted, urgent] {
        let links = links(&world);
        assert!(
            links.len() == 2 && !links.concat().contains("<-"),
            "{links:?}"
        );
    }
}

#[test]
fn a_blocked_certificate_names_which_of_two_zones_with_one_name_to_fix() {
    let (parent, certificate) = (
        route53_zone("Z0", "com"),
        acm_certificate(&["www.example.com"]),
    );
    let delegated = route53_zone("Z2", "example.com");
    let delegation = parent.record("example.com", "NS", &delegated.name_servers());
    let outcome = World::of(&[&parent, &aws_zone(), &delegated, &delegation, &certificate]).scan();
    assert_eq!(outcome.only().zone.as_ref().unwrap().to_string(), "Z2");
}

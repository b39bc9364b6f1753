//! The DNS and certificate checks never show the values of a record that is marked as sensitive.

use serde_json::json;
use zonedrift_model::{Answer, Kind, Probe};

use crate::support::*;

/// The finding shows `secret` if the attribute is not marked, and nowhere if it is.
#[track_caller]
fn assert_guarded(world: World, record: Resource, attribute: &str, kind: Kind) {
    for (record, is_shown) in [(record.clone(), true), (record.sensitive(attribute), false)] {
        let outcome = world.clone().apply(&record).scan();
        assert_eq!(outcome.only().kind, kind);
        let text = json!(outcome.only()).to_string();
        assert_eq!(text.contains("secret"), is_shown, "{text}");
    }
}

#[test]
fn a_dangling_target_is_not_named() {
    let (aws, google) = (aws_zone(), google_zone());
    for (zone, record, attribute) in [
        (
            &aws,
            aws.record("www.example.com", "CNAME", &["secret.example.com"]),
            "records",
        ),
        (
            &aws,
            aws.alias("www.example.com", "A", "secret.example.com", "Z1")
                .weighted("a", 1),
            "alias",
        ),
        (
            &google,
            google.record("www.example.com", "CNAME", &["secret.example.com."]),
            "rrdatas",
        ),
    ] {
        assert_guarded(World::of(&[zone]), record, attribute, Kind::Dangling);
    }
}

#[test]
fn live_dns_is_not_asked_about_a_sensitive_target_or_server() {
    let zone = aws_zone();
    let own = Answer::Servers(zone.name_servers().into_iter().map(name).collect());
    let world = World::of(&[&zone])
        .resolving()
        .answering(Probe::Referral(name("example.com")), own);
    for record_type in ["CNAME", "NS"] {
        let record = zone.record("sub.example.com", record_type, &["secret.example"]);
        // Any DNS query would time out.
        assert_eq!(
            world.clone().apply(&record).scan().suspended(),
            ["dns://live"]
        );
        let outcome = world.clone().apply(&record.sensitive("records")).scan();
        assert_eq!(outcome.suspended(), NOTHING, "{record_type}");
        assert_eq!(outcome.lines(), NOTHING, "{record_type}");
    }
}

#[test]
fn a_wrong_delegation_does_not_list_its_servers() {
    let world = World::of(&[&aws_zone(), &route53_zone("Z2", "sub.example.com")]);
    let record = aws_zone().record("sub.example.com", "NS", &["secret.example"]);
    assert_guarded(world, record, "records", Kind::Delegation);
}

#[test]
fn a_wrong_validation_record_does_not_show_its_target() {
    let world = World::of(&[&aws_zone(), &acm_certificate(&["example.com"])]);
    let record = aws_zone().record("_token.example.com", "CNAME", &["secret.example"]);
    assert_guarded(world, record, "records", Kind::CertValidation);
}

#[test]
fn the_remedy_for_a_deleted_validation_record_does_not_spell_out_what_it_held() {
    let record = aws_zone().record("_token.example.com", "CNAME", &[ACM_PROOF]);
    let world = World::of(&[&aws_zone(), &acm_certificate(&["example.com"])]);
    let outcome = world.declare(&record.sensitive("records")).scan();
    assert_eq!(outcome.lines_of(Kind::CertValidation).len(), 1);
    assert!(!json!(outcome.all()).to_string().contains(ACM_PROOF));
}

#[test]
fn a_caa_record_that_blocks_the_issuer_is_not_quoted() {
    let zone = google_zone();
    let world = World::of(&[
        &zone,
        &zone.host("example.com"),
        &compute_certificate(&["example.com"]),
    ]);
    let record = zone.record("example.com", "CAA", &[r#"0 issue "secret.example""#]);
    assert_guarded(world, record, "rrdatas", Kind::CertCaa);
}

//! `unmanaged`: live record sets that nothing owns.

use zonedrift_model::Kind;

use crate::support::*;

#[test]
fn a_set_that_no_state_claims_is_a_warning_without_an_address() {
    for zone in [aws_zone(), google_zone()] {
        let outcome = World::of(&[&zone])
            .create(&zone.host("stray.example.com"))
            .scan();
        assert_eq!(outcome.lines(), ["warning unmanaged stray.example.com A"]);
        assert_eq!(outcome.only().address, None);
    }
}

#[test]
fn a_claim_in_any_state_is_enough() {
    let zone = aws_zone();
    let record = zone.host("www.example.com");
    assert_eq!(
        World::of(&[&zone])
            .create(&record)
            .declare_in("web", &record)
            .findings(),
        NOTHING
    );
}

#[test]
fn it_is_only_information_in_a_zone_that_no_state_manages() {
    let zone = google_zone();
    let shared = (World::default()
        .create(&zone)
        .apply(&zone.host("www.example.com")))
    .create(&zone.host("stray.example.com"));
    assert_eq!(shared.findings(), ["info unmanaged stray.example.com A"]);
    let managed = shared.declare_in("zones", &zone);
    assert_eq!(
        managed.findings(),
        ["warning unmanaged stray.example.com A"]
    );
}

#[test]
fn a_routed_sibling_of_a_managed_set_is_critical_even_in_a_shared_zone() {
    let zone = aws_zone();
    let www = zone.host("www.example.com");
    for world in [World::of(&[&zone]), World::default().create(&zone)] {
        let world = world
            .apply(&www.weighted("blue", 90))
            .create(&www.weighted("rogue", 10));
        assert_eq!(
            world.findings(),
            ["critical unmanaged www.example.com A [rogue]"]
        );
    }
}

#[test]
fn a_routed_set_of_another_name_or_type_is_no_sibling() {
    let zone = aws_zone();
    let world = World::of(&[&zone, &zone.host("www.example.com").weighted("blue", 1)])
        .create(&zone.host("api.example.com").weighted("green", 1))
        .create(
            &zone
                .record("www.example.com", "AAAA", &["::1"])
                .weighted("green", 1),
        );
    let findings = [
        "warning unmanaged api.example.com A [green]",
        "warning unmanaged www.example.com AAAA [green]",
    ];
    assert_eq!(world.findings(), findings);
}

#[test]
fn only_the_ns_and_soa_at_the_apex_come_with_a_zone() {
    for zone in [aws_zone(), google_zone()] {
        let world = World::of(&[&zone]);
        assert_eq!(world.findings(), NOTHING);
        let world = (world.create(&zone.host("example.com"))).serve(
            &zone,
            "sub.example.com",
            "NS",
            &["ns.example.net."],
        );
        let findings = [
            "warning unmanaged example.com A",
            "warning unmanaged sub.example.com NS",
        ];
        assert_eq!(world.findings(), findings);
    }
}

#[test]
fn an_apex_ns_set_that_a_state_declares_is_compared() {
    let zone = aws_zone();
    let findings = |servers| {
        World::of(&[&zone])
            .declare(&zone.record("example.com", "NS", servers))
            .findings()
    };
    let assigned = zone.name_servers();
    assert_eq!(findings(&assigned), NOTHING);
    assert_eq!(
        findings(&assigned[..1]),
        ["critical changed example.com NS: records"]
    );
}

#[test]
fn a_cloud_map_zone_owns_its_records_but_declared_ones_are_still_compared() {
    let zone = aws_zone();
    let world = World::default()
        .create(&zone)
        .create(&zone.host("task.example.com"))
        .declare(&zone.host("www.example.com"));
    let missing = "critical missing www.example.com A";
    assert_eq!(
        world.findings(),
        [missing, "info unmanaged task.example.com A"]
    );
    assert_eq!(
        world
            .edit_zone(&zone, |live| live.owned_by_service = true)
            .findings(),
        [missing]
    );
}

#[test]
fn what_cloud_map_may_have_made_is_withheld_while_its_zones_details_are_unread() {
    let zone = aws_zone();
    let task = zone.host("task.example.com").with("set_identifier", "1");
    let world = (World::default()
        .create(&zone)
        .apply(&zone.host("www.example.com")))
    .create(&task.with("multivalue_answer_routing_policy", true))
    .create(&zone.host("job.example.com").weighted("2", 1))
    .create(&zone.host("plain.example.com"));
    assert_eq!(world.findings().len(), 3);

    let unread = world.deny(zone.details());
    assert_eq!(unread.findings(), ["info unmanaged plain.example.com A"]);
    assert!(unread.scan().suspends(Kind::Unmanaged));
    assert_eq!(
        unread.declare(&zone).findings().len(),
        3,
        "a zone in a state is not Cloud Map's"
    );
}

#[test]
fn a_traffic_policy_owns_the_sets_that_it_made() {
    let zone = aws_zone();
    let routed = zone.host("routed.example.com");
    let world = (World::of(&[&zone])
        .create(&routed)
        .create(&zone.host("stray.example.com")))
    .edit_record(&routed, |live| live.from_traffic_policy = true);
    assert_eq!(world.findings(), ["warning unmanaged stray.example.com A"]);
}

#[test]
fn only_the_validation_cnames_of_managed_certificates_are_exempt() {
    let zone = aws_zone();
    let world = World::of(&[
        &zone,
        &acm_certificate(&["example.com"]),
        &dns_authorization("example.com"),
    ])
    .serve(&zone, "_token.example.com", "CNAME", &[ACM_PROOF])
    .serve(
        &zone,
        "_acme-challenge.example.com",
        "CNAME",
        &[GOOGLE_PROOF],
    );
    assert_eq!(world.findings(), NOTHING);

    let world = (world.serve(&zone, "_other.example.com", "CNAME", &[ACM_PROOF])).serve(
        &zone,
        "_token.example.com",
        "TXT",
        &[r#""a""#],
    );
    let findings = [
        "warning unmanaged _other.example.com CNAME",
        "warning unmanaged _token.example.com TXT",
    ];
    assert_eq!(world.findings(), findings);
}

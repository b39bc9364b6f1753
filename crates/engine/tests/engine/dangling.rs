//! `dangling`: CNAME, alias and NS records whose target is gone.

use zonedrift_model::{Answer, Kind, Probe};

use crate::support::*;

const BROKEN: &[&str] = &["warning dangling www.example.com CNAME"];
const CLAIMABLE: &[&str] = &["critical dangling www.example.com CNAME"];

fn pointing_at(target: &str) -> World {
    World::of(&[
        &aws_zone(),
        &aws_zone().record("www.example.com", "CNAME", &[target]),
    ])
}

/// Live DNS is in use, and confirms the delegation of `example.com` itself.
fn resolving(world: World) -> World {
    let servers = aws_zone().name_servers().into_iter().map(name).collect();
    world.resolving().answering(
        Probe::Referral(name("example.com")),
        Answer::Servers(servers),
    )
}

#[test]
fn a_target_in_a_watched_zone_of_either_cloud_must_exist() {
    let other = cloud_dns_zone("org", "example.org");
    for (zone, target) in [
        (aws_zone(), "app.example.com"),
        (other.clone(), "App.example.org."),
    ] {
        let world = pointing_at(target).apply(&other);
        assert_eq!(world.findings(), BROKEN, "{target}");
        assert_eq!(
            world.apply(&zone.host(target)).findings(),
            NOTHING,
            "{target}"
        );
    }
}

#[test]
fn an_alias_dangles_as_a_cname_does() {
    let zone = aws_zone();
    let world = World::of(&[
        &zone,
        &zone.alias("example.com", "A", "app.example.com", "Z1"),
    ]);
    assert_eq!(world.findings(), ["warning dangling example.com A"]);
    assert_eq!(
        world.apply(&zone.host("app.example.com")).findings(),
        NOTHING
    );
}

#[test]
fn one_target_inside_a_routing_policy_is_enough() {
    let zone = google_zone();
    let item = |target| serde_json::json!({ "weight": 1, "rrdatas": [target] });
    let policy = serde_json::json!({ "wrr": [item("a.example.com."), item("b.example.com.")] });
    let routed = zone
        .record("www.example.com", "CNAME", &[])
        .with_block("routing_policy", policy);
    let world = World::of(&[&zone, &routed, &zone.host("a.example.com")]);
    assert_eq!(world.findings(), BROKEN);
    assert_eq!(world.apply(&zone.host("b.example.com")).findings(), NOTHING);
}

#[test]
fn the_finding_points_at_the_records_owner() {
    let outcome = pointing_at("app.example.com").scan();
    let address = outcome.only().address.as_deref();
    assert_eq!(address, Some("aws_route53_record.www_example_com_cname"));
}

#[test]
fn wildcards_delegations_and_same_name_zones_are_checked_before_a_target_is_absent() {
    let (zone, private) = (aws_zone(), route53_zone("Z2", "example.com").private());
    let world = pointing_at("app.sub.example.com")
        .apply(&google_zone())
        .apply(&private);
    assert_eq!(world.findings(), BROKEN);
    for record in [
        zone.host("*.sub.example.com"),
        zone.record("sub.example.com", "NS", &["ns.example.org"]),
        google_zone().host("app.sub.example.com"),
        private.host("app.sub.example.com"),
    ] {
        assert_eq!(
            world.clone().apply(&record).findings(),
            NOTHING,
            "{record:?}"
        );
    }
}

#[test]
fn records_in_private_zones_and_acme_challenges_never_dangle() {
    for (zone, owner) in [
        (aws_zone().private(), "www.example.com"),
        (aws_zone(), "_acme-challenge.example.com"),
    ] {
        let record = zone.record(owner, "CNAME", &["gone.example.com"]);
        assert_eq!(World::of(&[&zone, &record]).findings(), NOTHING, "{owner}");
    }
}

#[test]
fn a_target_is_not_absent_while_a_zone_that_may_hold_it_is_unread() {
    let other = cloud_dns_zone("org", "example.org");
    for zone in [
        other.clone(),
        cloud_dns_zone("inner", "example.org").private(),
    ] {
        let world = pointing_at("app.example.org")
            .apply(&other)
            .declare_in("b", &zone)
            .create(&zone);
        assert_eq!(world.findings(), BROKEN);
        assert_eq!(world.deny(zone.listing()).findings(), NOTHING);
    }
}

#[test]
fn a_delegation_to_the_servers_of_a_deleted_zone_is_critical() {
    let (parent, child) = (aws_zone(), route53_zone("Z2", "sub.example.com"));
    let dangling = |servers: &[&str]| {
        let world = World::of(&[&parent, &parent.record("sub.example.com", "NS", servers)]);
        world.declare(&child).scan().lines_of(Kind::Dangling)
    };
    assert_eq!(
        dangling(&child.name_servers()),
        ["critical dangling sub.example.com NS"]
    );
    assert_eq!(dangling(&["ns.example.org"]), NOTHING);
}

#[test]
fn live_dns_is_not_asked_unless_that_is_switched_on() {
    let outcome = pointing_at("gone.example.org").scan();
    assert_eq!(outcome.lines(), NOTHING);
    assert_eq!(outcome.sources(), ["route53://Z1"]);
}

#[test]
fn an_outside_target_that_is_gone_is_critical_only_where_others_can_register_it() {
    use Answer::{Address, NoAddress, NoSuchName};
    for (target, answer, findings) in [
        ("app.example.org", Address, NOTHING),
        ("app.example.org", NoAddress, NOTHING),
        ("app.example.org", NoSuchName, BROKEN),
        ("app.trafficmanager.net", NoSuchName, CLAIMABLE),
        ("app.cloudapp.net", NoSuchName, CLAIMABLE),
        ("app.blob.core.windows.net", NoSuchName, CLAIMABLE),
        ("www.example.com.trafficmanager.net", NoSuchName, BROKEN),
        ("app.notcloudapp.net", NoSuchName, BROKEN),
        ("app.eu-west-1.elasticbeanstalk.com", NoAddress, CLAIMABLE),
        (
            "app.x1y2.eu-west-1.elasticbeanstalk.com",
            NoSuchName,
            BROKEN,
        ),
        (
            "eba-x1y2.eu-west-1.elasticbeanstalk.com",
            NoSuchName,
            BROKEN,
        ),
        ("web-1.eu-west-1.elb.amazonaws.com", NoSuchName, BROKEN),
        ("d111.cloudfront.net", NoSuchName, BROKEN),
    ] {
        let world = resolving(pointing_at(target)).answering(Probe::Target(name(target)), answer);
        let outcome = world.scan();
        assert_eq!(outcome.lines(), findings, "{target}");
        assert_eq!(outcome.suspended(), NOTHING, "{target}");
    }
}

#[test]
fn names_that_lookup_cannot_know_are_not_looked_up() {
    let zone = aws_zone();
    for host in [
        "a.local",
        "db.ec2.internal",
        "a.onion",
        "a.home.arpa",
        "a.lan",
        "A.Corp.",
        "localhost",
    ] {
        for record_type in ["CNAME", "NS"] {
            let record = zone.record("www.example.com", record_type, &[host]);
            let outcome = resolving(World::of(&[&zone, &record])).scan();
            assert_eq!(
                (outcome.lines().len(), outcome.suspended().len()),
                (0, 0),
                "{host}"
            );
        }
    }
    for near_miss in [
        "a.test",
        "a.example",
        "local.example.org",
        "a.vlan",
        "a.in-addr.arpa",
    ] {
        let world = resolving(pointing_at(near_miss));
        let world = world.answering(Probe::Target(name(near_miss)), Answer::NoSuchName);
        assert_eq!(world.findings(), BROKEN, "{near_miss}");
    }
}

#[test]
fn a_watched_zone_answers_for_a_private_use_name_but_has_no_parent_to_ask() {
    let outcome =
        resolving(pointing_at("app.ops.corp").apply(&route53_zone("Z2", "ops.corp"))).scan();
    assert_eq!(outcome.lines(), BROKEN);
    assert_eq!(outcome.suspended(), NOTHING);
}

#[test]
fn a_timeout_is_unknown() {
    let outcome = resolving(pointing_at("app.example.org")).scan();
    assert_eq!(outcome.lines(), NOTHING);
    assert_eq!(outcome.suspended(), ["dns://live"]);
    assert!(outcome.suspends(Kind::Dangling));
}

#[test]
fn proofs_of_ownership_and_service_records_are_not_looked_up() {
    let zone = aws_zone();
    for (owner, record_type, target) in [
        ("proof.example.com", "CNAME", ACM_PROOF),
        ("proof.example.com", "CNAME", GOOGLE_PROOF),
        ("proof.example.com", "CNAME", "token.verify.invalid"),
        ("s1._domainkey.example.com", "CNAME", "s1.example.org"),
        ("_acme-challenge.example.com", "NS", "ns.example.org"),
    ] {
        // A lookup would time out, and be listed as suspended.
        let outcome = resolving(World::of(&[
            &zone,
            &zone.record(owner, record_type, &[target]),
        ]))
        .scan();
        assert_eq!(outcome.lines(), NOTHING, "{target}");
        assert_eq!(outcome.suspended(), NOTHING, "{target}");
    }
}

#[test]
fn a_delegations_severity_depends_on_how_many_of_its_servers_are_lame() {
    use Answer::{Authoritative, NotAuthoritative};
    let (zone, servers) = (aws_zone(), ["ns1.example.org", "ns2.example.org"]);
    for (answers, findings) in [
        (&[Authoritative, Authoritative][..], NOTHING),
        (
            &[Authoritative, NotAuthoritative],
            &["warning dangling sub.example.com NS"],
        ),
        (
            &[NotAuthoritative, NotAuthoritative],
            &["critical dangling sub.example.com NS"],
        ),
        (&[NotAuthoritative], NOTHING),
    ] {
        let mut world = resolving(World::of(&[
            &zone,
            &zone.record("sub.example.com", "NS", &servers),
        ]));
        for (server, answer) in servers.iter().zip(answers) {
            let probe = Probe::Authority {
                zone: name("sub.example.com"),
                server: name(server),
            };
            world = world.answering(probe, answer.clone());
        }
        assert_eq!(world.findings(), findings, "{answers:?}");
    }
}

#[test]
fn a_delegation_to_a_clouds_servers_may_be_to_another_account_so_only_live_dns_can_fault_it() {
    let zone = aws_zone();
    for server in ["ns-1.awsdns-01.org", "ns-cloud-a1.googledomains.com"] {
        let world = World::of(&[&zone, &zone.record("sub.example.com", "NS", &[server])]);
        assert_eq!(world.findings(), NOTHING, "{server}");
        let probe = Probe::Authority {
            zone: name("sub.example.com"),
            server: name(server),
        };
        let world = resolving(world).answering(probe, Answer::NotAuthoritative);
        assert_eq!(
            world.findings(),
            ["critical dangling sub.example.com NS"],
            "{server}"
        );
    }
}

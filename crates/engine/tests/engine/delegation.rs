//! `delegation`: whether a parent zone points at its child.

use zonedrift_model::{Answer, Probe};

use crate::support::*;

const BROKEN: &[&str] = &["critical delegation sub.example.com"];

fn child() -> Resource {
    route53_zone("Z2", "sub.example.com")
}

fn delegation(parent: &Resource, servers: &[&str]) -> Resource {
    parent.record("sub.example.com", "NS", servers)
}

#[test]
fn a_parent_in_either_cloud_must_delegate_to_a_child_in_either() {
    for parent in [aws_zone(), google_zone()] {
        for child in [child(), cloud_dns_zone("sub", "sub.example.com")] {
            let world = World::of(&[&parent, &child]);
            assert_eq!(world.findings(), BROKEN);
            assert_eq!(
                world
                    .apply(&delegation(&parent, &child.name_servers()))
                    .findings(),
                NOTHING
            );
        }
    }
}

#[test]
fn the_servers_must_be_exactly_the_childs_as_a_set_of_whole_names() {
    for (servers, findings) in [
        (&["NS2.z2.example.net.", "ns1.z2.example.net"][..], NOTHING),
        (&["ns1.z2.example.net"], BROKEN),
        (
            &["ns1.z2.example.net", "ns2.z2.example.net", "ns.example.org"],
            BROKEN,
        ),
        (
            &["ns1.z2.example.net", "ns2.z2.example.net.example.org"],
            BROKEN,
        ),
        (&["ns1.old.example.net", "ns2.old.example.net"], BROKEN),
    ] {
        let world = World::of(&[&aws_zone(), &child(), &delegation(&aws_zone(), servers)]);
        assert_eq!(world.findings(), findings, "{servers:?}");
    }
}

#[test]
fn the_childs_own_ns_set_counts_unless_it_was_copied_from_an_earlier_zone() {
    for (servers, findings) in [
        (&["a.ns.example.com", "b.ns.example.com"][..], NOTHING),
        (
            &[
                "ns1.z2.example.net",
                "ns2.z2.example.net",
                "ns.second-host.example.org",
            ],
            NOTHING,
        ),
        (&["ns-1.awsdns-01.org"], BROKEN),
    ] {
        let world = World::of(&[&aws_zone(), &child(), &delegation(&aws_zone(), servers)]);
        assert_eq!(world.findings(), BROKEN);
        let world = world.serve(&child(), "sub.example.com", "NS", servers);
        assert_eq!(world.findings(), findings, "{servers:?}");
    }
}

#[test]
fn a_ds_record_needs_a_signed_child_if_the_parent_is_signed() {
    let (parent, child) = (aws_zone(), child());
    let ds = parent.record("sub.example.com", "DS", &["1 13 2 ABCD"]);
    let world = World::of(&[&parent, &child, &delegation(&parent, &child.name_servers())]);
    assert_eq!(world.clone().sign(&parent).findings(), NOTHING);

    let world = world.apply(&ds);
    assert_eq!(world.findings(), NOTHING);
    assert_eq!(world.clone().sign(&parent).findings(), BROKEN);
    assert_eq!(world.clone().sign(&parent).sign(&child).findings(), NOTHING);
    assert_eq!(
        world.sign(&parent).deny(child.signing()).findings(),
        NOTHING
    );
}

#[test]
fn a_ds_record_at_the_registrar_is_read_from_live_dns() {
    let (zone, apex) = (aws_zone(), name("example.com"));
    let servers = Answer::Servers(zone.name_servers().into_iter().map(name).collect());
    let world = World::of(&[&zone])
        .resolving()
        .answering(Probe::Referral(apex.clone()), servers);
    let with = |answer| world.clone().answering(Probe::Ds(apex.clone()), answer);
    assert_eq!(with(Answer::NoDs).findings(), NOTHING);
    assert_eq!(
        with(Answer::Ds).findings(),
        ["critical delegation example.com"]
    );
    assert_eq!(with(Answer::Ds).sign(&zone).findings(), NOTHING);
}

#[test]
fn the_live_delegation_counts_whether_or_not_it_matches_a_state() {
    let (parent, child) = (aws_zone(), child());
    let right = delegation(&parent, &child.name_servers());
    let world = World::of(&[&parent, &child]).create(&right);
    assert_eq!(world.findings(), ["warning unmanaged sub.example.com NS"]);

    let edited = world
        .declare(&right)
        .create(&delegation(&parent, &["ns.example.org"]));
    assert_eq!(
        edited.findings(),
        ["critical changed sub.example.com NS: records", BROKEN[0]]
    );
}

#[test]
fn private_zones_are_neither_parents_nor_children() {
    assert_eq!(
        World::of(&[&aws_zone(), &child().private()]).findings(),
        NOTHING
    );
    assert_eq!(
        World::of(&[&aws_zone().private(), &child()]).findings(),
        NOTHING
    );
    assert_eq!(
        World::of(&[&google_zone().private(), &child()]).findings(),
        NOTHING
    );
}

#[test]
fn a_parent_counts_only_while_it_is_in_scope() {
    let world = World::of(&[&child()]).create(&aws_zone());
    assert_eq!(world.findings(), NOTHING);
    assert_eq!(
        world.apply(&aws_zone().host("www.example.com")).findings(),
        BROKEN
    );
}

#[test]
fn a_zone_is_no_child_of_one_whose_name_it_merely_ends_in() {
    assert_eq!(
        World::of(&[&aws_zone(), &route53_zone("Z2", "notexample.com")]).findings(),
        NOTHING
    );
}

#[test]
fn the_nearest_zone_above_is_the_parent() {
    let (top, middle, leaf) = (
        aws_zone(),
        child(),
        route53_zone("Z3", "a.b.sub.example.com"),
    );
    let to_leaf = |zone: &Resource| zone.record("a.b.sub.example.com", "NS", &leaf.name_servers());
    let world = World::of(&[
        &top,
        &middle,
        &leaf,
        &delegation(&top, &middle.name_servers()),
    ]);
    assert_eq!(world.clone().apply(&to_leaf(&middle)).findings(), NOTHING);
    assert_eq!(
        world.apply(&to_leaf(&top)).findings(),
        ["critical delegation a.b.sub.example.com"]
    );
}

#[test]
fn nothing_is_known_below_a_delegation_to_an_unwatched_zone() {
    let world = World::of(&[&aws_zone(), &route53_zone("Z3", "a.sub.example.com")]);
    assert_eq!(world.findings(), ["critical delegation a.sub.example.com"]);
    assert_eq!(
        world
            .apply(&delegation(&aws_zone(), &["ns.example.org"]))
            .findings(),
        NOTHING
    );
}

#[test]
fn one_of_several_parents_of_the_same_name_is_enough() {
    let (child, world) = (child(), World::of(&[&aws_zone(), &google_zone(), &child()]));
    assert_eq!(world.findings(), BROKEN);
    for parent in [aws_zone(), google_zone()] {
        let world = world
            .clone()
            .apply(&delegation(&parent, &child.name_servers()));
        assert_eq!(world.findings(), NOTHING);
    }
}

#[test]
fn children_of_the_same_name_pass_alone_or_together_but_not_in_part() {
    let (one, two) = (child(), cloud_dns_zone("sub", "sub.example.com"));
    let both = [one.name_servers(), two.name_servers()].concat();
    for (servers, findings) in [
        (&both[..2], NOTHING),
        (&both[2..], NOTHING),
        (&both[..], NOTHING),
        (&both[..3], BROKEN),
        (&both[1..3], BROKEN),
    ] {
        let world = World::of(&[&aws_zone(), &one, &two, &delegation(&aws_zone(), servers)]);
        assert_eq!(world.findings(), findings, "{servers:?}");
    }
}

#[test]
fn it_needs_the_parents_records_and_the_childs_details() {
    let findings = |part| World::of(&[&aws_zone(), &child()]).deny(part).findings();
    assert_eq!(findings(aws_zone().listing()), NOTHING);
    assert_eq!(findings(child().details()), NOTHING);
    assert_eq!(findings(child().listing()), BROKEN);
}

#[test]
fn an_unread_zone_of_the_same_name_may_be_the_one_that_passes() {
    let twin = cloud_dns_zone("sub", "sub.example.com");
    let to_twin = delegation(&aws_zone(), &twin.name_servers());
    let children = World::of(&[&aws_zone(), &child(), &twin, &to_twin]);
    assert_eq!(children.deny(twin.details()).findings(), NOTHING);

    let parents = World::of(&[&aws_zone(), &google_zone(), &child()]);
    assert_eq!(parents.deny(google_zone().listing()).findings(), NOTHING);
}

#[test]
fn an_unwatched_parent_is_queried_only_when_live_dns_is_enabled() {
    let child = child();
    let referred = |servers: &[&str]| {
        let answer = Answer::Servers(servers.iter().map(|server| name(server)).collect());
        World::of(&[&child]).answering(Probe::Referral(name("sub.example.com")), answer)
    };
    assert_eq!(
        referred(&child.name_servers()).resolving().findings(),
        NOTHING
    );
    assert_eq!(referred(&["ns.example.org"]).resolving().findings(), BROKEN);
    assert_eq!(referred(&[]).resolving().findings(), BROKEN);
    assert_eq!(referred(&[]).findings(), NOTHING);

    let timed_out = World::of(&[&child]).resolving().scan();
    assert_eq!(timed_out.lines(), NOTHING);
    assert_eq!(timed_out.suspended(), ["dns://live"]);
}

#[test]
fn a_zone_of_the_same_name_with_unread_details_may_be_the_one_delegated_to() {
    let (parent, child) = (aws_zone(), route53_zone("Z2", "sub.example.com"));
    let shared = route53_zone("Z3", "sub.example.com");
    let world = World::of(&[
        &parent,
        &child,
        &parent.record("sub.example.com", "NS", &shared.name_servers()),
    ])
    .create(&shared)
    .apply(&shared.host("www.sub.example.com"));
    assert_eq!(world.findings(), NOTHING);
    assert_eq!(world.deny(shared.details()).findings(), NOTHING);
}

//! A private zone's VPCs, attached by its own blocks or by associations.

use crate::support::*;

const CHANGED: &[&str] = &["critical changed example.com: vpc"];

/// The state attaches `vpc-1` and `vpc-2`.
fn with_attached(vpcs: &[&str]) -> World {
    let declared = aws_zone().attached_to(&["vpc-1", "vpc-2"]);
    World::default()
        .declare(&declared)
        .create(&aws_zone().attached_to(vpcs))
}

#[test]
fn vpcs_are_a_set() {
    assert_eq!(with_attached(&["vpc-2", "vpc-1"]).findings(), NOTHING);
    assert_eq!(with_attached(&["vpc-1"]).findings(), CHANGED);
    assert_eq!(
        with_attached(&["vpc-1", "vpc-2", "vpc-3"]).findings(),
        CHANGED
    );
}

#[test]
fn an_association_in_any_state_accounts_for_a_vpc_of_its_own_zone() {
    let world = with_attached(&["vpc-1", "vpc-2", "vpc-3"]);
    let findings = |zone: Resource| {
        world
            .clone()
            .declare_in("net", &zone.association("vpc-3"))
            .findings()
    };
    assert_eq!(findings(aws_zone()), NOTHING);
    assert_eq!(findings(route53_zone("Z2", "example.com")), CHANGED);
}

#[test]
fn a_vpc_may_be_both_in_a_block_and_in_an_association() {
    let world = with_attached(&["vpc-1", "vpc-2"]).declare(&aws_zone().association("vpc-2"));
    assert_eq!(world.findings(), NOTHING);
}

#[test]
fn an_association_whose_vpc_is_not_attached_is_missing() {
    let outcome = with_attached(&["vpc-1", "vpc-2"])
        .declare(&aws_zone().association("vpc-3"))
        .scan();
    assert_eq!(outcome.lines(), ["critical missing example.com"]);
    assert_eq!(
        outcome.only().address.as_deref(),
        Some("aws_route53_zone_association.vpc_3")
    );
}

#[test]
fn an_association_does_not_bring_its_zone_into_scope() {
    let world = World::default().create(&aws_zone().private());
    let outcome = world.declare(&aws_zone().association("vpc-3")).scan();
    assert_eq!(outcome.lines(), NOTHING);
    assert_eq!(outcome.sources(), NOTHING);
}

#[test]
fn an_unread_state_may_account_for_an_extra_vpc_but_not_for_a_detached_one() {
    let findings = |vpcs| {
        let world = with_attached(vpcs).declare_in("net", &google_zone());
        world.deny(state("net")).findings()
    };
    assert_eq!(findings(&["vpc-1", "vpc-2", "vpc-3"]), NOTHING);
    assert_eq!(findings(&["vpc-1", "vpc-3"]), CHANGED);
}

#[test]
fn an_association_is_not_missing_from_a_zone_that_cannot_be_read() {
    let world = with_attached(&["vpc-1", "vpc-2"]).declare(&aws_zone().association("vpc-3"));
    assert_eq!(world.deny(aws_zone().details()).findings(), NOTHING);
}

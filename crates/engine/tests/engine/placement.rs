//! Which AWS account each part is to be asked for in.

use serde_json::json;
use zonedrift_model::{Part, Placement};

use crate::support::*;

const ONE: &str = "111111111111";
const TWO: &str = "222222222222";

/// Any resource whose ARN names the account.
fn hint(account: &str) -> Resource {
    Resource::new(
        "aws_iam_role",
        account,
        json!({"arn": format!("arn:aws:iam::{account}:role/a")}),
    )
}

fn placement(world: &World, part: Part) -> Placement {
    let mut wanted = world
        .scan()
        .0
        .targets()
        .into_iter()
        .flat_map(|target| target.wanted);
    wanted
        .find(|wanted| wanted.part == part)
        .expect("a part in scope")
        .placement
}

fn accounts(ids: &[&str]) -> Placement {
    Placement::Accounts(ids.iter().map(|id| (*id).to_owned()).collect())
}

fn pinned(world: World, account: &str) -> World {
    world.configure_state("main", |main| main.account = Some(account.into()))
}

#[test]
fn every_part_of_a_zone_is_in_its_providers_account() {
    let (zone, other) = (aws_zone(), route53_zone("Z2", "example.org"));
    let world = (World::of(&[&zone, &other.clone().by_provider("two")]))
        .declare(&hint(ONE))
        .declare(&hint(TWO).by_provider("two"));
    for part in [zone.details(), zone.tags(), zone.listing()] {
        assert_eq!(placement(&world, part), accounts(&[ONE]));
    }
    assert_eq!(placement(&world, other.listing()), accounts(&[TWO]));
}

#[test]
fn another_providers_account_is_no_more_than_a_guess() {
    let world = World::of(&[&aws_zone().by_provider("dns")]).declare(&hint(ONE));
    assert_eq!(placement(&world, aws_zone().listing()), Placement::Unclear);
    let world = world
        .declare_in("b", &aws_zone().host("a.example.com"))
        .declare_in("b", &hint(TWO));
    assert_eq!(placement(&world, aws_zone().listing()), accounts(&[TWO]));
}

#[test]
fn a_zone_of_another_provider_is_not_used_to_check_the_credentials() {
    let world = World::of(&[
        &aws_zone(),
        &route53_zone("Z2", "example.org").by_provider("two"),
    ]);
    assert_eq!(placement(&world, aws_zone().listing()), Placement::Unclear);
}

#[test]
fn states_that_disagree_name_both_accounts_unless_the_config_settles_it() {
    let world = (World::of(&[&aws_zone()]).declare(&hint(ONE)))
        .declare_in("b", &aws_zone().host("a.example.com"))
        .declare_in("b", &hint(TWO));
    assert_eq!(
        placement(&world, aws_zone().listing()),
        accounts(&[ONE, TWO])
    );
    assert_eq!(
        placement(&pinned(world, TWO), aws_zone().listing()),
        accounts(&[TWO])
    );
}

#[test]
fn a_certificate_is_where_its_arn_says_and_a_health_check_where_the_config_does() {
    let certificate = acm_certificate(&["example.org"]);
    let check = Resource::new("aws_route53_health_check", "up", json!({"id": "h1"}));
    let world = pinned(World::of(&[&certificate, &check]), TWO);
    assert_eq!(
        placement(&world, certificate.tags()),
        accounts(&["123456789012"])
    );
    assert_eq!(placement(&world, check.details()), accounts(&[TWO]));
}

#[test]
fn with_no_hint_other_zones_of_the_same_states_are_used_to_check_the_credentials() {
    let zone = |number| route53_zone(&format!("Z{number}"), &format!("z{number}.example"));
    let neighbours = |world: &World| match placement(world, zone(1).listing()) {
        Placement::Unstated { neighbours } => neighbours,
        other => panic!("{other:?}"),
    };
    let world = World::of(&[&zone(1)]).declare_in("unrelated", &zone(9));
    assert_eq!(neighbours(&world), NOTHING);
    let world = world
        .declare(&zone(2))
        .declare_in("b", &zone(1))
        .declare_in("b", &zone(2));
    assert_eq!(neighbours(&world), ["Z2"]);
    assert_eq!(
        neighbours(&(3..7).fold(world, |world, n| world.declare(&zone(n)))),
        ["Z2", "Z3", "Z4"]
    );
}

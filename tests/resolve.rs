//! `--resolve`, which asks live DNS about what lies outside the watched zones.

use serde_json::json;
use zonedrift_fakecloud::DnsFault;

use crate::support::{MAIN, Record, World, Zone, assert_contains};

/// The example zone with a CNAME to shop.example.net, and a `com` that delegates it to `servers`.
fn delegated_to(servers: &[&str], more: &[&str]) -> World {
    let delegation: Vec<_> = servers
        .iter()
        .map(|server| format!("example.com. 60 IN NS {server}."))
        .collect();
    let mut records = vec![
        "com. 60 IN NS ns.registry.test.",
        "ns.registry.test. 60 IN A 127.0.0.1",
    ];
    records.extend(delegation.iter().map(String::as_str));
    records.extend(more);

    let world = World::empty().with_dns(&records);
    let shop = Record::new("shop.example.com", "CNAME", "shop.example.net");
    world.apply(MAIN, &[&World::example_zone().with(shop)]);
    world
}

const SHOP: &str = "shop.example.net. 60 IN A 192.0.2.80";

#[test]
fn a_right_delegation_and_a_living_target_are_clean() {
    let world = delegated_to(&Zone::NAME_SERVERS, &[SHOP]);
    world.scan(&[MAIN]).resolving().run().exits(0);
    assert!(world.dns.queries() > 0);
}

#[test]
fn a_cname_to_a_name_that_does_not_exist_dangles() {
    let world = delegated_to(&Zone::NAME_SERVERS, &[]);
    let output = world.scan(&[MAIN]).resolving().json().exits(1);
    assert_eq!(output.findings(), ["dangling shop.example.com"]);
    assert_contains(&output.stdout, "shop.example.net, which does not exist");
}

#[test]
fn a_parent_that_names_other_servers_is_reported_with_them() {
    let world = delegated_to(&["ns.old-host.test"], &[SHOP]);
    let output = world.scan(&[MAIN]).resolving().json().exits(1);
    assert_eq!(output.findings(), ["delegation example.com"]);
    let wanted = json!([{"field": "name_servers", "expected": Zone::NAME_SERVERS, "actual": ["ns.old-host.test"]}]);
    assert_eq!(output.report()["findings"][0]["fields"], wanted);
}

#[test]
fn a_parent_that_does_not_delegate_the_zone_is_reported() {
    let output = delegated_to(&[], &[SHOP])
        .scan(&[MAIN])
        .resolving()
        .json()
        .exits(1);
    assert_eq!(output.findings(), ["delegation example.com"]);
    assert_contains(&output.stdout, "has no NS record for example.com");
}

#[test]
fn a_failing_dns_server_is_an_error_and_never_a_finding() {
    // Were it answering, both the delegation and the CNAME would be reported.
    let world = delegated_to(&["ns.old-host.test"], &[]);
    for fault in [DnsFault::ServFail, DnsFault::Refused, DnsFault::Silent] {
        world.dns.fail("example.com", fault);
        world.dns.fail("example.net", fault);
        let output = world.scan(&[MAIN]).resolving().json().exits(2);
        assert_eq!(output.report()["findings"], json!([]), "{fault:?}");
        assert_contains(&output.errors()[0], "dns://live: ");
    }
}

#[test]
fn live_dns_is_not_asked_without_the_flag() {
    let world = delegated_to(&[], &[]);
    world.scan(&[MAIN]).run().exits(0);
    assert_eq!(world.dns.queries(), 0);
}

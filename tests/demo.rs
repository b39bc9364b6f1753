//! `zonedrift demo`.

use std::collections::BTreeSet;
use std::fs;

use zonedrift_fakecloud::Service;

use crate::support::{World, assert_contains, eventually, items, text};

#[test]
fn the_demo_says_what_it_is_shows_the_classic_faults_and_touches_nothing_else() {
    let world = World::empty();
    let demo = world.zonedrift("demo").args(["--listen", "127.0.0.1:0"]);
    let demo = demo.env("AWS_S3_ENDPOINT", world.cloud.url());
    let daemon = demo
        .env("SLACK_WEBHOOK_URL", world.cloud.slack_url())
        .start();
    assert!(daemon.stdout().starts_with("This is a demo"));
    assert_contains(
        daemon.stdout().lines().nth(2).unwrap(),
        "Dashboard: http://127.0.0.1:",
    );

    daemon.wait_until_complete();
    daemon.wait_for_findings("pending", &[]);
    let open = daemon.api("findings?status=open");
    let kinds: BTreeSet<_> = items(&open["items"])
        .iter()
        .map(|each| text(&each["kind"]))
        .collect();
    let wanted = [
        "cert_caa",
        "cert_expiring",
        "cert_status",
        "cert_validation",
        "changed",
        "conflict",
        "dangling",
        "delegation",
        "missing",
        "unmanaged",
        "unmanaged_zone",
    ];
    assert_eq!(Vec::from_iter(kinds), wanted);
    daemon.wait_for("an ignored finding", "ignored", |page| page["total"] == 1);
    assert_contains(&daemon.get("/").body, "This is a demo");
    eventually("a simulated alert", || {
        daemon
            .stdout()
            .contains("[simulated Slack]")
            .then_some(())
            .ok_or("none".into())
    });
    assert_contains(&daemon.stop().stdout, "forgiven trailing-dot");

    // These are the services that the environment names, which for a user are the real ones.
    for service in [
        Service::Route53,
        Service::Acm,
        Service::S3,
        Service::CloudDns,
        Service::Cloudflare,
        Service::Azure,
        Service::EntraId,
        Service::Slack,
    ] {
        assert_eq!(world.cloud.requests(service), 0, "{service:?}");
    }
    let left: Vec<_> = fs::read_dir(world.path("")).unwrap().collect();
    assert!(left.is_empty(), "the demo left {left:?} behind");
}

//! Records whose bucket, load balancer or distribution is gone.

use serde_json::json;

use super::{alias, of_kind};
use crate::support::{MAIN, Record, World, ZONE, assert_contains, resource, state, text};

const OURS: &str = "web-1.eu-west-1.elb.amazonaws.com";
const CDN: &str = "d1.cloudfront.net";
const QUIET: &str = "ignore = [{ kind = 'unmanaged', reason = 'Only their targets matter here' }]";

/// Everything exists. `app.tfstate` has our load balancer and distribution.
fn pointing() -> World {
    let world = World::example();
    world.edit_record(Record::new("cdn.example.com", "CNAME", CDN));
    world.edit_record(Record::new(
        "vendor.example.com",
        "CNAME",
        "theirs-2.eu-west-1.elb.amazonaws.com",
    ));
    world.edit_record(Record::new(
        "far.example.com",
        "CNAME",
        "theirs-3.elb.me-south-1.amazonaws.com",
    ));
    world.cloud.edit(|estate| {
        estate.upsert_record(
            ZONE,
            alias(
                "web.example.com",
                &format!("dualstack.{OURS}."),
                "Z32O12XQLNTSW2",
            ),
        );
        estate.upsert_record(
            ZONE,
            alias(
                "docs.example.com",
                "s3-website-eu-west-1.amazonaws.com.",
                "Z1BKCTXD74EZPE",
            ),
        );
        estate.buckets = vec!["docs.example.com".into()];
        estate.load_balancers = vec![
            json!({"DNSName": "a.eu-west-1.elb.amazonaws.com", "Classic": true}),
            json!({"DNSName": OURS.replace("web", "Web"), "Classic": true}),
        ];
        estate.distributions = vec![
            json!({"DomainName": "d0.cloudfront.net"}),
            json!({"DomainName": CDN}),
        ];
        estate.faults.deny_regions = vec!["me-south-1".into()];
        estate.faults.page_size = Some(1);
    });
    world.write("app.tfstate", &state(vec![
        resource("aws_elb", "web", json!({"arn": "arn:aws:elasticloadbalancing:eu-west-1:123456789012:loadbalancer/web", "dns_name": OURS})),
        resource("aws_cloudfront_distribution", "cdn", json!({"arn": "arn:aws:cloudfront::123456789012:distribution/E1", "domain_name": CDN})),
    ]));
    world
}

#[test]
fn only_what_the_cloud_proves_gone_is_dangling() {
    let world = pointing();
    let scan = |states: &[&str]| {
        world
            .scan(states)
            .args(["--check-targets"])
            .config(QUIET)
            .json()
    };
    scan(&[MAIN, "app.tfstate"]).exits(0);

    world.cloud.edit(|estate| {
        estate.buckets.clear();
        estate.load_balancers.pop();
        estate.distributions.clear();
    });
    world
        .scan(&[MAIN, "app.tfstate"])
        .config(QUIET)
        .run()
        .exits(0);
    assert_eq!(
        scan(&[MAIN, "app.tfstate"]).exits(1).findings(),
        [
            "dangling cdn.example.com",
            "dangling docs.example.com",
            "dangling web.example.com"
        ]
    );

    // Without the state, nothing shows that they were ours.
    let output = scan(&[MAIN]).exits(1);
    assert_eq!(output.findings(), ["dangling docs.example.com"]);
    assert_eq!(
        of_kind(&output.report(), "dangling")["severity"],
        "critical"
    );
}

#[test]
fn a_listing_that_is_cut_off_or_of_another_account_proves_nothing() {
    let world = pointing();
    let scan = |config: &str| {
        world
            .scan(&[MAIN, "app.tfstate"])
            .args(["--check-targets"])
            .config(QUIET)
            .config(config)
            .json()
            .exits(2)
    };
    world.write(
        "app.tfstate",
        &world
            .read("app.tfstate")
            .replace("123456789012", "222222222222"),
    );
    let output = scan("");
    assert_eq!(output.findings(), [""; 0]);
    assert_contains(
        &output.errors()[0],
        "there are no credentials for account 222222222222",
    );

    world.write(
        "app.tfstate",
        &world
            .read("app.tfstate")
            .replace("222222222222", "123456789012"),
    );
    world.faults(|faults| {
        faults.deny_actions = vec!["elasticloadbalancing:DescribeLoadBalancers".into()];
    });
    let output = scan("");
    assert_eq!(output.findings(), [""; 0]);
    assert_contains(
        &output.errors()[0],
        "grant elasticloadbalancing:DescribeLoadBalancers",
    );
}

#[test]
fn the_daemon_remembers_what_an_account_had() {
    let world = pointing();
    let daemon = world
        .serve(&[MAIN])
        .config(QUIET)
        .config("check_targets = true")
        .start();
    daemon.wait_for(
        "the listing",
        "sources?q=eu-west-1/load-balancers",
        |page| page["items"][0]["healthy"] == true,
    );
    world.cloud.edit(|estate| estate.load_balancers.clear());
    let open = daemon.wait_for_findings("open", &["dangling web.example.com"]);
    assert_contains(
        text(&open["items"][0]["message"]),
        "was in account 123456789012",
    );

    // No record can be read, so none leads to the listing. It must be kept all the same.
    world.faults(|faults| faults.deny_zones = vec![ZONE.into()]);
    daemon.wait_for("a stale finding", "findings", |page| {
        page["items"][0]["stale"] == true
    });
    world.faults(|faults| faults.deny_zones.clear());
    daemon.wait_for("a current finding", "findings?status=open", |page| {
        page["items"][0]["stale"] == false && page["items"][0]["resolving"].is_null()
    });

    world.delete_record("web.example.com", "A");
    daemon.wait_for_findings("resolved", &["dangling web.example.com"]);
}

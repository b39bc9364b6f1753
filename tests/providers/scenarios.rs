//! One table of scenarios, for every host, in `scan` and in `serve`.

use serde_json::json;
use zonedrift_fakecloud::{Estate, Faults};

use super::hosts::{Azure, CloudDns, Cloudflare, Host, Route53, TARGET};
use super::{advice, applied, change, only_finding, reconcile, undo, with, write_plan, zonedrift};
use crate::support::{MAIN, World, assert_contains, items, state, text};

const HOSTS: [&dyn Host; 4] = [&Route53, &CloudDns, &Cloudflare, &Azure];
const CHANGED: &str = "changed www.example.com";

struct Scenario {
    name: &'static str,
    change: fn(&dyn Host, &mut Estate),
    /// `None` if the zone cannot be read. The daemon then keeps what it had.
    findings: Option<&'static [&'static str]>,
}

/// Each starts where the one before it ends, but without its faults.
const SCENARIOS: [Scenario; 7] = [
    Scenario {
        name: "respelled",
        change: |host, estate| host.set_cname(estate, "www", Some("Site.Example.NET.")),
        findings: Some(&[]),
    },
    Scenario {
        name: "edited",
        change: |host, estate| host.set_cname(estate, "www", Some("other.example.net")),
        findings: Some(&[CHANGED]),
    },
    Scenario {
        name: "denied",
        change: |host, estate| estate.faults.deny_zones.push(host.zone().into()),
        findings: None,
    },
    Scenario {
        name: "cut off",
        change: |_, estate| {
            (estate.faults.page_size, estate.faults.fail_later_pages) = (Some(1), true);
        },
        findings: None,
    },
    Scenario {
        name: "deleted",
        change: |host, estate| host.set_cname(estate, "www", None),
        findings: Some(&["missing www.example.com"]),
    },
    Scenario {
        name: "stray",
        change: |host, estate| host.set_cname(estate, "extra", Some(TARGET)),
        findings: Some(&["missing www.example.com", "unmanaged extra.example.com"]),
    },
    Scenario {
        name: "restored",
        change: |host, estate| {
            host.set_cname(estate, "extra", None);
            host.set_cname(estate, "www", Some(TARGET));
        },
        findings: Some(&[]),
    },
];

fn run_scenarios(host: &dyn Host) {
    let world = applied(host);
    let daemon = zonedrift(&world, "serve")
        .config("limits.cloudflare_requests_per_second = 3")
        .start();
    daemon.wait_until_complete();
    let mut open: &[&str] = &[];
    for Scenario {
        name,
        change,
        findings,
    } in SCENARIOS
    {
        world.cloud.edit(|estate| {
            estate.faults = Faults::default();
            change(host, estate);
        });
        let scan = zonedrift(&world, "scan").json();
        assert_eq!(scan.findings(), findings.unwrap_or_default(), "{name}");
        scan.exits(findings.map_or(2, |findings| i32::from(!findings.is_empty())));

        daemon.wait_for(name, "findings", |page| {
            page["complete"] == findings.is_some()
        });
        open = findings.unwrap_or(open);
        daemon.wait_for_findings("open", open);
        if let Some(findings) = findings {
            let page = daemon.get("/names?name=www.example.com");
            assert_eq!(
                page.body.contains(">Matches<"),
                findings.is_empty(),
                "{name}"
            );
        }
    }
    assert_contains(
        &world.wait_for_slack("extra.example.com").concat(),
        "other.example.net",
    );
    assert_contains(
        &daemon
            .api("records/changes?name=www.example.com")
            .to_string(),
        "other.example.net",
    );
    let zone = daemon.api("zones")["items"][0]["id"].clone();
    let page = daemon.get(&format!("/zones/{}", text(&zone).trim_start_matches('/')));
    assert_contains(&page.body, TARGET);
}

#[test]
fn at_route_53() {
    run_scenarios(&Route53);
}

#[test]
fn at_cloud_dns() {
    run_scenarios(&CloudDns);
}

#[test]
fn at_cloudflare() {
    run_scenarios(&Cloudflare);
}

#[test]
fn at_azure() {
    run_scenarios(&Azure);
}

#[test]
fn an_edit_is_reconciled_and_a_stray_deleted_and_both_can_be_undone() {
    for host in HOSTS {
        for (label, flag, drift) in [
            ("www", "--only", CHANGED),
            ("extra", "--delete", "unmanaged extra.example.com"),
        ] {
            let world = applied(host);
            world
                .cloud
                .edit(|estate| host.set_cname(estate, label, Some("other.example.net")));
            reconcile(&world, &[flag, text(&only_finding(&world, &[])["id"])])
                .run()
                .exits(0);
            zonedrift(&world, "scan").run().exits(0);
            for _ in 0..2 {
                undo(&world).run().exits(0);
                assert_eq!(
                    zonedrift(&world, "scan").json().findings(),
                    [drift],
                    "{}",
                    host.zone()
                );
            }
        }
    }
}

#[test]
fn a_zone_that_no_state_mentions_is_discovered_with_its_records() {
    for (host, config, record_type) in [
        (
            &Cloudflare as &dyn Host,
            "cloudflare = {}",
            "cloudflare_dns_record",
        ),
        (
            &Azure,
            "azure.discover_subscriptions = ['00000000-0000-0000-0000-000000000001']",
            "azurerm_dns_cname_record",
        ),
    ] {
        let world = applied(host);
        world.write(MAIN, &state(Vec::new()));
        let report = zonedrift(&world, "scan")
            .args(["--discover"])
            .config(config)
            .json()
            .exits(1)
            .report();
        let [finding] = items(&report["findings"]) else {
            panic!("{report:#}")
        };
        assert_eq!(finding["kind"], "unmanaged_zone");
        for wanted in [host.zone(), record_type, TARGET] {
            assert_contains(&advice(finding), wanted);
        }
    }
}

#[test]
fn each_rule_of_these_hosts_can_be_switched_off() {
    let profile =
        "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/trafficManagerProfiles/p";
    let alias = json!({"target_resource_id": profile});
    let (cloudflare, azure) = (
        ("cloudflare_dns_record.www", Cloudflare::www()),
        ("azurerm_dns_cname_record.www", Azure::www()),
    );
    let world = World::empty();
    for (rule, (address, base), before, after) in [
        (
            "proxied-ttl",
            &cloudflare,
            json!({"proxied": true}),
            json!({"ttl": 60}),
        ),
        (
            "tag-name-case",
            &cloudflare,
            json!({"tags": ["a:b"]}),
            json!({"tags": ["A:b"]}),
        ),
        (
            "resource-id",
            &azure,
            alias.clone(),
            json!({"target_resource_id": profile.to_lowercase()}),
        ),
        (
            "tag-key-case",
            &azure,
            json!({"tags": {"a": "b"}}),
            json!({"tags": {"A": "b"}}),
        ),
        ("traffic-manager-ttl", &azure, alias, json!({"ttl": 60})),
    ] {
        let before = with(base, before);
        write_plan(&world, &[change(address, &before, &with(&before, after))]);
        let explain = || world.zonedrift("explain").args(["plan.json"]);
        assert_eq!(
            explain().json().exits(0).report()["changes"][0]["rules"],
            json!([rule])
        );
        explain()
            .config(&format!("rules.disabled = ['{rule}']"))
            .run()
            .exits(1);
    }
}

#[test]
fn zones_at_any_two_hosts_are_compared_by_their_values() {
    for (first, a) in HOSTS.into_iter().enumerate() {
        for b in &HOSTS[first + 1..] {
            let world = applied(a);
            world.write("other.tfstate", &state(b.declared()));
            world.cloud.edit(|estate| {
                b.create(estate);
                b.set_cname(estate, "www", Some("SITE.example.net."));
                a.set_cname(estate, "shop", Some(TARGET));
                b.set_cname(estate, "shop", Some("other.example.net"));
            });
            let [a, b] = [a, *b].map(|host| {
                if host.zone() == "public" {
                    "acme/public"
                } else {
                    host.zone()
                }
            });
            for zones in [[a, b], [b, a]] {
                let report = zonedrift(&world, "compare-zones")
                    .args(zones)
                    .json()
                    .exits(1)
                    .report();
                let cnames = items(&report["differences"])
                    .iter()
                    .filter(|each| each["type"] == "CNAME");
                assert_eq!(
                    Vec::from_iter(cnames.map(|each| text(&each["name"]))),
                    ["shop.example.com"],
                    "{zones:?}"
                );
            }
        }
    }
}

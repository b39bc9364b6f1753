//! Reports and lists of one team's part.

use super::{OF_SHOP, STATES, two_teams, watch};
use crate::support::{Record, RecordsIn, ZONE, assert_contains, assert_lacks, headings};

#[test]
fn a_scan_reads_every_state_and_reports_on_some() {
    let world = two_teams();
    let scan = |flags: &[&str]| {
        world
            .scan(&[])
            .config(STATES)
            .args(flags.iter().copied())
            .json()
    };
    for flags in [
        &["--label", "team=shop"][..],
        &["--only-state", "sh*"],
        &["--label=env=prod", "--only-state=shop.tfstate"],
    ] {
        let output = scan(flags).exits(1);
        assert_eq!(output.findings(), OF_SHOP, "{flags:?}");
        assert_lacks(&output.stdout, "other-");
        assert_contains(&output.stdout, "leaves out the findings of 1 other state");
    }
    assert_contains(
        &scan(&["--label", "team=other"]).stdout,
        "other-stray.example.com",
    );
    assert_eq!(
        scan(&["--label", "team=shop", "--label", "team=other"])
            .findings()
            .len(),
        5
    );
    assert_contains(
        &scan(&["--label", "team=sohp"]).exits(2).stderr,
        "select none of the states",
    );
    assert_contains(
        &scan(&["--label", "shop"]).exits(2).stderr,
        "expected KEY=VALUE",
    );

    // The certificate of `shop` is validated in a zone of the other team.
    world.faults(|faults| faults.deny_zones.push(ZONE.into()));
    assert_eq!(
        scan(&["--label", "team=shop"]).exits(2).report()["complete"],
        false
    );
}

#[test]
fn a_conflict_belongs_to_each_team_that_declares_the_record() {
    let world = two_teams();
    world.apply(
        "shop.tfstate",
        &[&RecordsIn(
            ZONE,
            vec![Record::a("other.example.com", "192.0.2.2")],
        )],
    );
    let scan = world
        .scan(&[])
        .config(STATES)
        .args(["--label", "team=shop"])
        .json();
    assert_eq!(scan.findings(), ["conflict other.example.com"]);

    let daemon = world.serve(&[]).config(STATES).start();
    daemon.wait_for("the conflict", "findings?label=team=shop", |page| {
        headings(&page["items"]) == ["conflict other.example.com"]
    });
}

#[test]
fn lists_are_filtered_by_label_and_by_a_pattern_of_states() {
    let world = two_teams();
    let daemon = watch(world.serve(&[]));
    for query in [
        "label=team=shop",
        "label=team%3Dshop&label=env%3Dprod",
        "state=sh?p.*",
    ] {
        let page = daemon.api(&format!("findings?{query}"));
        assert_eq!(
            (headings(&page["items"]), &page["total"]),
            (OF_SHOP.map(String::from).into(), &2.into()),
            "{query}"
        );
    }
    for (route, total) in [
        ("findings?label=team=shop&label=team=other", 5),
        ("findings?label=team=shop&label=env=test", 0),
        ("findings?label=team=%22)+||+(1==1", 0),
        ("findings?state=sh_p.tfstate", 0),
        ("zones?label=team=shop", 1),
        ("zones?label=team=other", 2),
        ("certificates?label=team=shop", 1),
        ("sources?label=team=shop", 3),
        ("ignored?label=team=shop", 1),
        ("equivalences?label=team=shop", 1),
    ] {
        assert_eq!(daemon.api(route)["total"], total, "{route}");
    }
    for path in ["/findings", "/findings.csv", "/api/v1/findings.csv"] {
        let body = daemon.get(&format!("{path}?label=team=shop")).body;
        assert_contains(&body, "shop.example.com");
        assert_lacks(&body, "other.example");
    }
    assert_eq!(daemon.get("/api/v1/findings?label=shop").status, 400);
}

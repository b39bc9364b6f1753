//! Filters, orders, pages and totals.

use serde_json::json;

use super::{answer, drifted, id_of, lines, listed, one_by_one, watch_drifted};
use crate::support::{Daemon, MAIN, Record, World, items, text};

const EXTRA: &str = "extra.example.com";
const MAIL: &str = "mail.example.com";
const WWW: &str = "www.example.com";
const ORG: &str = "www.example.org";

#[track_caller]
fn assert_passes(daemon: &Daemon<'_>, query: &str, names: &[&str]) {
    let page = answer(
        daemon.get(&format!("/api/v1/findings?{query}&sort=name")),
        200,
    );
    assert_eq!(lines(&page["items"], &["/name"]), names, "{query}");
    assert_eq!(page["total"], names.len(), "{query}");
}

#[test]
fn each_filter_passes_only_its_own() {
    let world = drifted();
    let daemon = watch_drifted(world.serve(&[]));
    for (query, names) in [
        ("status=open", &[EXTRA, MAIL, WWW, ORG][..]),
        ("status=pending&status=resolved", &[]),
        ("kind=changed", &[MAIL, WWW]),
        ("kind=missing&kind=unmanaged", &[EXTRA, ORG]),
        ("severity=critical", &[WWW, ORG]),
        ("severity=info&severity=warning", &[EXTRA, MAIL]),
        ("provider=google", &[ORG]),
        ("zone=Z0EXAMPLECOM", &[EXTRA, MAIL, WWW]),
        ("zone=acme/public", &[ORG]),
        ("zone=Example.ORG.&zone=other", &[ORG]),
        ("state=main.tfstate", &[MAIL, WWW]),
        ("state=main", &[]),
        ("q=WWW.", &[WWW, ORG]),
        ("q=aws_route53_record.mail", &[MAIL]),
        ("q=203.0.113.7", &[WWW]),
        ("q=100%25+by_hand", &[EXTRA]),
        ("q=%25", &[EXTRA]),
        ("q=w_w", &[]),
        ("q=%5C", &[]),
        ("kind=changed&severity=critical&provider=aws", &[WWW]),
        ("q=www&provider=aws", &[WWW]),
    ] {
        assert_passes(&daemon, query, names);
    }

    world.edit_record(Record::a("late.example.com", "203.0.113.8"));
    let late = daemon.wait_for("one", "findings?q=late", |page| page["total"] == 1);
    let time = text(&late["items"][0]["first_seen"]);
    assert_passes(&daemon, &format!("since={time}"), &["late.example.com"]);
    assert_passes(&daemon, &format!("until={time}"), &[EXTRA, MAIL, WWW, ORG]);
}

#[test]
fn each_order_is_the_same_whole_and_in_pages() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).start();
    for (count, name) in (1..).zip([EXTRA, WWW, "a.example.com", MAIL]) {
        world.edit_record(Record::a(name, "203.0.113.7"));
        daemon.wait_for("another", "findings", |page| page["total"] == count);
    }
    for (sort, names) in [
        ("oldest", [EXTRA, WWW, "a.example.com", MAIL]),
        ("newest", [MAIL, "a.example.com", WWW, EXTRA]),
        ("severity", [WWW, MAIL, EXTRA, "a.example.com"]),
        ("name", ["a.example.com", EXTRA, MAIL, WWW]),
    ] {
        for route in [
            format!("findings?sort={sort}"),
            format!("findings?q=example&sort={sort}"),
        ] {
            assert_eq!(listed(&daemon, &route, &["/name"]), names, "{route}");
            assert_eq!(
                lines(&one_by_one(&daemon, &route), &["/name"]),
                names,
                "{route}"
            );
        }
    }
}

#[test]
fn paging_neither_skips_nor_repeats_while_findings_come_and_go() {
    let world = World::example();
    let name = |number: usize| format!("host{number:03}.example.com");
    (1..=150).for_each(|number| world.edit_record(Record::a(&name(number), "203.0.113.7")));
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for("all", "findings?status=open", |page| page["total"] == 150);
    let lists = ["oldest", "newest", "severity", "name"].map(|sort| {
        let route = format!("findings?status=open&sort={sort}");
        let (first, whole) = (
            daemon.api(&route),
            daemon.api(&format!("{route}&limit=150")),
        );
        assert_eq!(
            (items(&first["items"]).len(), whole["next_cursor"].is_null()),
            (100, true)
        );
        (route, first, lines(&whole["items"], &["/name"]))
    });

    // The very findings that the cursors point at are among those that go.
    let gone = lists
        .each_ref()
        .map(|(.., names)| [&names[10], &names[99], &names[120]])
        .concat();
    gone.iter().for_each(|name| world.delete_record(name, "A"));
    world.edit_record(Record::a(&name(0), "203.0.113.7"));
    daemon.wait_for("the changes", "findings?status=open&limit=1000", |page| {
        let names = lines(&page["items"], &["/name"]);
        names.contains(&name(0)) && !gone.iter().any(|name| names.contains(name))
    });

    for (route, first, before) in &lists {
        let mut wanted = before[100..].to_vec();
        wanted.retain(|name| !gone.contains(&name));
        wanted.extend((route.ends_with("oldest") || route.ends_with("severity")).then(|| name(0)));
        let rest = format!("{route}&cursor={}", text(&first["next_cursor"]));
        assert_eq!(listed(&daemon, &rest, &["/name"]), wanted, "{route}");
    }
}

#[test]
fn a_finding_has_its_history_and_the_counts_follow_it() {
    let world = drifted();
    let daemon = watch_drifted(world.serve(&[]));
    let route = format!("findings/{}", id_of(&daemon, MAIL));
    let assert_counts = |critical: u32, warning: u32, changed: u32| {
        let (summary, series) = (daemon.api("summary"), daemon.api("timeseries"));
        let by_severity = json!({"critical": critical, "warning": warning, "info": 0});
        assert_eq!(summary["open_by_severity"], by_severity);
        assert_eq!(summary["open"], critical + warning);
        assert_eq!(summary["open_by_kind"]["changed"], changed);
        assert_eq!(
            daemon.api("findings?status=open&severity=critical")["total"],
            critical
        );
        let hours = lines(&series["items"], &["/critical", "/warning", "/info"]);
        assert_eq!(hours.last(), Some(&format!("{critical} {warning} 0")));
    };
    assert_counts(2, 2, 2);

    world.edit_record(Record::a(MAIL, "203.0.113.25"));
    daemon.wait_for("worse", &route, |now| {
        now["history"].to_string().contains("worsened")
    });
    assert_counts(3, 1, 2);

    world.edit_record(Record::a(MAIL, "192.0.2.25"));
    let finding = daemon.wait_for("its end", &route, |now| now["status"] == "resolved");
    assert_counts(2, 1, 1);
    assert_passes(&daemon, "status=resolved", &[MAIL]);
    let mut history = lines(
        &finding["history"],
        &["/event", "/finding/severity", "/resolution"],
    );
    history.retain(|line| !line.starts_with("updated"));
    assert_eq!(
        history,
        [
            "opened warning -",
            "worsened critical -",
            "resolved critical cloud_restored"
        ]
    );
    assert_eq!(
        daemon.api("timeseries?since=2100-01-01T00:00:00Z")["total"],
        0
    );
}

#[test]
fn findings_that_are_withdrawn_or_pruned_leave_the_totals() {
    let world = World::example();
    world.edit_record(Record::a(EXTRA, "203.0.113.7"));
    let first = world.serve(&[MAIN]).start();
    first.wait_for_findings("open", &["unmanaged extra.example.com"]);
    first.stop();

    world.edit_record(Record::a(WWW, "203.0.113.7"));
    let serve = world.serve(&[MAIN]).args(["--confirm-after", "1h"]);
    let daemon = serve.start();
    daemon.wait_for("one of each", "summary", |now| {
        now["pending"] == 1 && now["open"] == 1
    });
    world.edit_record(Record::a(WWW, "192.0.2.1"));
    daemon.wait_for("none pending", "summary", |now| now["pending"] == 0);
    assert_passes(&daemon, "provider=aws", &[EXTRA]);
    daemon.stop();

    world.delete_record(EXTRA, "A");
    let daemon = world.serve(&[MAIN]).config("retention = '1s'").start();
    let page = daemon.wait_for("nothing", "findings", |page| page["items"] == json!([]));
    assert_eq!(page["total"], 0);
}

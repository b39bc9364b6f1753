//! What somebody who runs the daemon relies on: reloads, metrics, traces, retention and upgrades.

use std::fs;
use std::os::unix::fs::symlink;

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::{
    Certificate, Daemon, MAIN, Postgres, Record, World, Zone, assert_contains, assert_lacks,
    eventually,
};

const WWW: &[&str] = &["changed www.example.com"];

/// As the kubelet does it: a new folder, and then one rename of the link that every file goes through.
fn publish_config_map(world: &World, version: &str, config: &str) {
    fs::create_dir(world.path(version)).expect("a new folder");
    world.write(
        &format!("{version}/mounted.toml"),
        &format!("limits.route53_requests_per_second = 100\n{config}"),
    );
    symlink(version, world.path("..data_tmp")).expect("a new link");
    fs::rename(world.path("..data_tmp"), world.path("..data")).expect("a swap");
    if !world.path("mounted.toml").exists() {
        symlink("..data/mounted.toml", world.path("mounted.toml")).expect("a new link");
    }
}

#[track_caller]
fn wait_for_metric(daemon: &Daemon<'_>, line: &str) -> String {
    eventually(line, || {
        let metrics = daemon.get("/metrics").body;
        if metrics.contains(line) {
            Ok(metrics)
        } else {
            Err(metrics)
        }
    })
}

#[test]
fn a_changed_config_map_is_taken_up_and_a_bad_one_keeps_the_old() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let shop = Zone::new("Z0SHOP", "shop.test").with(Record::a("a.shop.test", "192.0.2.9"));
    world.apply(
        "shop.tfstate",
        &[&shop.with(Record::a("b.shop.test", "192.0.2.9"))],
    );
    for name in ["a.shop.test", "b.shop.test"] {
        world
            .cloud
            .edit(|estate| estate.delete_record("Z0SHOP", name, "A"));
    }
    publish_config_map(&world, "..1", r#"from = ["main.tfstate"]"#);
    let daemon = world.serve(&[]).args(["--config", "mounted.toml"]).start();
    world.wait_for_slack("found 1 existing finding");

    publish_config_map(&world, "..2", r#"form = ["main.tfstate"]"#);
    wait_for_metric(&daemon, "zonedrift_config_last_reload_successful 0");
    daemon.wait_for_log("mounted.toml, line 2: unknown field `form`");
    daemon.wait_for("the refusal", "summary", |summary| {
        summary["config_error"].is_string()
    });
    daemon.wait_for_polls();
    daemon.wait_for_findings("open", WWW);

    publish_config_map(&world, "..3", r#"from = ["main.tfstate", "shop.tfstate"]"#);
    let messages = world.wait_for_slack("shop.test");
    assert_eq!(messages.len(), 2, "{messages:#?}");
    assert_contains(&messages[1], "found 2 existing findings");
    wait_for_metric(&daemon, "zonedrift_config_last_reload_successful 1");
    assert_eq!(daemon.api("summary")["config_error"], Value::Null);

    publish_config_map(&world, "..4", r#"from = ["mian*.tfstate", "shop.tfstate"]"#);
    daemon.wait_for("a stale finding", "findings?q=www", |page| {
        page["items"][0]["stale"] == true
    });
    daemon.wait_for_log("no state matches");
    assert_eq!(daemon.api("findings?status=resolved")["total"], 0);

    publish_config_map(&world, "..5", r#"from = ["shop.tfstate"]"#);
    assert_eq!(
        daemon.wait_for_findings("resolved", WWW)["items"][0]["resolution"],
        "out_of_scope"
    );
}

#[test]
fn sighup_reloads_and_repeats_no_alert() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world.serve(&[MAIN]).start();
    world.wait_for_slack("www.example.com");
    daemon.send(Signal::SIGHUP);
    daemon.wait_for_log("reloaded the config");
    assert_eq!(world.flush_slack().len(), 2);
}

#[test]
fn metrics_count_findings_requests_and_throttles_and_name_no_record() {
    let world = World::empty();
    let odd_name = r#"a"b\c.tfstate"#;
    world.apply(
        "odd.tfstate",
        &[
            &World::example_zone(),
            &Certificate {
                region: "us-east-1",
            },
        ],
    );
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let state = format!("state = [{{ from = 'odd.tfstate', name = '{odd_name}' }}]");
    let daemon = world.serve(&[]).config(&state).start();
    wait_for_metric(
        &daemon,
        r#"zonedrift_findings{status="open",severity="critical",kind="changed"} 1"#,
    );
    eventually("a throttled request", || {
        world.faults(|faults| faults.throttle_next = 1);
        let metrics = daemon.get("/metrics").body;
        let is_counted =
            |line: &str| line.starts_with("zonedrift_throttles_total") && !line.ends_with(" 0");
        metrics.lines().any(is_counted).then_some(()).ok_or(metrics)
    });

    let metrics = wait_for_metric(&daemon, "zonedrift_complete 1");
    for series in [
        r#"zonedrift_findings{status="open",severity="info",kind="missing"} 0"#,
        r#"zonedrift_source_age_seconds{source="a\"b\\c.tfstate",kind="state"}"#,
        r#"zonedrift_requests_total{service="route53",account="default"}"#,
        r#"zonedrift_certificate_expiry_timestamp_seconds{certificate="arn:aws:acm:us-east-1:"#,
        r#"zonedrift_outbox_depth{destination="slack"}"#,
        "zonedrift_database_up 1",
    ] {
        assert_contains(&metrics, series);
    }
    assert_lacks(&metrics, "example.com");
}

#[test]
fn only_a_zone_that_has_changed_is_compared_again() {
    let world = World::example();
    world.apply("other.tfstate", &[&Zone::new("Z0OTHER", "example.net")]);
    let daemon = world.serve(&[MAIN, "other.tfstate"]).start();
    daemon.wait_until_complete();
    let compared = || {
        daemon.wait_for_polls();
        daemon.metric("zone_comparisons_total")
    };
    let at_first = compared();
    assert_eq!(compared(), at_first);
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    daemon.wait_for_findings("open", &["changed www.example.com"]);
    assert_eq!(compared(), at_first + 1.0);
}

#[test]
fn the_heartbeat_and_traces_go_out_and_hold_no_secret() {
    let world = World::example();
    let receiver = world.cloud.webhook_url();
    let _daemon = (world
        .serve(&[MAIN])
        .env("ZONEDRIFT_HEARTBEAT_URL", format!("{receiver}/alive")))
    .env("OTEL_EXPORTER_OTLP_ENDPOINT", &receiver)
    .env("OTEL_BSP_SCHEDULE_DELAY", "200")
    .start();
    world.flush_slack();
    let traces = eventually("two heartbeats, and a span of each sort", || {
        let (traces, beats): (Vec<_>, Vec<_>) = world
            .cloud
            .webhook_attempts()
            .into_iter()
            .partition(|each| each.path.ends_with("/v1/traces"));
        let traces: String = traces.into_iter().map(|each| each.body).collect();
        let beats = beats
            .iter()
            .filter(|each| each.method == "GET" && each.path.ends_with("/alive"))
            .count();
        let has_all = ["evaluate", "route53://Z0EXAMPLECOM", "destination"]
            .iter()
            .all(|word| traces.contains(word));
        if beats >= 2 && has_all {
            Ok(traces)
        } else {
            Err(format!("{beats} beats; {traces}"))
        }
    });
    assert_lacks(&traces, world.cloud.slack_url().rsplit('/').next().unwrap());
}

#[test]
fn retention_deletes_what_is_resolved_and_keeps_what_is_open() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.delete_record("mail.example.com", "A");
    let daemon = world.serve(&[MAIN]).config(r#"retention = "1s""#).start();
    world.wait_for_slack("mail.example.com");
    world.edit_record(Record::a("mail.example.com", "192.0.2.25"));
    world.wait_for_slack("resolved 1 finding");

    daemon.wait_for("one finding", "findings", |page| page["total"] == 1);
    let id = daemon.wait_for_findings("open", WWW)["items"][0]["id"].take();
    let events = daemon.api("events");
    assert_eq!(
        (&events["total"], &events["items"][0]["finding"]["id"]),
        (&1.into(), &id)
    );
}

#[test]
fn an_older_binary_refuses_a_newer_schema() {
    let (world, postgres) = (World::example(), Postgres::running());
    let serve = || world.serve(&[MAIN]).env("DATABASE_URL", postgres.url());
    serve().start().stop();
    let migration = "INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)";
    assert!(
        postgres
            .psql()
            .args(["--command", migration])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_contains(
        &serve().run().exits(2).stderr,
        "written by a newer zonedrift (migration 9999)",
    );
}

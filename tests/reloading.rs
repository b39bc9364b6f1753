//! Reloads interrupt no work, and a config that is caught half written loses nothing.

use std::fs;

use nix::sys::signal::Signal;
use reqwest::Method;
use serde_json::json;

use crate::support::{Daemon, MAIN, Record, Response, World, Zone, eventually, text};

const WWW: &[&str] = &["changed www.example.com"];

/// Reloads again and again until a Slack message has `wanted`.
#[track_caller]
fn reload_until_slack_has(world: &World, daemon: &Daemon<'_>, wanted: &str) {
    eventually(wanted, || {
        daemon.send(Signal::SIGHUP);
        world
            .slack()
            .concat()
            .contains(wanted)
            .then_some(())
            .ok_or(daemon.log())
    });
}

fn acknowledge_www(daemon: &Daemon<'_>) {
    let page = daemon.wait_for_findings("open", WWW);
    let acknowledge = format!(
        "/api/v1/findings/{}/acknowledge",
        text(&page["items"][0]["id"])
    );
    assert_eq!(
        Response::to(daemon.prepare(Method::POST, &acknowledge).json(&json!({}))).status,
        200
    );
}

#[test]
fn a_listing_that_takes_longer_than_the_time_between_reloads_is_finished() {
    let world = World::example();
    world.faults(|faults| faults.page_size = Some(1));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.write("slow.toml", "limits.route53_requests_per_second = 3");
    let daemon = world.serve(&[MAIN]).args(["--config", "slow.toml"]).start();
    reload_until_slack_has(&world, &daemon, "www.example.com");
}

#[test]
fn reloads_do_not_put_off_the_alert_for_a_blind_source() {
    let world = World::example();
    let daemon = world
        .serve(&[MAIN, "absent.tfstate"])
        .config(r#"blind_after = "2s""#)
        .start();
    reload_until_slack_has(&world, &daemon, "cannot read 1 source");
}

#[test]
fn after_the_interval_is_raised_each_source_is_read_before_it_goes_stale() {
    let world = World::example();
    world.write("own.toml", r#"interval = "1s""#);
    let serve = world.serve(&[MAIN]).without_env("ZONEDRIFT_INTERVAL");
    let daemon = serve.args(["--config", "own.toml"]).start();
    daemon.wait_until_complete();
    world.write("own.toml", r#"interval = "1h""#);
    daemon.wait_for("the new period", "sources", |page| {
        (0..2).all(|index| page["items"][index]["period_seconds"] == 3600.0)
    });
    assert_eq!(daemon.api("summary")["complete"], true);
}

#[test]
fn a_config_that_is_caught_half_written_resolves_nothing() {
    let world = World::example();
    world.apply("shop.tfstate", &[&Zone::new("Z0SHOP", "shop.test")]);
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let half = "[[state]]\nfrom = 'shop.tfstate'\n";
    let whole = format!("{half}[[state]]\nfrom = '{MAIN}'\n");
    world.write("own.toml", &whole);
    let daemon = world.serve(&[]).args(["--config", "own.toml"]).start();
    acknowledge_www(&daemon);

    fs::write(world.path("own.toml"), half).unwrap();
    daemon.wait_for_log("in case it is half written");
    fs::write(world.path("own.toml"), whole).unwrap();
    daemon.wait_for_log("reloaded the config");
    daemon.wait_for_polls();
    assert!(daemon.wait_for_findings("open", WWW)["items"][0]["acknowledged_at"].is_string());
    assert_eq!(world.flush_slack().len(), 2);
}

#[test]
fn an_acknowledgement_outlasts_a_config_that_hides_its_finding_by_mistake() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let rule = "[[ignore]]\nreason = 'previews'\nkind = 'changed'\n";
    let whole = format!("{rule}name = '*.preview.example.com'\n");
    world.write("own.toml", &whole);
    let daemon = world.serve(&[MAIN]).args(["--config", "own.toml"]).start();
    acknowledge_www(&daemon);

    world.write("own.toml", rule);
    daemon.wait_for_log("in case it is half written");
    daemon.wait_for_findings("resolved", WWW);
    world.write("own.toml", &whole);
    assert!(daemon.wait_for_findings("open", WWW)["items"][0]["acknowledged_at"].is_string());
}

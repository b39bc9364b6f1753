//! Webhooks, Alertmanager, routes, and destinations that fail.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use zonedrift_fakecloud::ReceiverFault;

use crate::support::{
    MAIN, Program, Record, World, ZONE, Zone, assert_contains, assert_lacks, eventually, items,
    text,
};

const KEY: [u8; 32] = [7; 32];

/// `settings` are further members of the webhook's table, each after a comma.
fn webhook(world: &World, settings: &str) -> String {
    world.write("key", &format!("whsec_{}\n", BASE64_STANDARD.encode(KEY)));
    let url = world.cloud.webhook_url();
    format!(
        r#"{{ type = "webhook", url = "{url}", signing_secret = {{ file = "key" }} {settings} }}"#
    )
}

fn alertmanager(world: &World) -> String {
    format!(
        r#"{{ type = "alertmanager", url = "{}" }}"#,
        world.cloud.alertmanager_url()
    )
}

fn notifying<'w>(program: Program<'w>, destinations: &[String]) -> Program<'w> {
    program.config(&format!("notify = [{}]", destinations.join(", ")))
}

/// Each alert that the webhook has accepted, as `opened www.example.com` or `trouble_began blind`.
fn heard(world: &World) -> Vec<String> {
    let bodies = Vec::from_iter(
        world
            .cloud
            .webhook_deliveries()
            .iter()
            .map(|each| each.json()),
    );
    let line = |alert: &Value| {
        let about = alert["finding"]["name"]
            .as_str()
            .or(alert["trouble"]["kind"].as_str());
        format!("{} {}", text(&alert["event"]), about.expect("a subject"))
    };
    bodies
        .iter()
        .flat_map(|body| items(&body["data"]["alerts"]))
        .map(line)
        .collect()
}

#[track_caller]
fn wait_to_hear(world: &World, last: &str) -> Vec<String> {
    eventually(last, || {
        let heard = heard(world);
        if heard.iter().any(|line| line == last) {
            Ok(heard)
        } else {
            Err(format!("{heard:?}"))
        }
    })
}

#[track_caller]
fn wait_for_firing(world: &World, severities: &[&str]) -> Vec<Value> {
    eventually(&format!("{severities:?} to fire"), || {
        let firing = world.cloud.alertmanager_firing();
        let is_wanted = firing
            .iter()
            .map(|alert| &alert["labels"]["severity"])
            .eq(severities);
        if is_wanted {
            Ok(firing)
        } else {
            Err(format!("{firing:#?}"))
        }
    })
}

#[test]
fn a_webhook_is_signed_and_keeps_its_id_and_its_order_through_an_outage() {
    let world = World::example();
    world.faults(|faults| faults.webhook = Some(ReceiverFault::Down));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let program = world
        .serve(&[MAIN])
        .config(r#"public_url = "https://drift.example.com/""#);
    let daemon = notifying(program, &[webhook(&world, "")]).start();
    daemon.wait_for("a failed attempt", "destinations", |page| {
        page["items"][1]["healthy"] == false
    });
    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    daemon.wait_for("two waiting alerts", "destinations", |page| {
        page["items"][1]["waiting"] == 2
    });

    world.faults(|faults| faults.webhook = None);
    let heard = wait_to_hear(&world, "resolved www.example.com");
    assert_eq!(
        heard,
        ["opened www.example.com", "resolved www.example.com"]
    );
    let (refused, accepted) = (
        &world.cloud.webhook_attempts()[0],
        &world.cloud.webhook_deliveries()[0],
    );
    assert_eq!(
        (&refused.headers["webhook-id"], &refused.body),
        (&accepted.headers["webhook-id"], &accepted.body)
    );

    let headers = &accepted.headers;
    let signed = format!(
        "{}.{}.{}",
        headers["webhook-id"], headers["webhook-timestamp"], accepted.body
    );
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &KEY), signed.as_bytes());
    assert_eq!(
        headers["webhook-signature"],
        format!("v1,{}", BASE64_STANDARD.encode(tag))
    );
    let alert = &accepted.json()["data"]["alerts"][0];
    let link = format!(
        "https://drift.example.com/findings/{}",
        text(&alert["finding"]["id"])
    );
    assert_eq!(
        (&alert["url"], &alert["existing"]),
        (&json!(link), &json!(true))
    );
    assert_contains(&world.slack()[0], &format!("<{link}|"));
}

#[test]
fn a_message_that_is_too_large_is_halved_and_only_a_single_alert_is_parked() {
    let world = World::example();
    world.faults(|faults| faults.webhook_body_limit = Some(2000));
    world.edit_record(Record::new("huge.example.com", "TXT", &"x".repeat(2000)));
    let names = ["a", "b", "x", "y", "z"].map(|label| format!("{label}.example.com"));
    names
        .iter()
        .for_each(|name| world.edit_record(Record::a(name, "203.0.113.7")));
    let daemon = notifying(world.serve(&[MAIN]), &[webhook(&world, "")]).start();
    daemon.wait_for(
        "one parked alert and none waiting",
        "destinations",
        |page| page["items"][1]["parked"] == 1 && page["items"][1]["waiting"] == 0,
    );
    let mut heard = heard(&world);
    heard.sort();
    assert_eq!(heard, names.map(|name| format!("opened {name}")));
}

#[test]
fn a_revoked_destination_shows_in_the_api_and_the_metrics_and_loses_nothing() {
    let world = World::example();
    world.faults(|faults| faults.slack = Some(ReceiverFault::Revoked));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let daemon = world.serve(&[MAIN]).start();
    let page = daemon.wait_for("revocation", "destinations", |page| {
        page["items"][0]["revoked"] == true
    });
    assert_contains(text(&page["items"][0]["error"]), "HTTP 404 no_service");
    let metrics = daemon.get("/metrics").body;
    assert_contains(
        &metrics,
        r#"zonedrift_destination_revoked{destination="slack"} 1"#,
    );
    assert_contains(&metrics, r#"zonedrift_outbox_depth{destination="slack"} 1"#);

    world.faults(|faults| faults.slack = None);
    assert_eq!(world.wait_for_slack("www.example.com").len(), 1);
    daemon.wait_for("recovery", "destinations", |page| {
        page["items"][0]["healthy"] == true
    });
}

#[test]
fn a_route_hears_only_what_it_matches() {
    let world = World::example();
    let shop = Zone::new("Z0SHOP", "shop.test").with(Record::a("www.shop.test", "192.0.2.9"));
    world.apply("shop.tfstate", &[&shop]);
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.cloud.edit(|estate| {
        estate.upsert_record("Z0SHOP", Record::a("stray.shop.test", "203.0.113.8").live());
        estate.delete_record("Z0SHOP", "www.shop.test", "A");
    });
    let states = r#"state = [{ from = "main.tfstate" }, { from = "shop.tfstate", labels = { team = "shop" } }]"#;
    let route = webhook(
        &world,
        r#", match = { labels = { team = "shop" }, kind = "unmanaged" }"#,
    );
    let _daemon = notifying(world.serve(&[]).config(states), &[route]).start();

    assert_eq!(
        wait_to_hear(&world, "opened stray.shop.test"),
        ["opened stray.shop.test"]
    );
    assert_eq!(world.wait_for_slack("found 3 existing findings").len(), 1);
}

#[test]
fn a_critical_finding_is_repeated_and_a_warning_is_not() {
    let world = World::example();
    world.delete_record("mail.example.com", "A");
    world.edit_record(Record::a("stray.example.com", "203.0.113.8"));
    let route = webhook(&world, r#", remind_after = "1s""#);
    let _daemon = notifying(world.serve(&[MAIN]), &[route]).start();
    let heard = wait_to_hear(&world, "reminder mail.example.com").join("\n");
    assert_contains(&heard, "opened stray.example.com");
    assert_lacks(&heard, "reminder stray.example.com");
}

#[test]
fn blindness_and_a_stuck_lock_are_each_told_once_and_so_is_their_end() {
    let world = World::example();
    let program = world
        .serve(&[MAIN])
        .config("blind_after = \"2s\"\nlock_limit = \"2s\"");
    let daemon = notifying(program, &[webhook(&world, "")]).start();
    daemon.wait_until_complete();

    world.faults(|faults| faults.deny_zones = vec![ZONE.into()]);
    assert_contains(
        &world.wait_for_slack("cannot read 1 source").concat(),
        "access denied",
    );
    daemon.wait_for_polls();
    world.faults(|faults| faults.deny_zones.clear());
    world.wait_for_slack("no longer failing to read 1 source");

    world.write(
        ".main.tfstate.lock.info",
        r#"{"ID": "1", "Who": "ci@runner"}"#,
    );
    assert_contains(
        &world.wait_for_slack("found 1 stuck lock").concat(),
        "ci@runner",
    );
    std::fs::remove_file(world.path(".main.tfstate.lock.info")).unwrap();
    let wanted = [
        "trouble_began blind",
        "trouble_ended blind",
        "trouble_began stuck_lock",
        "trouble_ended stuck_lock",
    ];
    assert_eq!(wait_to_hear(&world, wanted[3]), wanted);
}

#[test]
fn alertmanager_is_told_again_and_again_and_an_alert_that_changes_or_clears_is_ended() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "192.0.2.1").ttl(7));
    let _daemon = notifying(world.serve(&[MAIN]), &[alertmanager(&world)]).start();
    let alert = &wait_for_firing(&world, &["warning"])[0];
    assert_eq!(alert["labels"]["alertname"], "ZonedriftFinding");
    assert_eq!(alert["annotations"]["actual"], "ttl: 7");
    eventually("a later end", || {
        let again = &wait_for_firing(&world, &["warning"])[0];
        (again["endsAt"] != alert["endsAt"])
            .then_some(())
            .ok_or(again.to_string())
    });

    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    wait_for_firing(&world, &["critical"]);
    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    wait_for_firing(&world, &[]);
}

#[test]
fn a_flood_of_long_values_is_one_message_that_slack_accepts() {
    let world = World::example();
    for index in 0..400 {
        let name = format!("{}.n{index}.example.com", vec!["a".repeat(60); 3].join("."));
        world.edit_record(Record::new(&name, "TXT", &"<&>".repeat(80)));
    }
    let _daemon = world.serve(&[MAIN]).start();
    let [digest] = &world.wait_for_slack("existing")[..] else {
        panic!("not one message")
    };
    assert_contains(digest, "found 400 existing findings");
    let shown = digest.matches("*unmanaged*").count();
    assert_contains(digest, &format!("And {} more.", 400 - shown));
    assert!(
        shown > 1 && digest.len() < 13_000,
        "{shown} findings in {} bytes",
        digest.len()
    );
}

#[test]
fn a_message_whose_blocks_are_refused_is_sent_again_as_text() {
    let world = World::example();
    world.faults(|faults| faults.slack_refuses_blocks = true);
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let _daemon = world.serve(&[MAIN]).start();
    assert_lacks(&world.wait_for_slack("www.example.com").concat(), "blocks");
    world.faults(|faults| faults.slack_refuses_blocks = false);
    assert_contains(&world.flush_slack()[1], "blocks");
}

#[test]
fn notify_test_tries_each_destination_and_fails_if_one_does() {
    let world = World::empty();
    let test = || {
        let program = world
            .zonedrift("notify")
            .args(["test"])
            .env("SLACK_WEBHOOK_URL", world.cloud.slack_url());
        notifying(program, &[webhook(&world, ""), alertmanager(&world)])
    };
    assert_eq!(
        test().run().exits(0).stdout,
        "webhook: sent\nalertmanager: sent\nslack: sent\n"
    );
    assert_eq!(
        world.cloud.webhook_deliveries()[0].json()["type"],
        "zonedrift.test"
    );
    assert_eq!(
        world.cloud.alertmanager_firing()[0]["labels"]["alertname"],
        "ZonedriftTest"
    );
    assert_contains(&world.slack()[0], "This is a test");

    world.faults(|faults| faults.slack = Some(ReceiverFault::Revoked));
    assert_contains(
        &test().run().exits(2).stdout,
        "slack: FAILED: HTTP 404 no_service",
    );
    assert_eq!(
        test().args(["webhook"]).run().exits(0).stdout,
        "webhook: sent\n"
    );
    assert_contains(
        &test().args(["pager"]).run().exits(2).stderr,
        "no destination is named `pager`",
    );
}

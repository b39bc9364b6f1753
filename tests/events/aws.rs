//! Events from SQS.

use serde_json::{Value, json};
use zonedrift_fakecloud::Service;

use super::{QUEUE, requests, wait_until_received, with_queue, without_polls};
use crate::support::events::{object_created, record_change, route53_call};
use crate::support::{
    Certificate, MAIN, Record, World, ZONE, Zone, assert_contains, items, state_of, text,
};

const WWW: &str = "www.example.com";
const LISTING: &str = "ListResourceRecordSets";

/// Four pages of records, and `www`.
fn large_zone() -> Zone {
    let host = |number| Record::a(&format!("host{number}.example.com"), "192.0.2.9");
    (0..1000).map(host).fold(World::example_zone(), Zone::with)
}

fn large_world() -> World {
    let world = World::empty();
    world.apply(MAIN, &[&large_zone()]);
    world
}

#[test]
fn one_changed_record_costs_two_requests_and_the_first_alert_says_who_did_it() {
    let world = large_world();
    let serve = without_polls(&world, &[MAIN])
        .env("HOOK", world.cloud.webhook_url())
        .env("KEY", "A".repeat(32));
    let hook = r#"{ type = "webhook", url.env = "HOOK", signing_secret.env = "KEY" }"#;
    let daemon = with_queue(
        &world,
        serve.config(&format!(r#"notify = [{{ type = "slack" }}, {hook}]"#)),
    );
    let before = requests(&world, LISTING);

    world.edit_and_announce("alice", ZONE, &Record::a(WWW, "203.0.113.7"));
    let messages = world.wait_for_slack(WWW);
    assert_contains(
        &messages[0],
        "Changed by `arn:aws:iam::123456789012:user/alice at ",
    );
    assert_eq!(requests(&world, LISTING) - before, 2);
    let page = daemon.wait_for_findings("open", &["changed www.example.com"]);
    assert_contains(
        text(&page["items"][0]["attribution"]["actor"]),
        "user/alice",
    );
    let delivery = crate::support::eventually("a webhook", || {
        world
            .cloud
            .webhook_deliveries()
            .pop()
            .ok_or_else(String::new)
    });
    let body: Value = serde_json::from_str(&delivery.body).unwrap();
    assert_eq!(
        body["data"]["alerts"][0]["finding"]["attribution"],
        page["items"][0]["attribution"]
    );

    let change = &daemon.api("records/changes")["items"][0];
    assert_eq!(
        [&change["after"]["records"], &change["unannounced"]],
        [&json!(["203.0.113.7"]), &json!(false)]
    );
    assert_eq!(daemon.api(&format!("zones/{ZONE}"))["live_records"], 1005);

    world.edit_and_announce("bob", ZONE, &Record::a(WWW, "192.0.2.1"));
    daemon.wait_for_findings("resolved", &["changed www.example.com"]);
    assert_eq!(requests(&world, LISTING) - before, 4);
}

#[test]
fn a_deleted_wildcard_and_a_new_weighted_record_are_read_by_name() {
    let world = World::empty();
    let (wildcard, blue) = (
        Record::a(r"\052.example.com", "192.0.2.2"),
        Record::a("api.example.com", "192.0.2.3"),
    );
    let weighted = (0..5).map(|number| blue.clone().weighted(&format!("set{number}"), 1));
    world.apply(
        MAIN,
        &[&weighted.fold(large_zone().with(wildcard.clone()), Zone::with)],
    );
    let daemon = with_queue(&world, without_polls(&world, &[MAIN]));

    // A name's record sets can span pages.
    world.faults(|faults| faults.page_size = Some(2));
    world.delete_record(r"\052.example.com.", "A");
    world.send_to_sqs(&record_change(
        "alice",
        ZONE,
        "DELETE",
        &Record::a("*.EXAMPLE.com", "192.0.2.2").live(),
    ));
    world.send_to_sqs(&record_change("alice", ZONE, "UPSERT", &blue.live()));
    let page = daemon.wait_for_findings("open", &["missing *.example.com"]);
    assert_contains(
        text(&page["items"][0]["attribution"]["actor"]),
        "user/alice",
    );
    assert_eq!(daemon.api("records/changes")["total"], 1);

    world.faults(|faults| faults.page_size = None);
    world.edit_and_announce("alice", ZONE, &blue.weighted("test", 9));
    daemon.wait_for_findings(
        "open",
        &["missing *.example.com", "unmanaged api.example.com"],
    );
}

#[test]
fn an_event_is_not_believed_and_names_nobody_unless_the_read_agrees() {
    let world = large_world();
    let daemon = with_queue(&world, without_polls(&world, &[MAIN]));
    let claim = |user, name, address| {
        world.send_to_sqs(&record_change(
            user,
            ZONE,
            "UPSERT",
            &Record::a(name, address).live(),
        ));
    };
    claim("mallory", "mail.example.com", "203.0.113.1");
    claim("mallory", "elsewhere.example.net", "203.0.113.1");
    world.send_to_sqs(&record_change(
        "mallory",
        "Z0UNWATCHED",
        "UPSERT",
        &Record::a(WWW, "203.0.113.1").live(),
    ));
    let too_long = Record::a(&"a".repeat(70), "203.0.113.1");
    world.send_to_sqs(&record_change(
        "mallory",
        "Z0\0",
        "UPSERT",
        &too_long.live(),
    ));
    for body in ["", "{", "[]", r#"{"source": "aws.route53", "detail": 7}"#] {
        world.cloud.send_event(Service::Sqs, body.into());
    }
    world.send_to_sqs(&route53_call(
        "zonedrift",
        LISTING,
        json!({"hostedZoneId": ZONE}),
    ));
    wait_until_received(&world);

    // Bob's later write is live, and its event was lost.
    world.edit_record(Record::a(WWW, "203.0.113.8"));
    claim("alice", WWW, "203.0.113.7");
    let page = daemon.wait_for_findings("open", &["changed www.example.com"]);
    assert_eq!(page["items"][0]["attribution"], Value::Null);
    assert_eq!(daemon.api("findings")["total"], 1);
    let received = |outcome| {
        daemon.metric(&format!(
            r#"queue_messages_total{{source="{QUEUE}",outcome="{outcome}"}}"#
        ))
    };
    assert_eq!(
        ["malformed", "ignored", "used"].map(received),
        [3.0, 2.0, 5.0]
    );
}

#[test]
fn a_storm_is_merged_into_listings() {
    let world = large_world();
    let daemon = with_queue(&world, without_polls(&world, &[MAIN]));
    let before = requests(&world, LISTING);
    let host = |number| Record::a(&format!("host{number}.example.com"), "203.0.113.7");
    world
        .cloud
        .edit(|estate| (0..300).for_each(|number| estate.upsert_record(ZONE, host(number).live())));
    for number in (0..300).chain(0..300) {
        world.send_to_sqs(&record_change(
            "script",
            ZONE,
            "UPSERT",
            &host(number).live(),
        ));
    }
    daemon.wait_for("300 findings", "findings?status=open", |page| {
        page["total"] == 300
    });
    wait_until_received(&world);
    let used = requests(&world, LISTING) - before;
    assert!(used < 100, "600 events took {used} requests");
}

#[test]
fn an_event_without_its_parameters_has_every_zone_read() {
    let world = World::example();
    let daemon = with_queue(&world, without_polls(&world, &[MAIN]));
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    world.send_to_sqs(&route53_call(
        "script",
        "ChangeResourceRecordSets",
        Value::Null,
    ));
    daemon.wait_for_findings("open", &["changed www.example.com"]);
    assert_eq!(
        daemon.api("records/changes")["items"][0]["unannounced"],
        false
    );
}

#[test]
fn a_deleted_zone_and_a_certificate_are_read_after_their_events() {
    let world = World::empty();
    world.apply(
        MAIN,
        &[
            &Zone::new(ZONE, "example.com"),
            &Certificate {
                region: "eu-west-1",
            },
        ],
    );
    let daemon = with_queue(&world, without_polls(&world, &[MAIN]));
    let arn = world.cloud.estate().acm[0]["CertificateArn"].clone();
    world
        .cloud
        .edit(|estate| estate.acm[0]["Status"] = "REVOKED".into());
    world.send_to_sqs(&json!({"source": "aws.acm", "detail-type": "ACM Certificate Revoked", "resources": [arn], "detail": {}}));
    daemon.wait_for_findings("open", &["cert_status app.example.com"]);

    world.delete_zone(ZONE);
    world.send_to_sqs(&route53_call(
        "alice",
        "DeleteHostedZone",
        json!({"id": format!("/hostedzone/{ZONE}")}),
    ));
    daemon.wait_for_findings(
        "open",
        &["cert_status app.example.com", "missing example.com"],
    );
}

#[test]
fn an_applys_own_events_page_nobody() {
    let (world, object) = (World::empty(), "states/env:/my prod/dns.tfstate");
    let zone = |address| Zone::new(ZONE, "example.com").with(Record::a(WWW, address));
    world.apply(MAIN, &[&zone("192.0.2.1")]);
    world.upload(object, &world.read(MAIN));
    let daemon = with_queue(&world, without_polls(&world, &["s3://states/**/*.tfstate"]));

    world.upload(&format!("{object}.tflock"), r#"{"ID": "apply"}"#);
    world.edit_and_announce("terraform", ZONE, &Record::a(WWW, "192.0.2.2"));
    daemon.wait_for("the lock", "sources?q=prod", |page| {
        page["items"][0]["locked"] == true
    });
    daemon.wait_for_findings("pending", &["changed www.example.com"]);

    world.upload(object, &state_of(&[&zone("192.0.2.2")]));
    world
        .cloud
        .edit(|estate| drop(estate.objects.remove(&format!("{object}.tflock"))));
    let notification =
        json!({"bucket": {"name": "states"}, "object": {"key": "env%3A/my+prod/dns.tfstate"}});
    world.send_to_sqs(&json!({"Records": [{"s3": notification}]}));
    daemon.wait_for("no finding", "findings", |page| page["total"] == 0);

    // A new state is found through its pattern.
    world.upload("states/new.tfstate", &state_of(&[]));
    world.send_to_sqs(&object_created("states/new.tfstate"));
    daemon.wait_for("the new state", "sources?q=new.tfstate", |page| {
        page["items"][0]["healthy"] == true
    });
    world.edit_and_announce("alice", ZONE, &Record::a("marker.example.com", "192.0.2.3"));
    assert_eq!(world.wait_for_slack("marker.example.com").len(), 1);
}

#[test]
fn a_change_that_no_event_announced_is_counted_until_one_does() {
    let world = World::example();
    let daemon = with_queue(&world, world.serve(&[MAIN]));
    daemon.wait_for_polls();
    let record = Record::a(WWW, "203.0.113.7");
    let event = record_change("alice", ZONE, "UPSERT", &record.live());
    world.edit_record(record);
    let count = |wanted: i64| {
        daemon.wait_for("a count", "sources?q=sqs", |page| {
            page["items"][0]["unannounced_changes"] == wanted
        })
    };
    count(1);
    assert_contains(
        &daemon.get("/sources").body,
        "No event announced 1 change in the last day",
    );
    assert_contains(&daemon.get("/changes").body, "No event announced it.");
    assert_eq!(
        daemon.metric(&format!(
            r#"unannounced_changes{{source="{QUEUE}",kind="event_queue"}}"#
        )),
        1.0
    );

    world.send_to_sqs(&event);
    count(0);
    assert_contains(
        text(&daemon.api("records/changes")["items"][0]["attribution"]["actor"]),
        "user/alice",
    );
}

#[test]
fn a_queue_that_cannot_be_read_is_alerted_and_the_findings_stay_complete() {
    let world = World::example();
    let daemon = with_queue(&world, world.serve(&[MAIN]).config(r#"blind_after = "1s""#));
    world.faults(|faults| faults.deny_actions = vec!["sqs:ReceiveMessage".into()]);
    assert_contains(
        &world.wait_for_slack("grant sqs:ReceiveMessage").concat(),
        "Polls go on",
    );
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    daemon.wait_for_findings("open", &["changed www.example.com"]);
    daemon.wait_until_complete();
    let sources = daemon.api("sources");
    assert_eq!(
        Vec::from_iter(
            items(&sources["items"])
                .iter()
                .filter(|each| each["healthy"] == false)
                .map(|each| text(&each["id"]))
        ),
        [QUEUE]
    );
    assert_contains(
        &daemon.get("/").body,
        "Polls go on, but events cannot be received",
    );

    world.faults(|faults| faults.deny_actions.clear());
    world.wait_for_slack("no longer failing");
}

#[test]
fn check_tries_the_queue_and_a_wrong_url_is_named() {
    let world = World::example();
    let check = |url: &str| {
        world
            .zonedrift("check")
            .args(["--from", MAIN])
            .env("ZONEDRIFT_EVENTS_QUEUE_URL", url)
            .run()
    };
    assert_contains(
        &check(&world.cloud.queue_url()).exits(0).stdout,
        "the queue can be read; what fills it is not checked",
    );
    assert_contains(
        &check(&format!("{}-2", world.cloud.queue_url()))
            .exits(2)
            .stdout,
        "no such queue",
    );
    assert_contains(
        &check("arn:aws:sqs:us-east-1:123456789012:events")
            .exits(2)
            .stderr,
        "ZONEDRIFT_EVENTS_QUEUE_URL must be a queue's URL",
    );
}

//! Who changed a record, from audit logs in the shape that the clouds give them.

use axum::http::header::DATE;
use axum::http::{HeaderMap, HeaderValue};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use zonedrift_fakecloud::Service;

use crate::support::{
    GoogleZone, MAIN, Record, Scripted, World, ZONE, assert_contains, assert_lacks, items, text,
};

const LIVE: &str = "203.0.113.7";

fn ago(minutes: i64) -> String {
    (Timestamp::now() - SignedDuration::from_mins(minutes)).to_string()
}

fn arn(user: &str) -> String {
    format!("arn:aws:iam::123456789012:user/{user}")
}

fn upsert(user: &str, minutes_ago: i64, address: &str) -> Value {
    let set = json!({"name": "WWW.example.com", "type": "A", "tTL": 300, "resourceRecords": [{"value": address}]});
    json!({
        "eventID": format!("{user}-{minutes_ago}"),
        "eventName": "ChangeResourceRecordSets",
        "eventTime": ago(minutes_ago),
        "awsRegion": "us-east-1",
        "userIdentity": {"arn": arn(user)},
        "sourceIPAddress": "198.51.100.9",
        "userAgent": "aws-cli/2",
        "requestParameters": {
            "hostedZoneId": format!("/hostedzone/{ZONE}"),
            "changeBatch": {"changes": [{"action": "UPSERT", "resourceRecordSet": set}]},
        },
    })
}

fn with(mut event: Value, pointer: &str, value: Value) -> Value {
    *event.pointer_mut(pointer).expect("a member to replace") = value;
    event
}

fn drifted(events: Vec<Value>) -> World {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", LIVE));
    world.cloud.edit(|estate| estate.cloudtrail = events);
    world
}

fn attribution(world: &World) -> Value {
    let scan = world
        .scan(&[MAIN])
        .args(["--attribution"])
        .env("AWS_REGION", "eu-west-1");
    scan.json().exits(1).report()["findings"][0]["attribution"].clone()
}

#[test]
fn only_an_entry_that_accounts_for_the_live_value_names_anybody() {
    let mut denied = upsert("denied", 5, LIVE);
    denied["errorCode"] = "AccessDenied".into();
    let elsewhere = with(
        upsert("twin", 5, LIVE),
        "/requestParameters/hostedZoneId",
        "Z0PRIVATE".into(),
    );
    let omitted = with(
        upsert("bulk", 5, LIVE),
        "/requestParameters",
        json!({"omitted": true}),
    );
    let tied = upsert("oncall", 10, LIVE);
    let rival = with(tied.clone(), "/userIdentity/arn", arn("rival").into());
    for (events, culprit) in [
        (
            vec![
                upsert("earlier", 20, LIVE),
                upsert("oncall", 10, LIVE),
                denied,
                elsewhere,
            ],
            Some("oncall"),
        ),
        (vec![], None),
        // The change that was seen has not reached the log yet.
        (
            vec![
                upsert("earlier", 20, LIVE),
                upsert("terraform", 10, "192.0.2.1"),
            ],
            None,
        ),
        (vec![upsert("oncall", 10, LIVE), omitted], None),
        (vec![tied, rival], None),
    ] {
        let answer = attribution(&drifted(events));
        assert_eq!(answer["actor"], json!(culprit.map(arn)), "{answer}");
        assert_eq!(
            answer["status"],
            if culprit.is_some() {
                "found"
            } else {
                "unknown"
            }
        );
    }
}

#[test]
fn a_change_that_entries_do_not_show_names_nobody() {
    let world = World::example();
    let mut set = Record::a("www.example.com", "192.0.2.1").live();
    set["Failover"] = "PRIMARY".into();
    world.cloud.edit(|estate| {
        estate.upsert_record(ZONE, set);
        estate.cloudtrail = vec![upsert("terraform", 10, "192.0.2.1")];
    });
    assert_contains(text(&attribution(&world)["reason"]), "routing policy");
}

#[test]
fn a_log_is_read_once_for_all_findings_only_as_far_as_needed_and_only_on_request() {
    let deletion = with(
        upsert("cleaner", 30, "192.0.2.25"),
        "/requestParameters/changeBatch/changes/0/action",
        "DELETE".into(),
    );
    let deletion = with(
        deletion,
        "/requestParameters/changeBatch/changes/0/resourceRecordSet/name",
        "mail.example.com.".into(),
    );
    let world = drifted(vec![
        upsert("oncall", 10, LIVE),
        deletion,
        upsert("earlier", 40, LIVE),
    ]);
    world.delete_record("mail.example.com", "A");
    assert_lacks(&world.scan(&[MAIN]).json().stdout, "attribution");
    assert_eq!(world.cloud.requests(Service::CloudTrail), 0);

    world.faults(|faults| faults.page_size = Some(1));
    let report = world.scan(&[MAIN]).args(["--attribution"]).run().stdout;
    ["cleaner", "oncall"]
        .iter()
        .for_each(|user| assert_contains(&report, &format!("Changed by {} at ", arn(user))));
    assert_eq!(world.cloud.requests(Service::CloudTrail), 2);
}

#[test]
fn a_denied_log_is_unknown_and_spoils_no_scan() {
    let world = drifted(vec![upsert("oncall", 10, LIVE)]);
    world.faults(|faults| faults.deny_actions = vec!["cloudtrail:LookupEvents".into()]);
    assert_contains(
        text(&attribution(&world)["reason"]),
        "grant cloudtrail:LookupEvents",
    );
}

#[test]
fn cloud_audit_logs_name_the_principal() {
    let world = World::empty();
    world.apply(MAIN, &[&GoogleZone { project: "acme" }]);
    let set = |address| json!([{"name": "www.example.org.", "type": "A", "ttl": 300, "rrdata": [address]}]);
    let entry = |principal: &str, minutes, status| {
        json!({
            "insertId": principal,
            "timestamp": ago(minutes),
            "resource": {"type": "dns_managed_zone", "labels": {"project_id": "acme", "zone_name": "public"}},
            "protoPayload": {
                "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
                "methodName": "dns.changes.create",
                "status": status,
                "authenticationInfo": {"principalEmail": principal},
                "requestMetadata": {"callerIp": "198.51.100.9"},
                "request": {"change": {"additions": set(LIVE), "deletions": set("192.0.2.1")}},
            },
        })
    };
    world.cloud.edit(|estate| {
        estate.cloud_dns[0]["rrsets"][2]["rrdatas"] = json!([LIVE]);
        estate.audit_log = vec![
            entry("oncall@example.org", 10, json!({})),
            entry("denied@example.org", 5, json!({"code": 7})),
        ];
    });
    let answer = attribution(&world);
    assert_eq!(
        [&answer["actor"], &answer["source_ip"]],
        ["oncall@example.org", "198.51.100.9"]
    );
}

#[test]
fn the_alert_goes_first_and_the_name_follows_when_the_log_has_caught_up() {
    let world = drifted(Vec::new());
    let daemon = world
        .serve(&[MAIN])
        .args(["--attribution"])
        .config(r#"attribution_delay = "4s""#)
        .start();
    world.wait_for_slack("www.example.com");
    let has = |member: &'static str| {
        move |page: &Value| !page["items"][0]["attribution"][member].is_null()
    };
    let asked = daemon.wait_for("a first try", "findings", has("reason"));
    assert_eq!(asked["items"][0]["attribution"]["status"], "pending");

    world
        .cloud
        .edit(|estate| estate.cloudtrail = vec![upsert("<!channel>", 1, LIVE)]);
    let id =
        text(&daemon.wait_for("a name", "findings", has("actor"))["items"][0]["id"]).to_owned();
    assert_contains(
        &world.wait_for_slack("found who changed 1 record").concat(),
        "user/&lt;!channel&gt; at ",
    );
    assert_contains(
        &daemon.get(&format!("/findings/{id}")).body,
        "user/&#60;!channel&#62; at ",
    );
    let history = daemon.api(&format!("findings/{id}"));
    assert_eq!(
        Vec::from_iter(
            items(&history["history"])
                .iter()
                .map(|each| text(&each["event"]))
        ),
        ["opened", "attributed"]
    );

    // Another value is another's doing.
    world.edit_record(Record::a("www.example.com", "203.0.113.8"));
    let updated = daemon.wait_for("the new value", "findings", |page| {
        page["items"][0]["fields"][0]["actual"][0] == "203.0.113.8"
    });
    assert_eq!(updated["items"][0]["attribution"]["actor"], Value::Null);

    // The record's history names the caller beside the change that they made, and no other.
    world.edit_record(Record::a("www.example.com", "203.0.113.9"));
    world
        .cloud
        .edit(|estate| estate.cloudtrail = vec![upsert("alice", 0, "203.0.113.9")]);
    let changes = daemon.wait_for(
        "a name in the history",
        "records/changes?name=www.example.com",
        has("actor"),
    );
    assert_contains(
        text(&changes["items"][0]["attribution"]["actor"]),
        "user/alice",
    );
    assert_eq!(changes["items"][1]["attribution"], Value::Null);
}

#[test]
fn the_daemon_gives_up_and_says_unknown() {
    let world = drifted(Vec::new());
    let daemon = world
        .serve(&[MAIN])
        .config("attribution = true\nattribution_delay = \"0s\"")
        .start();
    daemon.wait_for("unknown", "findings", |page| {
        page["items"][0]["attribution"]["status"] == "unknown"
    });
    daemon.wait_for_polls();
    assert_eq!(
        (
            world.cloud.requests(Service::CloudTrail),
            world.slack().len()
        ),
        (6, 1)
    );
}

#[test]
fn a_request_to_cloudtrail_is_signed_again_with_its_time_if_our_clock_is_wrong() {
    let date = HeaderValue::from_static("Sat, 01 Jan 2000 12:00:00 GMT");
    let error =
        json!({"__type": "InvalidSignatureException", "message": "Signature not yet current"});
    let cloudtrail = Scripted::with_headers(400, HeaderMap::from_iter([(DATE, date)]), error);
    let world = drifted(Vec::new());
    let scan = world.scan(&[MAIN]).args(["--attribution"]);
    scan.env("AWS_ENDPOINT_URL_CLOUDTRAIL", &cloudtrail.url)
        .json()
        .exits(1);
    assert_contains(
        &cloudtrail.last_header("x-amz-date").unwrap(),
        "20000101T12",
    );
}

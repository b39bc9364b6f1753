use reqwest::Method;
use serde_json::{Value, json};

use crate::client::{Harness, Reply, send};

fn record(name: &str, identifier: Option<&str>) -> Value {
    json!({"Name": name, "Type": "A", "SetIdentifier": identifier, "TTL": 60})
}

async fn start(records: Vec<Value>, faults: Value) -> Harness {
    Harness::start(json!({
        "route53": [
            {"Id": "Z2", "Name": "internal.", "PrivateZone": true, "VPCs": [{"VPCId": "vpc-1"}]},
            {"Id": "/hostedzone/Z1", "Name": "example.com.", "NameServers": ["ns1.example.net"],
             "Tags": {"team": "<a&b>"}, "RecordSets": records},
        ],
        "health_checks": [
            {"Id": "h1", "HealthCheckConfig": {"Regions": ["us-west-1"]}, "Tags": {"Name": "web"}},
        ],
        "faults": faults,
        "expect": "other keys of a conformance case are ignored",
    }))
    .await
}

async fn tags(harness: &Harness, kind: &str, ids: &[&str]) -> Reply {
    let body: String = ids
        .iter()
        .map(|id| format!("<ResourceId>{id}</ResourceId>"))
        .collect();
    let path = format!("2013-04-01/tags/{kind}");
    send(
        harness
            .aws("us-east-1/route53", Method::POST, &path)
            .body(body),
    )
    .await
}

#[tokio::test]
async fn records_are_ordered_by_reversed_name() {
    let ordered = ["x.", r"\052.x.", "a-b.x.", "a.x.", "z.a.x.", "b.x."];
    let harness = start(
        ordered
            .iter()
            .rev()
            .map(|name| record(name, None))
            .collect(),
        json!({}),
    )
    .await;
    assert_eq!(
        send(harness.route53("hostedzone/Z1/rrset"))
            .await
            .elements("Name"),
        ordered
    );

    let from_absent_name = send(harness.route53("hostedzone/Z1/rrset?name=AA.x")).await;
    assert_eq!(from_absent_name.elements("Name"), ["b.x."]);
}

#[tokio::test]
async fn a_page_can_end_between_siblings() {
    let siblings = ["green", "blue"].map(|identifier| record("w.x.", Some(identifier)));
    let harness = start(siblings.into(), json!({"page_size": 1})).await;
    let first = send(harness.route53("hostedzone/Z1/rrset")).await;
    assert_eq!(first.elements("SetIdentifier"), ["blue"]);
    let cursor = ["NextRecordName", "NextRecordType", "NextRecordIdentifier"];
    assert_eq!(
        cursor.map(|part| first.elements(part).concat()),
        ["w.x.", "A", "green"]
    );

    let second = || send(harness.route53("hostedzone/Z1/rrset?name=w.x.&type=A&identifier=green"));
    assert_eq!(second().await.elements("SetIdentifier"), ["green"]);
    assert_eq!(second().await.elements("IsTruncated"), ["false"]);

    harness
        .cloud
        .edit(|estate| estate.faults.repeat_cursor = true);
    assert_eq!(second().await.elements("NextRecordIdentifier"), ["green"]);

    harness
        .cloud
        .edit(|estate| estate.faults.fail_later_pages = true);
    second().await.assert_error(500, "InternalFailure");
    assert_eq!(
        send(harness.route53("hostedzone/Z1/rrset")).await.status,
        200
    );
}

#[tokio::test]
async fn pages_hold_100_records_by_default_and_300_at_most() {
    let records = (0..400).map(|n| record(&format!("h{n}.x."), None));
    let harness = start(records.collect(), json!({})).await;
    for (query, size) in [("", 100), ("maxitems=7", 7), ("maxitems=1000", 300)] {
        let page = send(harness.route53(&format!("hostedzone/Z1/rrset?{query}"))).await;
        assert_eq!(page.elements("Name").len(), size, "{query}");
    }
}

#[tokio::test]
async fn edits_show_in_the_next_listing() {
    let records = [
        ("w.x.", "blue"),
        ("w.x.", "green"),
        ("old.x.", "a"),
        ("old.x.", "b"),
    ];
    let harness = start(
        records.map(|(name, id)| record(name, Some(id))).into(),
        json!({}),
    )
    .await;
    harness.cloud.edit(|estate| {
        let green = json!({"Name": "w.x.", "Type": "A", "SetIdentifier": "green", "TTL": 5});
        estate.upsert_record("Z1", green);
        estate.upsert_record("Z1", record("new.x.", None));
        estate.delete_record("Z1", "OLD.x", "A");
        estate.delete_record("Z1", "w.x.", "TXT");
    });
    let listing = send(harness.route53("hostedzone/Z1/rrset")).await;
    assert_eq!(listing.elements("Name"), ["new.x.", "w.x.", "w.x."]);
    assert_eq!(listing.elements("TTL"), ["60", "60", "5"]);
}

#[tokio::test]
async fn zones_and_health_checks_are_listed_and_described() {
    let harness = start(vec![], json!({"page_size": 1})).await;
    for (path, element, expected) in [
        ("hostedzone", "Id", "/hostedzone/Z1"),
        ("hostedzone", "NextMarker", "Z2"),
        ("hostedzone?marker=Z2", "Id", "/hostedzone/Z2"),
        ("hostedzone?marker=Z2", "IsTruncated", "false"),
        ("hostedzone/Z1", "NameServer", "ns1.example.net"),
        ("hostedzone/Z2", "VPC", "<VPCId>vpc-1</VPCId>"),
        ("healthcheck", "Id", "h1"),
        ("healthcheck/h1", "Region", "us-west-1"),
        ("tags/hostedzone/Z1", "Value", "&lt;a&amp;b&gt;"),
        ("tags/healthcheck/h1", "Value", "web"),
    ] {
        assert_eq!(
            send(harness.route53(path)).await.elements(element),
            [expected],
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_batch_of_tags_succeeds_or_fails_whole() {
    let harness = start(vec![], json!({})).await;
    assert_eq!(
        tags(&harness, "hostedzone", &["Z1", "Z2"])
            .await
            .elements("ResourceId"),
        ["Z1", "Z2"]
    );
    assert_eq!(
        tags(&harness, "healthcheck", &["h1"]).await.elements("Key"),
        ["Name"]
    );
    tags(&harness, "hostedzone", &["Z1", "Z9"])
        .await
        .assert_error(404, "NoSuchHostedZone");
    tags(&harness, "hostedzone", &["Z1"; 11])
        .await
        .assert_error(400, "InvalidInput");

    harness
        .cloud
        .edit(|estate| estate.faults.deny_zones = vec!["Z2".into()]);
    tags(&harness, "hostedzone", &["Z1", "Z2"])
        .await
        .assert_error(403, "AccessDenied");
}

#[tokio::test]
async fn refusals_carry_route53_codes() {
    let faults = json!({"deny_zones": ["Z2"], "deny_actions": ["route53:ListTagsForResource"]});
    let harness = start(vec![], faults).await;
    for (path, status, code) in [
        ("hostedzone/Z9", 404, "NoSuchHostedZone"),
        ("hostedzone/Z9/rrset", 404, "NoSuchHostedZone"),
        ("healthcheck/h9", 404, "NoSuchHealthCheck"),
        ("hostedzone/Z2", 403, "AccessDenied"),
        ("hostedzone/Z2/rrset", 403, "AccessDenied"),
        ("tags/healthcheck/h9", 403, "AccessDenied"),
        ("hostedzone/Z1/rrset?type=A", 400, "InvalidInput"),
        ("hostedzone/Z1/rrset?maxitems=many", 400, "InvalidInput"),
        ("hostedzone/Z1/limit", 400, "InvalidInput"),
    ] {
        assert_eq!(
            send(harness.route53(path)).await.error(),
            (status, code.into()),
            "{path}"
        );
    }
}

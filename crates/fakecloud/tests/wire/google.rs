use serde_json::json;

use crate::client::{Harness, send};

const ZONE: &str = "dns/v1/projects/p/managedZones/main";
const RECORDS: &str = "dns/v1/projects/p/managedZones/42/rrsets";
const SSL: &str = "compute/v1/projects/p/global/sslCertificates/web";
const CERTIFICATE: &str = "v1/projects/123/locations/global/certificates/web";
const AUTHORIZATION: &str = "v1/projects/p/locations/global/dnsAuthorizations/web";

async fn start() -> Harness {
    let rrsets = ["a.", "b.", "c."].map(|name| json!({"name": name}));
    Harness::start(json!({
        "cloud_dns": [{"project": "p", "name": "main", "id": "42", "rrsets": rrsets}],
        "compute_ssl": [
            {"project": "p", "name": "web", "region": "us-east1"},
            {"project": "p", "name": "web", "type": "MANAGED"},
        ],
        "certificate_manager": [{"name": CERTIFICATE.strip_prefix("v1/"), "expireTime": "+1h"}],
        "dns_authorizations": [{"name": AUTHORIZATION.strip_prefix("v1/"), "domain": "example.com"}],
        "faults": {"page_size": 2},
    }))
    .await
}

#[tokio::test]
async fn resources_come_in_their_apis_shape() {
    let harness = start().await;
    let get = async |path| send(harness.google(path)).await.json();
    assert_eq!(get(ZONE).await, json!({"name": "main", "id": "42"}));
    assert_eq!(get(SSL).await, json!({"name": "web", "type": "MANAGED"}));
    assert_eq!(get(AUTHORIZATION).await["domain"], "example.com");
    let expiry = get(CERTIFICATE).await["expireTime"]
        .as_str()
        .unwrap()
        .parse::<jiff::Timestamp>();
    assert!(expiry.unwrap() > jiff::Timestamp::now());
}

#[tokio::test]
async fn records_come_in_pages() {
    let harness = start().await;
    let list = |query| send(harness.google(&format!("{RECORDS}?$alt=json&pageSize=0&{query}")));
    let first = list("pageToken=").await.json();
    assert_eq!(first["rrsets"], json!([{"name": "a."}, {"name": "b."}]));
    assert_eq!(first["nextPageToken"], "2");
    let last = list("pageToken=2").await.json();
    assert_eq!(last["rrsets"], json!([{"name": "c."}]));
    assert_eq!(last.get("nextPageToken"), None);
    assert_eq!(list("maxResults=1").await.json()["nextPageToken"], "1");

    harness
        .cloud
        .edit(|estate| estate.faults.repeat_cursor = true);
    assert_eq!(list("pageToken=2").await.json()["nextPageToken"], "2");
    harness
        .cloud
        .edit(|estate| estate.faults.fail_later_pages = true);
    list("pageToken=2").await.assert_error(500, "internalError");
    assert_eq!(list("pageToken=").await.status, 200);
}

#[tokio::test]
async fn absent_is_told_from_denied() {
    let harness = start().await;
    for (path, project, permission) in [
        (ZONE, "p", "dns.managedZones.get"),
        (RECORDS, "p", "dns.resourceRecordSets.list"),
        (SSL, "p", "compute.sslCertificates.get"),
        (CERTIFICATE, "123", "certificatemanager.certs.get"),
        (
            AUTHORIZATION,
            "p",
            "certificatemanager.dnsauthorizations.get",
        ),
    ] {
        for faults in [
            json!({"deny_projects": [project]}),
            json!({"deny_actions": [permission]}),
        ] {
            harness
                .cloud
                .edit(|estate| estate.faults = serde_json::from_value(faults).unwrap());
            send(harness.google(path))
                .await
                .assert_error(403, "forbidden");
        }
        harness
            .cloud
            .edit(|estate| estate.faults.deny_actions.clear());
        let elsewhere = path.replace(&format!("/{project}/"), "/other/");
        send(harness.google(&elsewhere))
            .await
            .assert_error(404, "notFound");
    }
    harness
        .cloud
        .edit(|estate| estate.faults.deny_zones = vec!["main".into()]);
    send(harness.google(RECORDS))
        .await
        .assert_error(403, "forbidden");
}

#[tokio::test]
async fn a_request_needs_a_token_and_a_known_method() {
    let harness = start().await;
    let anonymous = harness.http.get(format!("{}/{ZONE}", harness.cloud.url()));
    send(anonymous).await.assert_error(401, "authError");
    send(harness.google(&format!("{ZONE}/changes")))
        .await
        .assert_error(400, "invalid");
}

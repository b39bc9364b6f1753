use serde_json::{Value, json};
use zonedrift_fakecloud::ReceiverFault::{Down, RateLimited, Revoked};

use crate::client::{Harness, Reply, send};

async fn post_alerts(harness: &Harness, alerts: &Value) -> Reply {
    let url = format!("{}/api/v2/alerts", harness.cloud.alertmanager_url());
    send(harness.http.post(url).json(alerts)).await
}

#[tokio::test]
async fn the_webhook_keeps_headers_and_the_exact_body() {
    let harness = Harness::start(json!({})).await;
    let post = harness
        .http
        .post(harness.cloud.webhook_url())
        .header("Webhook-Id", "msg_1");
    assert_eq!(send(post.body(r#"{"a":  1}"#)).await.status, 204);
    let [delivery] = &harness.cloud.webhook_deliveries()[..] else {
        panic!("one delivery")
    };
    assert_eq!(delivery.headers["webhook-id"], "msg_1");
    assert_eq!(
        (delivery.body.as_str(), delivery.json()),
        (r#"{"a":  1}"#, json!({"a": 1}))
    );
}

#[tokio::test]
async fn a_failing_receiver_accepts_nothing() {
    let harness = Harness::start(json!({})).await;
    let limited = RateLimited { retry_after: 7 };
    for (fault, statuses) in [
        (Down, [500, 500]),
        (Revoked, [410, 401]),
        (limited, [429, 429]),
    ] {
        harness
            .cloud
            .edit(|estate| estate.faults.webhook = Some(fault));
        harness
            .cloud
            .edit(|estate| estate.faults.alertmanager = Some(fault));
        let replies = [
            send(harness.http.post(harness.cloud.webhook_url())).await,
            post_alerts(&harness, &json!([{"labels": {"alertname": "a"}}])).await,
        ];
        for (reply, status) in replies.iter().zip(statuses) {
            assert_eq!(reply.status, status);
            let wait = reply
                .headers
                .get("retry-after")
                .map(|wait| wait.to_str().unwrap());
            assert_eq!(wait, (fault == limited).then_some("7"));
        }
    }
    assert_eq!(harness.cloud.webhook_attempts().len(), 3);
    assert!(harness.cloud.webhook_deliveries().is_empty());
    assert!(harness.cloud.alertmanager_alerts().is_empty());
}

#[tokio::test]
async fn an_alert_fires_until_its_labels_are_sent_with_a_past_end() {
    let harness = Harness::start(json!({})).await;
    let alert = |name, year| {
        let end = format!("{year}-01-01T00:00:00Z");
        json!({"labels": {"alertname": name}, "startsAt": "2001-01-01T00:00:00Z", "endsAt": end})
    };
    assert_eq!(
        post_alerts(&harness, &json!([alert("a", 2999), alert("b", 2999)]))
            .await
            .status,
        200
    );
    post_alerts(&harness, &json!([alert("a", 2002), alert("b", 2998)])).await;
    assert_eq!(harness.cloud.alertmanager_alerts().len(), 4);
    assert_eq!(harness.cloud.alertmanager_firing(), [alert("b", 2998)]);
}

#[tokio::test]
async fn an_invalid_alert_fails_the_batch_but_the_rest_is_kept() {
    let harness = Harness::start(json!({})).await;
    let valid = json!({"labels": {"alertname": "a"}});
    for invalid in [
        json!({"labels": {}}),
        json!({"labels": {"team-name": "a"}}),
        json!({"labels": {"a": "a"}, "annotations": {"count": 1}}),
        json!({"labels": {"a": "a"}, "startsAt": "2002-01-01T00:00:00Z", "endsAt": "2001-01-01T00:00:00Z"}),
    ] {
        assert_eq!(
            post_alerts(&harness, &json!([invalid, valid])).await.status,
            400,
            "{invalid}"
        );
    }
    assert_eq!(
        post_alerts(&harness, &valid).await.status,
        400,
        "not a list"
    );
    assert_eq!(harness.cloud.alertmanager_alerts(), vec![valid; 4]);
}

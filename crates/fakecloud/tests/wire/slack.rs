use serde_json::{Value, json};
use zonedrift_fakecloud::{Service, SlackFault};

use crate::client::{Harness, Reply, send};

async fn post(harness: &Harness, message: &Value) -> Reply {
    send(harness.http.post(harness.cloud.slack_url()).json(message)).await
}

/// Two bytes a character, since the limits count characters.
fn text(length: usize) -> Value {
    json!({"type": "plain_text", "text": "é".repeat(length)})
}

#[tokio::test]
async fn each_block_kit_limit_is_exact() {
    type Blocks = fn(usize) -> Value;
    let limits: [(usize, Blocks); 6] = [
        (50, |n| json!(vec![json!({"type": "divider"}); n])),
        (150, |n| json!([{"type": "header", "text": text(n)}])),
        (3000, |n| json!([{"type": "section", "text": text(n)}])),
        (
            10,
            |n| json!([{"type": "section", "fields": vec![text(1); n]}]),
        ),
        (2000, |n| json!([{"type": "section", "fields": [text(n)]}])),
        (
            10,
            |n| json!([{"type": "context", "elements": vec![text(1); n]}]),
        ),
    ];
    let harness = Harness::start(json!({})).await;
    for (limit, blocks) in limits {
        assert_eq!(
            post(&harness, &json!({"blocks": blocks(limit)})).await.body,
            "ok"
        );
        let excess = post(&harness, &json!({"blocks": blocks(limit + 1)})).await;
        assert_eq!(
            (excess.status, excess.body.as_str()),
            (400, "invalid_blocks"),
            "{limit}"
        );
    }
    let accepted = limits.map(|(limit, blocks)| json!({"blocks": blocks(limit)}));
    assert_eq!(harness.cloud.slack_messages(), accepted);
}

#[tokio::test]
async fn refused_messages_are_counted_but_not_kept() {
    let harness = Harness::start(json!({})).await;
    let hello = json!({"text": "hello"});
    let empty_section = json!({"blocks": [{"type": "section", "text": text(0)}]});
    for (fault, message, status, body) in [
        (None, &json!([]), 400, "invalid_payload"),
        (None, &json!({}), 400, "no_text"),
        (None, &empty_section, 400, "invalid_blocks"),
        (Some(SlackFault::Down), &hello, 500, "rollup_error"),
        (Some(SlackFault::Revoked), &hello, 404, "no_service"),
        (
            Some(SlackFault::RateLimited { retry_after: 7 }),
            &hello,
            429,
            "rate_limited",
        ),
    ] {
        harness.cloud.edit(|estate| estate.faults.slack = fault);
        let reply = post(&harness, message).await;
        assert_eq!((reply.status, reply.body.as_str()), (status, body));
    }
    assert_eq!(post(&harness, &hello).await.headers["retry-after"], "7");
    assert_eq!(harness.cloud.requests(Service::Slack), 7);
    assert!(harness.cloud.slack_messages().is_empty());
}

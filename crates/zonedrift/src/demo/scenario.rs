//! Repeatedly edits and restores a record in the demo, and prints what the simulated Slack
//! receives.

use std::convert::Infallible;
use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;
use zonedrift_fakecloud::FakeCloud;

use crate::print;

const ZONE: &str = "Z0DEMOEXAMPLECOM";
const STEP_SECONDS: u32 = 30;

/// The address that each step gives `mail.example.com`, and the step's description.
const STEPS: [(&str, &str); 2] = [
    (
        "203.0.113.66",
        "somebody edits mail.example.com in the console",
    ),
    ("192.0.2.25", "terraform apply restores mail.example.com"),
];

pub async fn run(cloud: &FakeCloud) -> Infallible {
    let mut shown = 0;
    loop {
        for (address, description) in STEPS {
            for _ in 0..STEP_SECONDS {
                sleep(Duration::from_secs(1)).await;
                for message in cloud.slack_messages().iter().skip(shown) {
                    let _ = print(&format!(
                        "[simulated Slack] {}\n",
                        message["text"].as_str().unwrap_or_default()
                    ));
                    shown += 1;
                }
            }
            let record = json!({
                "Name": "mail.example.com.",
                "Type": "A",
                "TTL": 300,
                "ResourceRecords": [{"Value": address}],
            });
            cloud.edit(|estate| estate.upsert_record(ZONE, record));
            let _ = print(&format!("[simulated cloud] {description}\n"));
        }
    }
}

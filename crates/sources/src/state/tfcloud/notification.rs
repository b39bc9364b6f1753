//! HCP Terraform's run notifications.

use serde_json::Value;
use zonedrift_model::Notice;

use super::prefix_at;
use crate::state::web;

/// The state that a finished run may have written, under each location that can name it.
pub fn run_notices(body: &Value) -> Vec<Notice> {
    let mut triggers = body["notifications"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|each| &each["trigger"]);
    let url = body["run_url"].as_str().and_then(|url| url.parse().ok());
    let Some(url) =
        url.filter(|_| triggers.any(|each| each == "run:completed" || each == "run:errored"))
    else {
        return Vec::new();
    };
    let by_name = body["organization_name"]
        .as_str()
        .zip(body["workspace_name"].as_str());
    let by_name = by_name.map(|(organization, name)| format!("{organization}/{name}"));
    let keys = by_name
        .as_deref()
        .into_iter()
        .chain(body["workspace_id"].as_str());
    keys.map(|key| Notice::State(prefix_at(web::host_of(&url)) + key))
        .collect()
}

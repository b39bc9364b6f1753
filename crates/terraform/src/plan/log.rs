//! Parses the log of a run: `-json` lines, plain text, or the mix of both that a CI job produces.

use serde_json::{Deserializer, Value};
use zonedrift_model::plan::{Plan, PlannedResource, RunErrorKind};

use super::{PlanError, run_error};

pub fn read(log: &str) -> Result<Plan, PlanError> {
    let (plan, is_stream) = parse(log);
    if !is_stream
        && plan
            .errors
            .iter()
            .all(|error| error.kind == RunErrorKind::Other)
    {
        return Err(PlanError::NotPlan);
    }
    Ok(plan)
}

/// Like [`read`], but does not fail if the text is not a run's log.
pub fn read_any(log: &str) -> Plan {
    parse(log).0
}

/// Also returns whether any line is `-json` output.
fn parse(log: &str) -> (Plan, bool) {
    let mut plan = Plan::default();
    let mut text = String::new();
    let mut rest = log.trim_start();
    let mut is_stream = false;
    let mut has_summary = false;
    while !rest.is_empty() {
        // Do not parse line by line, since a tool may have pretty-printed a message.
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let message = rest.starts_with('{').then(|| values.next()?.ok()).flatten();
        let length = match message {
            Some(message) => {
                is_stream |= message.get("@level").is_some();
                match message["type"].as_str().unwrap_or_default() {
                    "planned_change" => plan.resources.extend(change(&message["change"])),
                    "resource_drift" => plan.drift.extend(change(&message["change"])),
                    "change_summary" => has_summary = true,
                    "diagnostic" => {
                        plan.errors
                            .extend(run_error::of_diagnostic(&message["diagnostic"]));
                    }
                    _ => {}
                }
                values.byte_offset()
            }
            None => {
                let line = rest.split_inclusive('\n').next().unwrap_or(rest);
                text.push_str(line);
                line.len()
            }
        };
        rest = rest.get(length..).unwrap_or_default().trim_start();
    }
    plan.errors.extend(run_error::in_plain_text(&text));
    (
        Plan {
            is_log: true,
            unfinished: !has_summary && plan.errors.is_empty(),
            ..plan
        },
        is_stream,
    )
}

fn change(change: &Value) -> Option<PlannedResource> {
    let actions = match change["action"].as_str()? {
        "noop" | "read" | "move" | "import" => return None,
        "replace" => vec!["delete", "create"],
        "remove" => vec!["forget"],
        action => vec![action],
    };
    let text = |field: &str| {
        change["resource"][field]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    };
    Some(PlannedResource {
        address: text("addr"),
        resource_type: text("resource_type"),
        actions: actions.into_iter().map(str::to_owned).collect(),
        ..PlannedResource::default()
    })
}

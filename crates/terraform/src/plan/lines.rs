//! Finds one-line JSON plans among other output, as Terragrunt and CI jobs print them.

use zonedrift_model::plan::Plan;

use super::{PlanError, document, log};
use crate::json::Position;

/// Empty if no line holds a plan. Errors found in the other lines are attached to the last plan; if
/// those lines have changes, they form one more plan.
pub fn read(text: &str) -> Result<Vec<Plan>, PlanError> {
    let mut plans = Vec::new();
    let mut others = String::new();
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let Some(start) = start_of_plan(line) else {
            others.push_str(line);
            continue;
        };
        match document::read(&line.as_bytes()[start..]) {
            Ok(plan) => plans.push(plan),
            // Other commands print a `format_version` too.
            Err(PlanError::NotPlan) => {}
            Err(error) => return Err(with_position(error, index + 1, start)),
        }
    }
    let Some(last) = plans.last_mut() else {
        return Ok(plans);
    };
    let is_plan_field = |line: &str| line.trim_start().starts_with(r#""resource_changes""#);
    if others.lines().any(is_plan_field) {
        return Err(PlanError::MixedLayout);
    }
    let rest = log::read_any(&others);
    if rest.resources.is_empty() && rest.drift.is_empty() {
        last.errors = rest.errors;
    } else {
        plans.push(rest);
    }
    Ok(plans)
}

/// A plan may follow a prefix, such as the time and the unit's name.
fn start_of_plan(line: &str) -> Option<usize> {
    // The GitHub Actions wrapper for Terraform repeats the output in workflow commands.
    if line.starts_with("::") {
        return None;
    }
    line[..line.find(r#""format_version""#)?].find('{')
}

/// Converts an error's position within one line to its position in the whole input.
fn with_position(error: PlanError, line: usize, start: usize) -> PlanError {
    match error {
        PlanError::CutOff(_) => PlanError::CutOff(line),
        PlanError::ValueTooLarge(_) => PlanError::ValueTooLarge(line),
        PlanError::Malformed(at) => PlanError::Malformed(Position {
            line,
            column: at.column + start,
        }),
        other => other,
    }
}

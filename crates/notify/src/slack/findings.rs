//! The blocks of a Slack message that describe one finding.

use serde_json::{Value, json};
use zonedrift_engine::advice::{Invocation, StepKind, advise};
use zonedrift_engine::display::rows::lines;
use zonedrift_engine::display::{effects_heading, origin};
use zonedrift_model::{
    Attribution, Event, FieldDiff, Finding, FindingId, Resolution, Severity, printable,
};

use super::markup::{code, code_block, escaped, formatted, link, plain};
use crate::links::Links;

const VALUE_LIMIT: usize = 900;
const EFFECTS_SHOWN: usize = 10;
const STEPS_SHOWN: usize = 3;
const STEP_LIMIT: usize = 400;
/// Leaves room in a section for the other steps' text, and for the link.
const ADVICE_LIMIT: usize = 1300;

/// The alerts about one finding in a message. After an outage there can be several.
#[derive(Clone)]
pub struct FindingUpdate<'a> {
    pub finding: &'a Finding,
    pub first: Event,
    pub last: Event,
    pub existing: bool,
    pub attribution: Option<&'a Attribution>,
    /// The findings that it causes, which are folded under it.
    pub effects: Vec<&'a Finding>,
}

/// The groups of findings in a message, in display order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Opened,
    Worsened,
    Reminder,
    Existing,
    Replaced,
    Resolved,
}

impl FindingUpdate<'_> {
    pub fn group(&self) -> Group {
        match (self.first, self.last) {
            (_, Event::Resolved(Resolution::Replaced)) => Group::Replaced,
            (_, Event::Resolved(_)) => Group::Resolved,
            (Event::Opened, _) if self.existing => Group::Existing,
            (Event::Reminder, Event::Reminder) => Group::Reminder,
            (Event::Worsened, _) | (Event::Reminder, Event::Worsened) => Group::Worsened,
            _ => Group::Opened,
        }
    }
}

pub fn summary(updates: &FindingUpdate<'_>, links: &Links) -> String {
    let finding = updates.finding;
    let icon = match (updates.last, finding.severity) {
        (Event::Resolved(resolution), _) if resolution.is_fixed() => ":white_check_mark:",
        (Event::Resolved(Resolution::Replaced), _) => ":arrow_right:",
        (Event::Resolved(_), _) => ":white_circle:",
        (_, Severity::Critical) => ":red_circle:",
        (_, Severity::Warning) => ":large_yellow_circle:",
        (_, Severity::Info) => ":large_blue_circle:",
    };
    let status = match (updates.last.resolution(), updates.group()) {
        (Some(resolution), _) if updates.first == Event::Opened => {
            format!("opened, then {}", resolution_text(resolution))
        }
        (Some(resolution), _) => resolution_text(resolution).to_owned(),
        (_, Group::Worsened) => format!("now {}", finding.severity),
        (_, Group::Reminder) => format!("still {}", finding.severity),
        _ => finding.severity.to_string(),
    };
    let mut summary = format!(
        "{icon} *{}* {} ({status})\n{}",
        finding.kind,
        code(&finding.title()),
        code(&origin(finding))
    );
    if let Some(attribution) = updates.attribution {
        summary += &format!("\nChanged by {}", code(&attribution.summary()));
    }
    match (&finding.replaced_by, &finding.caused_by) {
        (Some(successor), _) => {
            summary += &format!("\nSee {}.", reference(successor, "finding", links));
        }
        (None, Some(cause)) if updates.last.resolution().is_none() => {
            summary += &format!("\nCaused by {}.", reference(cause, "finding", links));
        }
        _ if !updates.effects.is_empty() => {
            summary += &format!("\n{}.", effects_heading(updates.effects.len()));
        }
        _ => {}
    }
    summary
}

fn reference(id: &FindingId, noun: &str, links: &Links) -> String {
    let label = format!("{noun} {id}");
    links
        .finding(id)
        .map_or(label.clone(), |url| link(&url, &label))
}

/// Names the first few effects. One of another kind has its message, since that says what else breaks.
fn effects_text(update: &FindingUpdate<'_>) -> String {
    let line = |effect: &&Finding| {
        let message = if effect.kind == update.finding.kind {
            String::new()
        } else {
            format!(": {}", effect.message)
        };
        format!(
            "\n• {}",
            printable(&format!("{} {}{message}", effect.kind, effect.title()))
        )
    };
    let mut text = String::from_iter(update.effects.iter().take(EFFECTS_SHOWN).map(line));
    if update.effects.len() > EFFECTS_SHOWN {
        text += &format!("\n• and {} more", update.effects.len() - EFFECTS_SHOWN);
    }
    text
}

fn resolution_text(resolution: Resolution) -> &'static str {
    match resolution {
        Resolution::CloudRestored => "resolved, the cloud was restored",
        Resolution::StateUpdated => "resolved, the state was updated",
        Resolution::ConditionCleared => "resolved, it no longer holds",
        Resolution::Ignored => "now ignored",
        Resolution::OutOfScope => "no longer watched",
        Resolution::Replaced => "not fixed, but replaced by another finding",
    }
}

pub fn details(updates: &FindingUpdate<'_>, links: &Links, invocation: &Invocation) -> [Value; 3] {
    let finding = updates.finding;
    let mut explanation = json!({"type": "section", "text": plain(&(printable(&finding.message) + &effects_text(updates)), 2 * VALUE_LIMIT)});
    if let Some(columns) = columns(finding) {
        explanation["fields"] = columns.into();
    }
    let reference = reference(&finding.id, "Finding", links);
    [
        json!({"type": "section", "text": formatted(&summary(updates, links))}),
        explanation,
        json!({"type": "section", "text": formatted(&(advice(finding, invocation) + &reference))}),
    ]
}

/// Code that does not fit is omitted, because a truncated command would be dangerous to paste.
fn advice(finding: &Finding, invocation: &Invocation) -> String {
    let mut advice = String::new();
    for step in advise(finding, invocation)
        .iter()
        .filter(|step| step.way != StepKind::Check)
        .take(STEPS_SHOWN)
    {
        advice += &format!(
            "*{}:* {}\n",
            step.way,
            escaped(&printable(&step.text), STEP_LIMIT)
        );
        for code in step.hcl.iter().chain(&step.command) {
            let block = code_block(code).filter(|block| advice.len() + block.len() <= ADVICE_LIMIT);
            advice += block
                .as_deref()
                .unwrap_or("_The dashboard has the code._\n");
        }
    }
    advice
}

/// Expected beside actual or, for a conflict, each owner's claim.
fn columns(finding: &Finding) -> Option<Vec<Value>> {
    let column = |heading: &str, fields: &mut dyn Iterator<Item = (&String, &Value)>| {
        let shown = fields.map(|(field, value)| match value {
            Value::Null => format!("\n{field}: (none)"),
            value => format!("\n{field}: {}", lines(field, value).join(", ")),
        });
        plain(
            &(printable(heading) + &shown.collect::<String>()),
            VALUE_LIMIT,
        )
    };
    let side = |heading, pick: fn(&FieldDiff) -> &Value| {
        column(
            heading,
            &mut finding.fields.iter().map(|diff| (&diff.field, pick(diff))),
        )
    };
    let claims = finding.claims.iter().take(4);
    let claims = claims.map(|claim| {
        column(
            &format!("{} in {}", claim.address, claim.state),
            &mut claim.fields.iter(),
        )
    });
    if !finding.fields.is_empty() {
        Some(vec![
            side("Expected", |diff| &diff.expected),
            side("Actual", |diff| &diff.actual),
        ])
    } else {
        Some(claims.collect()).filter(|columns: &Vec<_>| !columns.is_empty())
    }
}

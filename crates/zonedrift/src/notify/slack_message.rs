//! Any number of alerts as one Block Kit message, within Slack's limits: one excess rejects it whole.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use url::Url;
use zonedrift_model::{Alert, Event, FieldDiff, Finding, Resolution, Severity};

use crate::report::rows::lines;
use crate::report::{counted, origin, printable};

/// At three blocks each, with the header and the lists this stays under Slack's 50.
const SHOWN_IN_FULL: usize = 10;
const LISTED: usize = 40;
/// Each line is cut short, so that this many fit into a section's 3,000 characters.
const LINES_PER_SECTION: usize = 5;
const NAME_LIMIT: usize = 200;
const VALUE_LIMIT: usize = 900;

pub fn render(alerts: &[Alert], public_url: Option<&Url>) -> Value {
    // After an outage one finding can have several alerts waiting, of which the last is the news.
    let latest: BTreeMap<_, _> = alerts.iter().map(|alert| (&alert.finding.id, alert)).collect();
    let mut alerts: Vec<&Alert> = latest.into_values().collect();
    alerts.sort_by(|a, b| {
        (is_resolved(a), a.finding.display_order())
            .cmp(&(is_resolved(b), b.finding.display_order()))
    });
    let open = alerts.iter().filter(|alert| !is_resolved(alert)).count();
    let headline = headline(open, alerts.len() - open);

    let (in_full, rest) = alerts.split_at(open.min(SHOWN_IN_FULL));
    let (listed, left_out) = rest.split_at(rest.len().min(LISTED));
    let mut blocks = vec![json!({"type": "header", "text": plain(&headline, 150)})];
    blocks.extend(in_full.iter().flat_map(|alert| details(alert, public_url)));
    blocks.extend(listed.chunks(LINES_PER_SECTION).map(|alerts| {
        let lines: Vec<String> = alerts.iter().map(|alert| summary(alert)).collect();
        json!({"type": "section", "text": formatted(&lines.join("\n"))})
    }));
    if !left_out.is_empty() {
        let note = format!("And {} more, which /api/v1/findings lists.", left_out.len());
        blocks.push(json!({"type": "context", "elements": [plain(&note, 150)]}));
    }

    // This is what a phone's notification shows.
    let first = alerts.first().map_or(String::new(), |alert| {
        format!(": {} {}", alert.finding.kind, alert.finding.title())
    });
    let more = if alerts.len() > 1 { ", …" } else { "" };
    let text = escaped(&printable(&format!("{headline}{first}{more}")), 2 * NAME_LIMIT);
    json!({"text": text, "mrkdwn": false, "blocks": blocks})
}

fn is_resolved(alert: &Alert) -> bool {
    matches!(alert.event, Event::Resolved(_))
}

fn headline(open: usize, resolved: usize) -> String {
    match (open, resolved) {
        (_, 0) => format!("zonedrift opened {}", counted(open, "finding")),
        (0, _) => format!("zonedrift resolved {}", counted(resolved, "finding")),
        _ => format!("zonedrift opened {} and resolved {resolved}", counted(open, "finding")),
    }
}

fn summary(Alert { event, finding }: &Alert) -> String {
    let icon = match (event, finding.severity) {
        (Event::Resolved(_), _) => ":white_check_mark:",
        (_, Severity::Critical) => ":red_circle:",
        (_, Severity::Warning) => ":large_yellow_circle:",
        (_, Severity::Info) => ":large_blue_circle:",
    };
    let status = match event {
        Event::Resolved(Resolution::CloudRestored) => "resolved, the cloud was restored".into(),
        Event::Resolved(Resolution::StateUpdated) => "resolved, the state was updated".into(),
        Event::Resolved(Resolution::ConditionCleared) => "resolved, it no longer holds".into(),
        Event::Resolved(Resolution::OutOfScope) => "no longer watched".into(),
        Event::Worsened => format!("now {}", finding.severity),
        Event::Opened | Event::Updated => finding.severity.to_string(),
    };
    format!(
        "{icon} *{}* {} ({status})\n{}",
        finding.kind,
        code(&finding.title()),
        code(&origin(finding))
    )
}

fn details(alert: &Alert, public_url: Option<&Url>) -> [Value; 3] {
    let finding = &alert.finding;
    let mut explanation =
        json!({"type": "section", "text": plain(&printable(&finding.message), 2 * VALUE_LIMIT)});
    if let Some(columns) = columns(finding) {
        explanation["fields"] = columns.into();
    }
    let reference = match public_url {
        Some(base) => {
            let base = escaped(base.as_str().trim_end_matches('/'), VALUE_LIMIT);
            format!("<{base}/api/v1/findings/{0}|Finding {0}>", finding.id)
        }
        None => format!("Finding {}", finding.id),
    };
    [
        json!({"type": "section", "text": formatted(&summary(alert))}),
        explanation,
        json!({"type": "context", "elements": [formatted(&reference)]}),
    ]
}

/// Expected beside actual or, for a conflict, each owner's claim.
fn columns(finding: &Finding) -> Option<Vec<Value>> {
    let column = |heading: &str, fields: &mut dyn Iterator<Item = (&String, &Value)>| {
        let shown = fields.map(|(field, value)| match value {
            Value::Null => format!("\n{field}: (none)"),
            value => format!("\n{field}: {}", lines(field, value).join(", ")),
        });
        plain(&(printable(heading) + &shown.collect::<String>()), VALUE_LIMIT)
    };
    let side = |heading, pick: fn(&FieldDiff) -> &Value| {
        column(heading, &mut finding.fields.iter().map(|diff| (&diff.field, pick(diff))))
    };
    let claims = finding.claims.iter().take(4);
    let claims = claims.map(|claim| {
        column(&format!("{} in {}", claim.address, claim.state), &mut claim.fields.iter())
    });
    match finding.fields.is_empty() {
        false => {
            Some(vec![side("Expected", |diff| &diff.expected), side("Actual", |diff| &diff.actual)])
        }
        true => Some(claims.collect()).filter(|columns: &Vec<_>| !columns.is_empty()),
    }
}

/// `*` and `_` have no escape, so users' values go where nothing is formatted.
fn plain(text: &str, limit: usize) -> Value {
    json!({"type": "plain_text", "text": escaped(text, limit), "emoji": false})
}

/// `verbatim` stops Slack from making links and mentions of its own accord.
fn formatted(markup: &str) -> Value {
    json!({"type": "mrkdwn", "text": markup, "verbatim": true})
}

/// Nor has a backtick an escape, and it would end the span.
fn code(text: &str) -> String {
    format!("`{}`", escaped(&printable(text).replace('`', "'"), NAME_LIMIT))
}

/// Without this a TXT value of `<!channel>` pings everyone. The limit counts what is sent.
fn escaped(text: &str, limit: usize) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if escaped.len() + "&amp;…".len() > limit {
            escaped.push('…');
            break;
        }
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            _ => escaped.push(character),
        }
    }
    escaped
}

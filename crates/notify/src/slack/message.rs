//! Any number of alerts as one Block Kit message, within Slack's limits: one excess rejects it whole.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use zonedrift_engine::advice::{Invocation, Way, advise};
use zonedrift_engine::display::origin;
use zonedrift_engine::display::rows::lines;
use zonedrift_model::counted;
use zonedrift_model::printable;
use zonedrift_model::{
    Alert, Event, FieldDiff, Finding, Resolution, Severity, Trouble, TroubleKind,
};

use super::markup::{NAME_LIMIT, code, code_block, escaped, formatted, link, plain};
use super::remarks::{self, Remarked};
use crate::links::Links;

/// Three blocks each; with the header, the lists, the troubles and the remarks this stays within Slack's 50.
const SHOWN_IN_FULL: usize = 8;
const LISTED: usize = 40;
const TROUBLES_SHOWN: usize = 5;
/// Each line is cut short, so that this many fit into a section's 3,000 characters.
const LINES_PER_SECTION: usize = 5;
const VALUE_LIMIT: usize = 900;
const STEPS_SHOWN: usize = 3;
const STEP_LIMIT: usize = 400;
/// Leaves room in a section for the other steps' text, and for the link.
const ADVICE_LIMIT: usize = 1300;
/// Slack has been seen to refuse blocks of about 13,000 characters in all, and documents no limit.
const MESSAGE_LIMIT: usize = 10_000;
/// Slack advises 4,000 characters, and this leaves room for the last line.
const TEXT_LIMIT: usize = 3000;

/// All that a message has to say of one finding. After an outage that can be several alerts.
struct News<'a> {
    finding: &'a Finding,
    first: Event,
    last: Event,
    existing: bool,
}

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Opened,
    Worsened,
    Reminder,
    Existing,
    Resolved,
}

impl News<'_> {
    fn class(&self) -> Class {
        match (self.first, self.last) {
            (_, Event::Resolved(_)) => Class::Resolved,
            (Event::Opened, _) if self.existing => Class::Existing,
            (Event::Reminder, Event::Reminder) => Class::Reminder,
            (Event::Worsened, _) | (Event::Reminder, Event::Worsened) => Class::Worsened,
            _ => Class::Opened,
        }
    }
}

/// The alerts of one message, in the order in which they are shown.
pub struct Message<'a> {
    headline: String,
    news: Vec<News<'a>>,
    /// Each with whether it has ended.
    troubles: Vec<(bool, &'a Trouble)>,
    remarks: Vec<Remarked<'a>>,
}

impl<'a> Message<'a> {
    pub fn new(alerts: impl Iterator<Item = &'a Alert>) -> Self {
        let (mut news, mut troubles, mut remarks) = (HashMap::new(), HashMap::new(), Vec::new());
        for alert in alerts {
            match alert {
                &Alert::Finding {
                    event,
                    ref finding,
                    existing,
                } => {
                    let fresh = News {
                        finding,
                        first: event,
                        last: event,
                        existing,
                    };
                    let known = news.entry(&finding.id).or_insert(fresh);
                    (known.finding, known.last) = (finding, event);
                }
                Alert::Remark {
                    remark,
                    finding,
                    note,
                } => {
                    remarks.push(Remarked {
                        remark: *remark,
                        finding,
                        note,
                    });
                }
                Alert::TroubleBegan(trouble) | Alert::TroubleEnded(trouble) => {
                    let ended = matches!(alert, Alert::TroubleEnded(_));
                    troubles.insert((trouble.kind, &trouble.source), (ended, trouble));
                }
            }
        }
        let (mut news, mut troubles) = (
            Vec::from_iter(news.into_values()),
            Vec::from_iter(troubles.into_values()),
        );
        news.sort_by_key(|each| (each.class(), each.finding.display_order()));
        troubles
            .sort_by_key(|(ended, trouble)| (*ended, &trouble.source, <&str>::from(trouble.kind)));
        remarks.sort_by_key(|each| each.remark);
        Self {
            headline: headline(&news, &troubles, &remarks),
            news,
            troubles,
            remarks,
        }
    }

    /// Shows fewer findings in full, and then lists fewer, until the message is short enough.
    /// `None` if it never is.
    pub fn as_blocks(&self, links: &Links, invocation: &Invocation) -> Option<Value> {
        let fewer_in_full = (1..=SHOWN_IN_FULL).rev().map(|in_full| (in_full, LISTED));
        let fewer_listed = (0..LISTED)
            .rev()
            .step_by(LINES_PER_SECTION)
            .map(|listed| (1, listed));
        let mut messages = fewer_in_full.chain(fewer_listed).map(|(in_full, listed)| {
            let blocks = self.blocks(in_full, listed, links, invocation);
            json!({"text": self.notification(), "mrkdwn": false, "blocks": blocks})
        });
        messages.find(|message| message.to_string().len() <= MESSAGE_LIMIT)
    }

    /// One entry for each alert, for when Slack has refused the blocks.
    pub fn as_text(&self, links: &Links) -> Value {
        let troubles = self.troubles.iter().map(|(ended, trouble)| {
            let cause = if *ended {
                String::new()
            } else {
                format!("\n{}", code(&trouble.message))
            };
            trouble_line(trouble, *ended) + &cause
        });
        let remarks = self.remarks.iter().map(|each| {
            format!(
                "{}: {}",
                each.phrase().replace("{}", "a record"),
                code(&each.finding.title())
            )
        });
        let mut entries = troubles.chain(remarks).chain(self.news.iter().map(summary));
        let mut text = format!("*{}*", self.headline);
        while text.len() < TEXT_LIMIT
            && let Some(entry) = entries.next()
        {
            text += &format!("\n{entry}");
        }
        let more = more_line(entries.count(), links.to("/findings"), "findings");
        json!({"text": format!("{text}\n{more}").trim_end()})
    }

    fn blocks(
        &self,
        most_in_full: usize,
        most_listed: usize,
        links: &Links,
        invocation: &Invocation,
    ) -> Vec<Value> {
        let Self {
            headline,
            news,
            troubles,
            remarks,
        } = self;
        let mut blocks = vec![json!({"type": "header", "text": plain(headline, 150)})];
        blocks.extend(
            troubles
                .iter()
                .take(TROUBLES_SHOWN)
                .flat_map(|(ended, each)| trouble(each, *ended)),
        );
        if !troubles.is_empty() {
            blocks.extend(footnote(
                troubles.len().saturating_sub(TROUBLES_SHOWN),
                links.to("/sources"),
                "sources",
            ));
        }
        blocks.extend(remarks::sections(remarks, links));
        let unshown = remarks.len().saturating_sub(remarks::SHOWN);
        blocks.extend(
            (unshown > 0)
                .then(|| footnote(unshown, links.to("/findings"), "findings"))
                .flatten(),
        );
        let open = news.partition_point(|each| each.class() != Class::Resolved);
        let (in_full, rest) = news.split_at(open.min(most_in_full));
        let (listed, left_out) = rest.split_at(rest.len().min(most_listed));
        blocks.extend(
            in_full
                .iter()
                .flat_map(|each| details(each, links, invocation)),
        );
        blocks.extend(listed.chunks(LINES_PER_SECTION).map(|news| {
        json!({"type": "section", "text": formatted(&Vec::from_iter(news.iter().map(summary)).join("\n"))})
    }));
        if !listed.is_empty() {
            blocks.extend(footnote(left_out.len(), links.to("/findings"), "findings"));
        }
        blocks
    }

    /// What a phone's notification shows.
    fn notification(&self) -> String {
        let Self {
            headline,
            news,
            troubles,
            remarks,
        } = self;
        let first = (news
            .first()
            .map(|each| format!("{} {}", each.finding.kind, each.finding.title())))
        .or_else(|| troubles.first().map(|(_, trouble)| trouble.source.clone()))
        .or_else(|| remarks.first().map(|each| each.finding.title()));
        let more = if (news.len() + troubles.len()).max(remarks.len()) > 1 {
            ", …"
        } else {
            ""
        };
        let text = format!("{headline}: {}{more}", first.unwrap_or_default());
        escaped(&printable(&text), 2 * NAME_LIMIT)
    }
}

fn headline(news: &[News<'_>], troubles: &[(bool, &Trouble)], remarks: &[Remarked<'_>]) -> String {
    let mut counts = BTreeMap::new();
    let of_findings = news.iter().map(|each| match each.class() {
        Class::Opened => (0, "opened {}", "finding"),
        Class::Worsened => (1, "raised the severity of {}", "finding"),
        Class::Reminder => (2, "still has {}", "critical finding"),
        Class::Existing => (3, "found {}", "existing finding"),
        Class::Resolved => (4, "resolved {}", "finding"),
    });
    let of_troubles = troubles
        .iter()
        .map(|(ended, trouble)| match (trouble.kind, ended) {
            (TroubleKind::Blind, false) => (5, "cannot see {}", "source"),
            (TroubleKind::StuckLock, false) => (6, "found {}", "stuck lock"),
            (TroubleKind::Blind, true) => (7, "is no longer blind to {}", "source"),
            (TroubleKind::StuckLock, true) => (8, "saw {} released", "stuck lock"),
            (TroubleKind::Stalled, false) => (9, "has {}", "stalled job"),
            (TroubleKind::Stalled, true) => (10, "has resumed {}", "job"),
        });
    let of_remarks = remarks
        .iter()
        .map(|each| (11 + each.remark as u8, each.phrase(), "record"));
    of_findings
        .chain(of_troubles)
        .chain(of_remarks)
        .for_each(|phrase| *counts.entry(phrase).or_default() += 1);
    let phrases = counts
        .into_iter()
        .map(|((_, phrase, noun), count)| phrase.replace("{}", &counted(count, noun)));
    format!("zonedrift {}", Vec::from_iter(phrases).join(", "))
}

fn summary(news: &News<'_>) -> String {
    let finding = news.finding;
    let icon = match (news.last, finding.severity) {
        (Event::Resolved(_), _) => ":white_check_mark:",
        (_, Severity::Critical) => ":red_circle:",
        (_, Severity::Warning) => ":large_yellow_circle:",
        (_, Severity::Info) => ":large_blue_circle:",
    };
    let status = match (news.last.resolution(), news.class()) {
        (Some(resolution), _) if news.first == Event::Opened => {
            format!("opened, then {}", ending(resolution))
        }
        (Some(resolution), _) => ending(resolution).to_owned(),
        (_, Class::Worsened) => format!("now {}", finding.severity),
        (_, Class::Reminder) => format!("still {}", finding.severity),
        _ => finding.severity.to_string(),
    };
    format!(
        "{icon} *{}* {} ({status})\n{}",
        finding.kind,
        code(&finding.title()),
        code(&origin(finding))
    )
}

fn ending(resolution: Resolution) -> &'static str {
    match resolution {
        Resolution::CloudRestored => "resolved, the cloud was restored",
        Resolution::StateUpdated => "resolved, the state was updated",
        Resolution::ConditionCleared => "resolved, it no longer holds",
        Resolution::Ignored => "now ignored",
        Resolution::OutOfScope => "no longer watched",
    }
}

fn details(news: &News<'_>, links: &Links, invocation: &Invocation) -> [Value; 3] {
    let finding = news.finding;
    let mut explanation =
        json!({"type": "section", "text": plain(&printable(&finding.message), 2 * VALUE_LIMIT)});
    if let Some(columns) = columns(finding) {
        explanation["fields"] = columns.into();
    }
    let label = format!("Finding {}", finding.id);
    let reference = links
        .finding(finding)
        .map_or(label.clone(), |url| link(&url, &label));
    [
        json!({"type": "section", "text": formatted(&summary(news))}),
        explanation,
        json!({"type": "section", "text": formatted(&(advice(finding, invocation) + &reference))}),
    ]
}

/// Code that is cut short would be worse than none, so what does not fit is left out whole.
fn advice(finding: &Finding, invocation: &Invocation) -> String {
    let mut advice = String::new();
    for step in advise(finding, invocation)
        .iter()
        .filter(|step| step.way != Way::Check)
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

fn trouble_line(trouble: &Trouble, ended: bool) -> String {
    let (source, since) = (
        code(&trouble.source),
        trouble.since.strftime("%Y-%m-%d %H:%M UTC"),
    );
    match (trouble.kind, ended) {
        (TroubleKind::Blind, false) => {
            format!(":warning: {source} has not been read since {since}")
        }
        (TroubleKind::StuckLock, false) => format!(":lock: {source} has been locked since {since}"),
        (TroubleKind::Blind, true) => {
            format!(
                ":white_check_mark: {source}, unread since {since}, has recovered or is no longer watched"
            )
        }
        (TroubleKind::StuckLock, true) => {
            format!(":white_check_mark: {source} is no longer locked")
        }
        (TroubleKind::Stalled, false) => {
            format!(":warning: The job {source} has not been getting done since {since}")
        }
        (TroubleKind::Stalled, true) => {
            format!(":white_check_mark: The job {source} is no longer stalled")
        }
    }
}

fn trouble(trouble: &Trouble, ended: bool) -> Vec<Value> {
    let line = trouble_line(trouble, ended);
    let cause = printable(&trouble.message.replace('\n', "; "));
    let cause = (!ended).then(|| context(plain(&cause, 2 * VALUE_LIMIT)));
    [json!({"type": "section", "text": formatted(&line)})]
        .into_iter()
        .chain(cause)
        .collect()
}

fn footnote(left_out: usize, url: Option<String>, page: &str) -> Option<Value> {
    let line = more_line(left_out, url, page);
    (!line.is_empty()).then(|| context(formatted(&line)))
}

fn more_line(left_out: usize, url: Option<String>, page: &str) -> String {
    let more = (left_out > 0).then(|| format!("And {left_out} more."));
    let all = match url {
        Some(url) => Some(link(&url, &format!("All {page}"))),
        None => more
            .as_ref()
            .map(|_| format!("The dashboard lists all {page}.")),
    };
    Vec::from_iter(more.into_iter().chain(all)).join(" ")
}

fn context(element: Value) -> Value {
    json!({"type": "context", "elements": [element]})
}

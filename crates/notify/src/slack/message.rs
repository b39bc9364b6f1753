//! Renders a batch of alerts as one Block Kit message. Slack rejects the whole message if it
//! exceeds any limit.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use zonedrift_engine::advice::Invocation;
use zonedrift_engine::display::group_by_cause;
use zonedrift_model::{Alert, Trouble, TroubleKind, counted, printable};

use super::findings::{FindingUpdate, Group, details, summary};
use super::markup::{NAME_LIMIT, code, context, escaped, formatted, link, plain};
use super::remarks::{self, RemarkEntry};
use super::troubles::{trouble_blocks, trouble_line};
use crate::links::Links;

/// Each finding shown in full takes three blocks. With the other sections, this stays within
/// Slack's limit of 50 blocks.
const SHOWN_IN_FULL: usize = 8;
const LISTED: usize = 40;
const TROUBLES_SHOWN: usize = 5;
/// Each line is cut short, so that this many fit into a section's 3,000 characters.
const LINES_PER_SECTION: usize = 4;
/// Slack has been seen to refuse blocks of about 13,000 characters in all, and documents no limit.
const MESSAGE_LIMIT: usize = 10_000;
/// Slack advises 4,000 characters, and this leaves room for the last line.
const TEXT_LIMIT: usize = 3000;

/// The alerts of one message, in the order in which they are shown.
pub struct Message<'a> {
    headline: String,
    updates: Vec<FindingUpdate<'a>>,
    /// Each with whether it has ended.
    troubles: Vec<(bool, &'a Trouble)>,
    remarks: Vec<RemarkEntry<'a>>,
}

impl<'a> Message<'a> {
    pub fn new(alerts: impl Iterator<Item = &'a Alert>) -> Self {
        let mut updates = HashMap::new();
        let mut troubles = HashMap::new();
        let mut remarks = Vec::new();
        for alert in alerts {
            match alert {
                &Alert::Finding {
                    event,
                    ref finding,
                    existing,
                    ref attribution,
                } => {
                    let fresh = FindingUpdate {
                        finding,
                        first: event,
                        last: event,
                        existing,
                        attribution: None,
                        effects: Vec::new(),
                    };
                    let known = updates.entry(&finding.id).or_insert(fresh);
                    known.finding = finding;
                    known.last = event;
                    known.attribution = attribution.as_deref();
                }
                Alert::Remark {
                    remark,
                    finding,
                    note,
                } => {
                    remarks.push(RemarkEntry {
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
        let mut updates = Vec::from_iter(updates.into_values());
        let mut troubles = Vec::from_iter(troubles.into_values());
        updates.sort_by_key(|each| (each.group(), each.finding.display_order()));
        troubles
            .sort_by_key(|(ended, trouble)| (*ended, &trouble.source, <&str>::from(trouble.kind)));
        remarks.sort_by_key(|each| each.remark);
        let updates = updates
            .chunk_by(|a, b| a.group() == b.group())
            .flat_map(with_effects_folded)
            .collect::<Vec<_>>();
        Self {
            headline: headline(&updates, &troubles, &remarks),
            updates,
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

    /// A plain text version, as a fallback when Slack rejects the blocks.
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
                each.phrase().replace("{}", &format!("a {}", each.noun())),
                code(&each.finding.title())
            )
        });
        let mut entries = troubles
            .chain(remarks)
            .chain(self.updates.iter().map(|each| summary(each, links)));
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
        max_in_full: usize,
        max_listed: usize,
        links: &Links,
        invocation: &Invocation,
    ) -> Vec<Value> {
        let Self {
            headline,
            updates,
            troubles,
            remarks,
        } = self;
        let mut blocks = vec![json!({"type": "header", "text": plain(headline, 150)})];
        blocks.extend(
            troubles
                .iter()
                .take(TROUBLES_SHOWN)
                .flat_map(|(ended, each)| trouble_blocks(each, *ended)),
        );
        if !troubles.is_empty() {
            blocks.extend(footnote(
                troubles.len().saturating_sub(TROUBLES_SHOWN),
                links.to("/sources"),
                "sources",
            ));
        }
        blocks.extend(remarks::sections(remarks, links));
        let omitted = remarks.len().saturating_sub(remarks::SHOWN);
        blocks.extend(
            (omitted > 0)
                .then(|| footnote(omitted, links.to("/findings"), "findings"))
                .flatten(),
        );
        let open = updates.partition_point(|each| each.group() < Group::Replaced);
        let (in_full, rest) = updates.split_at(open.min(max_in_full));
        let (listed, left_out) = rest.split_at(rest.len().min(max_listed));
        blocks.extend(
            in_full
                .iter()
                .flat_map(|each| details(each, links, invocation)),
        );
        blocks.extend(listed.chunks(LINES_PER_SECTION).map(|updates| {
            let lines = Vec::from_iter(updates.iter().map(|each| summary(each, links)));
            json!({"type": "section", "text": formatted(&lines.join("\n"))})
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
            updates,
            troubles,
            remarks,
        } = self;
        let first = updates
            .first()
            .map(|each| format!("{} {}", each.finding.kind, each.finding.title()))
            .or_else(|| troubles.first().map(|(_, trouble)| trouble.source.clone()))
            .or_else(|| remarks.first().map(|each| each.finding.title()));
        let more = if (updates.len() + troubles.len()).max(remarks.len()) > 1 {
            ", …"
        } else {
            ""
        };
        let text = format!("{headline}: {}{more}", first.unwrap_or_default());
        escaped(&printable(&text), 2 * NAME_LIMIT)
    }
}

fn with_effects_folded<'a>(updates: &[FindingUpdate<'a>]) -> Vec<FindingUpdate<'a>> {
    let groups = group_by_cause(updates, |each| each.finding).into_iter();
    let fold = |(cause, effects): (&FindingUpdate<'a>, Vec<&FindingUpdate<'a>>)| FindingUpdate {
        effects: effects.iter().map(|each| each.finding).collect(),
        ..cause.clone()
    };
    groups.map(fold).collect()
}

fn headline(
    updates: &[FindingUpdate<'_>],
    troubles: &[(bool, &Trouble)],
    remarks: &[RemarkEntry<'_>],
) -> String {
    let mut counts = BTreeMap::new();
    let of_findings = updates.iter().map(|each| match each.group() {
        Group::Opened => (0, "opened {}", "finding"),
        Group::Worsened => (1, "raised the severity of {}", "finding"),
        Group::Reminder => (2, "still has {}", "critical finding"),
        Group::Existing => (3, "found {}", "existing finding"),
        Group::Replaced => (4, "replaced {}", "finding"),
        Group::Resolved => (4, "resolved {}", "finding"),
    });
    let of_troubles = troubles
        .iter()
        .map(|(ended, trouble)| match (trouble.kind, ended) {
            (TroubleKind::Blind, false) => (5, "cannot read {}", "source"),
            (TroubleKind::StuckLock, false) => (6, "found {}", "stuck lock"),
            (TroubleKind::Blind, true) => (7, "is no longer failing to read {}", "source"),
            (TroubleKind::StuckLock, true) => (8, "saw {} released", "stuck lock"),
            (TroubleKind::Stalled, false) => (9, "has {}", "stalled job"),
            (TroubleKind::Stalled, true) => (10, "has resumed {}", "job"),
        });
    let of_remarks = remarks
        .iter()
        .map(|each| (11 + each.remark as u8, each.phrase(), each.noun()));
    of_findings
        .chain(of_troubles)
        .chain(of_remarks)
        .for_each(|phrase| *counts.entry(phrase).or_default() += 1);
    let phrases = counts
        .into_iter()
        .map(|((_, phrase, noun), count)| phrase.replace("{}", &counted(count, noun)));
    format!("zonedrift {}", Vec::from_iter(phrases).join(", "))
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

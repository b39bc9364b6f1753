//! What the daemon promises. Each function returns the breaches of one promise.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zonedrift_fakecloud::Incident;

use super::estate::{BUDGET, SECRET};
use super::evidence::{Evidence, Message, News};
use super::truth::{HOME, PROD, ZONES};
use crate::support::{assert_contains, excess_over_budget, headings, items};

/// No read that is older than this can be behind an event.
const OLDEST_READ: SignedDuration = SignedDuration::from_secs(120);
/// How long after a process was interrupted its last request may be logged, on a busy machine.
const TRANSIT: SignedDuration = SignedDuration::from_secs(3);
/// Requests that were given their turns apart can arrive together: one for each read under way,
/// in the replica that has the zone and in two that have yet to learn that they have lost it.
const BUNCHING: f64 = 2.0 + 3.0 * ZONES.len() as f64;

/// A snapshot counts as current for 18 s, and its confirming read may be as late. A state's lock holds
/// a finding for 7 s more.
const DEADLINE: SignedDuration = SignedDuration::from_secs(45);

type Promise = fn(&Evidence) -> Vec<String>;

pub const ALL: [(&str, Promise); 11] = [
    ("faults that soon pass stall no job", no_false_stall),
    (
        "no drift outlasts its deadline while the view is called complete",
        no_drift_is_overlooked,
    ),
    (
        "the open findings equal those of a fresh scan",
        agrees_with_a_scan,
    ),
    ("no finding is opened or resolved falsely", no_false_event),
    (
        "a failed read does not even raise a suspicion",
        no_false_suspicion,
    ),
    ("the webhook is told everything once", webhook_is_told_once),
    ("Slack is told everything once", slack_is_told_once),
    (
        "the Slack bot tells everything, and its messages end up true",
        bot_messages_are_true,
    ),
    (
        "PagerDuty has one incident for each opening, and only the open ones are left",
        incidents_are_true,
    ),
    ("no account's budget is exceeded", budgets_hold),
    ("a state's secret goes nowhere", secret_is_kept),
];

fn no_drift_is_overlooked(evidence: &Evidence) -> Vec<String> {
    assert!(
        evidence.samples.iter().any(|each| each.open.is_some()),
        "the view was never complete"
    );
    let late = evidence
        .longest_overlooked()
        .into_iter()
        .filter(|(_, time)| *time > DEADLINE);
    late.map(|(heading, time)| format!("{heading} was overlooked for {time:#}"))
        .collect()
}

/// Only a receiver that fails again before its next retry can stay down for long enough.
fn no_false_stall(evidence: &Evidence) -> Vec<String> {
    evidence
        .stalled
        .iter()
        .filter(|trouble| !trouble.contains("deliver:"))
        .cloned()
        .collect()
}

/// The findings of which a failover may have lost an event, or the note that it was sent. Those
/// are told at least once.
fn touched_by_a_failover(evidence: &Evidence) -> BTreeSet<String> {
    let touched = evidence.webhook.iter().flat_map(|message| {
        let is_touched =
            |news: &News| evidence.may_be_lost(message.at) || evidence.may_be_lost(news.at);
        message.news().into_iter().filter(is_touched)
    });
    touched.map(|news| news.heading()).collect()
}

fn agrees_with_a_scan(evidence: &Evidence) -> Vec<String> {
    let essence = |findings: &Value| {
        let members = [
            "id", "kind", "name", "severity", "state", "address", "fields",
        ];
        let line = |finding: &Value| members.map(|member| finding[member].to_string()).join(" ");
        BTreeSet::from_iter(items(findings).iter().map(line))
    };
    let (open, scanned) = (essence(&evidence.open), essence(&evidence.scanned));
    let (found, real) = (headings(&evidence.open), evidence.timeline.drift_now());
    (open
        .difference(&scanned)
        .map(|finding| format!("only the daemon has {finding}")))
    .chain(
        scanned
            .difference(&open)
            .map(|finding| format!("only the scan has {finding}")),
    )
    .chain((found != real).then(|| format!("{found:?} are open, but {real:?} have drifted")))
    .collect()
}

/// What an event says must have been so at some time since the event before it.
fn no_false_event(evidence: &Evidence) -> Vec<String> {
    let mut breaches = Vec::new();
    for (heading, history) in by_finding(&evidence.events) {
        let (mut is_open, mut since) = (false, Timestamp::MIN);
        for News {
            kind,
            name,
            event,
            at,
        } in history
        {
            let opens = event != "resolved";
            let mut real = evidence
                .timeline
                .between(name, since.max(*at - OLDEST_READ), *at);
            if (event == "opened") == is_open {
                breaches.push(format!("{heading} was {event} at {at} for the second time"));
            } else if !real.any(|drift| (drift == Some(kind)) == opens) {
                let spans = evidence.timeline.spans(name);
                breaches.push(format!("{heading} was {event} at {at}, against {spans:?}"));
            }
            (is_open, since) = (opens, *at);
        }
    }
    breaches
}

/// Most faults end before anything could be confirmed, which would hide a daemon that misread them.
fn no_false_suspicion(evidence: &Evidence) -> Vec<String> {
    let is_of_an_unchanged_record = |heading: &&String| {
        heading
            .split_once(' ')
            .is_none_or(|(_, name)| evidence.timeline.spans(name).len() <= 1)
    };
    let baseless = evidence.suspected.iter().filter(is_of_an_unchanged_record);
    baseless
        .map(|heading| format!("{heading} was pending"))
        .collect()
}

fn webhook_is_told_once(evidence: &Evidence) -> Vec<String> {
    let alerts = evidence.webhook_alerts();
    let (told, happened) = (by_finding(&alerts), by_finding(&evidence.events));
    let (touched, mut breaches) = (touched_by_a_failover(evidence), Vec::new());
    for heading in BTreeSet::from_iter(told.keys().chain(happened.keys())) {
        let (told, happened) = (told.get(heading), happened.get(heading));
        let has_heard = |news| told.is_some_and(|told| told.contains(news));
        let is_excused = touched.contains(heading) && happened.into_iter().flatten().all(has_heard);
        if told != happened && !is_excused {
            breaches.push(format!("told {told:?} of {happened:?}"));
        }
    }
    for copies in copies(&evidence.webhook) {
        let kept = copies.iter().filter(|copy| !evidence.may_be_lost(copy.at));
        let recordable = kept.filter(|copy| !was_cut_off(evidence, copy)).count();
        if recordable > 1 || copies.iter().any(|copy| copy.body != copies[0].body) {
            let sendings = Vec::from_iter(copies.iter().map(|copy| (&copy.path, copy.at)));
            breaches.push(format!(
                "{} was repeated without cause: {sendings:?}",
                copies[0].id
            ));
        }
    }
    breaches
}

/// Whether it is the last that its sender sent before an interruption, or was then about to leave.
fn was_cut_off(evidence: &Evidence, message: &Message) -> bool {
    let interruptions = evidence
        .interruptions
        .iter()
        .filter(|each| each.sender == message.path);
    interruptions
        .map(|each| (each.at.min(message.at), each.at.max(message.at)))
        .any(|(from, to)| {
            let is_between =
                |other: &Message| other.path == message.path && from < other.at && other.at < to;
            !evidence.webhook.iter().any(is_between)
        })
}

/// Slack's messages name no sender, and fold a finding's alerts into one line.
fn slack_is_told_once(evidence: &Evidence) -> Vec<String> {
    let is_excused = |(index, message): (usize, &Message)| {
        let original = evidence.slack[..index]
            .iter()
            .rfind(|earlier| earlier.id == message.id);
        evidence.may_be_lost(message.at)
            || original.is_some_and(|original| {
                let meanwhile = original.at - TRANSIT..message.at;
                evidence
                    .interruptions
                    .iter()
                    .any(|each| meanwhile.contains(&each.at))
            })
    };
    let unexcused = evidence
        .slack
        .iter()
        .enumerate()
        .filter(|&each| !is_excused(each));
    let unexcused = Vec::from_iter(unexcused.map(|(_, message)| message));
    let mut breaches = Vec::new();
    for (heading, history) in by_finding(&evidence.events) {
        let line = format!("*{}* `{} A`", history[0].kind, history[0].name);
        for News { event, at, .. } in &history {
            let tells = |message: &Message| {
                message.at >= *at && (message.body.contains(&line) || leaves_some_out(message))
            };
            if !evidence.slack.iter().any(tells) {
                breaches.push(format!("never told that {heading} was {event} at {at}"));
            }
        }
        let mentions = unexcused
            .iter()
            .filter(|message| message.body.contains(&line))
            .count();
        if mentions > history.len() {
            breaches.push(format!("told {mentions} times of {history:?}"));
        }
    }
    breaches
}

/// The findings that go to the Slack bot and to PagerDuty, each with how often it opened and whether it is open.
fn routed_findings(evidence: &Evidence) -> Vec<(&News, usize, bool)> {
    let histories = by_finding(&evidence.events).into_values();
    let routed =
        histories.filter(|history| history[0].name.ends_with(&format!(".{}", ZONES[0].name)));
    let findings = Vec::from_iter(routed.map(|history| {
        let openings = history.iter().filter(|news| news.event == "opened").count();
        (
            history[0],
            openings,
            history.last().is_some_and(|last| last.event != "resolved"),
        )
    }));
    assert!(
        findings.iter().any(|(_, _, is_open)| !is_open),
        "too little was sent to them"
    );
    findings
}

fn bot_messages_are_true(evidence: &Evidence) -> Vec<String> {
    let touched = touched_by_a_failover(evidence);
    let breach = |(news, _, is_open): (&News, usize, bool)| {
        let line = format!(" *{}* `{} A`", news.kind, news.name);
        let mut contents = evidence
            .bot
            .iter()
            .map(|message| message.content.to_string());
        let Some(newest) = contents.rfind(|content| content.contains(&line)) else {
            return Some(format!("never told of {}", news.heading()));
        };
        let is_shown_as_open = ["red", "large_yellow"]
            .iter()
            .any(|colour| newest.contains(&format!(":{colour}_circle:{line}")));
        (is_shown_as_open != is_open && !touched.contains(&news.heading()))
            .then(|| format!("{} is shown wrongly in {newest}", news.heading()))
    };
    routed_findings(evidence)
        .into_iter()
        .filter_map(breach)
        .collect()
}

fn incidents_are_true(evidence: &Evidence) -> Vec<String> {
    let touched = touched_by_a_failover(evidence);
    let breach = |(news, openings, is_open): (&News, usize, bool)| {
        let is_its = |incident: &&Incident| {
            incident.payload["class"] == news.kind
                && incident.payload["source"] == format!("{} A", news.name)
        };
        let statuses = Vec::from_iter(
            evidence
                .incidents
                .iter()
                .filter(is_its)
                .map(|incident| incident.status),
        );
        // A failover can lose the record of any number of deliveries, which are then repeated in order.
        let is_count_right = statuses.len() == openings
            || statuses.len() > openings && !evidence.lost_spans.is_empty();
        let is_status_right =
            statuses.contains(&"triggered") == is_open || touched.contains(&news.heading());
        (!is_count_right || !is_status_right).then(|| {
            format!(
                "{} opened {openings} times, and has {statuses:?}",
                news.heading()
            )
        })
    };
    routed_findings(evidence)
        .into_iter()
        .filter_map(breach)
        .collect()
}

fn leaves_some_out(message: &Message) -> bool {
    message
        .body
        .contains("more. The dashboard lists all findings")
}

fn budgets_hold(evidence: &Evidence) -> Vec<String> {
    let breach = |account| {
        let excess = excess_over_budget(&evidence.route53_times(account), BUDGET);
        (excess > BUNCHING).then(|| format!("{account} was sent {excess:.0} requests too many"))
    };
    [HOME, PROD].into_iter().filter_map(breach).collect()
}

fn secret_is_kept(evidence: &Evidence) -> Vec<String> {
    // Snapshots are dumped in hexadecimal. This shows that the search would see into them.
    let hex = |text: &str| String::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
    assert_contains(&evidence.tables, &hex(ZONES[0].name));

    let bodies = |messages: &[Message]| String::from_iter(messages.iter().map(|each| &*each.body));
    let places = [
        ("a log", evidence.logs.concat()),
        ("a table", evidence.tables.clone()),
        ("a response", evidence.responses.concat()),
        ("a Slack message", bodies(&evidence.slack)),
        ("a webhook message", bodies(&evidence.webhook)),
        ("a message of the bot", format!("{:?}", evidence.bot)),
        ("an incident", format!("{:?}", evidence.incidents)),
    ];
    let leaks = places
        .iter()
        .filter(|(_, text)| text.contains(SECRET) || text.contains(&hex(SECRET)));
    leaks
        .map(|(place, _)| format!("it is in {place}"))
        .collect()
}

fn by_finding(news: &[News]) -> BTreeMap<String, Vec<&News>> {
    let mut histories = BTreeMap::<_, Vec<_>>::new();
    news.iter()
        .for_each(|each| histories.entry(each.heading()).or_default().push(each));
    histories
}

/// Messages with the same id, together.
pub fn copies(messages: &[Message]) -> Vec<Vec<&Message>> {
    let mut by_id = BTreeMap::<_, Vec<_>>::new();
    messages
        .iter()
        .for_each(|each| by_id.entry(&each.id).or_default().push(each));
    by_id.into_values().collect()
}

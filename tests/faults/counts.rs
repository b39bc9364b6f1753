//! What a run amounted to.

use jiff::{SignedDuration, Timestamp};

use super::estate::BUDGET;
use super::evidence::{Evidence, Message};
use super::promises::copies;
use super::truth::{HOME, PROD};
use crate::support::{excess_over_budget, items};

pub fn print(evidence: &Evidence) {
    let done = evidence
        .done
        .iter()
        .map(|(action, count)| format!("{action} {count}"));
    println!("actions: {}", Vec::from_iter(done).join(", "));

    let events = |event| {
        evidence
            .events
            .iter()
            .filter(|each| each.event == event)
            .count()
    };
    let (opened, resolved, open) = (events("opened"), events("resolved"), items(&evidence.open));
    println!(
        "findings: {opened} opened, {resolved} resolved, {} open at the end",
        open.len()
    );

    let complete = evidence
        .samples
        .iter()
        .filter(|each| each.open.is_some())
        .count();
    let longest = evidence
        .longest_overlooked()
        .into_values()
        .max()
        .unwrap_or_default();
    println!(
        "views: {complete} of {} were complete, and in those no drift went unopened for more than {:.1} s",
        evidence.samples.len(),
        longest.as_secs_f64(),
    );

    let sent = |messages: &[Message]| {
        format!(
            "{} messages, {} repeats",
            messages.len(),
            messages.len() - copies(messages).len()
        )
    };
    println!(
        "webhook: {} alerts in {}",
        evidence.webhook_alerts().len(),
        sent(&evidence.webhook)
    );
    println!("Slack: {}", sent(&evidence.slack));

    println!(
        "Slack bot: {} messages with {} replies; PagerDuty: {} incidents",
        evidence.bot.len(),
        evidence
            .bot
            .iter()
            .map(|each| each.replies.len())
            .sum::<usize>(),
        evidence.incidents.len()
    );
    let answered = |status| {
        evidence
            .requests
            .iter()
            .filter(|each| each.status == Some(status))
            .count()
    };
    let (all, denied, failed) = (evidence.requests.len(), answered(403), answered(500));
    println!("requests: {all}, of which {denied} were answered 403 and {failed} 500");
    for account in [HOME, PROD] {
        let times = evidence.route53_times(account);
        println!(
            "Route 53 in {account}: {} requests on a budget of {BUDGET} a second; at most {} in a second, {} in ten, and {:.1} ahead of the budget",
            times.len(),
            peak(&times, 1),
            peak(&times, 10),
            excess_over_budget(&times, BUDGET),
        );
    }
}

fn peak(times: &[Timestamp], seconds: i64) -> usize {
    let window = SignedDuration::from_secs(seconds);
    let from = |first: usize| times[first..].partition_point(|at| *at < times[first] + window);
    (0..times.len()).map(from).max().unwrap_or_default()
}

//! Asks the audit logs who changed records. `scan` and `serve` both go through here.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use jiff::Timestamp;
use zonedrift_engine::attribution::{AttributionQuery, AuditIndex};
use zonedrift_model::{Attribution, Placement, ZoneId};
use zonedrift_sources::{AuditLog, Clouds};

/// Returns an answer for each question, in order. Each log is read once, however many questions
/// need it.
pub async fn attribute(
    clouds: &Clouds,
    questions: &[AttributionQuery],
    placement: impl Fn(&ZoneId) -> Placement,
) -> Vec<Attribution> {
    let mut by_zone: BTreeMap<&ZoneId, Vec<usize>> = BTreeMap::new();
    for (position, question) in questions.iter().enumerate() {
        by_zone.entry(&question.zone).or_default().push(position);
    }
    let mut by_log: Vec<(Arc<dyn AuditLog>, Vec<usize>)> = Vec::new();
    let mut answers = BTreeMap::new();
    for (zone, pending) in by_zone {
        match clouds
            .of(zone.provider())
            .audit_log(zone, &placement(zone))
            .await
        {
            Err(cause) => {
                answers.extend(
                    pending
                        .into_iter()
                        .map(|each| (each, Attribution::unknown(cause.to_string()))),
                );
            }
            Ok(log) => match by_log
                .iter_mut()
                .find(|(other, _)| Arc::ptr_eq(other, &log))
            {
                Some((_, others)) => others.extend(pending),
                None => by_log.push((log, pending)),
            },
        }
    }
    let searches = Vec::from_iter(
        by_log
            .into_iter()
            .map(|(log, pending)| search(log, pending, questions)),
    );
    answers.extend(join_all(searches).await.into_iter().flatten());
    answers.into_values().collect()
}

/// Reads the log from newest to oldest, until every question is answered or the page limit is
/// reached.
async fn search(
    log: Arc<dyn AuditLog>,
    mut pending: Vec<usize>,
    questions: &[AttributionQuery],
) -> Vec<(usize, Attribution)> {
    let until = pending
        .iter()
        .map(|&each| questions[each].until())
        .max()
        .unwrap_or_else(Timestamp::now);
    let mut trail = AuditIndex::default();
    let mut token = None;
    let mut answers = Vec::new();
    let mut reason =
        "the change is older than the entries of the audit log that were searched".to_owned();
    for _ in 0..log.max_pages() {
        let page = match log.page(until, token).await {
            Ok(page) => page,
            Err(cause) => {
                reason = format!("cannot read the audit log: {cause}");
                break;
            }
        };
        page.events.into_iter().for_each(|event| trail.add(event));
        pending.retain(|&each| {
            trail
                .answer(&questions[each], Timestamp::now())
                .map(|answer| answers.push((each, answer)))
                .is_none()
        });
        token = page.next;
        if pending.is_empty() || token.is_none() {
            reason = "the audit log has no change to it from the last 90 days, or none yet".into();
            break;
        }
    }
    answers.extend(
        pending
            .into_iter()
            .map(|each| (each, Attribution::unknown(&reason))),
    );
    answers
}

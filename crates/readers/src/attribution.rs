//! Asks the audit logs who changed records. `scan` and `serve` both go through here.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use jiff::Timestamp;
use zonedrift_engine::attribution::{Question, Trail};
use zonedrift_model::{Attribution, Placement, ZoneId};
use zonedrift_sources::{AuditLog, Clouds};

/// An answer for each question, in order. Each log is read once, however many ask of it.
pub async fn attribute(
    clouds: &Clouds,
    questions: &[Question],
    placement: impl Fn(&ZoneId) -> Placement,
) -> Vec<Attribution> {
    let mut by_zone: BTreeMap<&ZoneId, Vec<usize>> = BTreeMap::new();
    for (position, question) in questions.iter().enumerate() {
        by_zone.entry(&question.zone).or_default().push(position);
    }
    let mut by_log: Vec<(Arc<dyn AuditLog>, Vec<usize>)> = Vec::new();
    let mut answers = BTreeMap::new();
    for (zone, asking) in by_zone {
        match clouds
            .of(zone.provider())
            .audit_log(zone, &placement(zone))
            .await
        {
            Err(cause) => {
                answers.extend(
                    asking
                        .into_iter()
                        .map(|each| (each, Attribution::unknown(cause.to_string()))),
                );
            }
            Ok(log) => match by_log
                .iter_mut()
                .find(|(other, _)| Arc::ptr_eq(other, &log))
            {
                Some((_, others)) => others.extend(asking),
                None => by_log.push((log, asking)),
            },
        }
    }
    let searches = Vec::from_iter(
        by_log
            .into_iter()
            .map(|(log, asking)| search(log, asking, questions)),
    );
    answers.extend(join_all(searches).await.into_iter().flatten());
    answers.into_values().collect()
}

/// From the newest entry back, until every question has its answer.
async fn search(
    log: Arc<dyn AuditLog>,
    mut asking: Vec<usize>,
    questions: &[Question],
) -> Vec<(usize, Attribution)> {
    let until = asking
        .iter()
        .map(|&each| questions[each].until())
        .max()
        .unwrap_or_else(Timestamp::now);
    let (mut trail, mut token, mut answers) = (Trail::default(), None, Vec::new());
    let mut reason =
        "the change is older than the entries of the audit log that were searched".to_owned();
    for _ in 0..log.most_pages() {
        let page = match log.page(until, token).await {
            Ok(page) => page,
            Err(cause) => {
                reason = format!("cannot read the audit log: {cause}");
                break;
            }
        };
        page.events.into_iter().for_each(|event| trail.add(event));
        asking.retain(|&each| {
            trail
                .answer(&questions[each])
                .map(|answer| answers.push((each, answer)))
                .is_none()
        });
        token = page.next;
        if asking.is_empty() || token.is_none() {
            reason = "the audit log has no change to it from the last 90 days, or none yet".into();
            break;
        }
    }
    answers.extend(
        asking
            .into_iter()
            .map(|each| (each, Attribution::unknown(&reason))),
    );
    answers
}

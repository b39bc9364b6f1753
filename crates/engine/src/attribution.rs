//! Finds the audit log entry that caused a finding. The entry must have produced the values that
//! were observed: logs lag, so the latest entry may not be the latest change.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value};
use zonedrift_model::{
    Attribution, AuditEvent, Detection, DnsName, FieldDiff, Kind, Provider, RecordData, RecordKey,
    Subject, ZoneId,
};

use crate::compare::{Fields, agree};
use crate::redact::REDACTED;
use crate::rules::RuleSet;

/// Allows for clock skew, and for changes made between the read and the evaluation.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(5);
/// How long a change may take to appear in a log.
const LONGEST_LAG: SignedDuration = SignedDuration::from_mins(20);

/// A request to find out who changed a record to the values that were seen at `seen_at`.
pub struct AttributionQuery {
    pub zone: ZoneId,
    key: RecordKey,
    /// The fields that differed; `None` if the record was missing.
    fields: Option<Vec<FieldDiff>>,
    /// Why no entry of an audit log could identify this change, if that is so.
    obstacle: Option<&'static str>,
    seen_at: Timestamp,
}

impl AttributionQuery {
    /// `None` if the finding cannot be caused by a change to a single record.
    pub fn about(Detection { finding, evidence }: &Detection, seen_at: Timestamp) -> Option<Self> {
        let Subject::Record(zone, key) = &evidence.subject else {
            return None;
        };
        let provider = zone.provider();
        let (mut key, mut is_one_record) = (key.clone(), true);
        let is_comparable = |diff| is_comparable(provider, diff);
        let fields: Option<Vec<_>> = match finding.kind {
            Kind::Unmanaged if provider.has_record_ids() => {
                let mut records = finding.unmanaged_records();
                is_one_record = records.len() < 2;
                let (own, attributes) = records.pop().unwrap_or_else(|| (key.clone(), Map::new()));
                key = own;
                Some(
                    attributes
                        .into_iter()
                        .map(|(field, actual)| FieldDiff {
                            field,
                            expected: Value::Null,
                            actual,
                        })
                        .collect(),
                )
            }
            Kind::Changed | Kind::Unmanaged => Some(
                finding
                    .fields
                    .iter()
                    .flat_map(|diff| ungrouped(provider, diff))
                    .collect(),
            ),
            Kind::Missing => None,
            _ => return None,
        };
        let is_answerable = fields.as_ref().is_none_or(|fields| match finding.kind {
            Kind::Changed => fields.iter().all(is_comparable),
            _ => fields.iter().any(is_comparable),
        });
        let obstacle = match (is_one_record, is_answerable) {
            (false, _) => {
                Some("it is about several records, which different callers may have made")
            }
            (_, false) => Some(
                "what changed is sensitive, or is something that is not read from the audit log, such as a routing policy",
            ),
            _ => None,
        };
        Some(Self {
            zone: zone.clone(),
            key,
            fields,
            obstacle,
            seen_at,
        })
    }

    /// The time of the latest entry that could be relevant.
    pub fn until(&self) -> Timestamp {
        self.seen_at
            .saturating_add(CLOCK_TOLERANCE)
            .unwrap_or(self.seen_at)
    }

    fn is_explained_by(&self, written: &Option<RecordData>) -> bool {
        let (Some(seen), Some(written)) = (&self.fields, written) else {
            return self.fields.is_none() && written.is_none();
        };
        if *written == RecordData::default() {
            return true;
        }
        let provider = self.zone.provider();
        let logged = Fields::of_record(provider, &self.key, written);
        let mut live = Fields::of_record(provider, &self.key, written);
        let comparable = seen.iter().filter(|diff| is_comparable(provider, diff));
        comparable.for_each(|diff| {
            live.set(provider.dialect().compared_field(&diff.field), &diff.actual);
        });
        agree(&logged, &live, &RuleSet::default())
    }
}

fn is_comparable(provider: Provider, diff: &FieldDiff) -> bool {
    provider
        .dialect()
        .records
        .audited_fields
        .contains(&&*diff.field)
        && diff.actual != REDACTED
}

/// Splits an exclusive list's single diff into one diff for each field of the record.
fn ungrouped(provider: Provider, diff: &FieldDiff) -> Vec<FieldDiff> {
    match diff
        .actual
        .as_object()
        .filter(|_| provider.dialect().exclusive_list_field() == Some(&diff.field))
    {
        Some(fields) => {
            let field_diff = |name: &String| FieldDiff {
                field: name.clone(),
                expected: diff.expected[name].clone(),
                actual: diff.actual[name].clone(),
            };
            let is_relevant =
                |diff: &FieldDiff| is_comparable(provider, diff) || diff.expected != diff.actual;
            fields.keys().map(field_diff).filter(is_relevant).collect()
        }
        None => vec![diff.clone()],
    }
}

/// A log may know a record by its id alone.
fn identity(zone: &ZoneId, key: &RecordKey) -> (ZoneId, RecordKey) {
    let id_alone = || RecordKey::new(DnsName::root(), "", key.set_identifier.as_deref());
    (
        zone.clone(),
        if zone.provider().has_record_ids() {
            id_alone()
        } else {
            key.clone()
        },
    )
}

/// An entry's index in `events`, and the record's value after it (`None` if deleted).
type RecordEdit = (usize, Option<RecordData>);

/// A contiguous range of one audit log, newest first, indexed by record.
#[derive(Default)]
pub struct AuditIndex {
    events: Vec<AuditEvent>,
    by_record: HashMap<(ZoneId, RecordKey), Vec<RecordEdit>>,
    /// The indexes of the entries that do not say what they changed.
    without_details: Vec<usize>,
}

impl AuditIndex {
    pub fn add(&mut self, mut event: AuditEvent) {
        let position = self.events.len();
        match event.zone.clone().zip(event.edits.take()) {
            None => self.without_details.push(position),
            Some((zone, edits)) => {
                // If one request deletes and recreates a record, the last edit wins.
                for (key, written) in edits.into_iter().collect::<HashMap<_, _>>() {
                    self.by_record
                        .entry(identity(&zone, &key))
                        .or_default()
                        .push((position, written));
                }
            }
        }
        self.events.push(event);
    }

    /// Returns `None` if older entries must be loaded to answer.
    pub fn answer(&self, question: &AttributionQuery, now: Timestamp) -> Option<Attribution> {
        if let Some(obstacle) = question.obstacle {
            return Some(Attribution::unknown(obstacle));
        }
        let edits = self
            .by_record
            .get(&identity(&question.zone, &question.key))
            .into_iter()
            .flatten();
        let edits = edits.map(|(position, written)| {
            (
                &self.events[*position],
                question.is_explained_by(written),
                written.as_ref() != Some(&RecordData::default()),
            )
        });
        let is_in_time = |(event, explains, _): &(&AuditEvent, bool, bool)| {
            if *explains {
                event.at <= question.until()
            } else {
                question.seen_at.duration_since(event.at) > CLOCK_TOLERANCE
            }
        };
        let edits = Vec::from_iter(edits.filter(is_in_time));
        let last = edits.iter().map(|(event, ..)| event.at).max()?;
        let mut candidates = edits
            .iter()
            .filter(|(event, explains, _)| *explains && event.at == last)
            .map(|(event, ..)| *event);
        let shows_values = edits
            .iter()
            .all(|(event, _, shows_values)| *shows_values || event.at != last);
        let Some(event) = candidates.next() else {
            return Some(Attribution::unknown(
                "the last change in the audit log does not account for what is live",
            ));
        };
        let could_be_the_cause = |other: &AuditEvent| {
            (last..=question.until()).contains(&other.at)
                && other
                    .zone
                    .as_ref()
                    .is_none_or(|zone| *zone == question.zone)
        };
        let without_details = self
            .without_details
            .iter()
            .map(|position| &self.events[*position])
            .filter(|other| could_be_the_cause(other));
        let is_ambiguous = candidates
            .chain(without_details)
            .any(|other| other.actor != event.actor);
        Some(match event.attribution() {
            None => Attribution::unknown("the audit log names nobody"),
            Some(_) if is_ambiguous => {
                Attribution::unknown("more than one caller could have made the change")
            }
            // A later change may not be in the log yet.
            Some(found) if !shows_values && now.duration_since(question.seen_at) < LONGEST_LAG => {
                Attribution::unknown(format!(
                    "the audit log lags, and does not show what was written; its last write is by {}",
                    found.summary()
                ))
            }
            Some(found) => found,
        })
    }
}

//! Which entry of an audit log accounts for a finding. Only one that left the record as it was seen
//! will do: a log lags, so its latest entry may not be the latest change.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{
    Attribution, AttributionStatus, AuditEvent, Detection, FieldDiff, Kind, Provider, RecordData,
    RecordKey, Subject, ZoneId,
};

use crate::compare::{Fields, agree};
use crate::conceal::CONCEALED;
use crate::rules::RuleSet;

/// A change this close to the verdict may have come after the read, and clocks differ.
const SLACK: SignedDuration = SignedDuration::from_secs(5);
/// Who left a record as it was seen at a certain time?
pub struct Question {
    pub zone: ZoneId,
    key: RecordKey,
    /// The fields that differed; `None` if the record was missing.
    fields: Option<Vec<FieldDiff>>,
    /// Whether an entry shows enough to tell this change from another.
    is_answerable: bool,
    seen_at: Timestamp,
}

impl Question {
    /// `None` for a finding that no change to one record accounts for.
    pub fn about(Detection { finding, evidence }: &Detection, seen_at: Timestamp) -> Option<Self> {
        let Subject::Record(zone, key) = &evidence.subject else {
            return None;
        };
        let provider = zone.provider();
        let is_comparable = |diff| is_comparable(provider, diff);
        let fields: Option<Vec<_>> = match finding.kind {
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
        Some(Self {
            zone: zone.clone(),
            key: key.clone(),
            fields,
            is_answerable,
            seen_at,
        })
    }

    /// Nothing later is of use.
    pub fn until(&self) -> Timestamp {
        self.seen_at.saturating_add(SLACK).unwrap_or(self.seen_at)
    }

    fn is_explained_by(&self, left: &Option<RecordData>) -> bool {
        let (Some(seen), Some(left)) = (&self.fields, left) else {
            return self.fields.is_none() && left.is_none();
        };
        let provider = self.zone.provider();
        let (logged, mut live) = (
            Fields::of_record(provider, &self.key, left),
            Fields::of_record(provider, &self.key, left),
        );
        let comparable = seen.iter().filter(|diff| is_comparable(provider, diff));
        comparable.for_each(|diff| live.set(&diff.field, &diff.actual));
        agree(&logged, &live, &RuleSet::default())
    }
}

fn is_comparable(provider: Provider, diff: &FieldDiff) -> bool {
    provider
        .dialect()
        .records
        .audited_fields
        .contains(&&*diff.field)
        && diff.actual != CONCEALED
}

/// An exclusive list shows a record's fields as the members of one.
fn ungrouped(provider: Provider, diff: &FieldDiff) -> Vec<FieldDiff> {
    match diff
        .actual
        .as_object()
        .filter(|_| provider.dialect().exclusive_list_field() == Some(&diff.field))
    {
        Some(members) => {
            let member = |name: &String| FieldDiff {
                field: name.clone(),
                expected: diff.expected[name].clone(),
                actual: diff.actual[name].clone(),
            };
            let is_telling =
                |diff: &FieldDiff| is_comparable(provider, diff) || diff.expected != diff.actual;
            members.keys().map(member).filter(is_telling).collect()
        }
        None => vec![diff.clone()],
    }
}

/// The position of an entry, and what it left of a record.
type Touch = (usize, Option<RecordData>);

/// The entries of one log, from the newest back to some time, without a gap.
#[derive(Default)]
pub struct Trail {
    events: Vec<AuditEvent>,
    by_record: HashMap<(ZoneId, RecordKey), Vec<Touch>>,
    /// Those that do not say what they changed.
    opaque: Vec<usize>,
}

impl Trail {
    pub fn add(&mut self, mut event: AuditEvent) {
        let position = self.events.len();
        match event.zone.clone().zip(event.edits.take()) {
            None => self.opaque.push(position),
            Some((zone, edits)) => {
                // A deletion and a creation in one request leave what was created.
                for (key, left) in edits.into_iter().collect::<HashMap<_, _>>() {
                    self.by_record
                        .entry((zone.clone(), key))
                        .or_default()
                        .push((position, left));
                }
            }
        }
        self.events.push(event);
    }

    /// `None` while only older entries could tell.
    pub fn answer(&self, question: &Question) -> Option<Attribution> {
        if !question.is_answerable {
            return Some(Attribution::unknown(
                "what changed is sensitive, or is a routing policy that is not read from the audit log",
            ));
        }
        let touches = self
            .by_record
            .get(&(question.zone.clone(), question.key.clone()))
            .into_iter()
            .flatten();
        let touches = touches
            .map(|(position, left)| (&self.events[*position], question.is_explained_by(left)));
        let is_in_time = |(event, explains): &(&AuditEvent, bool)| {
            if *explains {
                event.at <= question.until()
            } else {
                question.seen_at.duration_since(event.at) > SLACK
            }
        };
        let touches = Vec::from_iter(touches.filter(is_in_time));
        let last = touches.iter().map(|(event, _)| event.at).max()?;
        let mut candidates = touches
            .iter()
            .filter(|(event, explains)| *explains && event.at == last)
            .map(|(event, _)| *event);
        let Some(event) = candidates.next() else {
            return Some(Attribution::unknown(
                "the last change in the audit log does not account for what is live",
            ));
        };
        let could_have = |other: &AuditEvent| {
            (last..=question.until()).contains(&other.at)
                && other
                    .zone
                    .as_ref()
                    .is_none_or(|zone| *zone == question.zone)
        };
        let opaque = self
            .opaque
            .iter()
            .map(|position| &self.events[*position])
            .filter(|other| could_have(other));
        let has_rival = candidates
            .chain(opaque)
            .any(|other| other.actor != event.actor);
        Some(match &event.actor {
            None => Attribution::unknown("the audit log names nobody"),
            Some(_) if has_rival => {
                Attribution::unknown("more than one caller could have made the change")
            }
            actor => Attribution {
                status: AttributionStatus::Found,
                actor: actor.clone(),
                at: Some(event.at),
                source_ip: event.source_ip.clone(),
                user_agent: event.user_agent.clone(),
                event_id: Some(event.id.clone()),
                reason: None,
            },
        })
    }
}

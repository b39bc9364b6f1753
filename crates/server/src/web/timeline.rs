//! A finding's events and the silences that covered it, in one order.

use jiff::Timestamp;
use zonedrift_engine::display::rows;
use zonedrift_model::{Remark, Silence};
use zonedrift_store::{StoredEvent, StoredFinding};

use super::show;

pub struct Entry<'a> {
    pub at: Timestamp,
    pub heading: String,
    /// Who did it or, for a step of the lifecycle, the severity.
    pub detail: String,
    pub note: Option<String>,
    /// The live values at that time.
    pub values: String,
    pub event: Option<&'a StoredEvent>,
}

/// Newest first. Each silence comes with the words for what it covers.
pub fn entries<'a>(
    stored: &StoredFinding,
    history: &'a [StoredEvent],
    silences: &[(Silence, String)],
    now: Timestamp,
) -> Vec<Entry<'a>> {
    let mut entries = Vec::from_iter(history.iter().map(of_event));
    if entries.is_empty() {
        entries.push(Entry::new(stored.first_seen, "First seen"));
    }
    for (silence, covered) in silences {
        entries.push(Entry {
            detail: format!("by {}", silence.created_by),
            note: Some(format!("{} (for {covered})", silence.comment)),
            ..Entry::new(silence.created_at, "Silenced")
        });
        if silence.expires_at <= stored.resolved_at.unwrap_or(now) {
            entries.push(Entry::new(silence.expires_at, "Silence ended"));
        }
    }
    entries.sort_by_key(|entry| entry.at);
    entries.reverse();
    entries
}

impl Entry<'_> {
    fn new(at: Timestamp, heading: &str) -> Self {
        Self {
            at,
            heading: heading.into(),
            detail: String::new(),
            note: None,
            values: String::new(),
            event: None,
        }
    }
}

fn of_event(event: &StoredEvent) -> Entry<'_> {
    let heading = match (event.event.parse(), &event.resolution) {
        (Ok(Remark::ReconcileStopped), _) => "Stopped restoring it",
        (Ok(Remark::ReconcileFailed), _) => "Failed to restore it",
        (Ok(Remark::Reconciled), _) => "Restored by zonedrift",
        (Ok(Remark::ReconcileDeferred), _) => "Put off restoring it",
        (Ok(Remark::Attributed), _) => "Changed by",
        (Ok(Remark::Acknowledged), _) => "Acknowledged",
        (Ok(Remark::Unacknowledged), _) => "Acknowledgement withdrawn",
        (Err(_), Some(resolution)) => show::outcome(resolution),
        (Err(_), None) => &event.event,
    };
    let note = event
        .resolution
        .as_ref()
        .map(|resolution| show::resolution(resolution).to_owned())
        .or_else(|| event.note.clone());
    Entry {
        detail: match &event.actor {
            Some(actor) => format!("by {actor}"),
            None if note.is_none() => format!("as {}", event.finding.severity),
            None => String::new(),
        },
        note,
        values: match event.event.as_str() {
            "opened" | "updated" => rows::side(&event.finding.fields, |diff| &diff.actual),
            _ => String::new(),
        },
        event: Some(event),
        ..Entry::new(event.at, heading)
    }
}

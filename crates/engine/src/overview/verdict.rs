//! Summarizes a record's status in one word.

use serde::Serialize;
use utoipa::ToSchema;
use zonedrift_model::{Kind, Presence};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// It matches its state.
    Matches,
    /// It has a finding, and some state declares it.
    Drifted,
    Unmanaged,
    Ignored,
    /// It is created with the zone, or belongs to a certificate, external-dns or another service.
    OwnedElsewhere,
    /// The zone, or a state that might declare the record, cannot be read.
    Unknown,
}

/// The facts that determine a record's [`Verdict`].
pub struct RecordFacts {
    pub presence: Presence,
    pub is_declared: bool,
    /// The kinds of its pending and open findings.
    pub findings: Vec<Kind>,
    pub is_ignored: bool,
    /// Its zone has one finding in place of one for each record.
    pub is_in_discovered_zone: bool,
    /// Whether the states that declare it were read or, if none does, whether all states were.
    pub states_are_read: bool,
}

impl RecordFacts {
    pub fn verdict(&self) -> Verdict {
        match (self.presence, self.is_declared) {
            (Presence::Unknown, _) => Verdict::Unknown,
            (_, true) if !self.findings.is_empty() => Verdict::Drifted,
            (_, false) if self.findings.contains(&Kind::Unmanaged) => Verdict::Unmanaged,
            _ if self.is_ignored => Verdict::Ignored,
            (Presence::Found, false) if self.is_in_discovered_zone && self.states_are_read => {
                Verdict::Unmanaged
            }
            (Presence::Found, true) if self.states_are_read => Verdict::Matches,
            (Presence::Found, false) if self.states_are_read => Verdict::OwnedElsewhere,
            _ => Verdict::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(findings: &[Kind]) -> RecordFacts {
        RecordFacts {
            is_in_discovered_zone: false,
            presence: Presence::Found,
            is_declared: true,
            findings: findings.to_vec(),
            is_ignored: false,
            states_are_read: true,
        }
    }

    fn undeclared(findings: &[Kind]) -> RecordFacts {
        RecordFacts {
            is_declared: false,
            ..declared(findings)
        }
    }

    #[test]
    fn findings_decide_where_there_are_any() {
        assert_eq!(declared(&[]).verdict(), Verdict::Matches);
        assert_eq!(declared(&[Kind::Changed]).verdict(), Verdict::Drifted);
        assert_eq!(undeclared(&[]).verdict(), Verdict::OwnedElsewhere);
        assert_eq!(
            undeclared(&[Kind::Dangling]).verdict(),
            Verdict::OwnedElsewhere
        );
        assert_eq!(
            undeclared(&[Kind::Dangling, Kind::Unmanaged]).verdict(),
            Verdict::Unmanaged
        );
    }

    #[test]
    fn an_ignored_difference_does_not_hide_another() {
        let ignored = |facts| {
            RecordFacts {
                is_ignored: true,
                ..facts
            }
            .verdict()
        };
        assert_eq!(ignored(declared(&[])), Verdict::Ignored);
        assert_eq!(ignored(undeclared(&[])), Verdict::Ignored);
        assert_eq!(ignored(declared(&[Kind::Changed])), Verdict::Drifted);
    }

    #[test]
    fn a_record_that_is_gone_never_matches() {
        let gone = |facts| {
            RecordFacts {
                presence: Presence::Gone,
                ..facts
            }
            .verdict()
        };
        assert_eq!(gone(declared(&[Kind::Missing])), Verdict::Drifted);
        assert_eq!(gone(declared(&[])), Verdict::Unknown);
    }

    #[test]
    fn a_record_is_not_healthy_unless_both_sides_were_read() {
        let no_state = |facts| {
            RecordFacts {
                states_are_read: false,
                ..facts
            }
            .verdict()
        };
        assert_eq!(no_state(declared(&[])), Verdict::Unknown);
        assert_eq!(no_state(undeclared(&[])), Verdict::Unknown);
        assert_eq!(no_state(declared(&[Kind::Changed])), Verdict::Drifted);

        let no_zone = RecordFacts {
            presence: Presence::Unknown,
            ..declared(&[Kind::Changed])
        };
        assert_eq!(no_zone.verdict(), Verdict::Unknown);
    }
}

//! Decides which alerts to send. Each decision is based on the last alert that the destination
//! received, so a new destination catches up automatically, as does one whose silence has ended.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Event, Finding, FindingId, LastAlert, Matcher, Severity, Silence, Tracked};

use super::Policy;
use crate::matcher_index::MatcherIndex;

/// Which alerts one destination receives.
#[derive(Clone, Debug)]
pub struct Route {
    pub destination: String,
    pub min_severity: Severity,
    pub matcher: Matcher,
    /// Whether to send an alert when a finding resolves.
    pub resolved: bool,
    /// How often to repeat a critical finding that nobody has acknowledged.
    pub remind_after: Option<SignedDuration>,
    /// Whether to send alerts about unreadable sources and stuck locks.
    pub troubles: bool,
    pub effects: Effects,
}

/// How a destination is told of the findings that another finding causes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effects {
    /// Each is sent as soon as it opens.
    Separate,
    /// They wait briefly for their cause to open, so that they are sent in one message.
    WithCause,
    /// They are not sent while their cause is, so that one fault is one incident.
    CauseOnly,
}

impl Route {
    fn wants(&self, finding: &Finding, severity: Severity) -> bool {
        severity >= self.min_severity && self.matcher.matches(finding)
    }
}

pub struct Announcer<'a> {
    policy: &'a Policy,
    silences: &'a [Silence],
    silence_index: MatcherIndex,
    /// A destination that hears that a finding is replaced gets its successor, whatever its filter.
    /// Otherwise the last thing that it heard would be an all-clear.
    inherited: HashSet<(FindingId, String)>,
    now: Timestamp,
}

impl<'a> Announcer<'a> {
    pub fn new(
        policy: &'a Policy,
        silences: &'a [Silence],
        inherited: HashSet<(FindingId, String)>,
        now: Timestamp,
    ) -> Self {
        let silence_index = MatcherIndex::new(silences.iter().map(|silence| &silence.matcher));
        Self {
            policy,
            silences,
            silence_index,
            inherited,
            now,
        }
    }

    /// Returns the destinations to notify, each with its event, and records them in `tracked`.
    /// `cause` is the finding that causes this one, which must have been announced first.
    pub fn announce(
        &self,
        tracked: &mut Tracked,
        event: Option<Event>,
        cause: Option<&Tracked>,
    ) -> Vec<(String, Event)> {
        let finding = tracked.finding();
        let candidates = self.silence_index.candidates(finding).into_iter();
        let unexpired = candidates
            .map(|at| &self.silences[at])
            .filter(|each| each.expires_at > self.now);
        let matching = unexpired.filter(|silence| silence.matcher.matches(finding));
        tracked.silenced_until = matching.map(|silence| silence.expires_at).max();
        let mut alerts = Vec::new();
        for route in &self.policy.routes {
            let before = tracked.announced.get(&route.destination).copied();
            let mut last_alert = before;
            let alert = self.alert_for(route, (tracked, cause), &mut last_alert, event);
            alerts.extend(alert.map(|event| (route.destination.clone(), event)));
            if let Some(last_alert) = last_alert.filter(|last_alert| Some(*last_alert) != before) {
                let mut announced = (*tracked.announced).clone();
                announced.insert(route.destination.clone(), last_alert);
                tracked.announced = announced.into();
            }
        }
        alerts.shrink_to_fit();
        alerts
    }

    /// The event to send on this route, if any. Also updates `last_alert`.
    fn alert_for(
        &self,
        route: &Route,
        (tracked, cause): (&Tracked, Option<&Tracked>),
        last_alert: &mut Option<LastAlert>,
        event: Option<Event>,
    ) -> Option<Event> {
        if let Some(Event::Resolved(_)) = event {
            return event.filter(|_| route.resolved && last_alert.is_some());
        }
        let severity = tracked.confirmed?;
        *last_alert = last_alert.map(|last_alert| LastAlert {
            severity: last_alert.severity.min(severity),
            at: last_alert.at.min(self.now),
        });
        // If it may be worsening or resolving, wait for the next reads to confirm that.
        let is_changing = tracked.clearing_since.is_some() || tracked.suspected_at.is_some();
        let is_inherited = || {
            !self.inherited.is_empty()
                && self
                    .inherited
                    .contains(&(tracked.finding().id.clone(), route.destination.clone()))
        };
        let is_wanted = route.wants(tracked.finding(), severity) || is_inherited();
        if !is_wanted || is_changing || tracked.stale || tracked.silenced_until.is_some() {
            return None;
        }
        let is_overdue = |last_alert: LastAlert| {
            route
                .remind_after
                .is_some_and(|wait| self.now.duration_since(last_alert.at) >= wait)
        };
        let is_cause_sent =
            cause.is_some_and(|cause| cause.announced.contains_key(&route.destination));
        let is_acknowledged =
            tracked.acknowledged || is_cause_sent && cause.is_some_and(|cause| cause.acknowledged);
        let alert = match *last_alert {
            None if is_cause_sent && route.effects == Effects::CauseOnly => return None,
            None if cause.is_some_and(|cause| self.is_worth_waiting_for(cause, route)) => {
                return None;
            }
            None => Event::Opened,
            Some(last_alert) if last_alert.severity < severity => Event::Worsened,
            Some(last_alert)
                if severity == Severity::Critical && !is_acknowledged && is_overdue(last_alert) =>
            {
                Event::Reminder
            }
            Some(_) => return None,
        };
        *last_alert = Some(LastAlert {
            severity,
            at: self.now,
        });
        Some(alert)
    }

    /// Whether a pending cause is about to open. The wait is short, because a lock on the cause's state
    /// must not delay the alerts of other states.
    fn is_worth_waiting_for(&self, cause: &Tracked, route: &Route) -> bool {
        let limit = self.policy.confirm_after + self.policy.interval / 2;
        route.effects != Effects::Separate
            && cause.confirmed.is_none()
            && route.wants(cause.finding(), cause.finding().severity)
            && cause
                .suspected_at
                .is_some_and(|since| self.now.duration_since(since) < limit)
    }
}

//! Decides which alerts to send. Each decision is based on the last alert that the destination
//! received, so a new destination catches up automatically, as does one whose silence has ended.

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Event, LastAlert, Matcher, Severity, Silence, Tracked};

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
}

pub struct Announcer<'a> {
    routes: &'a [Route],
    silences: &'a [Silence],
    silence_index: MatcherIndex,
    now: Timestamp,
}

impl<'a> Announcer<'a> {
    pub fn new(routes: &'a [Route], silences: &'a [Silence], now: Timestamp) -> Self {
        let silence_index = MatcherIndex::new(silences.iter().map(|silence| &silence.matcher));
        Self {
            routes,
            silences,
            silence_index,
            now,
        }
    }

    /// Returns the destinations to notify, each with its event, and records them in `tracked`.
    pub fn announce(&self, tracked: &mut Tracked, event: Option<Event>) -> Vec<(String, Event)> {
        let finding = tracked.finding();
        let candidates = self.silence_index.candidates(finding).into_iter();
        let unexpired = candidates
            .map(|at| &self.silences[at])
            .filter(|each| each.expires_at > self.now);
        let matching = unexpired.filter(|silence| silence.matcher.matches(finding));
        tracked.silenced_until = matching.map(|silence| silence.expires_at).max();
        let mut alerts = Vec::new();
        for route in self.routes {
            let before = tracked.announced.get(&route.destination).copied();
            let mut last_alert = before;
            let alert = self.alert_for(route, tracked, &mut last_alert, event);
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
        tracked: &Tracked,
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
        let is_wanted = severity >= route.min_severity && route.matcher.matches(tracked.finding());
        if !is_wanted || is_changing || tracked.stale || tracked.silenced_until.is_some() {
            return None;
        }
        let is_overdue = |last_alert: LastAlert| {
            route
                .remind_after
                .is_some_and(|wait| self.now.duration_since(last_alert.at) >= wait)
        };
        let alert = match *last_alert {
            None => Event::Opened,
            Some(last_alert) if last_alert.severity < severity => Event::Worsened,
            Some(last_alert)
                if severity == Severity::Critical
                    && !tracked.acknowledged
                    && is_overdue(last_alert) =>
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
}

//! Who is told what. It goes by what each destination last heard, so one that is added later, or
//! that a silence kept in the dark, catches up by itself.

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Event, Matcher, Severity, Silence, Told, Tracked};

use crate::matcher_index::MatcherIndex;

/// What one destination wants to hear.
#[derive(Clone, Debug)]
pub struct Route {
    pub destination: String,
    pub min_severity: Severity,
    pub matcher: Matcher,
    pub resolved: bool,
    /// How often to repeat a critical finding that nobody has acknowledged.
    pub remind_after: Option<SignedDuration>,
    /// Whether it hears of blind sources and stuck locks.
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

    /// Each destination that is to be told, with what.
    pub fn announce(&self, tracked: &mut Tracked, event: Option<Event>) -> Vec<(String, Event)> {
        let finding = tracked.finding();
        let candidates = self.silence_index.candidates(finding).into_iter();
        let in_force = candidates
            .map(|at| &self.silences[at])
            .filter(|each| each.expires_at > self.now);
        let matching = in_force.filter(|silence| silence.matcher.matches(finding));
        tracked.silenced_until = matching.map(|silence| silence.expires_at).max();
        let mut alerts = Vec::new();
        for route in self.routes {
            let before = tracked.announced.get(&route.destination).copied();
            let mut told = before;
            let news = self.news(route, tracked, &mut told, event);
            alerts.extend(news.map(|event| (route.destination.clone(), event)));
            if let Some(told) = told.filter(|told| Some(*told) != before) {
                let mut announced = (*tracked.announced).clone();
                announced.insert(route.destination.clone(), told);
                tracked.announced = announced.into();
            }
        }
        alerts.shrink_to_fit();
        alerts
    }

    /// Brings `told` up to date as well.
    fn news(
        &self,
        route: &Route,
        tracked: &Tracked,
        told: &mut Option<Told>,
        event: Option<Event>,
    ) -> Option<Event> {
        if let Some(Event::Resolved(_)) = event {
            return event.filter(|_| route.resolved && told.is_some());
        }
        let severity = tracked.confirmed?;
        *told = told.map(|told| Told {
            severity: told.severity.min(severity),
            at: told.at.min(self.now),
        });
        // While it may be getting worse, or be over, the next reads will bring better news.
        let is_changing = tracked.clearing_since.is_some() || tracked.suspected_at.is_some();
        let is_wanted = severity >= route.min_severity && route.matcher.matches(tracked.finding());
        if !is_wanted || is_changing || tracked.stale || tracked.silenced_until.is_some() {
            return None;
        }
        let is_overdue = |told: Told| {
            route
                .remind_after
                .is_some_and(|wait| self.now.duration_since(told.at) >= wait)
        };
        let news = match *told {
            None => Event::Opened,
            Some(told) if told.severity < severity => Event::Worsened,
            Some(told)
                if severity == Severity::Critical && !tracked.acknowledged && is_overdue(told) =>
            {
                Event::Reminder
            }
            Some(_) => return None,
        };
        *told = Some(Told {
            severity,
            at: self.now,
        });
        Some(news)
    }
}

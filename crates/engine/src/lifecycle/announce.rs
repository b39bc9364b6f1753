//! Who is told what. It goes by what each destination last heard, so one that is added later, or
//! that a silence kept in the dark, catches up by itself.

use jiff::{SignedDuration, Timestamp};
use zonedrift_model::{Alert, Event, Matcher, Severity, Silence, Told, Tracked};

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
    pub routes: &'a [Route],
    pub silences: &'a [Silence],
    pub now: Timestamp,
}

impl Announcer<'_> {
    pub fn announce(
        &self,
        tracked: &mut Tracked,
        event: Option<Event>,
        existing: bool,
    ) -> Vec<(String, Alert)> {
        let in_force = self.silences.iter().filter(|silence| silence.expires_at > self.now);
        let matching = in_force.filter(|silence| silence.matcher.matches(tracked.finding()));
        tracked.silenced_until = matching.map(|silence| silence.expires_at).max();
        let alert = |route: &Route| {
            let event = self.news(route, tracked, event)?;
            let finding = Box::new(tracked.finding().clone());
            Some((route.destination.clone(), Alert::Finding { event, finding, existing }))
        };
        self.routes.iter().filter_map(alert).collect()
    }

    fn news(&self, route: &Route, tracked: &mut Tracked, event: Option<Event>) -> Option<Event> {
        let told = tracked.announced.get_mut(&route.destination);
        if let Some(Event::Resolved(_)) = event {
            return event.filter(|_| route.resolved && told.is_some());
        }
        let severity = tracked.confirmed?;
        let told = told.map(|told| {
            told.severity = told.severity.min(severity);
            *told
        });
        // While it may be getting worse, or be over, the next reads will bring better news.
        let is_changing = tracked.clearing_since.is_some() || tracked.suspected_at.is_some();
        let is_wanted = severity >= route.min_severity && route.matcher.matches(tracked.finding());
        if !is_wanted || is_changing || tracked.stale || tracked.silenced_until.is_some() {
            return None;
        }
        let is_overdue = |told: Told| {
            route.remind_after.is_some_and(|wait| self.now.duration_since(told.at) >= wait)
        };
        let news = match told {
            None => Event::Opened,
            Some(told) if told.severity < severity => Event::Worsened,
            Some(told)
                if severity == Severity::Critical && !tracked.acknowledged && is_overdue(told) =>
            {
                Event::Reminder
            }
            Some(_) => return None,
        };
        tracked.announced.insert(route.destination.clone(), Told { severity, at: self.now });
        Some(news)
    }
}

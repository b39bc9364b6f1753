//! A daemon without its database and its clock: it reads a [`World`] when told to, and keeps what
//! the lifecycle decides.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use zonedrift_engine::lifecycle::{Effects, FLAP_WINDOW, Policy, Route, StoredFindings, advance};
use zonedrift_engine::{Estate, EvaluationCache};
use zonedrift_model::{
    Change, Event, ExtraReads, FindingId, Inventory, Matcher, Observation, Ongoing, Part, Severity,
    SourceId, SourceKind, Target, Tracked,
};

use super::{NOW, World};

pub const fn minutes(count: i64) -> SignedDuration {
    SignedDuration::from_mins(count)
}

/// A route that receives every alert, without reminders.
pub fn route(destination: &str) -> Route {
    Route {
        destination: destination.into(),
        min_severity: Severity::Info,
        matcher: Matcher::default(),
        resolved: true,
        remind_after: None,
        troubles: true,
        effects: Effects::Separate,
    }
}

pub fn policy() -> Policy {
    Policy {
        interval: minutes(1),
        confirm_after: minutes(2),
        lock_limit: minutes(30),
        blind_after: minutes(15),
        routes: vec![route("ops")],
    }
}

pub struct Watch {
    pub world: World,
    pub policy: Policy,
    pub known: StoredFindings,
    pub now: Timestamp,
    pub inventory: Inventory,
    /// The confirming reads that the last evaluation asked for.
    pub confirming_reads: BTreeMap<SourceId, Timestamp>,
    /// Those of them that read only a name.
    pub confirming_names: Vec<String>,
    resolved: BTreeMap<FindingId, (Timestamp, u32)>,
    cache: EvaluationCache,
    /// As the last evaluation had it.
    evaluated: Inventory,
    /// The options that `cache` was built with, as text.
    options: String,
}

/// What one or more evaluations changed.
#[derive(Default)]
pub struct Changes(pub Vec<Change>);

impl Watch {
    /// Nothing has been read yet.
    pub fn first_run(world: World) -> Self {
        let (known, inventory, resolved, cache, evaluated, options) = Default::default();
        Self {
            world,
            policy: policy(),
            known,
            now: NOW,
            inventory,
            confirming_reads: BTreeMap::new(),
            confirming_names: Vec::new(),
            resolved,
            cache,
            evaluated,
            options,
        }
    }

    /// A watch that has been running for a while, with no findings.
    pub fn of(world: World) -> Self {
        let mut watch = Self::first_run(world);
        assert!(
            watch.polls(1).0.is_empty(),
            "something is wrong from the start"
        );
        watch
    }

    pub fn change(&mut self, change: impl FnOnce(World) -> World) -> &mut Self {
        self.world = change(std::mem::take(&mut self.world));
        self
    }

    pub fn wait(&mut self, count: i64) -> &mut Self {
        self.now += minutes(count);
        self
    }

    /// Each poll waits a minute, reads everything and evaluates.
    pub fn polls(&mut self, count: usize) -> Changes {
        Changes(
            (0..count)
                .flat_map(|_| self.wait(1).read_states().read_clouds().evaluate().0)
                .collect(),
        )
    }

    /// The count of polls up to the next event, and that event.
    #[track_caller]
    pub fn next_event(&mut self) -> (usize, Event) {
        (1..=200)
            .find_map(|count| Some((count, *self.polls(1).events().first()?)))
            .expect("an event")
    }

    pub fn read_states(&mut self) -> &mut Self {
        let targets = self.world.state_targets();
        let is_configured = |source: &SourceId| targets.iter().any(|each| each.source == *source);
        self.inventory
            .retain(|source| source.kind != SourceKind::State || is_configured(source));
        self.world.put_settings(&mut self.inventory);
        targets.iter().for_each(|target| self.read(target));
        self
    }

    pub fn read_clouds(&mut self) -> &mut Self {
        let targets = Estate::new(&self.inventory).targets(&self.world.options);
        targets.iter().for_each(|target| self.read(target));
        self
    }

    /// Makes the source's last snapshot stale, as an overdue read does.
    pub fn lose(&mut self, part: &Part) -> &mut Self {
        self.edit(&part.source(), |observation| {
            observation.condition.current_since = None;
        });
        self
    }

    /// Makes the source's last snapshot stale, as a failed read does.
    pub fn fail(&mut self, part: &Part) -> &mut Self {
        self.edit(&part.source(), |observation| {
            observation.condition.failing = true;
        });
        self.lose(part)
    }

    pub fn lock(&mut self, state: &str) -> &mut Self {
        let lock = Ongoing {
            since: self.now,
            detail: "ci".into(),
        };
        self.edit(&SourceId::state(state), |state| {
            state.condition.lock = Some(lock);
        });
        self
    }

    pub fn unlock(&mut self, state: &str) -> &mut Self {
        self.edit(&SourceId::state(state), |state| state.condition.lock = None);
        self
    }

    /// Reuses unchanged snapshots, which the daemon detects by their hashes.
    fn keep_unchanged_snapshots(&mut self) {
        for (id, before) in std::mem::take(&mut self.evaluated).sources() {
            if self
                .inventory
                .get(id)
                .is_some_and(|now| now.snapshot == before.snapshot)
            {
                self.edit(id, |now| now.snapshot.clone_from(&before.snapshot));
            }
        }
        self.evaluated = self.inventory.clone();
    }

    pub fn evaluate(&mut self) -> Changes {
        let lately = self
            .resolved
            .iter()
            .filter(|(_, (at, _))| self.now < *at + FLAP_WINDOW);
        self.known.recently_resolved = lately
            .map(|(id, (_, flaps))| (id.clone(), *flaps))
            .collect();
        self.keep_unchanged_snapshots();
        let estate = Estate::new(&self.inventory);
        let evaluation = estate.evaluate(&self.world.options, self.now);
        let options = format!("{:?}", self.world.options);
        if self.options != options {
            (self.options, self.cache) = (options, EvaluationCache::default());
        }
        // This makes every lifecycle test check the evaluation cache too.
        assert_eq!(
            estate.reevaluate(
                &self.world.options,
                self.now,
                &mut self.cache,
                &self.known.active
            ),
            evaluation
        );
        let progress = advance(&estate, &evaluation, &self.known, &self.policy, self.now);
        progress
            .changes
            .iter()
            .for_each(|change| self.commit(change));
        let ExtraReads { sources, names } = progress.confirming_reads;
        self.confirming_names = names.iter().map(|(_, name, _)| name.to_string()).collect();
        self.confirming_reads = names
            .into_iter()
            .map(|(source, _, at)| (source, at))
            .chain(sources)
            .collect();
        if progress.initial_findings_announced {
            let sources: Vec<_> = self.inventory.sources().map(|(id, _)| id.clone()).collect();
            sources
                .iter()
                .for_each(|id| self.edit(id, |each| each.condition.new_since = None));
        }
        Changes(progress.changes)
    }

    #[track_caller]
    pub fn only(&mut self) -> &mut Tracked {
        let [tracked] = &mut self.known.active[..] else {
            panic!("not one active finding")
        };
        tracked
    }

    fn commit(&mut self, change: &Change) {
        let id = match change {
            Change::Save { tracked, .. } => &tracked.finding().id,
            Change::Withdraw(id) => id,
        };
        self.known.active.retain(|other| other.finding().id != *id);
        match change {
            Change::Save {
                tracked,
                event: Some(Event::Resolved(_)),
                ..
            } => {
                self.resolved.insert(id.clone(), (self.now, tracked.flaps));
            }
            Change::Save { tracked, .. } => self.known.active.push((**tracked).clone()),
            Change::Withdraw(_) => {}
        }
    }

    fn read(&mut self, target: &Target) {
        let fresh = Observation::current(self.world.snapshot(target), self.now);
        let is_new = self
            .inventory
            .get(&target.source)
            .is_none()
            .then_some(self.now);
        self.edit(&target.source, |known| {
            let (lock, new_since) = (known.condition.lock.take(), known.condition.new_since);
            *known = fresh;
            (known.condition.lock, known.condition.new_since) = (lock, new_since.or(is_new));
        });
    }

    fn edit(&mut self, source: &SourceId, edit: impl FnOnce(&mut Observation)) {
        let mut observation = self.inventory.get(source).cloned().unwrap_or_default();
        edit(&mut observation);
        self.inventory.insert(source.clone(), observation);
    }
}

impl Changes {
    pub fn events(&self) -> Vec<Event> {
        let event = |change: &Change| match change {
            Change::Save { event, .. } => *event,
            Change::Withdraw(_) => None,
        };
        self.0.iter().filter_map(event).collect()
    }

    /// One line for each alert, sorted: `ops: Opened www.example.com A`.
    pub fn alerts(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for change in &self.0 {
            let Change::Save {
                tracked,
                notify,
                existing,
                ..
            } = change
            else {
                continue;
            };
            let (title, digest) = (
                tracked.finding().title(),
                if *existing { " (existing)" } else { "" },
            );
            lines.extend(
                notify
                    .iter()
                    .map(|(to, event)| format!("{to}: {event:?} {title}{digest}")),
            );
        }
        lines.sort();
        lines
    }
}

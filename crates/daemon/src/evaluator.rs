//! Compares the latest snapshots, decides what to read next, and commits the changes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use tracing::{Instrument, info, info_span, warn};
use zonedrift_engine::lifecycle::{self, FLAP_WINDOW, StoredFindings};
use zonedrift_engine::{Estate, EvaluationCache};
use zonedrift_model::{
    Change, Event, Inventory, LabelSets, Silence, SourceId, SourceKind, Target, Tracked,
    TrackedTrouble, TroubleChange,
};
use zonedrift_sources::EventQueue;
use zonedrift_store::{
    DatabaseStatus, EvaluationResult, Lease, SnapshotCache, SourceStatus, SourceToRead,
};

use super::Scheduler;
use super::overviews::Overviews;
use super::reconciler::{self, RepairPlan};
use super::timeouts::{with_long_timeout, with_short_timeout};

pub const JOB: &str = "evaluate";
/// Evaluate this often even if nothing changed, to show that the findings are up to date.
const MAX_EVALUATION_INTERVAL: Duration = Duration::from_secs(20);
/// Pause for this multiple of the time that an evaluation took, so that a large estate does not use
/// a whole core.
const PAUSE_FACTOR: u32 = 3;

pub async fn run(scheduler: Arc<Scheduler>, lease: Lease) -> anyhow::Result<()> {
    let (repairs, to_repair) = watch::channel(Arc::default());
    let evaluating = keep_evaluating(scheduler.clone(), lease.clone(), repairs);
    tokio::try_join!(evaluating, reconciler::run(&scheduler, &lease, to_repair)).map(drop)
}

async fn keep_evaluating(
    scheduler: Arc<Scheduler>,
    lease: Lease,
    repairs: watch::Sender<Arc<RepairPlan>>,
) -> anyhow::Result<()> {
    let store = &scheduler.store;
    let mut evaluator = Evaluator::load(scheduler.clone(), lease.clone(), repairs.clone()).await?;
    let mut last: Option<(Instant, _)> = None;
    let max_interval = scheduler.interval().min(MAX_EVALUATION_INTERVAL);
    loop {
        let began = Instant::now();
        let database = scheduler.replica.clock.read(store).await?;
        if !evaluator.is_in_sync_with(&database) {
            warn!("the database has restarted or failed over, so the findings are loaded again");
            // Drop the old evaluator first, so that both are not in memory at once.
            drop(evaluator);
            evaluator = Evaluator::load(scheduler.clone(), lease.clone(), repairs.clone()).await?;
            last = None;
        }
        let inputs = (
            with_short_timeout(store.source_statuses()).await?,
            with_short_timeout(store.silences(None)).await?,
        );
        if last
            .as_ref()
            .is_none_or(|(at, seen)| *seen != inputs || at.elapsed() >= max_interval)
        {
            let evaluation = evaluator.evaluate(&inputs.0, inputs.1.clone(), began, database.now);
            let can_read_sources = evaluation.instrument(info_span!("evaluate")).await?;
            scheduler.metrics.evaluated(began.elapsed());
            if can_read_sources && scheduler.stalls_past_blind_after().is_empty() {
                scheduler
                    .heartbeat
                    .iter()
                    .for_each(|heartbeat| heartbeat.beat());
            }
            last = Some((began, inputs));
        }
        // Cap the pause, so that a round that waited for the database or was frozen does not delay
        // the next by minutes.
        let pause = (began.elapsed() * PAUSE_FACTOR).min(scheduler.interval());
        let rest_of_tick = scheduler.tick().saturating_sub(pause);
        if !scheduler.pause(pause).await
            || !scheduler
                .pause_until_woken(&lease, rest_of_tick, &scheduler.replica.urgent_read_stored)
                .await
        {
            return Ok(());
        }
    }
}

/// Caches data that only the lease holder writes. After any error the evaluator is dropped and
/// loaded again.
struct Evaluator {
    scheduler: Arc<Scheduler>,
    lease: Lease,
    /// The server start time and the evaluation that the caches below are valid for.
    server_started: Timestamp,
    evaluated: Option<Timestamp>,
    snapshots: SnapshotCache,
    cache: EvaluationCache,
    active: Vec<Tracked>,
    /// The sources as last stored.
    sources: Vec<SourceToRead>,
    overviews: Option<Overviews>,
    repairs: watch::Sender<Arc<RepairPlan>>,
}

/// The result of the pure part of an evaluation, before anything is stored.
struct EvaluationOutput {
    sources: Vec<SourceToRead>,
    states_to_accept: Vec<SourceId>,
    overviews: Overviews,
    progress: lifecycle::Progress,
    troubles: Vec<TroubleChange>,
    known: StoredFindings,
    repairs: RepairPlan,
    complete: bool,
}

impl Evaluator {
    async fn load(
        scheduler: Arc<Scheduler>,
        lease: Lease,
        repairs: watch::Sender<Arc<RepairPlan>>,
    ) -> anyhow::Result<Self> {
        let DatabaseStatus {
            server_started,
            evaluated,
            ..
        } = scheduler.replica.clock.read(&scheduler.store).await?;
        let mut indexed_until = Some(0);
        while let Some(after) = indexed_until {
            indexed_until =
                with_long_timeout(scheduler.store.reindex_findings(&lease, after)).await?;
        }
        Ok(Self {
            active: with_long_timeout(scheduler.store.active_findings()).await?,
            scheduler,
            lease,
            server_started,
            evaluated,
            snapshots: SnapshotCache::default(),
            cache: EvaluationCache::default(),
            sources: Vec::new(),
            overviews: None,
            repairs,
        })
    }

    /// Whether the caches still match the database. A promoted standby may lack the last commits
    /// while our lease is still valid.
    fn is_in_sync_with(&self, database: &DatabaseStatus) -> bool {
        (database.server_started, database.evaluated) == (self.server_started, self.evaluated)
    }

    /// Runs and commits one evaluation. Returns whether any source is being watched, which the
    /// heartbeat requires.
    async fn evaluate(
        &mut self,
        statuses: &[SourceStatus],
        silences: Vec<Silence>,
        began: Instant,
        loaded_at: Timestamp,
    ) -> anyhow::Result<bool> {
        let scheduler = self.scheduler.clone();
        let store = &scheduler.store;
        let clock = &scheduler.replica.clock;
        let mut inventory = with_long_timeout(self.snapshots.inventory(store, statuses)).await?;
        let known = self.known(silences).await?;
        let troubles = with_short_timeout(store.troubles()).await?;
        let DatabaseStatus {
            now,
            clock_jumped_at,
            ..
        } = clock.read(store).await?;
        let known = StoredFindings {
            clock_jumped_at,
            ..known
        };

        let task_scheduler = scheduler.clone();
        let mut cache = std::mem::take(&mut self.cache);
        let (output, can_read_sources, cache) = tokio::task::spawn_blocking(move || {
            let output = compute_evaluation(
                &task_scheduler,
                &mut inventory,
                &mut cache,
                (known, &troubles),
                now,
            );
            (
                output,
                lifecycle::can_read_sources(&inventory, &troubles),
                cache,
            )
        })
        .await?;
        scheduler.metrics.compared(cache.zones_compared);
        self.cache = cache;
        let EvaluationOutput {
            sources,
            states_to_accept,
            overviews,
            progress,
            troubles,
            known,
            repairs,
            complete,
        } = output;

        overviews
            .save_sensitive_records(self.overviews.as_ref(), store, &self.lease)
            .await?;
        // Retiring a state deletes its row, which must come back if the config still names it.
        if sources != self.sources || sources.len() != statuses.len() {
            with_long_timeout(store.set_sources(&self.lease, &sources)).await?;
            self.sources = sources;
        }
        for state in states_to_accept {
            let hash = self.snapshots.content_hash(&state).unwrap_or_default();
            with_short_timeout(store.accept_state(&self.lease, &state.name, hash)).await?;
            info!(
                source = state.name,
                "accepted a changed state: its former resources are all deleted or declared again"
            );
        }
        overviews
            .save(self.overviews.as_ref(), store, &self.lease)
            .await?;
        self.overviews = Some(overviews);
        let new_sources = statuses
            .iter()
            .filter(|each| each.condition.new_since.is_some());
        let no_longer_new = new_sources
            .filter(|_| progress.initial_findings_announced)
            .map(|each| each.id.name.as_str());
        let result = EvaluationResult {
            changes: &progress.changes,
            troubles: &troubles,
            no_longer_new: &Vec::from_iter(no_longer_new),
            complete,
            loaded_at,
            as_of: now,
            valid_for: 2 * (MAX_EVALUATION_INTERVAL + began.elapsed() * (PAUSE_FACTOR + 1)),
        };
        with_long_timeout(store.commit_evaluation(&self.lease, &result)).await?;
        scheduler.replica.alert_queued.notify_waiters();
        progress.changes.iter().for_each(log_change);
        troubles.iter().for_each(log_trouble);
        self.repairs.send_replace(Arc::new(repairs));
        self.active = known.after(progress.changes);
        self.evaluated = Some(now);
        with_long_timeout(store.schedule_reads(&progress.confirming_reads)).await?;
        Ok(can_read_sources)
    }

    async fn known(&mut self, silences: Vec<Silence>) -> anyhow::Result<StoredFindings> {
        let store = &self.scheduler.store;
        let mut active = std::mem::take(&mut self.active);
        let acknowledged = with_short_timeout(store.acknowledged()).await?;
        for tracked in &mut active {
            tracked.acknowledged = acknowledged.contains(&tracked.finding().id);
        }
        let recently_resolved =
            with_short_timeout(store.resolved_within(FLAP_WINDOW.unsigned_abs())).await?;
        Ok(StoredFindings {
            active,
            recently_resolved,
            silences,
            clock_jumped_at: None,
        })
    }
}

/// Runs the engine, without I/O. The inventory is first aligned with the config, since the database
/// may still list the states of an earlier config.
fn compute_evaluation(
    scheduler: &Scheduler,
    inventory: &mut Inventory,
    cache: &mut EvaluationCache,
    (known, troubles): (StoredFindings, &[TrackedTrouble]),
    now: Timestamp,
) -> EvaluationOutput {
    let Scheduler {
        readers,
        options,
        policy,
        ..
    } = scheduler;
    let mut targets = readers.catalog.align(inventory);
    let estate = Estate::new(inventory);
    let evaluation = estate.reevaluate(options, now, cache, &known.active);
    targets.extend(evaluation.targets());
    let progress = lifecycle::advance(&estate, &evaluation, &known, policy, now);
    let watching_for = scheduler
        .replica
        .clock
        .watching_for()
        .try_into()
        .unwrap_or(SignedDuration::MAX);
    let states_to_accept = estate
        .orphaned_resources()
        .into_iter()
        .filter(|(_, left)| left.is_empty());
    let users = estate.source_users();
    let to_read = |target: Target| SourceToRead {
        lane: readers.catalog.lane(&target),
        location: readers.catalog.location(&target.source),
        label_sets: users
            .get(&target.source)
            .map(|users| users.label_sets(inventory))
            .unwrap_or_default(),
        target,
    };
    let active = known
        .as_changed_by(&progress.changes)
        .map(|each| &*each.detection);
    EvaluationOutput {
        sources: targets
            .into_iter()
            .map(to_read)
            .chain(
                readers
                    .clouds
                    .event_queues()
                    .iter()
                    .map(|queue| queue_source(&**queue)),
            )
            .collect(),
        states_to_accept: states_to_accept
            .map(|(state, _)| SourceId::state(state))
            .collect(),
        troubles: lifecycle::trouble_changes(
            &estate,
            &evaluation,
            troubles,
            policy,
            (watching_for, known.clock_jumped_at),
            now,
        ),
        overviews: Overviews::of(&estate, inventory, &evaluation, active, options, now),
        repairs: RepairPlan::of(
            scheduler,
            inventory,
            &estate,
            &evaluation,
            known.as_changed_by(&progress.changes),
        ),
        progress,
        known,
        complete: evaluation.suspended.is_empty(),
    }
}

/// Its lane is its provider, whose changes it should announce.
fn queue_source(queue: &dyn EventQueue) -> SourceToRead {
    SourceToRead {
        lane: <&str>::from(queue.provider()).to_owned(),
        target: Target {
            source: SourceId::new(SourceKind::EventQueue, queue.name()),
            wanted: Vec::new(),
        },
        label_sets: LabelSets::default(),
        location: None,
    }
}

fn log_change(change: &Change) {
    let Change::Save {
        tracked,
        event: Some(event),
        ..
    } = change
    else {
        return;
    };
    let finding = tracked.finding();
    info!(
        id = %finding.id,
        kind = %finding.kind,
        severity = %finding.severity,
        about = finding.title(),
        resolution = Event::resolution(*event).map(<&str>::from),
        "finding {}",
        <&str>::from(event),
    );
}

fn log_trouble(TroubleChange { tracked, ended, .. }: &TroubleChange) {
    let kind = <&str>::from(tracked.trouble.kind);
    let source = &tracked.trouble.source;
    if *ended {
        info!(kind, source, "a source's trouble is over");
    } else {
        warn!(
            kind,
            source,
            detail = tracked.trouble.message,
            "a source is in trouble"
        );
    }
}

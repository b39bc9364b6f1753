//! Judges the latest snapshots, decides what is to be read next, and commits what changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use tracing::{Instrument, info, info_span, warn};
use zonedrift_engine::lifecycle::{self, FLAP_WINDOW, Known};
use zonedrift_engine::{Estate, EvaluationCache};
use zonedrift_model::{
    Change, Event, Inventory, Silence, SourceId, Target, Tracked, TrackedTrouble, TroubleChange,
};
use zonedrift_store::{DatabaseStatus, EvaluationResult, Lease, SnapshotCache, SourceStatus};

use super::Scheduler;
use super::overviews::Overviews;
use super::reconciler::{self, Work};
use super::timeouts::{with_long_timeout, with_short_timeout};

pub const JOB: &str = "evaluate";
/// Even with nothing new it evaluates this often, which shows that somebody is watching.
const AT_LEAST_EVERY: Duration = Duration::from_secs(20);
/// It rests for this many times as long as it worked, so a large estate does not take a whole core.
const REST_FACTOR: u32 = 3;

pub async fn run(scheduler: Arc<Scheduler>, lease: Lease) -> anyhow::Result<()> {
    let (repairs, to_repair) = watch::channel(Arc::default());
    let evaluating = keep_evaluating(scheduler.clone(), lease.clone(), repairs);
    tokio::try_join!(evaluating, reconciler::run(&scheduler, &lease, to_repair)).map(drop)
}

async fn keep_evaluating(
    scheduler: Arc<Scheduler>,
    lease: Lease,
    repairs: watch::Sender<Arc<Work>>,
) -> anyhow::Result<()> {
    let store = &scheduler.store;
    let mut evaluator = Evaluator::load(scheduler.clone(), lease.clone(), repairs.clone()).await?;
    let mut last: Option<(Instant, _)> = None;
    let longest_rest = scheduler.interval().min(AT_LEAST_EVERY);
    loop {
        let began = Instant::now();
        if !evaluator.remembers(&scheduler.replica.clock.read(store).await?) {
            warn!("the database has restarted or failed over, so the findings are loaded again");
            // Before the next one is loaded, or both would be held at once.
            drop(evaluator);
            evaluator = Evaluator::load(scheduler.clone(), lease.clone(), repairs.clone()).await?;
            last = None;
        }
        let inputs = (
            with_short_timeout(store.source_statuses()).await?,
            with_short_timeout(store.silences()).await?,
        );
        if last
            .as_ref()
            .is_none_or(|(at, seen)| *seen != inputs || at.elapsed() >= longest_rest)
        {
            let evaluation = evaluator.evaluate(&inputs.0, inputs.1.clone(), began);
            let is_watching = evaluation.instrument(info_span!("evaluate")).await?;
            scheduler.metrics.evaluated(began.elapsed());
            if is_watching && scheduler.stalls_past_blind_after().is_empty() {
                scheduler
                    .heartbeat
                    .iter()
                    .for_each(|heartbeat| heartbeat.beat());
            }
            last = Some((began, inputs));
        }
        // A round that waited for the database, or was frozen, must not stop the next for minutes.
        let rest = (began.elapsed() * REST_FACTOR).clamp(scheduler.tick(), scheduler.interval());
        if !scheduler.rest(&lease, rest).await {
            return Ok(());
        }
    }
}

/// Only the holder of the lease writes what is cached here, and any error drops all of it.
struct Evaluator {
    scheduler: Arc<Scheduler>,
    lease: Lease,
    /// The server, and the evaluation on it, that the caches below stand for.
    server_started: Timestamp,
    evaluated: Option<Timestamp>,
    snapshots: SnapshotCache,
    cache: EvaluationCache,
    active: Vec<Tracked>,
    /// As last stored, each with its lane.
    sources: Vec<(String, Target)>,
    overviews: Option<Overviews>,
    repairs: watch::Sender<Arc<Work>>,
}

struct Judgement {
    sources: Vec<(String, Target)>,
    settled: Vec<SourceId>,
    overviews: Overviews,
    progress: lifecycle::Progress,
    troubles: Vec<TroubleChange>,
    known: Known,
    repairs: Work,
    complete: bool,
}

impl Evaluator {
    async fn load(
        scheduler: Arc<Scheduler>,
        lease: Lease,
        repairs: watch::Sender<Arc<Work>>,
    ) -> anyhow::Result<Self> {
        let DatabaseStatus {
            server_started,
            evaluated,
            ..
        } = scheduler.replica.clock.read(&scheduler.store).await?;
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

    /// A standby that lagged lacks the last commits, and the lease may well have survived.
    fn remembers(&self, database: &DatabaseStatus) -> bool {
        (database.server_started, database.evaluated) == (self.server_started, self.evaluated)
    }

    /// Returns whether anything is being watched.
    async fn evaluate(
        &mut self,
        statuses: &[SourceStatus],
        silences: Vec<Silence>,
        began: Instant,
    ) -> anyhow::Result<bool> {
        let scheduler = self.scheduler.clone();
        let (store, clock) = (&scheduler.store, &scheduler.replica.clock);
        let mut inventory = with_long_timeout(self.snapshots.inventory(store, statuses)).await?;
        let (known, troubles) = (
            self.known(silences).await?,
            with_short_timeout(store.troubles()).await?,
        );
        let DatabaseStatus {
            now,
            clock_jumped_at,
            ..
        } = clock.read(store).await?;
        let known = Known {
            clock_jumped_at,
            ..known
        };

        let (judge_with, mut cache) = (scheduler.clone(), std::mem::take(&mut self.cache));
        let (judgement, is_watching, cache) = tokio::task::spawn_blocking(move || {
            let judgement = judge(
                &judge_with,
                &mut inventory,
                &mut cache,
                (known, &troubles),
                now,
            );
            (
                judgement,
                lifecycle::is_watching(&inventory, &troubles),
                cache,
            )
        })
        .await?;
        scheduler.metrics.compared(cache.zones_compared);
        self.cache = cache;
        let Judgement {
            sources,
            settled,
            overviews,
            progress,
            troubles,
            known,
            repairs,
            complete,
        } = judgement;

        // Retiring a state deletes its row, which must come back if the config still names it.
        if sources != self.sources || sources.len() != statuses.len() {
            with_long_timeout(store.set_sources(&self.lease, &sources)).await?;
            self.sources = sources;
        }
        for state in settled {
            let hash = self.snapshots.content_hash(&state).unwrap_or_default();
            with_short_timeout(store.accept_state(&self.lease, &state.name, hash)).await?;
            info!(
                source = state.name,
                "all that a state used to declare is gone or declared anew"
            );
        }
        overviews
            .save(self.overviews.as_ref(), store, &self.lease)
            .await?;
        self.overviews = Some(overviews);
        let newcomers = statuses
            .iter()
            .filter(|each| each.condition.new_since.is_some());
        let introduced = newcomers
            .filter(|_| progress.intake_over)
            .map(|each| each.id.name.as_str());
        let result = EvaluationResult {
            changes: &progress.changes,
            troubles: &troubles,
            introduced: &Vec::from_iter(introduced),
            complete,
            as_of: now,
            valid_for: 2 * (AT_LEAST_EVERY + began.elapsed() * (REST_FACTOR + 1)),
        };
        with_long_timeout(store.commit_evaluation(&self.lease, &result)).await?;
        progress.changes.iter().for_each(log_change);
        troubles.iter().for_each(log_trouble);
        self.repairs.send_replace(Arc::new(repairs));
        (self.active, self.evaluated) = (known.after(progress.changes), Some(now));
        if !progress.confirming_reads.is_empty() {
            with_long_timeout(store.schedule_reads(&progress.confirming_reads)).await?;
        }
        Ok(is_watching)
    }

    async fn known(&mut self, silences: Vec<Silence>) -> anyhow::Result<Known> {
        let store = &self.scheduler.store;
        let (mut active, acknowledged) = (
            std::mem::take(&mut self.active),
            with_short_timeout(store.acknowledged()).await?,
        );
        for tracked in &mut active {
            tracked.acknowledged = acknowledged.contains(&tracked.finding().id);
        }
        let recently_resolved =
            with_short_timeout(store.resolved_within(FLAP_WINDOW.unsigned_abs())).await?;
        Ok(Known {
            active,
            recently_resolved,
            silences,
            clock_jumped_at: None,
        })
    }
}

/// The config says which states there are; the database may still list those of an earlier one.
fn judge(
    scheduler: &Scheduler,
    inventory: &mut Inventory,
    cache: &mut EvaluationCache,
    (known, troubles): (Known, &[TrackedTrouble]),
    now: Timestamp,
) -> Judgement {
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
    let settled = estate
        .leftovers()
        .into_iter()
        .filter(|(_, left)| left.is_empty());
    Judgement {
        sources: targets
            .into_iter()
            .map(|target| (readers.catalog.lane(&target), target))
            .collect(),
        settled: settled.map(|(state, _)| SourceId::state(state)).collect(),
        troubles: lifecycle::review(
            &estate,
            &evaluation,
            troubles,
            policy,
            (watching_for, known.clock_jumped_at),
            now,
        ),
        overviews: Overviews::of(&estate, &evaluation, options, now),
        repairs: Work::of(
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
    let (kind, source) = (<&str>::from(tracked.trouble.kind), &tracked.trouble.source);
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

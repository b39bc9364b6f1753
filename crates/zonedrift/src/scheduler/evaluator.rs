//! Judges the latest snapshots, decides what is to be read next, and commits what changed.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use tracing::{Instrument, info, info_span, warn};
use zonedrift_engine::lifecycle::{self, FLAP_WINDOW, Known};
use zonedrift_engine::{Estate, Memory};
use zonedrift_model::{
    Change, Equivalence, Event, Inventory, Silence, SourceId, Target, Tracked, TroubleChange,
};
use zonedrift_store::{Fact, Lease, SourceStatus, Topic, Verdict};

use super::deadline::{patiently, promptly};
use super::reconciler::{self, Work};
use super::{Scheduler, Snapshots, facts};

/// Even with nothing new it evaluates this often, which shows that somebody is watching.
const AT_LEAST_EVERY: Duration = Duration::from_secs(20);
/// It rests for this many times as long as it worked, so a large estate does not take a whole core.
const REST_FACTOR: u32 = 3;
const PRUNE_EVERY: Duration = Duration::from_secs(60 * 60);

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
    let mut evaluator = Evaluator {
        active: patiently(scheduler.store.active_findings()).await?,
        scheduler: scheduler.clone(),
        lease,
        started: Instant::now(),
        snapshots: Snapshots::default(),
        carried: Carried::default(),
        sources: Vec::new(),
        fact_hashes: HashMap::new(),
        hasher: RandomState::new(),
        repairs,
    };
    let (mut last, mut pruned): (Option<(Instant, _)>, Option<Instant>) = (None, None);
    let longest_rest = scheduler.interval().min(AT_LEAST_EVERY);
    loop {
        let (began, store) = (Instant::now(), &scheduler.store);
        let inputs = (promptly(store.source_statuses()).await?, promptly(store.silences()).await?);
        if last.as_ref().is_none_or(|(at, seen)| *seen != inputs || at.elapsed() >= longest_rest) {
            let evaluation = evaluator.evaluate(&inputs.0, inputs.1.clone(), began);
            evaluation.instrument(info_span!("evaluate")).await?;
            scheduler.metrics.evaluated(began.elapsed());
            scheduler.heartbeat.iter().for_each(|heartbeat| heartbeat.beat());
            last = Some((began, inputs));
        }
        // A round that waited for the database, or was frozen, must not stop the next for minutes.
        let rest = (began.elapsed() * REST_FACTOR).clamp(scheduler.tick(), scheduler.interval());
        if pruned.is_none_or(|at| at.elapsed() >= scheduler.retention.min(PRUNE_EVERY)) {
            let destinations =
                Vec::from_iter(scheduler.notifiers.iter().map(|each| each.name.as_str()));
            patiently(store.prune(&evaluator.lease, scheduler.retention, &destinations)).await?;
            pruned = Some(Instant::now());
        }
        if !scheduler.pause(rest).await {
            return Ok(());
        }
    }
}

/// Only the holder of the lease writes what is cached here, and any error drops all of it.
struct Evaluator {
    scheduler: Arc<Scheduler>,
    lease: Lease,
    started: Instant,
    snapshots: Snapshots,
    carried: Carried,
    active: Vec<Tracked>,
    /// As last stored, each with its lane.
    sources: Vec<(String, Target)>,
    fact_hashes: HashMap<Topic, u64>,
    hasher: RandomState,
    repairs: watch::Sender<Arc<Work>>,
}

/// What one judgement leaves for the next.
#[derive(Default)]
struct Carried {
    memory: Memory,
    equivalences: Option<Vec<Arc<Equivalence>>>,
}

struct Judgement {
    sources: Vec<(String, Target)>,
    settled: Vec<SourceId>,
    facts: Vec<(Topic, Vec<Fact>)>,
    progress: lifecycle::Progress,
    active: Vec<Tracked>,
    repairs: Work,
    complete: bool,
}

impl Evaluator {
    async fn evaluate(
        &mut self,
        statuses: &[SourceStatus],
        silences: Vec<Silence>,
        began: Instant,
    ) -> anyhow::Result<()> {
        let scheduler = self.scheduler.clone();
        let store = &scheduler.store;
        let mut inventory = patiently(self.snapshots.inventory(store, statuses)).await?;
        let known = self.known(silences).await?;
        let (troubles, now) = (promptly(store.troubles()).await?, promptly(store.now()).await?);

        let (judge_with, mut carried) = (scheduler.clone(), std::mem::take(&mut self.carried));
        let (judgement, inventory, carried) = tokio::task::spawn_blocking(move || {
            (judge(&judge_with, &mut inventory, &mut carried, known, now), inventory, carried)
        })
        .await?;
        scheduler.metrics.compared(carried.memory.zones_compared);
        self.carried = carried;
        let Judgement { sources, settled, facts, progress, active, repairs, complete } = judgement;
        let watching_for = SignedDuration::try_from(self.started.elapsed())?;
        let troubles =
            lifecycle::review(&inventory, &troubles, &scheduler.policy, watching_for, now);

        // Retiring a state deletes its row, which must come back if the config still names it.
        if sources != self.sources || sources.len() != statuses.len() {
            patiently(store.set_sources(&self.lease, &sources)).await?;
            self.sources = sources;
        }
        for state in settled {
            let hash = self.snapshots.content_hash(&state).unwrap_or_default();
            promptly(store.believe(&self.lease, &state.name, hash)).await?;
            info!(source = state.name, "all that a state used to declare is gone or declared anew");
        }
        for (topic, facts) in facts {
            let hash = self.hasher.hash_one(&facts);
            if self.fact_hashes.insert(topic, hash) != Some(hash) {
                patiently(store.set_facts(&self.lease, topic, &facts)).await?;
            }
        }
        let newcomers = statuses.iter().filter(|each| each.condition.new_since.is_some());
        let introduced =
            newcomers.filter(|_| progress.intake_over).map(|each| each.id.name.as_str());
        let verdict = Verdict {
            changes: &progress.changes,
            troubles: &troubles,
            introduced: &Vec::from_iter(introduced),
            complete,
            as_of: now,
            valid_for: 2 * (AT_LEAST_EVERY + began.elapsed() * (REST_FACTOR + 1)),
        };
        patiently(store.commit_evaluation(&self.lease, &verdict)).await?;
        progress.changes.iter().for_each(log_change);
        troubles.iter().for_each(log_trouble);
        self.repairs.send_replace(Arc::new(repairs));
        self.active = active;
        Ok(())
    }

    async fn known(&mut self, silences: Vec<Silence>) -> anyhow::Result<Known> {
        let store = &self.scheduler.store;
        let (mut active, acknowledged) =
            (std::mem::take(&mut self.active), promptly(store.acknowledged()).await?);
        for tracked in &mut active {
            tracked.acknowledged = acknowledged.contains(&tracked.finding().id);
        }
        let lately_resolved = promptly(store.resolved_within(FLAP_WINDOW.unsigned_abs())).await?;
        Ok(Known { active, lately_resolved, silences })
    }
}

/// The config says which states there are; the database may still list those of an earlier one.
fn judge(
    scheduler: &Scheduler,
    inventory: &mut Inventory,
    carried: &mut Carried,
    known: Known,
    now: Timestamp,
) -> Judgement {
    let Scheduler { readers, options, policy, .. } = scheduler;
    let mut targets = readers.catalog.align(inventory);
    let estate = Estate::new(inventory);
    let evaluation = estate.reevaluate(options, now, &mut carried.memory);
    let as_before = carried.equivalences.as_ref() == Some(&evaluation.equivalences);
    carried.equivalences = Some(evaluation.equivalences.clone());
    targets.extend(evaluation.targets());
    let progress = lifecycle::advance(&estate, &evaluation, &known, policy, now);
    let active = known.after(&progress.changes);
    Judgement {
        sources: targets
            .into_iter()
            .map(|target| (readers.catalog.lane(&target), target))
            .collect(),
        settled: estate.settled_states().into_iter().map(SourceId::state).collect(),
        facts: facts::of(&estate, &evaluation, options, now, as_before),
        repairs: Work::of(scheduler, inventory, &estate, &evaluation, &active),
        progress,
        active,
        complete: evaluation.suspended.is_empty(),
    }
}

fn log_change(change: &Change) {
    let Change::Save { tracked, event: Some(event), .. } = change else { return };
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
    match ended {
        true => info!(kind, source, "a source's trouble is over"),
        false => warn!(kind, source, detail = tracked.trouble.message, "a source is in trouble"),
    }
}

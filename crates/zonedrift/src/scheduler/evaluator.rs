//! Judges the latest snapshots, decides what is to be read next, and commits what changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::info;
use zonedrift_engine::{Estate, lifecycle};
use zonedrift_model::{
    Change, Event, Inventory, Observation, Snapshot, SourceId, SourceKind, Target,
};
use zonedrift_sources::Collector;
use zonedrift_store::{Lease, SourceStatus};

use super::Scheduler;

/// Even with nothing new it evaluates this often, which shows that somebody is watching.
const AT_LEAST_EVERY: Duration = Duration::from_secs(20);
/// It rests for this many times as long as it worked, so a large estate does not take a whole core.
const REST_FACTOR: u32 = 3;

pub async fn run(scheduler: Arc<Scheduler>, lease: Lease) -> anyhow::Result<()> {
    let mut evaluator = Evaluator {
        scheduler: scheduler.clone(),
        lease,
        snapshots: HashMap::new(),
        targets: Vec::new(),
    };
    let mut last: Option<(Instant, Vec<SourceStatus>)> = None;
    loop {
        let began = Instant::now();
        let statuses = scheduler.store.source_statuses().await?;
        if last
            .as_ref()
            .is_none_or(|(at, seen)| *seen != statuses || at.elapsed() >= AT_LEAST_EVERY)
        {
            evaluator.evaluate(&statuses, began).await?;
            last = Some((began, statuses));
        }
        if !scheduler.pause(scheduler.tick().max(began.elapsed() * REST_FACTOR)).await {
            return Ok(());
        }
    }
}

struct Evaluator {
    scheduler: Arc<Scheduler>,
    lease: Lease,
    /// With the hash of each, so that only a changed one is fetched again.
    snapshots: HashMap<SourceId, (String, Arc<Snapshot>)>,
    /// As last stored.
    targets: Vec<Target>,
}

impl Evaluator {
    async fn evaluate(&mut self, statuses: &[SourceStatus], began: Instant) -> anyhow::Result<()> {
        let scheduler = self.scheduler.clone();
        let mut targets = scheduler.readers.state_targets();
        let inventory = self.inventory(&targets, statuses).await?;
        let (active, now) =
            (scheduler.store.active_findings().await?, scheduler.store.now().await?);

        let judge = self.scheduler.clone();
        let (cloud_targets, complete, changes) = tokio::task::spawn_blocking(move || {
            let estate = Estate::new(&inventory);
            let evaluation = estate.evaluate(&judge.options, now);
            let changes = lifecycle::advance(&estate, &evaluation, &active, &judge.policy, now);
            (evaluation.targets(), evaluation.suspended.is_empty(), changes)
        })
        .await?;

        targets.extend(cloud_targets);
        if targets != self.targets {
            let assigned =
                targets.iter().map(|target| (Collector::of(target.source.kind).into(), target));
            scheduler.store.set_sources(&self.lease, &assigned.collect::<Vec<_>>()).await?;
            self.targets = targets;
        }
        let valid_for = 2 * (AT_LEAST_EVERY + began.elapsed() * (REST_FACTOR + 1));
        scheduler.store.commit_evaluation(&self.lease, &changes, complete, now, valid_for).await?;
        changes.iter().for_each(log);
        Ok(())
    }

    /// The config says which states there are; the database may still list those of an earlier one.
    async fn inventory(
        &mut self,
        states: &[Target],
        statuses: &[SourceStatus],
    ) -> anyhow::Result<Inventory> {
        let mut inventory = Inventory::default();
        for target in states {
            inventory.insert(target.source.clone(), Observation::default());
        }
        let mut cached = std::mem::take(&mut self.snapshots);
        for SourceStatus { id, current_since, locked, content_hash } in statuses {
            if id.kind == SourceKind::State && inventory.get(id).is_none() {
                continue;
            }
            let entry = match (cached.remove(id), content_hash) {
                (_, None) => None,
                (Some(entry), Some(hash)) if entry.0 == *hash => Some(entry),
                _ => self
                    .scheduler
                    .store
                    .snapshot(id)
                    .await?
                    .map(|(hash, snapshot)| (hash, Arc::new(snapshot))),
            };
            let snapshot = entry.as_ref().map(|(_, snapshot)| snapshot.clone());
            inventory.insert(
                id.clone(),
                Observation { snapshot, current_since: *current_since, locked: *locked },
            );
            self.snapshots.extend(entry.map(|entry| (id.clone(), entry)));
        }
        Ok(inventory)
    }
}

fn log(change: &Change) {
    let Change::Save { tracked, event: Some(event), .. } = change else { return };
    let finding = tracked.finding();
    let resolution = match event {
        Event::Resolved(resolution) => Some(<&str>::from(resolution)),
        _ => None,
    };
    info!(
        id = %finding.id,
        kind = %finding.kind,
        severity = %finding.severity,
        about = finding.title(),
        resolution,
        "finding {}",
        <&str>::from(event),
    );
}

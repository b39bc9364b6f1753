//! Puts confirmed drift back, in the zones that the config names. It works beside the evaluator and
//! under its lease, so a slow write holds up no alert.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::watch;
use tracing::{debug, info, warn};
use zonedrift_engine::reconcile::{Decision, Restraint, changed_fields};
use zonedrift_engine::{Estate, Evaluation};
use zonedrift_model::{Finding, Inventory, Kind, Part, Remark, Repair, Tracked, Written};
use zonedrift_store::{Lease, OpenRepair};

use super::Scheduler;
use super::deadline::promptly;
use crate::readers::Unconfirmed;
use crate::reconcile::write;
use crate::report::rows::lines;

const CHANGED_AGAIN: &str =
    "Somebody changed the record again, so it is left alone until this finding is resolved.";
const INTERRUPTED: &str =
    "The daemon was stopped while it was writing, so the change may or may not have been made.";
/// How much of what was written a finding's history repeats.
const NOTE_CHARACTERS: usize = 1000;

/// What one evaluation found that could be put back.
#[derive(Default)]
pub struct Work {
    candidates: Vec<Candidate>,
    inventory: Inventory,
}

struct Candidate {
    repair: Repair,
    states: Vec<String>,
    /// When the read of its zone began.
    read_at: Timestamp,
}

impl Work {
    /// `known` are the findings as they were before this evaluation.
    pub fn of(
        scheduler: &Scheduler,
        inventory: &Inventory,
        estate: &Estate<'_>,
        evaluation: &Evaluation,
        known: &[Tracked],
    ) -> Self {
        let zones = HashSet::<String>::from_iter(
            scheduler.reconciling.zones.keys().map(ToString::to_string),
        );
        let in_zones =
            |finding: &Finding| finding.zone.as_ref().is_some_and(|zone| zones.contains(zone));
        let restorable = known.iter().filter(|each| {
            in_zones(each.finding()) && matches!(each.finding().kind, Kind::Changed | Kind::Missing)
        });
        let (admitted, held): (Vec<_>, Vec<_>) =
            restorable.partition(|each| Restraint::admits(each));
        // A record with two owners has two findings, and a person's word on either counts.
        let place = |finding: &Finding| (finding.zone.clone(), finding.title());
        let held = HashSet::<_>::from_iter(held.into_iter().map(|each| place(each.finding())));
        let admitted =
            admitted.into_iter().map(Tracked::finding).filter(|each| !held.contains(&place(each)));
        let admitted = HashMap::<_, _>::from_iter(admitted.map(|each| (&each.id, each)));
        if admitted.is_empty() {
            return Self::default();
        }
        let is_as_confirmed = |finding: &Finding| admitted.get(&finding.id) == Some(&finding);
        let proposal = estate.propose(evaluation, &scheduler.options, is_as_confirmed);
        for (finding, refusal) in &proposal.refusals {
            debug!(id = %finding.id, %refusal, "a finding is not reconciled");
        }
        // What a repair replaced is kept in a table, where no secret may go.
        let candidates =
            proposal.repairs.into_iter().filter(|repair| !repair.is_sensitive()).filter_map(
                |repair| {
                    let read_at = inventory
                        .get(&Part::Records(repair.zone.clone()).source())?
                        .condition
                        .current_since?;
                    let states = estate
                        .states_behind(&repair.zone, false)
                        .into_iter()
                        .map(str::to_owned)
                        .collect();
                    Some(Candidate { repair, states, read_at })
                },
            );
        Self { candidates: candidates.collect(), inventory: inventory.clone() }
    }
}

pub async fn run(
    scheduler: &Scheduler,
    lease: &Lease,
    mut works: watch::Receiver<Arc<Work>>,
) -> anyhow::Result<()> {
    let reconciler = Reconciler { scheduler, lease };
    let interrupted = promptly(scheduler.store.interrupted_repairs(lease)).await?;
    reconciler.finish(&interrupted, Remark::ReconcileFailed, |_| INTERRUPTED.into(), true).await?;
    while let Some(Ok(())) = scheduler.stop.run_until_cancelled(works.changed()).await {
        let work = works.borrow_and_update().clone();
        if work.candidates.is_empty() {
            continue;
        }
        let past = promptly(scheduler.store.past_repairs(Restraint::MEMORY.unsigned_abs())).await?;
        let (cap, now) =
            (scheduler.reconciling.max_changes_per_hour, promptly(scheduler.store.now()).await?);
        let mut restraint = Restraint::new(past, cap, scheduler.policy.confirm_after, now);
        for candidate in &work.candidates {
            let has_acted = reconciler.consider(candidate, &work.inventory, &mut restraint).await?;
            // A newer evaluation may know of an acknowledgement, a silence or a lock.
            if scheduler.stop.is_cancelled() || has_acted && works.has_changed().unwrap_or(true) {
                break;
            }
        }
    }
    Ok(())
}

struct Reconciler<'a> {
    scheduler: &'a Scheduler,
    lease: &'a Lease,
}

impl Reconciler<'_> {
    /// Returns whether anything was done.
    async fn consider(
        &self,
        candidate: &Candidate,
        inventory: &Inventory,
        restraint: &mut Restraint,
    ) -> anyhow::Result<bool> {
        let repair = &candidate.repair;
        match restraint.decide(repair, candidate.read_at) {
            Decision::Wait => return Ok(false),
            Decision::Stop => {
                self.note(repair, Remark::ReconcileStopped, CHANGED_AGAIN, true).await?
            }
            Decision::Defer => {
                let cap = self.scheduler.reconciling.max_changes_per_hour;
                let note =
                    format!("It would exceed max_changes_per_hour, which is {cap}, so it waits.");
                self.note(repair, Remark::ReconcileDeferred, &note, true).await?;
            }
            Decision::Write => {
                // A failure is tried again every hour, but is news only once.
                let is_news = !restraint.has_told(repair, Remark::ReconcileFailed);
                self.write(candidate, inventory, is_news).await?;
            }
        }
        Ok(true)
    }

    async fn write(
        &self,
        Candidate { repair, states, .. }: &Candidate,
        inventory: &Inventory,
        failure_is_news: bool,
    ) -> anyhow::Result<()> {
        let Scheduler { readers, editor, store, .. } = self.scheduler;
        for state in states {
            match self
                .scheduler
                .stop
                .run_until_cancelled(readers.confirm_state(inventory, state))
                .await
            {
                Some(Ok(())) => {}
                Some(Err(error @ Unconfirmed::Unseen { .. })) => {
                    return self
                        .note(repair, Remark::ReconcileFailed, &error.to_string(), failure_is_news)
                        .await;
                }
                // The next poll will show what the run did.
                Some(Err(_)) | None => {
                    self.scheduler.pause(self.scheduler.interval()).await;
                    return Ok(());
                }
            }
        }
        let open = promptly(store.begin_repair(self.lease, repair, true)).await?;
        let (remark, note) = match write(&readers.clouds, editor, repair).await {
            Written::Done => (Remark::Reconciled, None),
            Written::Raced => (Remark::ReconcileStopped, Some(CHANGED_AGAIN.to_owned())),
            Written::Failed(cause) => {
                (Remark::ReconcileFailed, Some(format!("{cause}. It is tried again in an hour.")))
            }
            Written::InDoubt(cause) => {
                (Remark::ReconcileFailed, Some(format!("{cause}. The change may yet arrive.")))
            }
        };
        self.log(repair, remark, note.as_deref());
        let note = |position| note.clone().unwrap_or_else(|| describe(repair, position));
        self.finish(&open, remark, note, remark != Remark::ReconcileFailed || failure_is_news).await
    }

    async fn note(
        &self,
        repair: &Repair,
        remark: Remark,
        note: &str,
        is_news: bool,
    ) -> anyhow::Result<()> {
        let open = promptly(self.scheduler.store.begin_repair(self.lease, repair, false)).await?;
        self.log(repair, remark, Some(note));
        self.finish(&open, remark, |_| note.to_owned(), is_news).await
    }

    /// Whatever its severity: nobody should learn by chance that a daemon writes their zone.
    async fn finish(
        &self,
        open: &OpenRepair,
        remark: Remark,
        note: impl Fn(usize) -> String,
        is_news: bool,
    ) -> anyhow::Result<()> {
        let audience = |finding: &Finding| {
            let routes = self
                .scheduler
                .policy
                .routes
                .iter()
                .filter(|route| is_news && route.matcher.matches(finding));
            routes.map(|route| route.destination.clone()).collect()
        };
        promptly(self.scheduler.store.finish_repair(open, remark, note, audience)).await
    }

    fn log(&self, repair: &Repair, remark: Remark, note: Option<&str>) {
        for swap in &repair.swaps {
            self.scheduler.metrics.reconciled(remark);
            let (id, about, outcome) =
                (swap.finding.as_str(), swap.key.to_string(), <&str>::from(remark));
            match remark {
                Remark::Reconciled => info!(id, about, "put a record back"),
                _ => warn!(id, about, outcome, note, "did not put a record back"),
            }
        }
    }
}

/// `ttl: 60 → 300`.
fn describe(repair: &Repair, position: usize) -> String {
    let fields =
        repair.swaps.get(position).into_iter().flat_map(|swap| changed_fields(&repair.zone, swap));
    let changes = fields.map(|diff| {
        let shown = |side| {
            Some(lines(&diff.field, side).join(", "))
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| "(none)".into())
        };
        format!("{}: {} → {}", diff.field, shown(&diff.expected), shown(&diff.actual))
    });
    Vec::from_iter(changes).join("; ").chars().take(NOTE_CHARACTERS).collect()
}

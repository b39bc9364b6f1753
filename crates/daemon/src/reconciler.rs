//! Puts confirmed drift back, in the zones that the config names. It works beside the evaluator and
//! under its lease, so a slow write holds up no alert.

use std::collections::HashSet;
use std::sync::Arc;

use tokio::sync::watch;
use tracing::{info, warn};
use zonedrift_engine::display::rows::lines;
use zonedrift_engine::reconcile::{
    Candidate, Decision, Deletions, Locks, ReconcileLimits, changed_fields,
};
use zonedrift_engine::{Estate, Evaluation};
use zonedrift_model::{
    Finding, FindingId, Inventory, Kind, Part, Repair, RepairOutcome, Tracked, Written,
};
use zonedrift_readers::Unconfirmed;
use zonedrift_readers::writer::write;
use zonedrift_store::{Conclusion, Lease};

use super::Scheduler;
use super::timeouts::with_short_timeout;

const CHANGED_AGAIN: &str = "Somebody changed the record again, so it is left alone until this finding is resolved. Adopt the change, or run zonedrift reconcile.";
const RACED: &str = "Somebody changed the record just before the write, so it is left alone.";
const INTERRUPTED: &str = "The daemon was stopped while it was writing, so the change may or may not have been made. \
     It is not tried again.";
/// How much of what was written a finding's history repeats.
const NOTE_CHARACTERS: usize = 1000;

/// What one evaluation found that could be put back.
#[derive(Default)]
pub struct Work {
    candidates: Vec<Candidate>,
    /// The findings that will not be put back, each with the reason.
    refusals: HashSet<(FindingId, String)>,
    inventory: Inventory,
}

impl Work {
    /// `active` are the findings as this evaluation leaves them.
    pub fn of<'t>(
        scheduler: &Scheduler,
        inventory: &Inventory,
        estate: &Estate<'_>,
        evaluation: &Evaluation,
        active: impl Iterator<Item = &'t Tracked>,
    ) -> Self {
        let reconciling = &scheduler.reconciling;
        let restorable = active.filter(|each| {
            let Finding { zone, kind, .. } = each.finding();
            matches!(kind, Kind::Changed | Kind::Missing)
                && zone
                    .as_ref()
                    .is_some_and(|zone| reconciling.zones.contains_key(zone))
        });
        let (admitted, held): (Vec<_>, Vec<_>) =
            restorable.partition(|each| ReconcileLimits::admits(each));
        // A record may have two owners, and routed siblings share their traffic, so one holds all.
        let place = |finding: &Finding| {
            (
                finding.zone.clone(),
                finding.name.clone(),
                finding.record_type.clone(),
            )
        };
        let held: HashSet<_> = held.into_iter().map(|each| place(each.finding())).collect();
        let admitted = admitted
            .into_iter()
            .map(Tracked::finding)
            .filter(|each| !held.contains(&place(each)));
        let admitted: HashSet<_> = admitted.map(|each| &each.id).collect();
        if admitted.is_empty() {
            return Self::default();
        }
        let proposal = estate.propose(
            evaluation,
            &scheduler.options,
            (Deletions::Careful, Locks::OfZone),
            |each| admitted.contains(&each.id),
        );
        let refusals = proposal
            .refusals
            .iter()
            .map(|(finding, why)| (finding.id.clone(), why.to_string()));
        let refusals = refusals.collect();
        let candidate = |repair: Repair| {
            let zone = inventory.get(&Part::Records(repair.zone.clone()).source())?;
            let states = estate.states_behind(&repair, Locks::OfZone);
            Some(Candidate {
                read_at: zone.condition.current_since?,
                states: states.into_iter().map(str::to_owned).collect(),
                obstacle: estate.obstacle(&repair, reconciling.assume_no_ignore_changes),
                repair,
            })
        };
        // What a repair replaced is kept in a table, where no secret may go.
        let repairs = proposal
            .repairs
            .into_iter()
            .filter(|repair| !repair.is_sensitive());
        Self {
            candidates: repairs.filter_map(candidate).collect(),
            refusals,
            inventory: inventory.clone(),
        }
    }
}

pub async fn run(
    scheduler: &Scheduler,
    lease: &Lease,
    mut works: watch::Receiver<Arc<Work>>,
) -> anyhow::Result<()> {
    let store = &scheduler.store;
    let cap = scheduler.reconciling.max_changes_per_hour;
    let earlier = scheduler.replica.reconcile_limits.lock().await.take();
    let limits = ReconcileLimits::new(cap, scheduler.policy.confirm_after).continuing(earlier);
    let mut reconciler = Reconciler {
        scheduler,
        lease,
        limits,
    };
    let interrupted = with_short_timeout(store.interrupted_repairs(lease)).await?;
    let conclusion = Conclusion {
        outcome: RepairOutcome::InDoubt,
        note: &|_| INTERRUPTED.into(),
        audience: &reconciler.audience(true),
    };
    with_short_timeout(store.finish_repair(&interrupted, conclusion)).await?;

    let mut before = Arc::<Work>::default();
    while let Some(Ok(())) = scheduler.stop.run_until_cancelled(works.changed()).await {
        let work = works.borrow_and_update().clone();
        for (id, reason) in work.refusals.difference(&before.refusals) {
            warn!(%id, reason, "a finding is not reconciled");
        }
        before = work.clone();
        let past = if work.candidates.is_empty() {
            Vec::new()
        } else {
            with_short_timeout(store.past_repairs(ReconcileLimits::MEMORY.unsigned_abs())).await?
        };
        reconciler.limits.observe(
            &work.candidates,
            past,
            with_short_timeout(store.status()).await?.now,
        );
        for candidate in &work.candidates {
            let has_acted = reconciler.consider(candidate, &work.inventory).await?;
            // A newer evaluation may know of an acknowledgement, a silence or a lock.
            if scheduler.stop.is_cancelled() || has_acted && works.has_changed().unwrap_or(true) {
                break;
            }
        }
    }
    *scheduler.replica.reconcile_limits.lock().await = Some(reconciler.limits);
    Ok(())
}

struct Reconciler<'a> {
    scheduler: &'a Scheduler,
    lease: &'a Lease,
    limits: ReconcileLimits,
}

impl<'a> Reconciler<'a> {
    /// Returns whether anything was done.
    async fn consider(
        &mut self,
        candidate: &Candidate,
        inventory: &Inventory,
    ) -> anyhow::Result<bool> {
        let repair = &candidate.repair;
        match self.limits.decide(candidate) {
            Decision::Wait => return Ok(false),
            Decision::Stop => {
                self.decline(repair, RepairOutcome::Stopped, CHANGED_AGAIN)
                    .await?;
            }
            Decision::Defer(reason) => {
                self.decline(repair, RepairOutcome::Deferred, &reason)
                    .await?;
            }
            Decision::Write => match self.confirm_states(candidate, inventory).await {
                Some(Ok(())) => self.write(repair).await?,
                Some(Err(error @ Unconfirmed::Unseen { .. })) => {
                    self.decline(repair, RepairOutcome::Failed, &error.to_string())
                        .await?;
                }
                // The next poll will show what the run did.
                Some(Err(_)) | None => _ = self.scheduler.pause(self.scheduler.interval()).await,
            },
        }
        Ok(true)
    }

    /// `None` if the daemon is stopping.
    async fn confirm_states(
        &self,
        candidate: &Candidate,
        inventory: &Inventory,
    ) -> Option<Result<(), Unconfirmed>> {
        let confirming = async {
            for state in &candidate.states {
                self.scheduler
                    .readers
                    .confirm_state(inventory, state)
                    .await?;
            }
            Ok(())
        };
        self.scheduler.stop.run_until_cancelled(confirming).await
    }

    async fn write(&mut self, repair: &Repair) -> anyhow::Result<()> {
        let Scheduler {
            readers,
            editor,
            store,
            ..
        } = self.scheduler;
        let open = with_short_timeout(store.begin_repair(self.lease, repair)).await?;
        let (outcome, note) = match write(&readers.clouds, editor, repair).await {
            Written::Done => (RepairOutcome::Done, None),
            Written::Raced => (RepairOutcome::Stopped, Some(RACED.to_owned())),
            Written::Failed(cause) => (
                RepairOutcome::Failed,
                Some(format!("{cause}. It is tried again in an hour.")),
            ),
            Written::InDoubt(cause) => (
                RepairOutcome::InDoubt,
                Some(format!(
                    "{cause}. The change may yet arrive, so it is not tried again."
                )),
            ),
        };
        if outcome.may_have_written() {
            self.limits.spend(repair);
        }
        self.log(repair, outcome, note.as_deref());
        let note = &|position| note.clone().unwrap_or_else(|| describe(repair, position));
        let audience = &self.audience(self.is_news(repair, outcome));
        with_short_timeout(store.finish_repair(
            &open,
            Conclusion {
                outcome,
                note,
                audience,
            },
        ))
        .await
    }

    async fn decline(
        &self,
        repair: &Repair,
        outcome: RepairOutcome,
        note: &str,
    ) -> anyhow::Result<()> {
        self.log(repair, outcome, Some(note));
        let audience = &self.audience(self.is_news(repair, outcome));
        let conclusion = Conclusion {
            outcome,
            note: &|_| note.to_owned(),
            audience,
        };
        with_short_timeout(
            self.scheduler
                .store
                .decline_repair(self.lease, repair, conclusion),
        )
        .await
    }

    /// A failure is tried again every hour, but is news only once.
    fn is_news(&self, repair: &Repair, outcome: RepairOutcome) -> bool {
        outcome != RepairOutcome::Failed || !self.limits.was_reported(repair, outcome)
    }

    /// Whatever its severity: nobody should learn by chance that a daemon writes their zone.
    fn audience(&self, is_news: bool) -> impl Fn(&Finding) -> Vec<String> + use<'a> {
        let routes = &self.scheduler.policy.routes;
        move |finding| {
            let routes = routes
                .iter()
                .filter(|route| is_news && route.matcher.matches(finding));
            routes.map(|route| route.destination.clone()).collect()
        }
    }

    fn log(&self, repair: &Repair, outcome: RepairOutcome, note: Option<&str>) {
        for swap in &repair.swaps {
            self.scheduler.metrics.reconciled(outcome.remark());
            let (id, about) = (swap.finding.as_str(), swap.key.to_string());
            match outcome {
                RepairOutcome::Done => info!(id, about, "put a record back"),
                _ => warn!(
                    id,
                    about,
                    outcome = <&str>::from(outcome),
                    note,
                    "did not put a record back"
                ),
            }
        }
    }
}

/// `ttl: 60 → 300`.
fn describe(repair: &Repair, position: usize) -> String {
    let fields = repair
        .swaps
        .get(position)
        .into_iter()
        .flat_map(|swap| changed_fields(&repair.zone, swap));
    let changes = fields.map(|diff| {
        let shown = |side| {
            Some(lines(&diff.field, side).join(", "))
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| "(none)".into())
        };
        format!(
            "{}: {} → {}",
            diff.field,
            shown(&diff.expected),
            shown(&diff.actual)
        )
    });
    Vec::from_iter(changes)
        .join("; ")
        .chars()
        .take(NOTE_CHARACTERS)
        .collect()
}

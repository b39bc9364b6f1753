//! Reverts confirmed drift in the zones that the config names. It runs under the evaluator's lease
//! but concurrently with it, so a slow write delays no alert.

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
    Finding, FindingId, Inventory, Kind, Part, Repair, RepairOutcome, Tracked, WriteResult,
};
use zonedrift_readers::Unconfirmed;
use zonedrift_readers::writer::write;
use zonedrift_store::{Lease, RepairResult};

use super::Scheduler;
use super::timeouts::with_short_timeout;

const CHANGED_AGAIN: &str = "Somebody changed the record again, so it is left alone until this finding is resolved. Adopt the change, or run zonedrift reconcile.";
const RACED: &str = "Somebody changed the record just before the write, so it is left alone.";
const INTERRUPTED: &str = "The daemon was stopped while it was writing, so the change may or may not have been made. \
     It is not tried again.";
/// The longest description of a change that is stored in a finding's history.
const MAX_NOTE_CHARACTERS: usize = 1000;

/// The repairs that one evaluation proposes.
#[derive(Default)]
pub struct RepairPlan {
    candidates: Vec<Candidate>,
    /// The findings that will not be repaired, each with the reason.
    refusals: HashSet<(FindingId, String)>,
    inventory: Inventory,
}

impl RepairPlan {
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
        let (eligible, blocked): (Vec<_>, Vec<_>) =
            restorable.partition(|each| ReconcileLimits::is_eligible(each));
        // A record may have two owners, and records with a routing policy share traffic. So one
        // blocked finding blocks all others with the same zone, name and type.
        let record_key = |finding: &Finding| {
            (
                finding.zone.clone(),
                finding.name.clone(),
                finding.record_type.clone(),
            )
        };
        let blocked: HashSet<_> = blocked
            .into_iter()
            .map(|each| record_key(each.finding()))
            .collect();
        let eligible = eligible
            .into_iter()
            .map(Tracked::finding)
            .filter(|each| !blocked.contains(&record_key(each)));
        let eligible: HashSet<_> = eligible.map(|each| &each.id).collect();
        if eligible.is_empty() {
            return Self::default();
        }
        let proposal = estate.propose(
            evaluation,
            &scheduler.options,
            (Deletions::Careful, Locks::OfZone),
            |each| eligible.contains(&each.id),
        );
        let refusals = proposal
            .refusals
            .iter()
            .map(|(finding, why)| (finding.id.clone(), why.to_string()));
        let refusals = refusals.collect();
        let candidate = |repair: Repair| {
            let zone = inventory.get(&Part::Records(repair.zone.clone()).source())?;
            let states = estate.states_affecting(&repair, Locks::OfZone);
            Some(Candidate {
                read_at: zone.condition.current_since?,
                states: states.into_iter().map(str::to_owned).collect(),
                obstacle: estate.obstacle(&repair, reconciling.assume_no_ignore_changes),
                repair,
            })
        };
        // The replaced values are stored in the database, so skip repairs of sensitive records.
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
    mut plans: watch::Receiver<Arc<RepairPlan>>,
) -> anyhow::Result<()> {
    let store = &scheduler.store;
    let hourly_limit = scheduler.reconciling.max_changes_per_hour;
    let earlier = scheduler.replica.reconcile_limits.lock().await.take();
    let limits =
        ReconcileLimits::new(hourly_limit, scheduler.policy.confirm_after).continuing(earlier);
    let mut reconciler = Reconciler {
        scheduler,
        lease,
        limits,
    };
    let interrupted = with_short_timeout(store.interrupted_repairs(lease)).await?;
    let should_alert = true;
    let result = RepairResult {
        outcome: RepairOutcome::InDoubt,
        note: &|_| INTERRUPTED.into(),
        recipients: &reconciler.recipients(should_alert),
    };
    with_short_timeout(store.finish_repair(&interrupted, result)).await?;

    let mut before = Arc::<RepairPlan>::default();
    while let Some(Ok(())) = scheduler.stop.run_until_cancelled(plans.changed()).await {
        let plan = plans.borrow_and_update().clone();
        for (id, reason) in plan.refusals.difference(&before.refusals) {
            warn!(%id, reason, "a finding is not reconciled");
        }
        before = plan.clone();
        let past = if plan.candidates.is_empty() {
            Vec::new()
        } else {
            with_short_timeout(store.past_repairs(ReconcileLimits::HISTORY_WINDOW.unsigned_abs()))
                .await?
        };
        reconciler.limits.observe(
            &plan.candidates,
            past,
            with_short_timeout(store.status()).await?.now,
        );
        for candidate in &plan.candidates {
            let has_acted = reconciler.process(candidate, &plan.inventory).await?;
            // A newer evaluation may know of an acknowledgement, a silence or a lock.
            if scheduler.stop.is_cancelled() || has_acted && plans.has_changed().unwrap_or(true) {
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
    /// Writes, defers or stops one repair. Returns `false` if it only has to wait.
    async fn process(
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
                Some(Err(error @ Unconfirmed::Unreadable { .. })) => {
                    self.decline(repair, RepairOutcome::Failed, &error.to_string())
                        .await?;
                }
                // The state is locked or has changed, or the workers are stopping. Wait for the
                // next poll.
                Some(Err(_)) | None => _ = self.scheduler.pause(self.scheduler.interval()).await,
            },
        }
        Ok(true)
    }

    /// Checks the candidate's states again just before the write. Returns `None` if the workers are
    /// stopping.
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
            WriteResult::Done => (RepairOutcome::Done, None),
            WriteResult::Raced => (RepairOutcome::Stopped, Some(RACED.to_owned())),
            WriteResult::Failed(cause) => (
                RepairOutcome::Failed,
                Some(format!("{cause}. It is tried again in an hour.")),
            ),
            WriteResult::InDoubt(cause) => (
                RepairOutcome::InDoubt,
                Some(format!(
                    "{cause}. The change may yet arrive, so it is not tried again."
                )),
            ),
        };
        if outcome.may_have_written() {
            self.limits.record_write(repair);
        }
        self.log(repair, outcome, note.as_deref());
        let note = &|position| note.clone().unwrap_or_else(|| describe(repair, position));
        let recipients = &self.recipients(self.should_alert(repair, outcome));
        with_short_timeout(store.finish_repair(
            &open,
            RepairResult {
                outcome,
                note,
                recipients,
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
        let recipients = &self.recipients(self.should_alert(repair, outcome));
        let result = RepairResult {
            outcome,
            note: &|_| note.to_owned(),
            recipients,
        };
        with_short_timeout(
            self.scheduler
                .store
                .decline_repair(self.lease, repair, result),
        )
        .await
    }

    /// A failed repair is retried every hour, but alerted only once.
    fn should_alert(&self, repair: &Repair, outcome: RepairOutcome) -> bool {
        outcome != RepairOutcome::Failed || !self.limits.was_reported(repair, outcome)
    }

    /// Selects every destination whose matcher matches, ignoring its minimum severity: people must
    /// always be told when the daemon writes to their zone.
    fn recipients(&self, should_alert: bool) -> impl Fn(&Finding) -> Vec<String> + use<'a> {
        let routes = &self.scheduler.policy.routes;
        move |finding| {
            let routes = routes
                .iter()
                .filter(|route| should_alert && route.matcher.matches(finding));
            routes.map(|route| route.destination.clone()).collect()
        }
    }

    fn log(&self, repair: &Repair, outcome: RepairOutcome, note: Option<&str>) {
        for swap in &repair.swaps {
            self.scheduler.metrics.reconciled(outcome.remark());
            let id = swap.finding.as_str();
            let about = swap.key.to_string();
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

/// Describes one swap, such as `ttl: 60 → 300`.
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
        .take(MAX_NOTE_CHARACTERS)
        .collect()
}

//! Three replicas on one Postgres, while everything around them changes and fails at random.
//!
//! `FAULT_SEED` and `FAULT_SECONDS` choose the plan, and `--nocapture` shows the counts:
//!
//! ```text
//! FAULT_SEED=7 FAULT_SECONDS=600 cargo test --workspace --test e2e faults:: -- --nocapture
//! ```
//!
//! The seed fixes every action and its time, but not how the processes interleave. So the checks
//! compare what the replicas said with what was really so, and never with how long they took.

mod counts;
mod estate;
mod events;
mod evidence;
mod fleet;
mod plan;
mod promises;
mod stage;
mod truth;

use self::plan::Plan;
use self::stage::Stage;
use crate::support::World;

/// Its plan has every sort of fault.
const USUAL_SEED: u64 = 1;
const USUAL_SECONDS: u64 = 60;
const BREACHES_SHOWN: usize = 3;

#[test]
fn three_replicas_keep_their_promises_under_random_faults() {
    let seed = setting("FAULT_SEED").unwrap_or(USUAL_SEED);
    let seconds = setting("FAULT_SECONDS").unwrap_or(USUAL_SECONDS);
    println!("FAULT_SEED={seed} FAULT_SECONDS={seconds}");
    let (plan, world) = (Plan::new(seed, seconds), World::empty());
    let mut stage = Stage::set(&world, &plan);
    stage.play(&plan);
    stage.settle();
    let evidence = stage.finish();
    counts::print(&evidence);

    let mut report = String::new();
    for (promise, check) in promises::ALL {
        let breaches = check(&evidence);
        if !breaches.is_empty() {
            let shown = breaches[..breaches.len().min(BREACHES_SHOWN)].join("\n  ");
            report += &format!("\n{} breaches of \"{promise}\":\n  {shown}", breaches.len());
        }
    }
    assert!(
        report.is_empty(),
        "with FAULT_SEED={seed} FAULT_SECONDS={seconds}:{report}"
    );
    let has_resolved = evidence.events.iter().any(|news| news.event == "resolved");
    assert!(
        has_resolved,
        "nothing was resolved, so the run shows too little"
    );
}

#[test]
fn the_usual_plan_has_every_sort_of_action() {
    let steps = Plan::new(USUAL_SEED, USUAL_SECONDS).steps;
    let is_planned = |sort: &&str| {
        steps
            .iter()
            .any(|(_, action)| <&str>::from(action) == *sort)
    };
    let sorts = <plan::Action as strum::VariantNames>::VARIANTS
        .iter()
        .copied();
    assert_eq!(
        Vec::from_iter(sorts.filter(|sort| !is_planned(sort))),
        [""; 0]
    );
}

fn setting(name: &str) -> Option<u64> {
    let value = std::env::var(name).ok()?;
    Some(
        value
            .parse()
            .unwrap_or_else(|_| panic!("{name} must be a whole number")),
    )
}

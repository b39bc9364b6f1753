//! Measures zonedrift beside Terraform and octoDNS, and at scale. See docs/performance.md.

mod daemon;
mod estate;
mod events;
mod measure;
#[allow(dead_code, unused_imports, reason = "most of it is for the tests")]
#[path = "../../tests/support/mod.rs"]
mod support;
mod tools;
#[path = "../usage.rs"]
mod usage;

use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use estate::Shape;
use measure::{Cost, median};
use support::World;

/// Route 53's limit for an account.
const RATE: f64 = 10.0;
const BURST: f64 = 50.0;
const UNLIMITED: &str = "limits.route53_requests_per_second = 100000";

type Part = (&'static str, fn(&mut Targets));

const PARTS: [Part; 6] = [
    ("terraform", beside_terraform),
    ("octodns", beside_octodns),
    ("scaling", scaling),
    ("daemon", daemon::watch),
    ("events", events::latency),
    ("round", events::round),
];

fn main() -> ExitCode {
    let chosen = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    if let Some(word) = chosen
        .iter()
        .find(|word| PARTS.iter().all(|(name, _)| name != word))
    {
        eprintln!("{word} is none of {:?}", PARTS.map(|(name, _)| name));
        return ExitCode::from(2);
    }
    let mut targets = Targets::default();
    for (name, part) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("\n{name}");
            part(&mut targets);
        }
    }
    println!("\n{} targets were missed", targets.missed);
    ExitCode::from(u8::from(targets.missed > 0))
}

fn beside_terraform(targets: &mut Targets) {
    let (ours, theirs) = race(1000, "terraform", tools::terraform);
    targets.at_least("times sooner", theirs.wall / ours.wall, 500.0);
}

fn beside_octodns(targets: &mut Targets) {
    const RECORDS: usize = 100_000;
    let (ours, theirs) = race(RECORDS, "octoDNS", tools::octodns);
    let pages = RECORDS.div_ceil(300) as f64;
    targets.at_least("times less CPU", theirs.cpu / ours.cpu, 60.0);
    targets.at_most("share of the memory", ours.mib / theirs.mib, 0.25);
    targets.at_most("requests", ours.requests as f64, pages + 5.0);
    targets.at_most(
        "time over what the rate limit allows",
        ours.wall / ((pages - BURST) / RATE),
        1.2,
    );
}

/// Both tools, on one cloud, each starting with a full bucket of requests.
fn race(records: usize, peer: &str, run_peer: fn(&World, Shape) -> Cost) -> (Cost, Cost) {
    let shape = Shape::single(records);
    let world = shape.world();
    world.faults(|faults| (faults.rate, faults.burst) = (Some(RATE), Some(BURST)));
    let ours = median(|| {
        let cost = tools::zonedrift(&world, "");
        thread::sleep(Duration::from_secs_f64(BURST / RATE));
        cost
    });
    println!("  {records} records, zonedrift {ours}");
    let theirs = run_peer(&world, shape);
    println!("  {records} records, {peer:9} {theirs}");
    (ours, theirs)
}

fn scaling(targets: &mut Targets) {
    let cost = |shape: Shape| {
        let (
            world,
            Shape {
                records,
                zones,
                states,
            },
        ) = (shape.world(), shape);
        let cost = median(|| tools::zonedrift(&world, UNLIMITED));
        println!("  {records:6} records, {zones:4} zones, {states:4} states {cost}");
        cost.cpu
    };
    for (what, zones, states) in [("records", 1, 1), ("zones", 1000, 1), ("states", 1, 1000)] {
        let small = cost(Shape {
            records: 20_000,
            zones: (zones / 10).max(1),
            states: (states / 10).max(1),
        });
        let large = cost(Shape {
            records: 200_000,
            zones,
            states,
        });
        targets.at_most(
            &format!("times the CPU for ten times the {what}"),
            large / small,
            12.0,
        );
    }
}

#[derive(Default)]
struct Targets {
    missed: usize,
}

impl Targets {
    fn at_least(&mut self, what: &str, measured: f64, target: f64) {
        self.note(
            measured >= target,
            &format!("{what}: {measured:.2}, at least {target}"),
        );
    }

    fn at_most(&mut self, what: &str, measured: f64, target: f64) {
        self.note(
            measured <= target,
            &format!("{what}: {measured:.2}, at most {target}"),
        );
    }

    fn note(&mut self, is_met: bool, line: &str) {
        self.missed += usize::from(!is_met);
        println!("  {:6} {line}", if is_met { "met" } else { "MISSED" });
    }
}

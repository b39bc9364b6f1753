//! Times the API of a daemon that has made 100,000 findings, and goes on polling.

mod estate;
mod routes;
#[allow(dead_code, unused_imports, reason = "most of it is for the tests")]
#[path = "../../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmark uses the rest")]
#[path = "../usage.rs"]
mod usage;

use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, thread};

use estate::FINDINGS;
use support::{Daemon, World};
use zonedrift_fakecloud::Service;

const TARGET: Duration = Duration::from_millis(50);
const MEMORY_TARGET_MIB: f64 = 400.0;
const ROUNDS: usize = 200;
const TIMEOUT: Duration = Duration::from_secs(15 * 60);

fn main() -> ExitCode {
    println!(
        "Binary: {}\nLoad before: {}",
        support::binary().display(),
        load()
    );
    let world = World::empty();
    let states = estate::create(&world);
    let start = || {
        let serve = world.serve(&Vec::from_iter(states.iter().map(String::as_str)));
        serve
            .args(["--interval", "10s"])
            .env("ZONEDRIFT_API_TOKEN", "bench")
            .start()
    };
    let daemon = start();
    report_intake(&daemon);

    let routes = routes::all(&daemon);
    let before = (
        Instant::now(),
        Evaluations::of(&daemon),
        world.cloud.requests(Service::Route53),
    );
    let times = measure(&daemon, &routes);
    let evaluations = Evaluations::of(&daemon);
    let count = evaluations.count - before.1.count;
    println!(
        "Timed for {:.0?}, during {} Route 53 requests and {count} evaluations of {:.2} s each",
        before.0.elapsed(),
        world.cloud.requests(Service::Route53) - before.2,
        (evaluations.seconds - before.1.seconds) / count,
    );
    println!("Load after: {}", load());
    let mut is_met = report_routes(&routes, times) & report_memory("As they arrive", &daemon);

    // A successor loads the findings, and then makes them all again.
    daemon.stop();
    let daemon = start();
    daemon.wait_for_polls();
    is_met &= report_memory("After a restart", &daemon);
    if is_met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Zones are judged as they are read, so the findings arrive over several evaluations.
fn report_intake(daemon: &Daemon<'_>) {
    let began = Instant::now();
    for (what, route) in [
        ("stored", "findings?limit=1"),
        ("open", "findings?limit=1&status=open"),
    ] {
        while daemon.api(route)["total"] != FINDINGS {
            assert!(
                began.elapsed() < TIMEOUT,
                "too few are {what}: {}",
                daemon.api("summary")
            );
            thread::sleep(Duration::from_millis(250));
        }
        let took = began.elapsed();
        // An evaluation is counted a moment after its commit.
        let committed = daemon.api("summary")["as_of"].clone();
        daemon.wait_for("another evaluation", "summary", |now| {
            now["as_of"] != committed
        });
        let Evaluations { count, seconds } = Evaluations::of(daemon);
        println!(
            "{FINDINGS} findings {what} after {took:.1?}; {count} evaluations, {seconds:.1} s"
        );
    }
}

/// Each route in turn, so that all of them meet the daemon's busy moments. The times are sorted.
fn measure(daemon: &Daemon<'_>, routes: &[(String, String)]) -> Vec<Vec<Duration>> {
    let mut times = vec![Vec::new(); routes.len()];
    for _ in 0..ROUNDS {
        for ((_, route), times) in routes.iter().zip(&mut times) {
            let began = Instant::now();
            let response = daemon.get(&format!("/api/v1/{route}"));
            times.push(began.elapsed());
            assert_eq!(response.status, 200, "{route}: {}", response.body);
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    times
}

/// Returns whether every route met the target.
fn report_routes(routes: &[(String, String)], times: Vec<Vec<Duration>>) -> bool {
    println!(
        "\n{:>7} {:>7} {:>7}  ms, of {ROUNDS} requests each",
        "p50", "p95", "max"
    );
    let mut missed = 0;
    for ((label, _), times) in routes.iter().zip(times) {
        let percentiles = [50, 95, 100].map(|percent| times[(ROUNDS * percent).div_ceil(100) - 1]);
        let [p50, p95, max] = percentiles.map(|time| time.as_secs_f64() * 1000.0);
        let is_missed = percentiles[1] > TARGET;
        missed += usize::from(is_missed);
        let mark = if is_missed { "  MISSED" } else { "" };
        println!("{p50:7.1} {p95:7.1} {max:7.1}  {label}{mark}");
    }
    println!(
        "\n{missed} of {} routes missed {TARGET:?} at the 95th percentile",
        routes.len()
    );
    missed == 0
}

/// All so far, with their commits.
struct Evaluations {
    count: f64,
    seconds: f64,
}

impl Evaluations {
    fn of(daemon: &Daemon<'_>) -> Self {
        let [count, seconds] = ["count", "sum"]
            .map(|part| daemon.metric(&format!("evaluation_duration_seconds_{part}")));
        Self { count, seconds }
    }
}

/// Without its Postgres. Only Linux tells. Returns whether it met the target.
fn report_memory(when: &str, daemon: &Daemon<'_>) -> bool {
    let [now, peak] =
        [usage::resident_mib, usage::peak_mib].map(|mib| mib(daemon.pid()).unwrap_or(f64::NAN));
    let is_met = peak < MEMORY_TARGET_MIB;
    let mark = if is_met { "" } else { "  MISSED" };
    println!("{when}: {now:.0} MiB now, and {peak:.0} at the peak, of {MEMORY_TARGET_MIB}{mark}");
    is_met
}

fn load() -> String {
    let averages = fs::read_to_string("/proc/loadavg").unwrap_or("unknown".into());
    Vec::from_iter(averages.split(' ').take(3)).join(" ")
}

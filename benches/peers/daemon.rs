//! One replica that watches a million records, a hundred of which have drifted.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::estate::{Record, Shape};
use crate::measure::percentile_95;
use crate::support::{Daemon, Postgres, World, items, text};
use crate::usage::{cpu_seconds, peak_mib, resident_mib};
use crate::{Targets, UNLIMITED};

pub const SHAPE: Shape = Shape {
    records: 1_000_000,
    zones: 1000,
    states: 500,
};
const DRIFTED: usize = 100;
const POLLS: usize = 50;
const TIMEOUT: Duration = Duration::from_secs(10 * 60);
const COMPARISONS: &str = "zone_comparisons_total";
/// Those that hold records and findings. Only `sources` and `leases` say when something was read.
const TABLES: [&str; 10] = [
    "live_records",
    "record_changes",
    "zone_histories",
    "snapshots",
    "findings",
    "finding_documents",
    "events",
    "facts",
    "zones",
    "certificates",
];

pub fn watch(targets: &mut Targets) {
    let (world, postgres) = (SHAPE.world(), Postgres::running());
    drift(&world, (0..SHAPE.records).step_by(SHAPE.records / DRIFTED));
    let serve = world
        .zonedrift("serve")
        .config(UNLIMITED)
        .env("DATABASE_URL", postgres.url());
    let daemon = serve
        .args([
            "--from=states",
            "--listen=127.0.0.1:0",
            "--interval=5s",
            "--confirm-after=0s",
        ])
        .start();
    let began = Instant::now();
    wait_for_open(&daemon, DRIFTED);
    println!(
        "  {DRIFTED} findings are open after {:.0?}",
        began.elapsed()
    );

    let transaction = postgres.query("SELECT pg_current_xact_id()");
    let (began, compared) = (Instant::now(), daemon.metric(COMPARISONS));
    let evaluations = || {
        ["count", "sum"].map(|part| daemon.metric(&format!("evaluation_duration_seconds_{part}")))
    };
    let ([count, seconds], cpu) = (evaluations(), cpu_seconds(daemon.pid()).expect("Linux"));
    let after_a_poll = |_| {
        poll(&daemon);
        resident_mib(daemon.pid()).expect("Linux")
    };
    let resident = Vec::from_iter((0..POLLS).map(after_a_poll));
    let [count, seconds] = [evaluations()[0] - count, evaluations()[1] - seconds];
    println!(
        "  a poll takes {:.1?} and {:.1} s of CPU; an evaluation {:.2} s\n  MiB after each poll: {resident:.0?}",
        began.elapsed() / POLLS as u32,
        (cpu_seconds(daemon.pid()).expect("Linux") - cpu) / POLLS as f64,
        seconds / count,
    );
    let mean = |polls: &[f64]| polls.iter().sum::<f64>() / polls.len() as f64;
    let growth = mean(&resident[POLLS - 10..]) / mean(&resident[..10]);
    targets.at_most(
        "memory in the last ten polls over the first ten",
        growth,
        1.05,
    );
    let written_since = |table| {
        let count =
            format!("SELECT count(*) FROM {table} WHERE age(xmin) < age('{transaction}'::xid)");
        postgres.query(&count).parse::<f64>().expect("a count")
    };
    targets.at_most(
        "rows rewritten by those polls",
        TABLES.map(written_since).iter().sum(),
        0.0,
    );
    targets.at_most(
        "zones compared by those polls",
        daemon.metric(COMPARISONS) - compared,
        0.0,
    );

    let compared = daemon.metric(COMPARISONS);
    drift(&world, [1].into_iter());
    wait_for_open(&daemon, DRIFTED + 1);
    targets.at_most(
        "zones compared after one edit",
        daemon.metric(COMPARISONS) - compared,
        1.0,
    );
    targets.at_most("peak MiB", peak_mib(daemon.pid()).expect("Linux"), 350.0);

    let seconds = explain(&world, &daemon);
    println!("  seconds for each answer to `explain --server`: {seconds:.2?}");
    targets.at_most(
        "seconds for the slowest answer",
        seconds.into_iter().fold(0.0, f64::max),
        2.0,
    );
    println!(
        "  peak MiB with those answers: {:.0}",
        peak_mib(daemon.pid()).expect("Linux")
    );
    history(targets, &daemon, &postgres);
}

/// Gives every record one change, and asks for the history of 200 names while the daemon goes on polling.
fn history(targets: &mut Targets, daemon: &Daemon<'_>, postgres: &Postgres) {
    postgres.query(
        r#"INSERT INTO record_changes (zone, name, type, set_identifier, before, after, not_before, seen_at, fingerprint)
           SELECT zone, name, type, set_identifier, data || '{"ttl": 1}', data, now() - interval '1 minute', now(), ''
           FROM live_records ORDER BY digest;
           UPDATE zone_histories SET since = now() - interval '1 day';
           ANALYZE record_changes"#,
    );
    let names = postgres.query("SELECT name FROM live_records ORDER BY digest LIMIT 200");
    let earlier = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    for route in ["records/changes?".into(), format!("records?at={earlier}&")] {
        let timed = |name| {
            let began = Instant::now();
            let page = daemon.api(&format!("{route}name={name}"));
            assert!(!items(&page["items"]).is_empty(), "{page}");
            began.elapsed().as_secs_f64() * 1000.0
        };

        let what = format!("ms for {route}name=… at the 95th percentile");
        targets.at_most(
            &what,
            percentile_95(names.lines().map(timed).collect()),
            50.0,
        );
    }
}

/// Times the whole command, while the daemon goes on polling, for a plan that deletes a CNAME's target.
fn explain(world: &World, daemon: &Daemon<'_>) -> Vec<f64> {
    let state: Value = serde_json::from_str(&world.read("states/1.tfstate")).expect("a state");
    let mut changes = Vec::new();
    for resource in items(&state["resources"]) {
        changes.extend(items(&resource["instances"]).iter().map(|instance| {
            let (kind, attributes) = (text(&resource["type"]), &instance["attributes"]);
            let change = if instance["index_key"] == "host-2001" {
                json!({"actions": ["delete"], "before": attributes, "after": null})
            } else {
                json!({"actions": ["no-op"], "before": attributes, "after": attributes})
            };
            let address = format!("{kind}.all[{}]", instance["index_key"]);
            json!({"address": address, "mode": "managed", "type": kind, "change": change})
        }));
    }
    world.write(
        "plan.json",
        &json!({"format_version": "1.2", "resource_changes": changes}).to_string(),
    );
    let timed = |_| {
        let began = Instant::now();
        let explain = world.zonedrift("explain").args([
            "plan.json",
            "--fail-on=warning",
            "--server",
            &daemon.url(),
        ]);
        let report = explain.json().exits(1).report();
        assert_eq!(report["impact"]["introduced"][0]["kind"], "dangling");
        began.elapsed().as_secs_f64()
    };
    (0..10).map(timed).collect()
}

fn drift(world: &World, records: impl Iterator<Item = usize>) {
    world.cloud.edit(|estate| {
        for number in records {
            let record = Record {
                value: "203.0.113.7".into(),
                ..SHAPE.record(number)
            };
            estate.upsert_record(&record.zone.id(), record.live());
        }
    });
}

fn wait_for_open(daemon: &Daemon<'_>, count: usize) {
    wait_until(daemon, || {
        let page = daemon.api("findings?status=open&limit=1");
        page["total"] == count && page["complete"] == true
    });
}

/// Waits for as many reads as there are zones.
fn poll(daemon: &Daemon<'_>) {
    let reads = || daemon.metric(r#"reads_total{kind="route53_zone",outcome="read"}"#);
    let goal = reads() + SHAPE.zones as f64;
    wait_until(daemon, || reads() >= goal);
}

pub fn wait_until(daemon: &Daemon<'_>, is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(
            began.elapsed() < TIMEOUT,
            "it is stuck at {}",
            daemon.api("summary")
        );
        sleep(Duration::from_millis(500));
    }
}

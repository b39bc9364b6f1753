//! How soon a change is noticed in a large account, and what a round of polls costs.

use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use zonedrift_fakecloud::Service;

use crate::daemon::{SHAPE, wait_until};
use crate::estate::{Record, Shape};
use crate::measure::percentile_95;
use crate::support::events::record_change;
use crate::support::{Daemon, Postgres, Program, World};
use crate::{BURST, RATE, Targets, UNLIMITED};

const EVENTS: usize = 20;
const CONFIRM_AFTER: f64 = 5.0;
/// The default.
const INTERVAL: f64 = 60.0;
const LISTING: &str = "ListResourceRecordSets";

pub fn latency(targets: &mut Targets) {
    let (world, postgres) = (SHAPE.world(), Postgres::running());
    let daemon = after_a_first_round(&world, &postgres, |serve| {
        (serve.env("ZONEDRIFT_EVENTS_QUEUE_URL", world.cloud.queue_url()))
            .env("SLACK_WEBHOOK_URL", world.cloud.slack_url())
            .args([format!("--confirm-after={CONFIRM_AFTER}s").as_str()])
    });

    let (mut to_pending, mut to_alert, mut requests) = (Vec::new(), Vec::new(), Vec::new());
    for number in 0..EVENTS {
        // The polls do not reach these zones during the run.
        let record = Record {
            value: "203.0.113.7".into(),
            ..SHAPE.record(SHAPE.records - 1000 * (number + 1))
        };
        let (zone, began) = (record.zone.id(), Instant::now());
        let requests_for_zone = || {
            world
                .cloud
                .log()
                .iter()
                .filter(|each| each.path.contains(&zone))
                .count()
        };
        let before = requests_for_zone();
        world.cloud.upsert_record(&zone, record.live());
        world.send_to_sqs(&record_change("somebody", &zone, "UPSERT", &record.live()));
        to_pending.push(seconds_until(began, || {
            daemon.api("findings?limit=1")["total"] == number + 1
        }));
        to_alert.push(seconds_until(began, || {
            world.cloud.requests(Service::Slack) > number
        }));
        requests.push((requests_for_zone() - before) as f64);
        // So that events fall at every moment between two polls and two evaluations.
        sleep(Duration::from_millis(1000 + 137 * number as u64));
    }
    println!("  seconds to pending: {to_pending:.1?}\n  seconds to the alert: {to_alert:.1?}");
    targets.at_most(
        "seconds from event to pending, at the 95th percentile",
        percentile_95(to_pending),
        3.0,
    );
    targets.at_most(
        "seconds from event to alert, less confirm_after",
        percentile_95(to_alert) - CONFIRM_AFTER,
        5.0,
    );
    targets.at_most(
        "requests for one changed record",
        requests.into_iter().fold(0.0, f64::max),
        4.0,
    );

    let seconds = without_events(&world, &daemon);
    println!("  seconds to pending without an event: {seconds:.0?}");
    targets.at_most(
        "seconds for the slowest, less the interval",
        seconds.into_iter().fold(0.0, f64::max) - INTERVAL,
        15.0,
    );
    targets.at_most("throttled requests", world.cloud.throttled() as f64, 0.0);
}

/// Creates a record just after a list of zones has passed its zone, which is the worst moment, three times.
fn without_events(world: &World, daemon: &Daemon<'_>) -> Vec<f64> {
    let timed = |number: usize| {
        let pages = || count(world, Timestamp::MIN, Some("ListHostedZones"));
        let before = pages();
        seconds_until(Instant::now(), || pages() > before && pages() % 10 == 1);
        let record = Record {
            label: "new".into(),
            ..SHAPE.record(1000 * number)
        };
        world.cloud.upsert_record(&record.zone.id(), record.live());
        seconds_until(Instant::now(), || {
            daemon.api("findings?kind=unmanaged&limit=1")["total"] == number + 1
        })
    };
    (0..3).map(timed).collect()
}

pub fn round(targets: &mut Targets) {
    let shape = Shape {
        records: 20_000,
        zones: 1000,
        states: 10,
    };
    for (budget, listings) in [(10, 1000), (2, 300)] {
        let (world, postgres) = (shape.world(), Postgres::running());
        let config = format!("limits.route53_requests_per_second = {budget}");
        let daemon = after_a_first_round(&world, &postgres, |serve| serve.config(&config));
        let began = Timestamp::now();
        wait_until(&daemon, || count(&world, began, Some(LISTING)) >= listings);
        let requests =
            1000.0 * count(&world, began, None) as f64 / count(&world, began, Some(LISTING)) as f64;
        targets.at_most(
            &format!("requests a round for 1,000 small zones, at {budget} a second"),
            requests,
            1150.0,
        );
    }
}

/// Reads everything once without a limit. Then holds the cloud to Route 53's, and returns a daemon whose polls
/// use its whole budget.
fn after_a_first_round<'w>(
    world: &'w World,
    postgres: &Postgres,
    configure: impl FnOnce(Program<'w>) -> Program<'w>,
) -> Daemon<'w> {
    let serve = || {
        world
            .zonedrift("serve")
            .env("DATABASE_URL", postgres.url())
            .args(["--from=states", "--listen=127.0.0.1:0"])
    };
    // With this interval, the snapshots stay current for as long as they do after a real round.
    let first = serve().config(UNLIMITED).args(["--interval=20m"]).start();
    wait_until(&first, || first.api("summary")["complete"] == true);
    first.stop();

    world.faults(|faults| (faults.rate, faults.burst) = (Some(RATE), Some(BURST)));
    let (daemon, began) = (configure(serve()).start(), Timestamp::now());
    wait_until(&daemon, || {
        count(world, began, Some("ListTagsForResources")) >= 100
            && count(world, began, Some(LISTING)) >= 20
    });
    daemon
}

/// The Route 53 requests since then, of one operation or of all.
fn count(world: &World, since: Timestamp, operation: Option<&str>) -> usize {
    let log = world
        .cloud
        .log()
        .into_iter()
        .filter(|each| each.service == Service::Route53 && each.at >= since);
    log.filter(|each| operation.is_none_or(|operation| each.action == operation))
        .count()
}

fn seconds_until(began: Instant, is_done: impl Fn() -> bool) -> f64 {
    while !is_done() {
        assert!(
            began.elapsed().as_secs_f64() < 5.0 * INTERVAL,
            "it never happened"
        );
        sleep(Duration::from_millis(50));
    }
    began.elapsed().as_secs_f64()
}

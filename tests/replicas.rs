//! Several daemons on one database, one mishap at a time. `faults` has them all at once.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Stdio};

use nix::fcntl::OFlag;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};
use zonedrift_fakecloud::Service;

use crate::support::{
    Daemon, MAIN, Postgres, Program, Record, World, Zone, assert_contains, eventually,
    excess_over_budget, items,
};

const WWW_CHANGED: [&str; 1] = ["changed www.example.com"];

fn drifted() -> (World, Postgres) {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    (world, Postgres::running())
}

fn replica<'w>(world: &'w World, postgres: &Postgres) -> Program<'w> {
    world.serve(&[MAIN]).env("DATABASE_URL", postgres.url())
}

#[track_caller]
fn wait_for_rows(postgres: &Postgres, sql: &str, wanted: &str) {
    eventually(&format!("{wanted:?} from {sql}"), || {
        let rows = postgres.query(sql);
        (rows == wanted).then_some(()).ok_or(rows)
    });
}

#[track_caller]
fn wait_until_www_is_announced(world: &World, postgres: &Postgres) {
    world.wait_for_slack("www.example.com");
    wait_for_rows(postgres, "SELECT count(*) FROM outbox", "0");
}

#[track_caller]
fn assert_www_was_announced_once(world: &World) {
    let messages = world.flush_slack();
    let mentions = messages
        .iter()
        .filter(|message| message.contains("www.example.com"));
    assert_eq!(mentions.count(), 1, "{messages:#?}");
}

fn route53_requests(daemon: &Daemon<'_>) -> u32 {
    let metrics = daemon.get("/metrics").body;
    let is_it = |line: &&str| line.starts_with(r#"zonedrift_requests_total{service="route53""#);
    metrics
        .lines()
        .filter(is_it)
        .filter_map(|line| line.rsplit(' ').next()?.parse::<u32>().ok())
        .sum()
}

/// It keeps its locks until it is dropped, and is then rolled back.
struct OpenTransaction(Child);

impl OpenTransaction {
    fn after(postgres: &Postgres, sql: &str) -> Self {
        let mut psql = postgres.psql().stdin(Stdio::piped()).spawn().expect("psql");
        writeln!(psql.stdin.as_mut().expect("a pipe"), "BEGIN; {sql};").expect("a running psql");
        let transaction = Self(psql);
        let idle = "SELECT query FROM pg_stat_activity
                    WHERE application_name = 'psql' AND state = 'idle in transaction'";
        wait_for_rows(postgres, idle, &format!("{sql};"));
        transaction
    }
}

impl Drop for OpenTransaction {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        self.0.wait().expect("psql");
    }
}

/// A server process that answers nothing until this is dropped.
struct SilentBackend(Pid);

impl Drop for SilentBackend {
    fn drop(&mut self) {
        kill(self.0, Signal::SIGCONT).expect("a stopped process");
    }
}

/// Puts a named pipe in a state's place, which hangs whoever reads it.
fn replace_with_pipe(world: &World, state: &str) {
    let pipe = world.path(&format!("{state}.pipe"));
    mkfifo(&pipe, Mode::S_IRWXU).expect("a named pipe");
    fs::rename(pipe, world.path(state)).expect("a writable folder");
}

/// Returns the writing end of the pipe, once somebody is in the middle of reading it.
fn wait_for_reader(world: &World, state: &str) -> File {
    let mut options = File::options();
    options.write(true).custom_flags(OFlag::O_NONBLOCK.bits());
    eventually("a read to begin", || {
        options.open(world.path(state)).map_err(|e| e.to_string())
    })
}

#[test]
fn replicas_start_together_on_an_empty_database() {
    let (world, postgres) = drifted();
    // This holds up the first to migrate, until the others have caught up with it.
    let obstacle = OpenTransaction::after(&postgres, "CREATE SEQUENCE lease_tokens");
    let replicas = [(); 3].map(|()| replica(&world, &postgres).start_listening());
    wait_for_rows(
        &postgres,
        "SELECT count(*) FROM pg_locks WHERE NOT granted",
        "3",
    );
    drop(obstacle);

    for daemon in &replicas {
        daemon.wait_for_findings("open", &WWW_CHANGED);
    }
    assert_www_was_announced_once(&world);
    replicas.into_iter().for_each(|daemon| drop(daemon.stop()));
}

#[test]
fn a_replica_killed_in_mid_read_is_taken_over_and_no_alert_is_repeated() {
    let (world, postgres) = drifted();
    let (first, state) = (replica(&world, &postgres).start(), world.read(MAIN));
    wait_until_www_is_announced(&world, &postgres);
    replace_with_pipe(&world, MAIN);
    let _pipe = wait_for_reader(&world, MAIN);
    world.write(MAIN, &state);
    let _second = replica(&world, &postgres).start();

    first.signal(Signal::SIGKILL);
    let _restarted = replica(&world, &postgres).start();
    assert_www_was_announced_once(&world);
}

#[test]
fn a_replica_frozen_in_mid_read_is_taken_over_and_cannot_write_late() {
    let (world, postgres) = drifted();
    let (first, old_state) = (replica(&world, &postgres).start(), world.read(MAIN));
    wait_until_www_is_announced(&world, &postgres);
    replace_with_pipe(&world, MAIN);
    let mut pipe = wait_for_reader(&world, MAIN);
    first.send(Signal::SIGSTOP);
    pipe.write_all(old_state.as_bytes())
        .expect("room in the pipe");
    drop(pipe);

    world.write(MAIN, &old_state.replace("\"192.0.2.1\"", "\"203.0.113.7\""));
    let second = replica(&world, &postgres).start();
    second.wait_for_findings("resolved", &WWW_CHANGED);
    // The next poll would cover up a late write, so it must leave a trace.
    postgres.query(
        "CREATE TABLE rewritten (source text);
         CREATE FUNCTION trace() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN INSERT INTO rewritten VALUES (new.source_id); RETURN new; END';
         CREATE TRIGGER trace AFTER UPDATE ON snapshots FOR EACH ROW EXECUTE FUNCTION trace()",
    );

    first.send(Signal::SIGCONT);
    first.wait_for_log("a job failed");
    second.stop();
    first.wait_for_polls();
    assert_eq!(postgres.query("SELECT * FROM rewritten"), "");
    assert_eq!(
        postgres.query("SELECT event FROM events ORDER BY id"),
        "opened\nresolved"
    );
}

#[test]
fn a_database_connection_that_goes_silent_is_given_up() {
    let (world, postgres) = (World::example(), Postgres::running());
    let daemon = replica(&world, &postgres).start();
    daemon.wait_until_complete();

    // Only the evaluator reads this table. Its lease is renewed through other connections.
    let obstacle = OpenTransaction::after(&postgres, "LOCK silences");
    let waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = 'silences'::regclass";
    let backend = eventually("the evaluator to wait", || {
        postgres
            .query(waiting)
            .parse()
            .map(Pid::from_raw)
            .map_err(|_| "nobody waits".into())
    });
    kill(backend, Signal::SIGSTOP).expect("a server process");
    let _silent = SilentBackend(backend);
    drop(obstacle);

    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.wait_for_slack("www.example.com");
    daemon.wait_for_log("the database did not answer");
}

#[test]
fn three_replicas_share_one_budget() {
    const BUDGET: u32 = 10;
    let (world, postgres) = (World::empty(), Postgres::running());
    let zones = [
        ("Z0A", "a.test"),
        ("Z0B", "b.test"),
        ("Z0C", "c.test"),
        ("Z0D", "d.test"),
    ];
    let zones = zones.map(|(id, name)| {
        let record = |index| Record::a(&format!("r{index}.{name}"), "192.0.2.1");
        (0..20).map(record).fold(Zone::new(id, name), Zone::with)
    });
    world.apply(MAIN, &zones.each_ref().map(|zone| zone as _));
    world.faults(|faults| faults.page_size = Some(4));
    let start = |()| {
        (world
            .zonedrift("serve")
            .args(["--from", MAIN, "--interval=1s", "--listen=127.0.0.1:0"]))
        .config(&format!("limits.route53_requests_per_second = {BUDGET}"))
        .env("DATABASE_URL", postgres.url())
        .start()
    };
    let replicas = [(); 3].map(start);

    // One of them would keep all the zones, and then a limiter of its own would pass too.
    let scatter = "UPDATE leases SET expires_at = now() WHERE name LIKE 'read:%'
                   AND expires_at > now() AND acquired_at < now() - interval '0.5s'";
    eventually("each replica to send many requests", || {
        postgres.query(scatter);
        let sent = replicas.each_ref().map(route53_requests);
        sent.iter()
            .all(|&count| count >= 25)
            .then_some(())
            .ok_or(format!("{sent:?}"))
    });
    let log = world
        .cloud
        .log()
        .into_iter()
        .filter(|request| request.service == Service::Route53);
    let excess = excess_over_budget(&Vec::from_iter(log.map(|request| request.at)), BUDGET);
    // Each read that is under way may be late with one request.
    assert!(
        excess <= (zones.len() * replicas.len()) as f64,
        "{excess} requests too many"
    );
}

#[test]
fn hung_sources_starve_no_other_and_are_reported() {
    let (world, postgres) = (World::example(), Postgres::running());
    // More than one backend is usually asked for at a time, and ahead of the good one in the queue.
    let hung = ["a", "b", "c", "d", "e", "f"].map(|name| format!("{name}.tfstate"));
    hung.iter()
        .for_each(|state| replace_with_pipe(&world, state));
    let daemon = (replica(&world, &postgres).config(r#"blind_after = "1s""#))
        .args(hung.iter().flat_map(|state| ["--from", state]))
        .start();

    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    daemon.wait_for_findings("open", &WWW_CHANGED);
    daemon.wait_for("the hung states to be blind spots", "sources", |page| {
        let blind = items(&page["items"])
            .iter()
            .filter(|source| source["blind"] == true);
        blind.map(|source| &source["id"]).eq(&hung)
    });
    daemon.stop();
}

#[test]
fn a_poll_that_finds_no_change_rewrites_no_snapshot_and_no_finding() {
    let (world, postgres) = drifted();
    let daemon = replica(&world, &postgres).start();
    wait_until_www_is_announced(&world, &postgres);
    daemon.wait_for_polls();
    // Each write gives a row another `xmin`, even if it writes what was there.
    let versions = || {
        [
            "snapshots",
            "findings",
            "finding_documents",
            "events",
            "facts",
            "zones",
        ]
        .map(|table| postgres.query(&format!("SELECT ctid, xmin FROM {table}")))
    };
    let before = versions();
    before.iter().for_each(|rows| assert_contains(rows, "|"));

    // New bytes that mean the same are no change either.
    world.write(MAIN, &(world.read(MAIN) + "\n"));
    daemon.wait_for_polls();
    assert_eq!(versions(), before);
}

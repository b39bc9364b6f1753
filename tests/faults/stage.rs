//! Carries out a plan, and gathers what it left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use nix::sys::signal::Signal;
use serde_json::Value;
use zonedrift_fakecloud::{Faults, ReceiverFault, Service};

use super::estate::{Estate, watching};
use super::evidence::{self, Evidence, Sample};
use super::fleet::Fleet;
use super::plan::{Action, Plan};
use super::truth::ZONES;
use crate::support::{Daemon, Postgres, World, headings, items, text};

/// A step that is later than this puts off the rest, so that a busy machine shortens no fault.
const LATENESS_ALLOWED: Duration = Duration::from_millis(500);
/// Recording a message takes a replica little longer than this.
const WATCH_FOR_A_SENDER_EVERY: Duration = Duration::from_micros(500);
/// Only a failing run waits this long for the replicas to catch up.
const SETTLING_LIMIT: Duration = Duration::from_secs(120);
/// How often a replica is asked what it has found and, during a storm, told to reload.
const PULSE: Duration = Duration::from_millis(500);
const IDLE_CONNECTIONS: usize = 700;
const ROUTES: [&str; 11] = [
    "/metrics",
    "/api/v1/sources",
    "/api/v1/findings?limit=1000",
    "/api/v1/findings.csv",
    "/api/v1/events?limit=1000",
    "/api/v1/destinations",
    "/api/v1/summary",
    "/api/v1/zones",
    "/api/v1/certificates",
    "/api/v1/equivalences",
    "/api/v1/ignored",
];

pub struct Stage<'w> {
    world: &'w World,
    estate: Estate<'w>,
    fleet: Fleet<'w>,
    postgres: Postgres,
    is_database_up: bool,
    /// While the next sender is to be killed, how many requests the webhook had had before.
    ambush: Option<usize>,
    is_reloading: bool,
    idle_connections: Vec<TcpStream>,
    last_pulse: Instant,
    samples: Vec<Sample>,
    lost_spans: Vec<(Timestamp, Timestamp)>,
    responses: Vec<String>,
    suspected: BTreeSet<String>,
    done: BTreeMap<&'static str, usize>,
}

impl<'w> Stage<'w> {
    /// Returns once the drift that was there from the start has been found.
    pub fn set(world: &'w World, plan: &Plan) -> Self {
        let (estate, postgres) = (
            Estate::create(world, &plan.slots, plan.seed),
            Postgres::with_settable_clock(),
        );
        let fleet = Fleet::new(world, postgres.url());
        let (ambush, responses, suspected, done) = Default::default();
        let stage = Self {
            world,
            estate,
            fleet,
            postgres,
            is_database_up: true,
            ambush,
            is_reloading: false,
            idle_connections: Vec::new(),
            last_pulse: Instant::now(),
            samples: Vec::new(),
            lost_spans: Vec::new(),
            responses,
            suspected,
            done,
        };
        let drift = stage.estate.timeline.drift_now();
        stage
            .daemon()
            .wait_for_findings("open", &Vec::from_iter(drift.iter().map(String::as_str)));
        stage
    }

    pub fn play(&mut self, plan: &Plan) {
        let mut origin = Instant::now();
        for (at, action) in &plan.steps {
            origin += (origin + *at).elapsed().saturating_sub(LATENESS_ALLOWED);
            self.pulse();
            while self.ambush.is_some() && Instant::now() < origin + *at {
                sleep(WATCH_FOR_A_SENDER_EVERY);
                self.kill_any_sender();
            }
            sleep((origin + *at).saturating_duration_since(Instant::now()));
            if self.perform(action) {
                *self.done.entry(action.into()).or_default() += 1;
            }
        }
    }

    /// Returns `false` if there was nothing to do it to.
    fn perform(&mut self, action: &Action) -> bool {
        use Action::*;
        let (world, estate, fleet) = (self.world, &mut self.estate, &mut self.fleet);
        match *action {
            Edit(id, live) => estate.edit(id, live),
            BeginApply(ref ids) => estate.begin_apply(ids),
            ApplyToCloud(id, live) => estate.set_live(id, live),
            ApplyToState(id, declared) => estate.set_declared(id, declared),
            EndApply(ref ids) => estate.end_apply(ids),

            DenyZone(zone) => world.faults(|faults| faults.deny_zones.push(ZONES[zone].id.into())),
            AllowZones => {
                self.look();
                world.faults(|faults| faults.deny_zones.clear());
            }
            DenyStates => world.faults(|faults| faults.deny_actions.push("s3:GetObject".into())),
            InternalErrors(count) => world.faults(|faults| faults.fail_next = count),
            Throttle(count) => world.faults(|faults| faults.throttle_next = count),
            CutPages => world.faults(|faults| faults.fail_later_pages = true),
            LoopPages => world.faults(|faults| faults.repeat_cursor = true),
            TearState(zone) => estate.set_torn(Some(zone)),
            MendCloud => self.mend_cloud(),

            SlackDown => world.faults(|faults| faults.slack = Some(ReceiverFault::Down)),
            SlackRateLimited => world.faults(|faults| {
                faults.slack = Some(ReceiverFault::RateLimited { retry_after: 2 });
            }),
            WebhookDown => world.faults(|faults| { faults.webhook = Some(ReceiverFault::Down); faults.pagerduty = faults.webhook; }),
            MendReceivers => world.faults(|faults| (faults.slack, faults.webhook, faults.pagerduty) = (None, None, None)),

            Kill(replica) => fleet.kill(replica),
            Start(replica) => fleet.start(replica),
            Freeze(replica) => fleet.freeze(replica),
            Thaw(replica) => fleet.thaw(replica),
            KillSender => self.ambush = Some(world.cloud.requests(Service::Webhook)),

            StopDatabase => self.set_database(Postgres::stop, false),
            CrashDatabase => self.set_database(Postgres::crash, false),
            StartDatabase => self.set_database(Postgres::start, true),
            LapseLeases if !self.is_database_up => return false,
            // Each takeover of a message on its way costs a long wait, which would leave few alerts to check.
            LapseLeases => drop(self.postgres.query(
                "UPDATE leases SET expires_at = now() WHERE expires_at > now() AND name NOT LIKE 'notify:%'",
            )),
            CopyDatabase => {
                self.lost_spans.push((Timestamp::now(), Timestamp::MAX));
                self.postgres.take_copy();
            }
            FailOver => {
                self.postgres.fail_over_to_copy();
                self.lost_spans.last_mut().expect("a copy").1 = Timestamp::now();
            }
            LeadToStandby => self.set_database(|postgres| postgres.lead_to_a_standby(), false),
            LeadToPrimary => self.set_database(|postgres| postgres.lead_to_the_primary(), true),
            SpoilClock => self.postgres.set_clock(1),
            CorrectClock => self.postgres.set_clock(0),

            BeginReloads => self.is_reloading = true,
            EndReloads => self.is_reloading = false,
            OpenIdleConnections => {
                let floods = fleet.running().map(|each| each.half_sent_requests(IDLE_CONNECTIONS));
                self.idle_connections = floods.flatten().collect();
            }
            CloseIdleConnections => self.idle_connections.clear(),
        }
        true
    }

    fn pulse(&mut self) {
        if self.last_pulse.elapsed() < PULSE {
            return;
        }
        self.last_pulse = Instant::now();
        if self.is_reloading {
            self.fleet
                .running()
                .for_each(|daemon| daemon.send(Signal::SIGHUP));
        }
        let Some(daemon) = self.fleet.running().next().filter(|_| self.is_database_up) else {
            return;
        };
        let (at, answer) = (
            Timestamp::now(),
            daemon.get("/api/v1/findings?status=open&limit=1000"),
        );
        let page = (answer.status == 200).then(|| answer.json());
        let complete = page.filter(|page| page["complete"] == true);
        self.samples.push(Sample {
            at,
            open: complete.map(|page| headings(&page["items"])),
        });
    }

    /// At the end of a fault, when an error may quote a secret, or a failed read pass for drift.
    fn look(&mut self) {
        if let Some(daemon) = self.fleet.running().next().filter(|_| self.is_database_up) {
            self.responses.push(daemon.get("/api/v1/sources").body);
            let pending = daemon.get("/api/v1/findings?status=pending&limit=1000");
            if pending.status == 200 {
                self.suspected.extend(headings(&pending.json()["items"]));
            }
        }
    }

    fn mend_cloud(&mut self) {
        self.look();
        self.estate.set_torn(None);
        self.world.faults(|faults| {
            let Faults {
                page_size,
                deny_zones,
                slack,
                webhook,
                pagerduty,
                ..
            } = std::mem::take(faults);
            *faults = Faults {
                page_size,
                deny_zones,
                slack,
                webhook,
                pagerduty,
                ..Faults::default()
            };
        });
    }

    fn set_database(&mut self, change: fn(&mut Postgres), is_up: bool) {
        change(&mut self.postgres);
        self.is_database_up = is_up;
    }

    fn kill_any_sender(&mut self) {
        let cloud = &self.world.cloud;
        if self
            .ambush
            .take_if(|before| cloud.requests(Service::Webhook) > *before)
            .is_some()
            && let Some(attempt) = cloud.webhook_attempts().pop()
            && let Some(replica) = self.fleet.running_as(&attempt.path)
        {
            self.fleet.kill(replica);
            self.fleet.start(replica);
        }
    }

    fn daemon(&self) -> &Daemon<'w> {
        self.fleet.running().next().expect("a running replica")
    }

    /// Replicas that never catch up are left to the checks, which can say what went wrong.
    pub fn settle(&mut self) {
        let began = Instant::now();
        while !self.is_settled() && began.elapsed() < SETTLING_LIMIT {
            sleep(Duration::from_millis(250));
            self.pulse();
        }
        if !self.is_settled() {
            for route in ["summary", "sources"] {
                println!("not settled; {route}: {}", self.daemon().api(route));
            }
        }
    }

    fn is_settled(&self) -> bool {
        self.daemon().api("findings?status=pending")["total"] == 0
            && headings(&self.all("findings?status=open")) == self.estate.timeline.drift_now()
            && self.daemon().api("findings")["complete"] == true
            && self.postgres.query("SELECT count(*) FROM outbox") == "0"
    }

    /// The items of every page of a route, which must have a query already.
    fn all(&self, route: &str) -> Value {
        let (mut all, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.daemon().api(&format!("{route}&limit=1000{cursor}"));
            all.extend_from_slice(items(&page["items"]));
            match &page["next_cursor"] {
                Value::Null => return all.into(),
                next => cursor = format!("&cursor={}", text(next)),
            }
        }
    }

    pub fn finish(mut self) -> Evidence {
        let (open, events) = (
            self.all("findings?status=open"),
            self.all("events?sort=oldest"),
        );
        for daemon in self.fleet.running() {
            daemon.wait_for_status("/readyz", 200);
            self.responses
                .extend(ROUTES.map(|route| daemon.get(route).body));
        }
        self.fleet.stop();
        // A scan has a budget of its own, so it comes after this.
        let requests = self.world.cloud.log();
        let scan = watching(self.world, self.world.zonedrift("scan"))
            .json()
            .exits(1);
        Evidence {
            timeline: self.estate.timeline,
            open,
            scanned: scan.report()["findings"].take(),
            events: items(&events)
                .iter()
                .filter_map(evidence::News::parse)
                .collect(),
            webhook: evidence::webhook_messages(&self.world.cloud, &requests),
            slack: evidence::slack_messages(&self.world.cloud, &requests),
            bot: self.world.cloud.bot_messages(),
            incidents: self.world.cloud.incidents(),
            requests,
            interruptions: self.fleet.interruptions,
            logs: self.fleet.logs,
            responses: self.responses,
            tables: self.postgres.dump(),
            stalled: evidence::stalled_jobs(&self.world.cloud),
            samples: self.samples,
            lost_spans: self.lost_spans,
            suspected: self.suspected,
            done: self.done,
        }
    }
}

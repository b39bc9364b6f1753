//! The replicas, and a record of when each was interrupted.

use std::os::unix::process::ExitStatusExt;

use jiff::Timestamp;
use nix::sys::signal::Signal;

use super::estate::{BUDGET, watching};
use super::plan::REPLICAS;
use super::truth::ZONES;
use crate::support::{Daemon, World};

const WEBHOOK: &str =
    r#"{ type = "webhook", url.env = "HOOK_URL", signing_secret.env = "HOOK_KEY" }"#;

/// A process was killed or frozen.
pub struct Interruption {
    pub sender: String,
    pub at: Timestamp,
}

struct Replica<'w> {
    daemon: Daemon<'w>,
    /// Each process posts to a webhook path of its own, which tells who sent what.
    sender: String,
    is_frozen: bool,
}

pub struct Fleet<'w> {
    world: &'w World,
    database_url: String,
    replicas: [Option<Replica<'w>>; REPLICAS],
    started: usize,
    pub interruptions: Vec<Interruption>,
    /// Of the processes that have ended.
    pub logs: Vec<String>,
}

impl<'w> Fleet<'w> {
    pub fn new(world: &'w World, database_url: String) -> Self {
        let (replicas, started, interruptions, logs) = Default::default();
        let mut fleet = Self {
            world,
            database_url,
            replicas,
            started,
            interruptions,
            logs,
        };
        (0..REPLICAS).for_each(|replica| fleet.start(replica));
        fleet
    }

    pub fn start(&mut self, replica: usize) {
        self.started += 1;
        let (cloud, sender) = (&self.world.cloud, format!("hooks/process-{}", self.started));
        // These two send one event or one thread a second, so all the zones would take too long.
        let one_zone = &format!(
            r#", match.zone = "{}", min_severity = "warning", troubles = false"#,
            ZONES[0].name
        );
        let daemon = watching(self.world, self.world.zonedrift("serve"))
            .args([
                "--listen=127.0.0.1:0",
                "--interval=1s",
                "--confirm-after=1s",
            ])
            .args(["--log-level=debug"])
            .env("DATABASE_URL", &self.database_url)
            .env("SLACK_WEBHOOK_URL", cloud.slack_url())
            .env("ZONEDRIFT_EVENTS_QUEUE_URL", cloud.queue_url())
            .env("HOOK_URL", format!("{}/{sender}", cloud.url()))
            .env("HOOK_KEY", "A".repeat(32))
            .config(&format!("limits.route53_requests_per_second = {BUDGET}"))
            .config(r#"blind_after = "2s""#)
            .config(&format!(
                r#"notify = [{{ type = "slack" }}, {WEBHOOK}, {}, {}]"#,
                self.world.slack_bot(one_zone),
                self.world.pagerduty(one_zone)
            ))
            .start_listening();
        self.replicas[replica] = Some(Replica {
            daemon,
            sender,
            is_frozen: false,
        });
    }

    pub fn kill(&mut self, replica: usize) {
        let Replica { daemon, sender, .. } = self.replicas[replica].take().expect("a replica");
        daemon.send(Signal::SIGKILL);
        self.interruptions.push(Interruption {
            sender,
            at: Timestamp::now(),
        });
        let output = daemon.signal(Signal::SIGKILL);
        assert!(
            output.status.signal() == Some(9),
            "it had ended by itself:\n{}",
            output.all()
        );
        self.logs.push(output.all());
    }

    pub fn freeze(&mut self, replica: usize) {
        let replica = self.replicas[replica].as_mut().expect("a replica");
        replica.daemon.send(Signal::SIGSTOP);
        replica.is_frozen = true;
        let sender = replica.sender.clone();
        self.interruptions.push(Interruption {
            sender,
            at: Timestamp::now(),
        });
    }

    pub fn thaw(&mut self, replica: usize) {
        let replica = self.replicas[replica].as_mut().expect("a replica");
        replica.daemon.send(Signal::SIGCONT);
        replica.is_frozen = false;
    }

    pub fn running_as(&self, sender: &str) -> Option<usize> {
        let is_it = |replica: &Replica| replica.sender == sender && !replica.is_frozen;
        self.replicas
            .iter()
            .position(|replica| replica.as_ref().is_some_and(is_it))
    }

    pub fn running(&self) -> impl Iterator<Item = &Daemon<'w>> {
        self.replicas
            .iter()
            .flatten()
            .filter(|each| !each.is_frozen)
            .map(|each| &each.daemon)
    }

    pub fn stop(&mut self) {
        let replicas = self.replicas.iter_mut().filter_map(Option::take);
        self.logs
            .extend(replicas.map(|replica| replica.daemon.stop().all()));
    }
}

//! What one test has to itself: a folder, the clouds and DNS.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use zonedrift_fakecloud::{BOT_TOKEN, Estate, FakeCloud, FakeDns, Faults, ROUTING_KEY};

use super::{Managed, Program, Record, Zone, block_on, eventually, state_of};

/// The state of [`World::example`].
pub const MAIN: &str = "main.tfstate";
/// The id of example.com in [`World::example`].
pub const ZONE: &str = "Z0EXAMPLECOM";

pub struct World {
    pub cloud: FakeCloud,
    pub dns: FakeDns,
    folder: TempDir,
}

impl World {
    pub fn new(estate: Estate) -> Self {
        Self {
            cloud: block_on(FakeCloud::start(estate)).expect("a fake cloud"),
            dns: block_on(FakeDns::start(&[])).expect("a fake DNS server"),
            folder: TempDir::with_prefix("zonedrift-test-").expect("a temporary folder"),
        }
    }

    pub fn empty() -> Self {
        Self::new(Estate::default())
    }

    /// [`Self::example_zone`], applied to [`MAIN`], with no drift.
    pub fn example() -> Self {
        let world = Self::empty();
        world.apply(MAIN, &[&Self::example_zone()]);
        world
    }

    pub fn example_zone() -> Zone {
        Zone::new(ZONE, "example.com")
            .with(Record::a("www.example.com", "192.0.2.1"))
            .with(Record::a("mail.example.com", "192.0.2.25"))
            .with(Record::new("note.example.com", "TXT", "hello"))
    }

    /// Replaces what live DNS knows with these zone-file lines.
    pub fn with_dns(self, records: &[&str]) -> Self {
        Self {
            dns: block_on(FakeDns::start(records)).expect("a fake DNS server"),
            ..self
        }
    }

    /// Does what `terraform apply` would: creates the resources, and writes their state.
    pub fn apply(&self, state_file: &str, managed: &[&dyn Managed]) {
        self.cloud
            .edit(|estate| managed.iter().for_each(|each| each.create(estate)));
        self.write(state_file, &state_of(managed));
    }

    /// Adds or changes a record in [`ZONE`] behind Terraform's back.
    pub fn edit_record(&self, record: Record) {
        self.cloud
            .edit(|estate| estate.upsert_record(ZONE, record.live()));
    }

    pub fn delete_record(&self, name: &str, record_type: &str) {
        self.cloud
            .edit(|estate| estate.delete_record(ZONE, name, record_type));
    }

    pub fn faults(&self, change: impl FnOnce(&mut Faults)) {
        self.cloud.edit(|estate| change(&mut estate.faults));
    }

    /// Stores an S3 object at `bucket/key`.
    pub fn upload(&self, path: &str, content: &str) {
        self.cloud
            .edit(|estate| drop(estate.objects.insert(path.into(), content.into())));
    }

    /// A path in the folder that the program runs in.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect("a readable file")
    }

    /// In one step, so that a running daemon never reads half of it.
    pub fn write(&self, name: &str, content: &str) {
        let draft = self.path(&format!("{name}.draft"));
        fs::create_dir_all(draft.parent().expect("a folder")).expect("a writable folder");
        fs::write(&draft, content).expect("a writable folder");
        fs::rename(draft, self.path(name)).expect("a writable folder");
    }

    pub fn zonedrift(&self, command: &str) -> Program<'_> {
        Program::new(self).args([command])
    }

    pub fn scan(&self, states: &[&str]) -> Program<'_> {
        self.zonedrift("scan")
            .args(states.iter().flat_map(|state| ["--from", state]))
    }

    /// A daemon in a hurry, on a free port, that alerts the fake Slack and keeps its embedded
    /// database in `data`. These are variables, so that a test's flags override them.
    pub fn serve(&self, states: &[&str]) -> Program<'_> {
        (self
            .zonedrift("serve")
            .args(states.iter().flat_map(|state| ["--from", state])))
        .env("ZONEDRIFT_LISTEN", "127.0.0.1:0")
        .env("ZONEDRIFT_INTERVAL", "1s")
        .env("ZONEDRIFT_CONFIRM_AFTER", "0s")
        .env("ZONEDRIFT_DATA_DIR", self.path("data"))
        .env("SLACK_WEBHOOK_URL", self.cloud.slack_url())
        .config("limits.route53_requests_per_second = 100")
    }

    /// The config table of a Slack bot. `settings` are further members, each after a comma.
    pub fn slack_bot(&self, settings: &str) -> String {
        self.write("bot-token", BOT_TOKEN);
        let url = self.cloud.slack_api_url();
        format!(
            r##"{{ type = "slack", name = "bot", url = "{url}", token.file = "bot-token", channel = "#dns" {settings} }}"##
        )
    }

    /// The same for PagerDuty.
    pub fn pagerduty(&self, settings: &str) -> String {
        self.write("routing-key", ROUTING_KEY);
        let url = self.cloud.pagerduty_url();
        format!(
            r#"{{ type = "pagerduty", url = "{url}", routing_key.file = "routing-key" {settings} }}"#
        )
    }

    pub fn delete_zone(&self, id: &str) {
        self.cloud
            .edit(|estate| estate.route53.retain(|zone| zone["Id"] != id));
    }

    /// Each message that Slack has accepted, as JSON text.
    pub fn slack(&self) -> Vec<String> {
        self.cloud
            .slack_messages()
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    /// Waits for a message that mentions `wanted`, and returns all the messages so far.
    #[track_caller]
    pub fn wait_for_slack(&self, wanted: &str) -> Vec<String> {
        eventually(&format!("a Slack message with {wanted:?}"), || {
            let messages = self.slack();
            if messages.iter().any(|message| message.contains(wanted)) {
                Ok(messages)
            } else {
                Err(format!("{messages:#?}"))
            }
        })
    }

    /// Causes a new alert, and returns every message up to its own. Alerts leave in order, so
    /// whatever was waiting to be sent is among them.
    #[track_caller]
    pub fn flush_slack(&self) -> Vec<String> {
        self.edit_record(Record::a("marker.example.com", "203.0.113.99"));
        self.wait_for_slack("marker.example.com")
    }
}

//! Loads the config again on SIGHUP, and when it or a file that it names changes.

use std::time::Duration;

use anyhow::Context;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;
use tracing::warn;

use super::Settings;
use crate::cli::ServeArgs;
use crate::config::{Config, Document, Host, Inputs};

const LOOK_EVERY: Duration = Duration::from_secs(2);
/// An editor empties a file before it writes it, and half a config can be a valid one.
const SETTLE_FOR: Duration = Duration::from_millis(300);

pub struct Reloader {
    args: ServeArgs,
    /// Those of the last attempt, whether or not it succeeded.
    inputs: Inputs,
    hangups: Signal,
}

impl Reloader {
    pub fn new(args: ServeArgs, inputs: Inputs) -> anyhow::Result<Self> {
        let hangups = signal(SignalKind::hangup()).context("cannot listen for signals")?;
        Ok(Self { args, inputs, hangups })
    }

    /// Waits for a reason to reload, and does.
    pub async fn next(&mut self, host: &Host) -> anyhow::Result<Settings> {
        loop {
            tokio::select! {
                _ = self.hangups.recv() => break,
                () = sleep(LOOK_EVERY) => if self.inputs.have_changed() { break },
            }
        }
        loop {
            self.inputs = Inputs::default();
            let settings = self.load(host);
            sleep(SETTLE_FOR).await;
            if !self.inputs.have_changed() {
                return settings;
            }
        }
    }

    fn load(&self, host: &Host) -> anyhow::Result<Settings> {
        let document = Document::read(self.args.estate.config.as_deref(), &self.inputs)?;
        let listen = self.args.host.listen.or(document.file.listen);
        if listen.is_some_and(|listen| listen != host.listen) {
            warn!(address = %host.listen, "a new `listen` takes a restart; the address stays");
        }
        Settings::load(Config::new(&self.args.estate, &document)?, &self.args, &document, host)
    }
}

//! Loads the config again on SIGHUP, and when it or a file that it names changes.

use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::sleep;
use tracing::{info, warn};
use zonedrift_config::{Document, HostSettings, Inputs};

use super::DaemonSettings;
use crate::cli::ServeArgs;

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// Wait for the files to stop changing: editors truncate before they write, and half a config can
/// be valid.
const DEBOUNCE: Duration = Duration::from_millis(300);
/// Wait longer if the config has shrunk, in case a slow writer has not finished.
const DEBOUNCE_AFTER_SHRINKING: Duration = Duration::from_secs(10);

pub struct Reloader {
    args: ServeArgs,
    /// The files that the last load attempt read, whether or not it succeeded.
    inputs: Inputs,
    hangups: Signal,
    /// The sizes of the config that is in use.
    sizes: Sizes,
}

impl Reloader {
    pub fn new(args: ServeArgs, inputs: Inputs, settings: &DaemonSettings) -> anyhow::Result<Self> {
        let hangups = signal(SignalKind::hangup()).context("cannot listen for signals")?;
        Ok(Self {
            sizes: sizes(settings, &inputs),
            args,
            inputs,
            hangups,
        })
    }

    /// Waits for SIGHUP or a file change, and then loads the config.
    pub async fn next(&mut self, host: &HostSettings) -> anyhow::Result<DaemonSettings> {
        loop {
            tokio::select! {
                _ = self.hangups.recv() => break,
                () = sleep(POLL_INTERVAL) => if self.inputs.have_changed() { break },
            }
        }
        loop {
            self.inputs = Inputs::default();
            let settings = self.load(host);
            let new = settings
                .as_ref()
                .map_or(self.sizes, |new| sizes(new, &self.inputs));
            let has_shrunk = new.iter().zip(self.sizes).any(|(new, old)| *new < old);
            if has_shrunk {
                info!(
                    "the new config is smaller than the old one; waiting in case it is half written"
                );
            }
            if self
                .stays_unchanged(if has_shrunk {
                    DEBOUNCE_AFTER_SHRINKING
                } else {
                    DEBOUNCE
                })
                .await
            {
                self.sizes = new;
                return settings;
            }
        }
    }

    async fn stays_unchanged(&self, duration: Duration) -> bool {
        let began = Instant::now();
        while began.elapsed() < duration {
            sleep(DEBOUNCE).await;
            if self.inputs.have_changed() {
                return false;
            }
        }
        true
    }

    fn load(&self, host: &HostSettings) -> anyhow::Result<DaemonSettings> {
        let document = Document::read(self.args.estate.config.as_deref(), &self.inputs)?;
        let listen = self.args.host.listen.or(document.file.listen);
        if listen.is_some_and(|listen| listen != host.listen) {
            warn!(address = %host.listen, "a new `listen` takes a restart; the address stays");
        }
        DaemonSettings::load(
            self.args.estate.config(&document)?,
            &self.args,
            &document,
            host,
        )
    }
}

/// The length of the files, and how many states, destinations and ignore rules they hold.
type Sizes = [usize; 4];

fn sizes(
    DaemonSettings {
        config, notifiers, ..
    }: &DaemonSettings,
    inputs: &Inputs,
) -> Sizes {
    [
        inputs.length(),
        config.states.len(),
        notifiers.len(),
        config.options.ignore.count(),
    ]
}

//! Reads every source once: first the states, then the zones and certificates that they refer to,
//! and so on until nothing new is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use zonedrift_engine::{Estate, Options};
use zonedrift_model::history::ZoneDetails;
use zonedrift_model::{
    Content, Inventory, Memo, Module, Observation, Ongoing, Outcome, Part, PlacedZone, ReadResult,
    Reading, SourceId, Target, printable,
};
use zonedrift_readers::Readers;

const CONCURRENT_READS: usize = 8;

/// The snapshots and errors from reading every source once.
#[derive(Default)]
pub struct Collection {
    pub inventory: Inventory,
    pub errors: BTreeMap<SourceId, String>,
    /// The states whose lock was held.
    pub locked: Vec<String>,
    /// The states whose lock could not be read, each with the cause.
    pub lock_errors: BTreeMap<String, String>,
}

/// Whether to draw a progress bar.
#[derive(Clone, Copy)]
pub enum Progress {
    Shown,
    Hidden,
}

pub async fn read_all(readers: &Readers, options: &Options, progress: Progress) -> Collection {
    read(readers, progress, |inventory| {
        Estate::new(inventory).targets(options)
    })
    .await
}

/// Reads every state, and then whatever `targets` asks for, given what has been read so far.
pub async fn read(
    readers: &Readers,
    progress: Progress,
    targets: impl Fn(&Inventory) -> Vec<Target>,
) -> Collection {
    let progress = match progress {
        Progress::Shown => progress_bar(),
        Progress::Hidden => ProgressBar::hidden(),
    };
    let mut collection = Collection::default();
    let mut done = BTreeMap::new();
    loop {
        // Do not retry a failed source. Its targets could otherwise keep changing, and the loop
        // would never end.
        let is_wanted = |target: &Target| {
            done.get(&target.source) != Some(target)
                && !collection.errors.contains_key(&target.source)
        };
        let mut wanted = readers.catalog.align(&mut collection.inventory);
        wanted.retain(is_wanted);
        if wanted.is_empty() {
            wanted = targets(&collection.inventory);
            wanted.retain(is_wanted);
        }
        if wanted.is_empty() {
            break;
        }
        progress.inc_length(wanted.len() as u64);
        let zones = Vec::from_iter(
            wanted
                .iter()
                .filter_map(|target| PlacedZone::of(target, &Memo::default())),
        );
        let tags = if zones.len() > 1 {
            readers.clouds.zone_tags(&zones).await
        } else {
            BTreeMap::new()
        };
        let tags = BTreeMap::from_iter(tags.into_iter().map(|(zone, tags)| (zone.source(), tags)));
        let reads = stream::iter(wanted).map(async |target| {
            progress.set_message(printable(&target.source.name));
            let known = ZoneDetails {
                object: None,
                tags: tags.get(&target.source).cloned(),
            };
            (
                Timestamp::now(),
                readers.read(&target, Memo::default(), &known).await,
                target,
            )
        });
        let mut reads = reads.buffer_unordered(CONCURRENT_READS);
        while let Some((began, outcome, target)) = reads.next().await {
            outcome
                .into_iter()
                .for_each(|outcome| collection.record(&target.source, outcome, began));
            done.insert(target.source.clone(), target);
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    collection.refuse_patterns_without_states();
    collection
}

impl Collection {
    fn record(&mut self, source: &SourceId, outcome: Outcome, began: Timestamp) {
        self.errors
            .extend(outcome.result.error().map(|error| (source.clone(), error)));
        self.locked
            .extend(outcome.lock.as_ref().map(|_| source.name.clone()));
        self.lock_errors
            .extend(outcome.lock_error.map(|error| (source.name.clone(), error)));
        let mut observation = match outcome.result {
            ReadResult::Taken(snapshot) => Observation::current(snapshot, began),
            ReadResult::Unchanged | ReadResult::Failed(_) => Observation::default(),
        };
        observation.condition.lock = outcome.lock.map(|lock| Ongoing {
            since: began,
            detail: lock.who,
        });
        self.inventory.insert(source.clone(), observation);
    }

    /// The files that a pattern matched but that hold no state.
    pub fn skipped(&self) -> impl Iterator<Item = &str> {
        self.inventory
            .states()
            .map(|(name, _)| name)
            .filter(|name| self.is_skipped(name))
    }

    fn is_skipped(&self, state: &str) -> bool {
        matches!(
            self.inventory.current(&Part::State(state.to_owned())),
            Some(Reading::Gone)
        )
    }

    /// Reads every Terraform module, for `check`. A scan reads them only when something differs, so
    /// a wrong path would go unnoticed.
    pub async fn read_every_module(&mut self, readers: &Readers) {
        let mut targets: BTreeMap<SourceId, BTreeSet<Part>> = BTreeMap::new();
        for (name, state) in self.inventory.states() {
            let settings = self.inventory.settings(name);
            let root = settings.and_then(|settings| settings.terraform_dir.as_ref());
            let Some((root, state)) = root.zip(state.declared()) else {
                continue;
            };
            for calls in state.modules() {
                let calls = calls.into_iter().map(str::to_owned).collect();
                let part = Part::Module(Module {
                    root: root.clone(),
                    calls,
                });
                targets.entry(part.source()).or_default().insert(part);
            }
        }
        for (source, parts) in targets {
            let wanted = parts
                .into_iter()
                .flat_map(|part| Target::of(part).wanted)
                .collect();
            let target = Target { source, wanted };
            if let Some(outcome) = readers
                .read(&target, Memo::default(), &ZoneDetails::default())
                .await
            {
                self.record(&target.source, outcome, Timestamp::now());
            }
        }
    }

    fn refuse_patterns_without_states(&mut self) {
        for part in self.inventory.state_parts() {
            if let Some(Reading::Found(Content::States(names))) = self.inventory.current(&part)
                && names.iter().all(|name| self.is_skipped(name))
            {
                let cause =
                    "what matches is empty, or holds only a backend's settings; check the pattern";
                self.errors.insert(part.source(), cause.into());
            }
        }
    }
}

/// Draws itself only when standard error is a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {bar:24} {pos}/{len} sources  {wide_msg}");
    let bar =
        ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

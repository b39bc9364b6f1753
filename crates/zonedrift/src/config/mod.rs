//! Flags, variables and the config file, merged and checked.

mod daemon;
mod file;
mod secrets;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, bail, ensure};
pub use daemon::{DaemonConfig, Database, SlackConfig};
pub use file::File;
pub use secrets::google_access;
pub use values::{Period, Resolver};
use zonedrift_engine::Options;
use zonedrift_sources::state::Location;

use crate::cli::{EstateArgs, LogFormat, LogLevel};

/// What `scan` and `serve` share.
pub struct Config {
    /// By stable name, which is part of every finding's id.
    pub states: BTreeMap<String, Location>,
    pub options: Options,
    pub resolver: Option<Resolver>,
    pub log_format: LogFormat,
    pub log_level: LogLevel,
    /// For the settings that have no flag, or that only one command has.
    pub file: File,
}

impl Config {
    pub fn load(args: &EstateArgs) -> anyhow::Result<Self> {
        Self::merge(args, args.config.as_deref().map(File::read).transpose()?.unwrap_or_default())
    }

    pub fn merge(args: &EstateArgs, file: File) -> anyhow::Result<Self> {
        let defaults = Options::default();
        let certificates = &file.certificates;
        let options = Options {
            rules: file.rules.disabled.clone(),
            aws_expiry_warning: certificates
                .aws_expiry_warning
                .map_or(defaults.aws_expiry_warning, Into::into),
            google_expiry_warning: (certificates.google_expiry_warning)
                .map_or(defaults.google_expiry_warning, Into::into),
            external_dns: file.external_dns.clone(),
            resolve: args.resolve.or(file.resolve).unwrap_or(false),
        };
        Ok(Self {
            states: states(args, &file)?,
            options,
            resolver: args.resolver.or(file.resolver),
            log_format: args.log_format.or(file.log_format).unwrap_or_default(),
            log_level: args.log_level.or(file.log_level).unwrap_or_default(),
            file,
        })
    }
}

/// `--from` replaces the file's states; it does not add to them.
fn states(args: &EstateArgs, file: &File) -> anyhow::Result<BTreeMap<String, Location>> {
    let (given, folder) = if args.from.is_empty() {
        let plain = file.from.iter().map(|location| (location.clone(), None));
        let named = file.states.iter().map(|state| (state.from.clone(), state.name.clone()));
        (plain.chain(named).collect(), file.folder.as_path())
    } else {
        let parsed =
            args.from.iter().map(|text| text.trim().parse().map(|location| (location, None)));
        (parsed.collect::<Result<Vec<(Location, _)>, _>>().context("--from")?, Path::new(""))
    };
    let mut states = BTreeMap::new();
    for (location, name) in given {
        let name = name.unwrap_or_else(|| location.to_string());
        ensure!(
            !name.is_empty() && !name.contains(char::is_control),
            "{name:?} cannot be a state's name"
        );
        let location = match location {
            Location::Local(path) => Location::Local(folder.join(path)),
            remote => remote,
        };
        if states.insert(name.clone(), location.clone()).is_some_and(|other| other != location) {
            bail!("two different states are named `{name}`; give each its own `name`");
        }
    }
    ensure!(!states.is_empty(), "no state to read; pass --from with a path or s3://BUCKET/KEY");
    Ok(states)
}

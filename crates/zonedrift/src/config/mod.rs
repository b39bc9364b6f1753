//! Flags, variables and the config file, merged and checked.

mod accounts;
mod api;
mod daemon;
mod destinations;
mod document;
mod file;
mod from_list;
mod ignores;
mod inputs;
mod invocation;
mod reconcile;
mod secret;
mod states;
mod values;

use std::num::NonZeroU32;

pub use accounts::account_of_role;
pub use api::{Access, ApiConfig, Token};
pub use daemon::{Database, Host, Watch};
pub use destinations::{ChannelConfig, Destination, destinations};
pub use document::Document;
pub use file::File;
pub use inputs::{Inputs, read_text, variable};
pub use reconcile::Reconciling;
use secrecy::SecretString;
pub use states::{Place, StateEntry};
pub use values::{Period, Resolver};
use zonedrift_engine::Options;
use zonedrift_engine::advice::Invocation;
use zonedrift_sources::aws::AwsAccess;
use zonedrift_sources::google::GoogleAccess;

use crate::cli::{EstateArgs, LogFormat, LogLevel};

const DEFAULT_MAX_STATE_MIB: u32 = 1024;

/// What to read and how to judge it, which `scan`, `check` and `serve` share.
pub struct Config {
    pub states: Vec<StateEntry>,
    pub invocation: Invocation,
    pub passphrase: Option<SecretString>,
    pub max_state_bytes: u64,
    pub aws: AwsAccess,
    pub google: GoogleAccess,
    pub route53_rate: Option<NonZeroU32>,
    pub google_rate: Option<NonZeroU32>,
    pub resolver: Option<Resolver>,
    pub name_server_port: u16,
    pub options: Options,
    pub log_format: LogFormat,
    pub log_level: LogLevel,
    /// What is allowed, but probably not meant.
    pub warnings: Vec<String>,
}

impl Config {
    pub fn new(args: &EstateArgs, document: &Document<'_>) -> anyhow::Result<Self> {
        let config = Self::without_states(args, document)?;
        let states = states::entries(args, document)?;
        Ok(Self {
            invocation: invocation::invocation(args, &states),
            states,
            ..config
        })
    }

    pub fn without_states(args: &EstateArgs, document: &Document<'_>) -> anyhow::Result<Self> {
        let (file, mut warnings) = (&document.file, Vec::new());
        let file::Certificates {
            aws_expiry_warning,
            google_expiry_warning,
        } = file.certificates;
        let options = Options {
            rules: file.rules.disabled.clone(),
            aws_expiry_warning: aws_expiry_warning.map(Into::into),
            google_expiry_warning: google_expiry_warning.map(Into::into),
            aws_ignore_tags: aws_ignore_tags(),
            external_dns: file.external_dns.clone(),
            resolve: args.resolve.or(file.resolve).unwrap_or(false),
            ignore: ignores::rules(document, &mut warnings)?.into(),
            driftignore: ignores::driftignore(args, document, &mut warnings)?,
        };
        let max_state_mib = file
            .limits
            .max_state_mib
            .map_or(DEFAULT_MAX_STATE_MIB, Into::into);
        Ok(Self {
            states: Vec::new(),
            invocation: Invocation::default(),
            passphrase: document
                .variable_or("ZONEDRIFT_STATE_PASSPHRASE", &file.state_passphrase)?,
            max_state_bytes: u64::from(max_state_mib) << 20,
            aws: accounts::aws(args, document)?,
            google: accounts::google(document)?,
            route53_rate: file.limits.route53_requests_per_second,
            google_rate: file.limits.google_requests_per_second,
            resolver: args.resolver.or(file.resolver),
            name_server_port: file.name_server_port.unwrap_or(53),
            options,
            log_format: args.log_format.or(file.log_format).unwrap_or_default(),
            log_level: args.log_level.or(file.log_level).unwrap_or_default(),
            warnings,
        })
    }

    pub fn reads_standard_input(&self) -> bool {
        self.states
            .iter()
            .any(|entry| entry.place.kind() == "stdin")
    }

    pub fn log_warnings(&self) {
        self.warnings
            .iter()
            .for_each(|warning| tracing::warn!("{warning}"));
    }
}

/// The AWS provider adds these variables to the `ignore_tags` of its block.
fn aws_ignore_tags() -> Vec<String> {
    let listed = |name, suffix| {
        let list = variable(name).unwrap_or_default();
        let keys = list.split(',').map(str::trim).filter(|key| !key.is_empty());
        Vec::from_iter(keys.map(|key| format!("{key}{suffix}")))
    };
    [
        listed("TF_AWS_IGNORE_TAGS_KEYS", ""),
        listed("TF_AWS_IGNORE_TAGS_KEY_PREFIXES", "*"),
    ]
    .concat()
}

pub fn schema() -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(&schemars::schema_for!(File))? + "\n")
}

/// Names of states, destinations and tokens go into logs, tables and messages.
pub fn check_name(name: &str) -> anyhow::Result<()> {
    let is_plain = !name.trim().is_empty() && !name.contains(char::is_control);
    anyhow::ensure!(is_plain, "{name:?} cannot be a `name`");
    Ok(())
}

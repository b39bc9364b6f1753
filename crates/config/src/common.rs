//! The settings that `scan`, `check`, `reconcile` and `serve` share.

use secrecy::SecretString;
use zonedrift_engine::advice::Invocation;
use zonedrift_engine::{Discovery, Options};
use zonedrift_sources::{CloudSettings, clouds};

use crate::document::Document;
use crate::overrides::ConfigOverrides;
use crate::states::{self, StateEntry};
use crate::values::{LogFormat, LogLevel, Resolver};
use crate::{ignores, providers};

const DEFAULT_MAX_STATE_MIB: u32 = 1024;

/// What to read, and how to compare it.
pub struct Config {
    pub states: Vec<StateEntry>,
    /// Used in suggested commands. The command line sets it, since this crate knows no flags.
    pub invocation: Invocation,
    pub passphrase: Option<SecretString>,
    pub max_state_bytes: u64,
    pub clouds: CloudSettings,
    pub resolver: Option<Resolver>,
    pub name_server_port: u16,
    pub options: Options,
    pub log_format: LogFormat,
    pub log_level: LogLevel,
    /// Settings that are valid but probably mistakes.
    pub warnings: Vec<String>,
}

impl Config {
    pub fn new(overrides: &ConfigOverrides, document: &Document<'_>) -> anyhow::Result<Self> {
        let config = Self::without_states(overrides, document)?;
        let states = states::entries(overrides, document)?;
        Ok(Self { states, ..config })
    }

    pub fn without_states(
        overrides: &ConfigOverrides,
        document: &Document<'_>,
    ) -> anyhow::Result<Self> {
        let file = &document.file;
        let mut warnings = Vec::new();
        let clouds = providers::cloud_settings(overrides, document)?;
        let discovery = Discovery {
            finds_unmanaged: overrides.discover.or(file.discover).unwrap_or(false),
            checks_targets: overrides
                .check_targets
                .or(file.check_targets)
                .unwrap_or(false),
            configured: clouds.account_listings(),
        };
        let options = Options {
            discovery,
            providers_off: clouds.providers_off(),
            rules: file.rules.disabled.clone(),
            expiry_warnings: providers::expiry_warnings(file),
            ignored_tags: clouds::ignored_tags(),
            external_dns: file.external_dns.clone(),
            resolve: overrides.resolve.or(file.resolve).unwrap_or(false),
            ignore: ignores::rules(document, &mut warnings)?.into(),
            driftignore: ignores::driftignore(overrides, document, &mut warnings)?,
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
            clouds,
            resolver: overrides.resolver.or(file.resolver),
            name_server_port: file.name_server_port.unwrap_or(53),
            options,
            log_format: overrides.log_format.or(file.log_format).unwrap_or_default(),
            log_level: overrides.log_level.or(file.log_level).unwrap_or_default(),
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

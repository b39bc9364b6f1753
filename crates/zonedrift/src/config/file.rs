//! The config file. `config/zonedrift.toml` describes each key.

use std::io::Read;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use url::Url;
use zonedrift_engine::ExternalDns;
use zonedrift_engine::rules::RuleSet;
use zonedrift_model::Severity;
use zonedrift_sources::state::Location;

use super::{Period, Resolver};
use crate::cli::{LogFormat, LogLevel};

const MAX_BYTES: u64 = 4 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    /// Paths in the file are relative to this, its own folder.
    #[serde(skip)]
    pub folder: PathBuf,

    pub from: Vec<Location>,
    #[serde(rename = "state")]
    pub states: Vec<NamedState>,
    pub resolve: Option<bool>,
    pub resolver: Option<Resolver>,
    pub name_server_port: Option<u16>,
    pub log_format: Option<LogFormat>,
    pub log_level: Option<LogLevel>,
    pub fail_on: Option<Severity>,

    pub listen: Option<SocketAddr>,
    pub no_auth: Option<bool>,
    pub public_url: Option<Url>,
    pub interval: Option<Period>,
    pub confirm_after: Option<Period>,
    pub lock_limit: Option<Period>,
    pub data_dir: Option<PathBuf>,
    pub postgres_bin: Option<PathBuf>,
    pub database_url_file: Option<PathBuf>,
    pub api_token_file: Option<PathBuf>,

    pub slack: Slack,
    pub rules: Rules,
    pub certificates: Certificates,
    pub external_dns: ExternalDns,
    pub limits: Limits,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedState {
    pub from: Location,
    pub name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slack {
    pub webhook_url_file: Option<PathBuf>,
    pub min_severity: Option<Severity>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub disabled: RuleSet,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Certificates {
    pub aws_expiry_warning: Option<Period>,
    pub google_expiry_warning: Option<Period>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub route53_requests_per_second: Option<NonZeroU32>,
    pub google_requests_per_second: Option<NonZeroU32>,
    pub max_state_mib: Option<NonZeroU32>,
}

impl File {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = read_text(path)
            .with_context(|| format!("cannot read the config file {}", path.display()))?;
        // The parser's own report would quote the line, which may hold a misplaced secret.
        let file: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow!(
                "{}, line {}: {}",
                path.display(),
                before.matches('\n').count() + 1,
                error.message()
            )
        })?;
        Ok(Self { folder: path.parent().unwrap_or(path).to_owned(), ..file })
    }

    pub fn path(&self, written: &Option<PathBuf>) -> Option<PathBuf> {
        written.as_ref().map(|path| self.folder.join(path))
    }
}

/// A small file that a person saved, with or without a byte order mark.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let file = std::fs::File::open(path)?;
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let text = std::io::read_to_string(decoder.take(MAX_BYTES + 1))?;
    ensure!(text.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    Ok(text)
}

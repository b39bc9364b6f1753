//! driftctl's flags and variables, so that its users' scripts keep working.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args};

use super::Format;

const HEADING: &str = "As in driftctl";

#[derive(Args, Default)]
#[command(next_help_heading = HEADING)]
pub struct DriftctlSources {
    /// Patterns to use in place of the .driftignore file
    #[arg(
        long,
        value_name = "PATTERN,…",
        env = "DCTL_IGNORE",
        value_delimiter = ','
    )]
    pub ignore: Vec<String>,

    /// Headers for http states
    #[arg(short = 'H', long, value_name = "NAME=VALUE,…", env = "DCTL_HEADERS")]
    #[arg(hide_env_values = true)]
    pub headers: Vec<String>,

    /// The token for tfcloud states; prefer the variable, since others can see a flag
    #[arg(
        long,
        value_name = "TOKEN",
        env = "DCTL_TFC_TOKEN",
        hide_env_values = true
    )]
    pub tfc_token: Option<String>,

    /// The API of tfcloud states, with its path
    #[arg(long, value_name = "URL", env = "DCTL_TFC_ENDPOINT")]
    pub tfc_endpoint: Option<String>,

    /// The storage account of azurerm states
    #[arg(long, value_name = "NAME", env = "DCTL_AZURERM_STORAGE_ACCOUNT")]
    pub azurerm_storage_account: Option<String>,

    /// Its key; prefer the variable, since others can see a flag
    #[arg(
        long,
        value_name = "KEY",
        env = "DCTL_AZURERM_ACCOUNT_KEY",
        hide_env_values = true
    )]
    pub azurerm_account_key: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = HEADING)]
pub struct DriftctlOutput {
    /// Where reports go, in place of --format: console://, json://PATH or markdown://PATH
    #[arg(
        short,
        long,
        value_name = "URL",
        env = "DCTL_OUTPUT",
        value_delimiter = ','
    )]
    pub output: Vec<Output>,

    /// Show no progress bar
    #[arg(long, env = "DCTL_QUIET", value_parser = BoolishValueParser::new())]
    pub quiet: bool,

    /// Accepted and ignored: the states determine which clouds are read.
    #[arg(short, long, hide = true, value_parser = ["aws+tf", "gcp+tf"])]
    to: Option<String>,

    #[arg(long, hide = true, action = ArgAction::Count)]
    #[arg(aliases = ["deep", "strict", "disable-telemetry", "no-version-check"])]
    only_unmanaged: u8,

    /// Accepted and ignored: they configure the providers that driftctl downloads.
    #[arg(long, hide = true, aliases = ["tf-lockfile", "config-dir"])]
    tf_provider_version: Vec<String>,

    /// Rejected, because ignoring a filter would report findings that the user meant to exclude.
    #[arg(long, hide = true, env = "DCTL_FILTER", value_parser = refuse_filter)]
    filter: Option<String>,
}

fn refuse_filter(_: &str) -> Result<String, &'static str> {
    Err("JMESPath filters are not supported; use .driftignore, or [[ignore]] rules in the config")
}

#[derive(Clone)]
pub struct Output {
    pub format: Format,
    /// Standard output when `None`.
    pub path: Option<PathBuf>,
}

impl FromStr for Output {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let (format, path) = match url.split_once("://") {
            Some(("console", _)) => (Format::Text, "stdout"),
            Some(("json", path)) if !path.is_empty() => (Format::Json, path),
            Some(("markdown", path)) if !path.is_empty() => (Format::Markdown, path),
            _ => return Err("expected console://, json://PATH or markdown://PATH"),
        };
        Ok(Self {
            format,
            path: (!matches!(path, "stdout" | "/dev/stdout")).then(|| path.into()),
        })
    }
}

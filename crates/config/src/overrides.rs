//! Settings from flags and environment variables, which override the config file.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::values::{LogFormat, LogLevel, Period, Resolver};

/// Which states to read, and how to compare them.
#[derive(Clone, Default)]
pub struct ConfigOverrides {
    /// Each may be a list, separated by commas. They replace the file's states.
    pub from: Vec<String>,
    pub terraform_dir: Option<String>,
    pub workspaces: Option<String>,
    pub role_name: Option<String>,
    pub driftignore: Option<PathBuf>,
    /// Patterns to use instead of the `.driftignore` file.
    pub ignore_patterns: Vec<String>,
    pub resolve: Option<bool>,
    pub discover: Option<bool>,
    pub check_targets: Option<bool>,
    pub resolver: Option<Resolver>,
    pub log_format: Option<LogFormat>,
    pub log_level: Option<LogLevel>,
    pub backends: BackendDefaults,
}

/// Default settings for all states in a type of backend. A state's own settings take precedence.
#[derive(Clone, Default)]
pub struct BackendDefaults {
    /// `NAME=VALUE` pairs for `http` states.
    pub headers: Vec<String>,
    pub tfc_token: Option<String>,
    pub tfc_endpoint: Option<String>,
    pub azurerm_storage_account: Option<String>,
    pub azurerm_account_key: Option<String>,
}

/// Where the daemon listens, and where it keeps its data.
#[derive(Clone, Default)]
pub struct HostOverrides {
    pub listen: Option<SocketAddr>,
    pub no_auth: Option<bool>,
    pub data_dir: Option<PathBuf>,
    pub postgres_bin: Option<PathBuf>,
}

/// How the daemon polls.
#[derive(Clone, Default)]
pub struct WatchOverrides {
    pub interval: Option<Period>,
    pub confirm_after: Option<Period>,
    pub attribution: Option<bool>,
}

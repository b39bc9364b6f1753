//! The keys of the config file. Their comments become its JSON Schema.

mod api;
mod ignore;
mod notify;
mod reconcile;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use url::Url;
use zonedrift_engine::ExternalDns;
use zonedrift_engine::rules::RuleSet;
use zonedrift_model::{AnyOf, Labels, Severity};
use zonedrift_sources::clouds::aws::{AccountId, AwsTable};
use zonedrift_sources::clouds::azure::AzureTable;
use zonedrift_sources::clouds::cloudflare::CloudflareTable;
use zonedrift_sources::clouds::google::GoogleTable;
use zonedrift_sources::config::Secret;

pub use self::api::Access;
use self::api::ApiTable;
use self::ignore::IgnoreTable;
pub use self::notify::{NotifyTable, Text, Type};
use self::reconcile::ReconcileTable;
use crate::values::{LogFormat, LogLevel, Period, Resolver};

/// The settings of zonedrift. Paths are relative to this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "zonedrift.toml", !default)]
pub struct File {
    /// States that need no settings of their own: paths, globs or backend URLs.
    #[schemars(with = "Option<AnyOf<String>>")]
    pub from: AnyOf<String>,
    #[serde(rename = "state")]
    #[schemars(with = "Option<Vec<StateTable>>")]
    pub states: Vec<Spanned<StateTable>>,
    /// The passphrase for OpenTofu's encrypted states. ZONEDRIFT_STATE_PASSPHRASE overrides it.
    pub state_passphrase: Option<Secret>,
    #[schemars(with = "Option<AwsTable>")]
    pub aws: AwsTable,
    #[schemars(with = "Option<GoogleTable>")]
    pub google: GoogleTable,
    pub cloudflare: Option<CloudflareTable>,
    pub azure: Option<AzureTable>,

    #[schemars(with = "Option<Vec<IgnoreTable>>")]
    pub ignore: Vec<Spanned<IgnoreTable>>,
    /// The path of a `.driftignore` file, in driftctl's format.
    pub driftignore: Option<PathBuf>,
    #[schemars(with = "Option<Rules>")]
    pub rules: Rules,
    #[schemars(with = "Option<Certificates>")]
    pub certificates: Certificates,
    #[schemars(with = "Option<ExternalDns>")]
    pub external_dns: ExternalDns,
    /// Also ask live DNS about targets and delegations outside the watched zones.
    pub resolve: Option<bool>,
    pub resolver: Option<Resolver>,
    /// Also list each account, to find the zones and certificates that no state mentions.
    pub discover: Option<bool>,
    /// Also ask the cloud whether the buckets, load balancers and distributions that records point
    /// at are gone.
    pub check_targets: Option<bool>,
    /// The port used to query authoritative name servers directly. Default: 53.
    pub name_server_port: Option<u16>,
    /// The lowest severity that makes `scan` exit with status 1. Default: info.
    pub fail_on: Option<Severity>,
    #[schemars(with = "Option<Limits>")]
    pub limits: Limits,
    /// Ask each cloud's audit log who changed each record.
    pub attribution: Option<bool>,
    /// How long `serve` waits for a change to appear in an audit log, before the first lookup and
    /// between retries. Default: 5m.
    pub attribution_delay: Option<Period>,
    pub log_format: Option<LogFormat>,
    pub log_level: Option<LogLevel>,

    /// The minimum time between two reads of a source. Default: 60s.
    pub interval: Option<Period>,
    /// How long a difference must persist before a finding is opened and an alert is sent. Default:
    /// 2m.
    pub confirm_after: Option<Period>,
    /// How long a state may stay locked, which delays its findings, before the lock is reported as
    /// stuck. Default: 30m.
    pub lock_limit: Option<Period>,
    /// How long a source may be unreadable before an alert is sent. Default: 15m.
    pub blind_after: Option<Period>,
    /// How long resolved findings and their events are kept. Default: 90d.
    pub retention: Option<Period>,
    /// How long the changes to records are kept. Default: 400d.
    pub history_retention: Option<Period>,
    #[schemars(with = "Option<Vec<NotifyTable>>")]
    pub notify: Vec<Spanned<NotifyTable>>,
    /// A URL that is requested after evaluations, so that a monitoring service notices when they
    /// stop. ZONEDRIFT_HEARTBEAT_URL overrides it.
    pub heartbeat_url: Option<Secret>,
    #[schemars(with = "Option<ReconcileTable>")]
    pub reconcile: ReconcileTable,

    /// Where the API listens. Default: 127.0.0.1:8080.
    pub listen: Option<SocketAddr>,
    /// Allow listening on a non-loopback address without an API token.
    pub no_auth: Option<bool>,
    /// Where people reach the dashboard, for the links in alerts.
    pub public_url: Option<Url>,
    #[schemars(with = "Option<ApiTable>")]
    pub api: ApiTable,
    /// The URL of an external Postgres database. DATABASE_URL overrides it.
    pub database_url: Option<Secret>,
    /// The folder of the embedded database.
    pub data_dir: Option<PathBuf>,
    /// The folder with `initdb` and `postgres`.
    pub postgres_bin: Option<PathBuf>,
}

impl File {
    pub fn has_states(&self) -> bool {
        !self.from.is_unset() || !self.states.is_empty()
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(!default)]
pub struct Rules {
    /// Equivalence rules to switch off; `zonedrift rules` lists them.
    #[schemars(with = "Option<Vec<String>>")]
    pub disabled: RuleSet,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Certificates {
    /// How long before an ACM certificate expires to report it. Default: a fifth of its
    /// lifetime, and at most 30d.
    pub aws_expiry_warning: Option<Period>,
    /// How long before a Google certificate expires to report it. Default: 9d; less for short-lived
    /// certificates, and 21d for self-managed ones.
    pub google_expiry_warning: Option<Period>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The Route 53 request rate per account, shared by all replicas. Default: 2 for `serve`, 10
    /// for `scan`.
    pub route53_requests_per_second: Option<NonZeroU32>,
    /// The Google request rate per project, shared by all replicas. Default: 10.
    pub google_requests_per_second: Option<NonZeroU32>,
    /// The Cloudflare request rate, shared by all replicas. Default: 1. At most 3.
    pub cloudflare_requests_per_second: Option<NonZeroU32>,
    /// The Azure request rate per subscription, shared by all replicas. Default: 5.
    pub azure_requests_per_second: Option<NonZeroU32>,
    /// The largest state that is read, after decompression. Default: 1024.
    pub max_state_mib: Option<NonZeroU32>,
}

/// One state, or all states that match a pattern, with their settings.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateTable {
    /// A path, a glob or a backend's URL. Default: the backend of `terraform_dir`.
    pub from: Option<String>,
    /// A stable name to use instead of the location. Finding ids are derived from it, so a named
    /// state can move and keep its findings. The states of a pattern are then called `NAME/KEY`.
    pub name: Option<String>,
    /// The workspaces to read, by name or pattern.
    pub workspaces: Option<String>,
    /// Patterns of states to leave out.
    pub exclude: Option<AnyOf<String>>,
    /// The folder of the Terraform configuration whose `ignore_changes` apply. Placeholders come
    /// from the state's key: `{dir}` is its folder, `{2}` the folder's second part, `{2..}` the
    /// parts from there on, and `{name}` the file's name. `{workspace}` is the workspace.
    pub terraform_dir: Option<String>,
    /// The AWS account of the state's Route 53 resources, for when the state does not show it.
    pub aws_account: Option<AccountId>,
    /// For routing alerts, and for matching in silences and ignore rules.
    pub labels: Option<Labels>,
    /// Settings as in Terraform's `backend` block. Any value may be a secret.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub backend: Option<toml::Table>,
}

/// The JSON Schema of the config file.
pub fn schema() -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(&schemars::schema_for!(File))? + "\n")
}

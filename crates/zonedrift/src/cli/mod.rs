//! The command line. A flag overrides its variable, which overrides the config file, so defaults
//! are applied later, in `config`.

mod driftctl;
mod explain;
mod inventory;
mod invocation;
mod overrides;
mod reconcile;

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
pub use driftctl::{DriftctlOutput, DriftctlSources, Output};
pub use explain::{ExplainArgs, FailOn};
pub use inventory::{CertificatesArgs, CertificatesFormat, ExportZoneArgs};
pub use reconcile::{ReconcileArgs, ReconcileFormat};
use strum::VariantNames;
use zonedrift_config::{LogFormat, LogLevel, Period, Resolver, variable};
use zonedrift_model::{Label, Severity};

/// Watches whether live DNS and certificates still match Terraform state.
#[derive(Parser)]
#[command(name = "zonedrift", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Ends the process after a usage error or `--help`.
    pub fn read() -> Self {
        let matches = without_empty_variables(Self::command()).get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let (Command::Explain(args), Some((_, matches))) =
            (&mut cli.command, matches.subcommand())
        {
            args.note_sources(matches);
        }
        cli
    }
}

/// Treats empty environment variables as unset, where clap would use them as values.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |name: &OsStr| {
        std::env::var_os(name).is_some() && variable(&name.to_string_lossy()).is_none()
    };
    command
        .mut_args(|arg| {
            if arg.get_env().is_some_and(is_empty) {
                arg.env(None)
            } else {
                arg
            }
        })
        .mut_subcommands(without_empty_variables)
}

#[derive(Subcommand)]
pub enum Command {
    /// Compare once and print the findings
    #[command(after_help = "Exit status: 0 clean, 1 findings, 2 an error or an incomplete view.")]
    Scan(ScanArgs),
    /// Say what a plan would break in any state, and which of its changes are only cosmetic
    #[command(after_help = explain::HELP)]
    Explain(ExplainArgs),
    /// List the differences between the live records of two zones, as before a cutover
    #[command(
        after_help = "Exit status: 0 if they mean the same, 1 if they differ, 2 on an error."
    )]
    CompareZones(CompareZonesArgs),
    /// Print a live zone as a zone file, or as the Terraform blocks that import it
    ExportZone(ExportZoneArgs),
    /// List the certificates with their expiry, use, renewal health and owner
    #[command(after_help = "Exit status: 0, or 2 on an error or an incomplete view.")]
    Certificates(CertificatesArgs),
    /// Preview, apply or undo the changes that restore records to their declared values
    #[command(after_help = reconcile::HELP)]
    Reconcile(ReconcileArgs),
    /// Compare on a schedule, keep the findings, serve them and send alerts
    #[command(after_help = SECRETS_HELP)]
    Serve(ServeArgs),
    /// Validate the config and try every source, to see what works and which permission is missing
    #[command(after_help = "Exit status: 0 if everything works, 2 if not.")]
    Check(EstateArgs),
    /// Work with the destinations of alerts
    #[command(subcommand)]
    Notify(NotifyCommand),
    /// Run `serve` against simulated clouds with typical drift; needs no credentials
    Demo(DemoArgs),
    /// Describe what each equivalence rule forgives, and what it does not
    Rules {
        /// Only this rule
        id: Option<String>,
    },
    /// Print the JSON Schema of the config file
    Schema,
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum NotifyCommand {
    /// Send a test message to each destination
    Test {
        /// Only the destination with this name
        name: Option<String>,

        /// A TOML file of settings
        #[arg(short, long, value_name = "FILE", env = "ZONEDRIFT_CONFIG")]
        config: Option<PathBuf>,
    },
}

const SECRETS_HELP: &str = "Secrets come from the environment:
  DATABASE_URL         Postgres; without it, an embedded one runs in --data-dir
  SLACK_WEBHOOK_URL    turns Slack alerts on
  ZONEDRIFT_API_TOKEN  a bearer token that the API then requires

The config is read again on SIGHUP, and whenever it or a file that it names changes.";

// The flags that say which states to read and how, shared by every command that reads them.
#[derive(Args, Default)]
pub struct EstateArgs {
    /// States: a path, a folder, a glob, a backend's URL, or `-` for standard input. Repeat it, or
    /// separate several with commas [default: the backend of the Terraform folder]
    #[arg(
        short,
        long,
        value_name = "SOURCE",
        env = "ZONEDRIFT_FROM",
        hide_env_values = true
    )]
    #[arg(num_args = 1..)]
    pub from: Vec<String>,

    /// The Terraform folder, Terragrunt unit or tree of units. Its `ignore_changes` apply, and
    /// without --from its backend is read
    #[arg(long, value_name = "DIR", env = "ZONEDRIFT_TERRAFORM_DIR")]
    pub terraform_dir: Option<String>,

    /// The workspaces to read, by name or pattern [default: the selected one]
    #[arg(long, value_name = "PATTERN", env = "ZONEDRIFT_WORKSPACES")]
    pub workspaces: Option<String>,

    /// A TOML file of settings
    #[arg(short, long, value_name = "FILE", env = "ZONEDRIFT_CONFIG")]
    pub config: Option<PathBuf>,

    /// An IAM role to assume in each other account that a state names
    #[arg(long, value_name = "NAME", env = "ZONEDRIFT_ROLE_NAME")]
    pub role_name: Option<String>,

    /// A file of patterns to ignore, as driftctl has it [default: .driftignore]
    #[arg(long, value_name = "FILE", env = "ZONEDRIFT_DRIFTIGNORE")]
    pub driftignore: Option<PathBuf>,

    /// Also ask live DNS about targets and delegations outside the watched zones
    #[arg(long, env = "ZONEDRIFT_RESOLVE", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub resolve: Option<bool>,

    /// Also list each account, to find the zones and certificates that no state mentions
    #[arg(long, env = "ZONEDRIFT_DISCOVER", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub discover: Option<bool>,
    /// Also ask the cloud whether the buckets, load balancers and distributions that records point at are gone
    #[arg(long, env = "ZONEDRIFT_CHECK_TARGETS", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub check_targets: Option<bool>,
    /// The resolver for --resolve [default: the system's]
    #[arg(long, value_name = "IP[:PORT]", env = "ZONEDRIFT_RESOLVER")]
    pub resolver: Option<Resolver>,

    /// How logs are written to standard error [default: text]
    #[arg(long, value_name = "FORMAT", env = "ZONEDRIFT_LOG_FORMAT", value_parser = one_of::<LogFormat>())]
    pub log_format: Option<LogFormat>,

    /// The minimum log level [default: info]
    #[arg(long, value_name = "LEVEL", env = "ZONEDRIFT_LOG_LEVEL", value_parser = one_of::<LogLevel>())]
    pub log_level: Option<LogLevel>,

    #[command(flatten)]
    pub driftctl: DriftctlSources,
}

#[derive(Args, Default)]
pub struct AuditArgs {
    /// Ask the clouds' audit logs who changed each record
    #[arg(long, env = "ZONEDRIFT_ATTRIBUTION", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub attribution: Option<bool>,
}

#[derive(Args)]
pub struct ScanArgs {
    /// How the report is written to standard output
    #[arg(long, env = "ZONEDRIFT_FORMAT", default_value = "text")]
    pub format: Format,

    /// The minimum severity that gives exit status 1 [default: info]
    #[arg(long, value_name = "SEVERITY", env = "ZONEDRIFT_FAIL_ON")]
    #[arg(value_parser = one_of::<Severity>())]
    pub fail_on: Option<Severity>,

    /// List each difference that a rule forgave (JSON always does)
    #[arg(long, env = "ZONEDRIFT_SHOW_EQUIVALENT", value_parser = BoolishValueParser::new())]
    pub show_equivalent: bool,

    /// List each finding that is ignored, and why (JSON always does)
    #[arg(long, env = "ZONEDRIFT_SHOW_IGNORED", value_parser = BoolishValueParser::new())]
    pub show_ignored: bool,

    /// Leave out what to do about each finding (JSON always has it)
    #[arg(long, env = "ZONEDRIFT_NO_ADVICE", value_parser = BoolishValueParser::new())]
    pub no_advice: bool,

    /// An earlier JSON report, whose findings are ignored unless they have changed or got worse
    #[arg(long, value_name = "REPORT.json", env = "ZONEDRIFT_BASELINE")]
    pub baseline: Option<PathBuf>,

    /// Report only on the states with this label; all are still read. Repeat it for other keys, which must
    /// all match, or for other values of a key
    #[arg(long, value_name = "KEY=VALUE")]
    pub label: Vec<Label>,

    /// Report only on the states whose name matches; all are still read. It can be repeated
    #[arg(long, value_name = "PATTERN")]
    pub only_state: Vec<String>,

    #[command(flatten)]
    pub audit: AuditArgs,

    #[command(flatten)]
    pub estate: EstateArgs,

    #[command(flatten)]
    pub driftctl: DriftctlOutput,
}

#[derive(Args)]
pub struct CompareZonesArgs {
    /// A watched zone, by its id or, if no other has it, by its name
    pub a: String,
    /// The other zone, which may be at another provider
    pub b: String,
    /// How the report is written to standard output
    #[arg(long, env = "ZONEDRIFT_FORMAT", default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub estate: EstateArgs,
}

#[derive(Args, Default)]
pub struct ServeArgs {
    #[command(flatten)]
    pub host: HostArgs,

    /// The minimum time between two reads of a source [default: 60s]
    #[arg(long, value_name = "DURATION", env = "ZONEDRIFT_INTERVAL")]
    pub interval: Option<Period>,

    /// How long a difference must last before it is opened and alerted [default: 2m]
    #[arg(long, value_name = "DURATION", env = "ZONEDRIFT_CONFIRM_AFTER")]
    pub confirm_after: Option<Period>,

    #[command(flatten)]
    pub audit: AuditArgs,

    #[command(flatten)]
    pub estate: EstateArgs,
}

#[derive(Args, Default)]
pub struct HostArgs {
    /// Where the API listens [default: 127.0.0.1:8080]
    #[arg(long, value_name = "IP:PORT", env = "ZONEDRIFT_LISTEN")]
    pub listen: Option<SocketAddr>,

    /// Listen beyond loopback although there is no API token
    #[arg(long, env = "ZONEDRIFT_NO_AUTH", value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub no_auth: Option<bool>,

    /// The folder of the embedded database [default: ~/.local/share/zonedrift; for `demo`, a temporary one]
    #[arg(long, value_name = "DIR", env = "ZONEDRIFT_DATA_DIR")]
    pub data_dir: Option<PathBuf>,

    /// The folder with `initdb` and `postgres` [default: searched for]
    #[arg(long, value_name = "DIR", env = "ZONEDRIFT_POSTGRES_BIN")]
    pub postgres_bin: Option<PathBuf>,
}

#[derive(Args)]
pub struct DemoArgs {
    #[command(flatten)]
    pub host: HostArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
}

/// Parses one of an enum's variants, and lists them in the help.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueEnum};
use url::Url;

use super::{EstateArgs, Format};

pub const HELP: &str = "Examples:
  terraform plan -out=tfplan && terraform show -json tfplan | zonedrift explain -
  terraform plan -json | zonedrift explain -     # for a plan that fails
  zonedrift explain plan.json --fail-on warning --from 's3://states/**/*.tfstate'
  zonedrift explain plan.json --fail-on warning --server https://zonedrift.example.com

With --from, --terraform-dir, a config that has states, or --server, it also says
what the plan would break in any state. --server sends ZONEDRIFT_API_TOKEN.

Exit status: 0 if the plan passes --fail-on; 1 if not; 2 on an error or, with
`--fail-on warning`, an incomplete view.";

#[derive(Args)]
pub struct ExplainArgs {
    /// What `terraform show -json` prints for a plan, or the output of a failed run; `-` is standard input
    #[arg(value_name = "PLAN", required = true)]
    pub plans: Vec<PathBuf>,
    /// How the report is written to standard output
    #[arg(long, env = "ZONEDRIFT_FORMAT", default_value = "text")]
    pub format: Format,
    /// What gives exit status 1
    #[arg(long, value_name = "WHAT", default_value = "change")]
    pub fail_on: FailOn,
    /// The state that the plan is for, as `scan` names it [default: recognised from the plan]
    #[arg(long = "state", value_name = "NAME")]
    pub states: Vec<String>,
    /// Ask this daemon what the plan would break, instead of reading the states and the clouds
    #[arg(
        long,
        value_name = "URL",
        env = "ZONEDRIFT_SERVER",
        hide_env_values = true, value_parser = http_url)]
    pub server: Option<Url>,
    #[command(flatten)]
    pub estate: EstateArgs,
    /// States are named on the command line. Variables that are set for `scan` do not count.
    #[arg(skip)]
    pub names_states: bool,
    /// `--config` is on the command line and `--server` is not, so the config's states come first.
    #[arg(skip)]
    pub prefers_config: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FailOn {
    /// Any change that is not only formatting, and any warning about the plan by itself
    Change,
    /// A warning, or a new finding of severity warning or critical
    Warning,
}

impl ExplainArgs {
    pub(super) fn note_sources(&mut self, matches: &ArgMatches) {
        let is_typed = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
        self.names_states = is_typed("from") || is_typed("terraform_dir");
        self.prefers_config = is_typed("config") && !is_typed("server");
    }
}

fn http_url(text: &str) -> Result<Url, &'static str> {
    let url = text
        .parse()
        .ok()
        .filter(|url: &Url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("it must be a URL that starts with http:// or https://")
}

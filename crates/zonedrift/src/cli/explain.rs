use std::path::PathBuf;

use clap::Args;

use super::Format;

pub const HELP: &str = "Examples:
  terraform plan -out=tfplan && terraform show -json tfplan | zonedrift explain -
  terraform plan -json | zonedrift explain -     # for a plan that fails

Exit status: 0 if nothing changes, or only spelling and in place; 1 otherwise; 2 on an error.";

#[derive(Args)]
pub struct ExplainArgs {
    /// What `terraform show -json` prints for a plan, or the output of a failed run; `-` is standard input
    pub plan: PathBuf,

    /// How the report is written to standard output
    #[arg(long, env = "ZONEDRIFT_FORMAT", default_value = "text")]
    pub format: Format,

    /// A TOML file of settings, of which only `[rules]` applies
    #[arg(short, long, value_name = "FILE", env = "ZONEDRIFT_CONFIG")]
    pub config: Option<PathBuf>,
}

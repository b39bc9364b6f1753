//! The flags of `zonedrift reconcile`. Those that cause writes deliberately have no environment
//! variable.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use zonedrift_config::account_of_role;

use super::EstateArgs;

pub const HELP: &str = "Without --apply or --undo, nothing is changed. A record that somebody edits meanwhile is refused, unless the
edit falls between two requests to a cloud that has no compare-and-swap.

Exit status: 0 if nothing is left to change; 1 if something is, or was refused; 2 on an error or an incomplete view.";

#[derive(Args)]
pub struct ReconcileArgs {
    /// Make the changes, after asking
    #[arg(long)]
    pub apply: bool,

    /// Do not ask for confirmation
    #[arg(short, long)]
    pub yes: bool,

    /// Restore only the record of this finding. Repeat it for several
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub only: Vec<String>,

    /// Delete the unmanaged record of this finding. Other records are restored only if --only names
    /// them
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub delete: Vec<String>,

    /// With --delete: also delete a delegation that may be in use, or a record that a certificate,
    /// an alias or its own name may need
    #[arg(long, requires = "delete")]
    pub force: bool,

    /// Where to save what is replaced [default: zonedrift-undo-TIME.json]
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,

    /// Revert the changes that this undo file lists, after asking. No state is read
    #[arg(long, value_name = "FILE", conflicts_with_all = ["only", "delete", "save"])]
    pub undo: Option<PathBuf>,

    /// An IAM role to write hosted zones with [default: the credentials that read the zone]
    #[arg(long, value_name = "ARN", value_parser = |arn: &str| account_of_role(arn).map(|_| arn.to_owned()))]
    pub write_role: Option<String>,

    /// How the report is written to standard output
    #[arg(long, default_value = "text")]
    pub format: ReconcileFormat,

    #[command(flatten)]
    pub estate: EstateArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReconcileFormat {
    Text,
    Json,
}

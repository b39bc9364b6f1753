//! The flags of `certificates` and `export-zone`.

use clap::{Args, ValueEnum};
use zonedrift_engine::export::ExportFormat;
use zonedrift_model::Time;
use zonedrift_model::overview::Health;

use super::{EstateArgs, one_of};

#[derive(Args)]
pub struct CertificatesArgs {
    /// How the report is written to standard output
    #[arg(long, default_value = "text")]
    pub format: CertificatesFormat,
    /// Only those that expire before this date or time
    #[arg(long, value_name = "DATE")]
    pub expires_before: Option<Time>,
    /// Only those with this renewal health
    #[arg(long, value_parser = one_of::<Health>())]
    pub health: Option<Health>,
    #[command(flatten)]
    pub estate: EstateArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CertificatesFormat {
    Text,
    Json,
    Csv,
}

#[derive(Args)]
pub struct ExportZoneArgs {
    /// A watched or discovered zone, by its id or, if no other has it, by its name
    pub zone: String,
    /// A zone file, or Terraform blocks
    #[arg(long, default_value = "zone", value_parser = one_of::<ExportFormat>())]
    pub format: ExportFormat,
    #[command(flatten)]
    pub estate: EstateArgs,
}

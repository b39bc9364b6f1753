//! `zonedrift compare-zones`: what differs between the live records of two zones.

use std::fmt::Write;

use anyhow::bail;
use serde::Serialize;
use zonedrift_config::{Document, Inputs};
use zonedrift_engine::Estate;
use zonedrift_engine::zone_comparison::ZoneComparison;
use zonedrift_model::{counted, printable};
use zonedrift_readers::Readers;

use crate::cli::{CompareZonesArgs, Format};
use crate::collection::{self, Progress};
use crate::report::markup::{code, escaped, table};
use crate::report::terminal::{BOLD, CAUTION, Page};
use crate::{Exit, logging, print};

const SIDES: [&str; 2] = ["A", "B"];

#[derive(Serialize)]
struct Report<'a> {
    format_version: u32,
    #[serde(flatten)]
    comparison: &'a ZoneComparison,
}

pub async fn run(args: &CompareZonesArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    let config = args.estate.config(&document)?;
    let _logging = logging::start(config.log_format, config.log_level)?;
    let zones = [args.a.as_str(), args.b.as_str()];
    let readers = Readers::for_scan(&config)?;
    let collection = collection::read(&readers, Progress::Shown, |inventory| {
        Estate::new(inventory).targets_of_zones(&zones, &config.options)
    })
    .await;
    let compared = Estate::new(&collection.inventory).compare_zones(zones, &config.options.rules);
    // Only the states say which values are sensitive, so nothing is shown without all of them.
    let mut errors = collection.errors.iter();
    if let Some((source, cause)) =
        errors.find(|(source, _)| source.kind.holds_states() || compared.is_err())
    {
        bail!("{source}: {cause}");
    }
    let comparison = compared?;
    print(&match args.format {
        Format::Text => text(&comparison),
        Format::Markdown => markdown(&comparison),
        Format::Json => {
            serde_json::to_string_pretty(&Report {
                format_version: 1,
                comparison: &comparison,
            })? + "\n"
        }
    })?;
    Ok(if comparison.differences.is_empty() {
        Exit::Clean
    } else {
        Exit::Findings
    })
}

fn headline(
    ZoneComparison {
        a,
        b,
        same,
        differences,
    }: &ZoneComparison,
) -> String {
    let found = match differences.len() {
        0 => "No differences".into(),
        count => counted(count, "difference"),
    };
    format!(
        "{found} between A, {} ({}), and B, {} ({}). {} alike; the SOA and the apex NS are not compared.",
        a.name,
        a.id,
        b.name,
        b.id,
        counted(*same, "record set")
    )
}

fn text(comparison: &ZoneComparison) -> String {
    Page::render(|page| {
        for each in &comparison.differences {
            writeln!(
                page,
                "{CAUTION}{}{CAUTION:#}  {BOLD}{}{BOLD:#}",
                each.kind,
                printable(&each.key.to_string())
            )?;
            page.table(SIDES, &each.fields)?;
            writeln!(page)?;
        }
        writeln!(page, "{BOLD}{}{BOLD:#}", printable(&headline(comparison)))
    })
}

fn markdown(comparison: &ZoneComparison) -> String {
    let mut page = format!("**{}**\n", escaped(&headline(comparison)));
    for each in &comparison.differences {
        page += &format!(
            "\n### {}: {}\n{}",
            each.kind,
            code(&each.key.to_string()),
            table(SIDES, &each.fields)
        );
    }
    page
}

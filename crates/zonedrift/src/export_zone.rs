//! `zonedrift export-zone`: a live zone as a zone file, or as Terraform blocks.

use anyhow::bail;
use jiff::Timestamp;
use zonedrift_config::{Document, Inputs};
use zonedrift_engine::Estate;
use zonedrift_engine::zone_comparison::ZoneError;
use zonedrift_model::{counted, with_zone_name};
use zonedrift_readers::Readers;

use crate::cli::ExportZoneArgs;
use crate::collection::{self, Progress};
use crate::{logging, print};

pub async fn run(args: &ExportZoneArgs) -> anyhow::Result<()> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    let config = args.estate.config(&document)?;
    let _logging = logging::start(config.log_format, config.log_level)?;
    let readers = Readers::for_scan(&config)?;
    let collection = collection::read(&readers, Progress::Shown, |inventory| {
        Estate::new(inventory).targets_of_zones(&[&args.zone], &config.options)
    })
    .await;
    let zone = Estate::new(&collection.inventory).zone_contents(&args.zone);

    // Only the states say which values are sensitive, and an import without the tags would delete them.
    let matters = |source: &zonedrift_model::SourceId| {
        source.kind.holds_states()
            || zone
                .as_ref()
                .map_or(true, |zone| zone.id.source() == *source)
    };
    if let Some((source, cause)) = collection.errors.iter().find(|(source, _)| matters(source)) {
        bail!("{source}: {cause}");
    }
    let zone = match zone {
        Err(error @ ZoneError::NotWatched(..)) if !config.options.discovery.finds_unmanaged => {
            bail!("{error}; --discover finds the others")
        }
        zone => zone?,
    };
    let heading = format!(
        "{} as of {:.0}.",
        with_zone_name(&zone.id, Some(&zone.name)),
        Timestamp::now()
    );
    let export = zone.export(args.format, &[heading], &config.options.external_dns);
    if export.omitted > 0 {
        tracing::warn!(
            "{} left out; the comments at the top say why",
            counted(export.omitted, "record set")
        );
    }
    print(&export.text)
}

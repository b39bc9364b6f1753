//! The zones that the daemon may write, and with which credentials.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use zonedrift_model::{Provider, ZoneId};
use zonedrift_sources::config::{ConfigFile, WriteKeys};
use zonedrift_sources::{WriteCredentials, clouds};

use crate::document::Document;

const DEFAULT_CHANGES_PER_HOUR: usize = 10;

/// The validated `[reconcile]` table.
#[derive(Default)]
pub struct ReconcileSettings {
    pub zones: BTreeMap<ZoneId, WriteCredentials>,
    pub max_changes_per_hour: usize,
    pub assume_no_ignore_changes: bool,
}

pub fn reconciling(document: &Document<'_>) -> anyhow::Result<ReconcileSettings> {
    let table = &document.file.reconcile;
    let mut zones = BTreeMap::new();
    document.each(&table.zones, |listed, _| {
        let keys = WriteKeys {
            role_arn: listed.role_arn.as_deref(),
            profile: listed.profile.as_deref(),
            external_id: listed.external_id.as_deref(),
            credentials: listed.credentials.as_ref(),
            access_token: listed.access_token.as_ref(),
        };
        for id in &listed.id.0 {
            let zone = zone_id(id)?;
            let access = clouds::write_credentials(zone.provider(), &keys, document)?;
            ensure!(
                zones.insert(zone, access).is_none(),
                "the zone {id} is listed twice"
            );
        }
        Ok(())
    })?;
    let max_changes_per_hour = table
        .max_changes_per_hour
        .map_or(DEFAULT_CHANGES_PER_HOUR, Into::into);
    let assume_no_ignore_changes = table.assume_no_ignore_changes;
    Ok(ReconcileSettings {
        zones,
        max_changes_per_hour,
        assume_no_ignore_changes,
    })
}

/// Accepts only an id, never a name or a pattern, since a public and a private zone can share a
/// name.
fn zone_id(id: &str) -> anyhow::Result<ZoneId> {
    ZoneId::parse(id)
        .filter(|zone| zone.is_well_formed())
        .with_context(|| {
            let examples = Vec::from_iter(
                Provider::dialects()
                    .map(|dialect| format!("{} for {}", dialect.zones.id_example, dialect.label)),
            );
            format!(
                "{id:?} is not a zone's id; write one such as {}",
                examples.join(", or ")
            )
        })
}

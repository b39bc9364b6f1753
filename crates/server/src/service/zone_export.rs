//! Downloads a zone as it was at any time.

use axum::http::{HeaderName, header};
use axum::response::IntoResponse;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use utoipa::IntoParams;
use zonedrift_engine::export::{ExportFormat, ZoneContents};
use zonedrift_model::history::ZoneHistory;
use zonedrift_model::{Time, with_zone_name};

use super::history::in_the_past;
use super::{Problem, ScopedService};

/// How many record sets the file only names in a comment.
pub const OMITTED_HEADER: HeaderName = HeaderName::from_static("zonedrift-omitted");

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExportParams {
    #[param(inline)]
    pub format: ExportFormat,
    /// A time in the past. Default: the latest read or, for a deleted zone, the last one before it
    /// was emptied.
    #[param(inline)]
    pub at: Option<Time>,
    /// Treat the zone as deleted, and write no `import` blocks. For a zone that is no longer watched.
    pub rebuild: bool,
}

impl ScopedService {
    pub async fn export_zone(
        &self,
        given: &str,
        params: &ExportParams,
    ) -> Result<impl IntoResponse + use<>, Problem> {
        let (store, zone) = (self.store()?, self.zone_history(given).await?);
        let still_exists = zone.deleted_at.is_none() && !params.rebuild;
        let at = match params.at {
            Some(at) => Some(ensure_covered(&zone, in_the_past(at)?)?),
            None if zone.deleted_at.is_some() || params.rebuild && !zone.is_watched => store
                .emptying_began(&zone)
                .await?
                .map(|began| began - SignedDuration::from_micros(1)),
            None => None,
        };
        let mut records = store.records_at(&[zone.id.to_string()], None, at).await?;
        if records.is_empty() {
            return Err(Problem::not_found("The zone had no records at that time."));
        }
        for record in &mut records {
            record.still_exists &= still_exists;
            record.uncertain &= params.at.is_some();
        }

        let extension = if params.format == ExportFormat::Zone {
            "zone"
        } else {
            "tf"
        };
        let file = zone.name.as_str().replace(
            |each: char| !each.is_ascii_alphanumeric() && each != '.',
            "-",
        );
        let mut notes = notes(
            &zone,
            at,
            params.format == ExportFormat::Terraform && still_exists,
        );
        if let Some(Time(at)) = params.at {
            let created = store
                .maybe_created_by(&[zone.id.to_string()], None, at)
                .await?;
            notes.extend(created.iter().map(|(_, key)| {
                format!("{key} was created at about this time, and may already have existed.")
            }));
        }
        let contents = ZoneContents {
            id: zone.id,
            name: zone.name,
            details: zone.details,
            still_exists,
            provider_version: None,
            records,
        };
        let export = tokio::task::block_in_place(|| {
            contents.export(params.format, &notes, &self.settings().options.external_dns)
        });
        let headers = [
            (header::CONTENT_TYPE, "text/plain; charset=utf-8".to_owned()),
            (
                header::CONTENT_DISPOSITION,
                format!("attachment; filename=\"{file}.{extension}\""),
            ),
            (OMITTED_HEADER, export.omitted.to_string()),
        ];
        Ok((headers, export.text))
    }
}

fn ensure_covered(zone: &ZoneHistory, at: Timestamp) -> Result<Timestamp, Problem> {
    let until = zone.until.map_or("now".into(), |until| until.to_string());
    let detail = format!(
        "The history of this zone reaches from {} to {until}.",
        zone.since
    );
    zone.covers(at)
        .then_some(at)
        .ok_or_else(|| Problem::not_found(&detail))
}

fn notes(zone: &ZoneHistory, at: Option<Timestamp>, has_imports: bool) -> Vec<String> {
    let time = at.or(zone.until).unwrap_or_else(Timestamp::now);
    let mut notes = vec![format!(
        "{} as of {time:.0}.",
        with_zone_name(&zone.id, Some(&zone.name))
    )];
    if let Some(deleted_at) = zone.deleted_at {
        notes.push(format!("It was deleted by {deleted_at:.0}."));
        notes.extend(
            (zone.details.is_private() != Some(true))
                .then(|| "A new zone gets other name servers, so update its delegation.".into()),
        );
    } else if has_imports {
        notes.push("Import only what no state has, or two states will own it. Read the plan before you apply it.".into());
        notes.extend((!zone.is_watched).then(|| {
            "It is no longer watched. If it has been deleted, download it with rebuild=true.".into()
        }));
    }
    notes
}

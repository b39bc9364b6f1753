//! `zonedrift certificates`: each certificate's expiry, use, renewal health and owner.

use comfy_table::{Table, presets};
use jiff::Timestamp;
use serde_json::json;
use zonedrift_config::{Document, Inputs};
use zonedrift_engine::Estate;
use zonedrift_model::overview::CertificateOverview;
use zonedrift_model::{counted, listed, printable};
use zonedrift_readers::Readers;

use crate::cli::{CertificatesArgs, CertificatesFormat};
use crate::collection::{Progress, read_all};
use crate::{Exit, logging, print};

pub async fn run(args: &CertificatesArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.estate.config.as_deref(), &inputs)?;
    let mut config = args.estate.config(&document)?;
    config.options.discovery.checks_targets = false;
    let _logging = logging::start(config.log_format, config.log_level)?;
    let collection = read_all(
        &Readers::for_scan(&config)?,
        &config.options,
        Progress::Shown,
    )
    .await;

    let (estate, now) = (Estate::new(&collection.inventory), Timestamp::now());
    let evaluation = estate.evaluate(&config.options, now);
    let mut certificates = estate.certificate_overviews(
        evaluation.detections.iter().map(AsRef::as_ref),
        &config.options,
        now,
    );
    certificates.retain(|each| {
        args.health.is_none_or(|health| each.health == health)
            && args
                .expires_before
                .is_none_or(|before| each.expires_at.is_some_and(|at| at < before.0))
    });
    certificates.sort_by_key(|each| each.expires_at.unwrap_or(Timestamp::MAX));

    let complete = collection.errors.is_empty();
    for (source, cause) in &collection.errors {
        tracing::error!(
            source = source.name,
            cause,
            "cannot read a source, so the report is incomplete"
        );
    }
    evaluation
        .notes
        .iter()
        .for_each(|note| tracing::warn!("{note}"));
    print(&match args.format {
        CertificatesFormat::Text => text(
            &certificates,
            complete,
            config.options.discovery.finds_unmanaged,
        ),
        CertificatesFormat::Csv => {
            String::from_utf8(zonedrift_server::certificates_csv(&certificates))?
        }
        CertificatesFormat::Json => {
            let errors = Vec::from_iter(
                collection
                    .errors
                    .iter()
                    .map(|(source, message)| json!({"source": source.name, "message": message})),
            );
            format!(
                "{:#}\n",
                json!({"format_version": 1, "complete": complete, "certificates": certificates, "errors": errors})
            )
        }
    })?;
    Ok(if complete { Exit::Clean } else { Exit::Error })
}

fn text(certificates: &[CertificateOverview], complete: bool, has_discovered: bool) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(["Expires", "Name", "Health", "In use", "Account", "Owner"]);
    for each in certificates {
        let owners = listed(
            each.owners
                .iter()
                .map(|owner| format!("{} in {}", owner.address, owner.state)),
        );
        let cells = [
            each.expires_at
                .map_or("unknown".into(), |at| at.strftime("%Y-%m-%d").to_string()),
            each.name
                .as_ref()
                .map_or(each.cloud_id.clone(), ToString::to_string),
            <&str>::from(each.health).into(),
            each.in_use
                .map_or("unknown", |in_use| if in_use { "yes" } else { "no" })
                .into(),
            each.account.clone().unwrap_or_default(),
            if each.owned_by_service {
                "another service".into()
            } else if owners.is_empty() && complete {
                "no state".into()
            } else if owners.is_empty() {
                "unknown".into()
            } else {
                owners
            },
        ];
        table.add_row(cells.map(|cell| printable(&cell)));
    }
    let table = if certificates.is_empty() {
        String::new()
    } else {
        table.trim_fmt() + "\n\n"
    };
    let start = if complete { "" } else { "Incomplete: " };
    let hint = if has_discovered {
        ""
    } else {
        " --discover adds those that no state declares."
    };
    format!(
        "{table}{start}{}.{hint}\n",
        counted(certificates.len(), "certificate")
    )
}

//! The gauges that are read from the database at each scrape.

use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use strum::VariantArray;
use zonedrift_model::overview::CertificateOverview;
use zonedrift_model::{AccountCoverage, Kind, LabelSelector, Severity, Status};
use zonedrift_store::{
    CertificateFilter, DestinationHealth, SourceHealth, Store, StoreError, Topic,
};

use super::{Labels, PREFIX, add, labels};

struct Gauges(Registry);

impl Gauges {
    fn add(&mut self, name: &str, help: &str, series: impl IntoIterator<Item = (Labels, f64)>) {
        let family = add(
            &mut self.0,
            name,
            help,
            Family::<Labels, Gauge<f64, AtomicU64>>::default(),
        );
        for (labels, value) in series {
            family.get_or_create(&labels).set(value);
        }
    }

    fn add_one(&mut self, name: &str, help: &str, value: f64) {
        add(&mut self.0, name, help, Gauge::<f64, AtomicU64>::default()).set(value);
    }

    /// One series for each of `items` that has a value.
    fn add_each<T>(
        &mut self,
        name: &str,
        help: &str,
        items: &[(Labels, T)],
        value: impl Fn(&T) -> Option<f64>,
    ) {
        self.add(
            name,
            help,
            items
                .iter()
                .filter_map(|(labels, each)| Some((labels.clone(), value(each)?))),
        );
    }
}

/// Queries the database for the gauges that all replicas share.
pub async fn gather(store: &Store, destinations: &[&str]) -> Result<Registry, StoreError> {
    let mut gauges = Gauges(Registry::with_prefix(PREFIX));
    let coverage = store.coverage().await?;
    gauges.add_one(
        "complete",
        "1 if every source is healthy and has been evaluated",
        coverage.complete.into(),
    );
    let as_of = coverage.as_of.map_or(0, |time| time.as_second());
    gauges.add_one(
        "last_evaluation_timestamp_seconds",
        "When the sources were last compared",
        as_of as f64,
    );
    findings(&mut gauges, store).await?;
    sources(
        &mut gauges,
        store.source_health(&LabelSelector::default()).await?,
    );
    outbox(&mut gauges, store.destination_health(destinations).await?);
    certificates(
        &mut gauges,
        store
            .certificates(&CertificateFilter::default(), None, i32::MAX as usize)
            .await?
            .items,
    );
    terraform_coverage(&mut gauges, store).await?;
    Ok(gauges.0)
}

async fn findings(gauges: &mut Gauges, store: &Store) -> Result<(), StoreError> {
    let series = |status: Status, severity: Severity, kind: Kind| {
        labels([
            ("status", status.into()),
            ("severity", severity.into()),
            ("kind", kind.into()),
        ])
    };
    // Always export every series, so that a sum is 0 and not absent when there are no findings.
    let mut all = Vec::new();
    for status in [Status::Pending, Status::Open] {
        for severity in [Severity::Critical, Severity::Warning, Severity::Info] {
            all.extend(
                Kind::VARIANTS
                    .iter()
                    .map(|kind| (series(status, severity, *kind), 0.0)),
            );
        }
    }
    let counts = store.counts(&LabelSelector::default()).await?.into_iter();
    all.extend(counts.map(|each| {
        (
            series(each.status, each.severity, each.kind),
            each.findings as f64,
        )
    }));
    gauges.add("findings", "Pending and open findings", all);

    let ignored = store
        .fact_counts(Topic::Ignored, &LabelSelector::default())
        .await?
        .into_iter();
    let ignored = ignored.map(|(by, count)| (labels([("ignored_by", &by)]), count as f64));
    gauges.add("ignored_findings", "Findings that are ignored", ignored);
    Ok(())
}

fn sources(gauges: &mut Gauges, sources: Vec<SourceHealth>) {
    let label = |each: SourceHealth| {
        (
            labels([("source", &each.id), ("kind", each.kind.into())]),
            each,
        )
    };
    let sources = Vec::from_iter(sources.into_iter().map(label));
    gauges.add_each(
        "source_healthy",
        "1 if the source was read recently and completely",
        &sources,
        |each| Some(each.healthy.into()),
    );
    gauges.add_each(
        "source_age_seconds",
        "Time since the last complete read",
        &sources,
        |each| each.age_seconds,
    );
    gauges.add_each(
        "source_period_seconds",
        "Time between the last two reads",
        &sources,
        |each| each.period_seconds,
    );
    gauges.add_each(
        "unannounced_changes",
        "Changes to records in the last day that no event announced",
        &sources,
        |each| each.unannounced_changes.map(|count| count as f64),
    );
    gauges.add_one(
        "sources_blind",
        "Sources unread for longer than blind_after",
        count(&sources, |each| each.blind),
    );
    gauges.add_one(
        "locks_stuck",
        "States locked for longer than lock_limit",
        count(&sources, |each| each.lock_stuck),
    );
}

fn count(sources: &[(Labels, SourceHealth)], test: fn(&SourceHealth) -> bool) -> f64 {
    sources.iter().filter(|(_, each)| test(each)).count() as f64
}

fn outbox(gauges: &mut Gauges, destinations: Vec<DestinationHealth>) {
    let label = |each: DestinationHealth| (labels([("destination", &each.name)]), each);
    let all = Vec::from_iter(destinations.into_iter().map(label));
    gauges.add_each(
        "outbox_depth",
        "Alerts waiting to be delivered",
        &all,
        |each| Some(each.waiting as f64),
    );
    gauges.add_each(
        "outbox_parked",
        "Alerts that were rejected permanently",
        &all,
        |each| Some(each.parked as f64),
    );
    gauges.add_each(
        "destination_healthy",
        "0 if the last attempt failed",
        &all,
        |each| Some(each.healthy.into()),
    );
    gauges.add_each(
        "destination_revoked",
        "1 if it refuses every message",
        &all,
        |each| Some(each.revoked.into()),
    );
}

fn certificates(gauges: &mut Gauges, certificates: Vec<CertificateOverview>) {
    let label = |each: CertificateOverview| {
        (
            labels([
                ("certificate", &each.cloud_id),
                ("provider", each.provider.into()),
            ]),
            each,
        )
    };
    let all = Vec::from_iter(certificates.into_iter().map(label));
    let expiry = |each: &CertificateOverview| Some(each.expires_at?.as_second() as f64);
    gauges.add_each(
        "certificate_expiry_timestamp_seconds",
        "When it expires",
        &all,
        expiry,
    );
}

async fn terraform_coverage(gauges: &mut Gauges, store: &Store) -> Result<(), StoreError> {
    let coverage = store.terraform_coverage().await?;
    let ratio = |percent: Option<f64>| Some(percent? / 100.0);
    gauges.add(
        "coverage_ratio",
        "The share of zones, records and certificates that is under Terraform",
        ratio(coverage.resources.percent).map(|value| (Labels::default(), value)),
    );
    let mut counts = Vec::new();
    for AccountCoverage {
        provider,
        account,
        resources,
    } in &coverage.accounts
    {
        for (resource, count) in [
            ("zone", resources.zones),
            ("record", resources.records),
            ("certificate", resources.certificates),
        ] {
            for (managed, count) in [("true", count.managed), ("false", count.unmanaged)] {
                let account = account.as_deref().unwrap_or_default();
                counts.push((
                    labels([
                        ("provider", provider.into()),
                        ("account", account),
                        ("resource", resource),
                        ("managed", managed),
                    ]),
                    count as f64,
                ));
            }
        }
    }
    gauges.add(
        "coverage_resources",
        "Live resources, by whether a state declares them",
        counts,
    );
    let zones = store
        .zones(&LabelSelector::default(), None, i32::MAX as usize)
        .await?
        .items;
    let zones = zones.iter().filter_map(|zone| {
        Some((
            labels([("zone", &zone.id.to_string())]),
            ratio(zone.coverage?.percent())?,
        ))
    });
    gauges.add(
        "zone_coverage_ratio",
        "The share of a zone's records that is under Terraform",
        zones,
    );
    Ok(())
}

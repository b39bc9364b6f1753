//! `zonedrift check`: whether the config is valid, and what its credentials can read.

use std::sync::Arc;

use comfy_table::{ContentArrangement, Table, presets};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use zonedrift_config::{
    ApiConfig, Database, Document, HostSettings, Inputs, ReconcileSettings, WatchSettings,
};
use zonedrift_engine::{Estate, Selection};
use zonedrift_model::{
    Content, LabelSelector, Listed, Matcher, Observation, Part, Placement, Reading, SourceId,
    SourceKind, Target, Wanted, counted, listed, printable, with_zone_name,
};
use zonedrift_readers::Readers;
use zonedrift_sources::Clouds;
use zonedrift_store::Store;

use crate::cli::EstateArgs;
use crate::collection::{Collection, Progress, read_all};
use crate::{Exit, print};

const CONCURRENT_LOCK_CHECKS: usize = 8;

#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Status {
    #[strum(to_string = "ok")]
    Works,
    #[strum(to_string = "warning")]
    Warning,
    #[strum(to_string = "FAILED")]
    Failed,
}

struct Row {
    status: Status,
    what: String,
    detail: String,
}

fn row(status: Status, what: &str, detail: &str) -> Row {
    Row {
        status,
        what: what.into(),
        detail: detail.into(),
    }
}

pub async fn run(args: EstateArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.config.as_deref(), &inputs)?;
    let config = args.config(&document)?;
    let readers = Readers::for_scan(&config)?;
    let watch = WatchSettings::new(&Default::default(), &document)?;
    let api = ApiConfig::new(&document)?;

    let mut rows = vec![row(Status::Works, "config", "valid")];
    rows.extend(
        config
            .warnings
            .iter()
            .map(|warning| row(Status::Warning, "config", warning)),
    );
    rows.extend(
        api.warnings()
            .map(|warning| row(Status::Warning, "config", &warning)),
    );
    let unused = Database::Url(SecretString::default());
    if let Err(error) =
        HostSettings::with(unused, &Default::default(), &document).ensure_auth_if_exposed(&api)
    {
        rows.push(row(
            Status::Warning,
            "config",
            &format!("`serve` would not start: {error}"),
        ));
    }
    let mut collection = read_all(&readers, &config.options, Progress::Shown).await;
    collection.read_every_module(&readers).await;
    for route in watch
        .policy
        .routes
        .iter()
        .filter(|route| !has_labels(&collection, &route.matcher))
    {
        let detail = "no state has the labels of its `match`, so it receives no findings";
        rows.push(row(Status::Warning, &route.destination, detail));
    }
    for token in api
        .tokens
        .iter()
        .filter(|token| !selects_a_state(&collection, &token.labels))
    {
        rows.push(row(
            Status::Warning,
            &format!("token {}", token.name),
            "no state has its `labels`, so it shows nothing",
        ));
    }
    let estate = Estate::new(&collection.inventory);
    rows.extend(
        estate
            .providers_off()
            .map(|note| row(Status::Warning, "config", &note)),
    );
    rows.extend(reconcile_warnings(&estate, &collection, &watch.reconciling));
    let users = estate.source_users();
    let sources = stream::iter(collection.inventory.sources()).map(|(source, observation)| {
        let title = with_zone_name(source, users.get(source).and_then(|users| users.zone_name));
        source_row(&readers, &collection, (source, title), observation)
    });
    rows.extend(
        sources
            .buffered(CONCURRENT_LOCK_CHECKS)
            .collect::<Vec<_>>()
            .await,
    );
    if watch.attribution_delay.is_some() {
        rows.extend(audit_log_rows(&readers.clouds, estate.targets(&config.options)).await);
    }
    for queue in readers.clouds.event_queues() {
        rows.push(match queue.receive(false).await {
            Ok(_) => row(
                Status::Works,
                &queue.name(),
                "the queue can be read; what fills it is not checked",
            ),
            Err(cause) => row(Status::Failed, &queue.name(), &cause.to_string()),
        });
    }
    if let Some(url) = document.variable_or("DATABASE_URL", &document.file.database_url)? {
        rows.push(
            match async { Store::at(url.expose_secret())?.try_connection().await }.await {
                Ok(()) => row(Status::Works, "database", "accepts connections"),
                Err(error) => row(Status::Failed, "database", &error.to_string()),
            },
        );
    }

    let failed = rows
        .iter()
        .filter(|row| row.status == Status::Failed)
        .count();
    let summary = match failed {
        0 => "Everything can be read.".to_owned(),
        _ => format!("{} of {} failed.", failed, counted(rows.len(), "check")),
    };
    let hint = match watch.destinations.len() {
        0 => String::new(),
        count => format!(
            " `zonedrift notify test` tries the {} of alerts.",
            counted(count, "destination")
        ),
    };
    print(&format!("{}\n\n{summary}{hint}\n", table(&rows)))?;
    Ok(if failed == 0 {
        Exit::Clean
    } else {
        Exit::Error
    })
}

fn reconcile_warnings(
    estate: &Estate<'_>,
    collection: &Collection,
    reconciling: &ReconcileSettings,
) -> Vec<Row> {
    let has_no_folder = |state: &&&str| {
        collection
            .inventory
            .settings(state)
            .is_none_or(|each| each.terraform_dir.is_none())
    };
    let warning = |zone| {
        let states = estate.states_in(zone);
        let detail = match states.iter().find(has_no_folder) {
            Some(state) if !reconciling.assume_no_ignore_changes => format!(
                "{state} has no `terraform_dir`, so its changed records are not restored; give it one, or set `assume_no_ignore_changes`"
            ),
            None if states.is_empty() => {
                "no state has a record in this zone, so nothing is restored".into()
            }
            _ => return None,
        };
        Some(row(Status::Warning, &format!("reconcile {zone}"), &detail))
    };
    reconciling.zones.keys().filter_map(warning).collect()
}

/// Tests each audit log once, and labels its row with the first zone that uses it.
async fn audit_log_rows(clouds: &Clouds, targets: Vec<Target>) -> Vec<Row> {
    let mut resolved_accounts = Vec::new();
    let mut tried = Vec::new();
    let mut rows = Vec::new();
    let mut first_unresolved = None;
    for Wanted { part, placement } in targets.iter().flat_map(|target| &target.wanted) {
        let Part::Records(zone) = part else { continue };
        // Resolving a zone's account takes a request, so do it for only one zone in each account.
        let account = match placement {
            Placement::Accounts(ids) if ids.len() == 1 => ids.first(),
            _ => None,
        };
        if account.is_some_and(|account| resolved_accounts.contains(&account)) {
            continue;
        }
        let what = format!("attribution {zone}");
        let log = match clouds.of(zone.provider()).audit_log(zone, placement).await {
            Ok(log) => log,
            Err(cause) => {
                first_unresolved
                    .get_or_insert_with(|| row(Status::Warning, &what, &cause.to_string()));
                continue;
            }
        };
        resolved_accounts.extend(account);
        if !tried.iter().any(|other| Arc::ptr_eq(other, &log)) {
            rows.push(match log.page(Timestamp::now(), None).await {
                Ok(_) => row(Status::Works, &what, "the audit log can be read"),
                Err(cause) => row(
                    Status::Failed,
                    &what,
                    &format!("cannot read the audit log: {cause}"),
                ),
            });
            tried.push(log);
        }
    }
    rows.extend(first_unresolved);
    rows
}

async fn source_row(
    readers: &Readers,
    collection: &Collection,
    (source, title): (&SourceId, String),
    observation: &Observation,
) -> Row {
    let row = |status, detail| Row {
        status,
        what: title.clone(),
        detail,
    };
    if let Some(error) = collection.errors.get(source) {
        return row(Status::Failed, error.clone());
    }
    let mut detail = contents(source.kind, observation);
    if let Some(place) = readers
        .catalog
        .locate(&source.name)
        .filter(|_| source.kind == SourceKind::State)
    {
        match place.backend().lock(place.key).await {
            Ok(None) => {}
            Ok(Some(_)) => detail += "; locked at the moment",
            Err(error) => {
                return row(
                    Status::Warning,
                    format!("{detail}; its lock cannot be read: {error}"),
                );
            }
        }
    }
    row(Status::Works, detail)
}

/// Summarizes what was read from a source.
fn contents(kind: SourceKind, observation: &Observation) -> String {
    let readings = observation
        .snapshot
        .iter()
        .flat_map(|snapshot| snapshot.readings());
    let mut found = 0;
    let mut gone = 0;
    let mut modules = 0;
    for reading in readings {
        match reading {
            Reading::Found(Content::State(state)) => {
                let supported = counted(state.resources.len(), "supported resource");
                if state.unwatched.is_empty() {
                    return supported;
                }
                return format!(
                    "{supported}; not compared: {}",
                    listed(state.unwatched.keys())
                );
            }
            Reading::Found(Content::States(names)) => return counted(names.len(), "state"),
            Reading::Found(Content::Records(records)) => {
                return counted(records.iter().len(), "record");
            }
            Reading::Found(Content::Listed(listed)) => {
                return match listed {
                    Listed::Names(names) => format!("{} listed", names.len()),
                    Listed::Objects(objects) => format!("{} listed", objects.len()),
                    Listed::DeletedHosts(hosts) => {
                        format!("listed; {} known to be deleted", hosts.len())
                    }
                    Listed::ServiceOff(cause) => format!("not listed: {cause}"),
                };
            }
            Reading::Found(Content::Tags(_)) => {}
            Reading::Found(Content::IgnoreChanges(_)) => {
                found += 1;
                modules += 1;
            }
            Reading::Found(_) => found += 1,
            Reading::Gone | Reading::Unreadable(_) => gone += 1,
        }
    }
    let read = match kind {
        SourceKind::TerraformDir => counted(modules, "Terraform module"),
        SourceKind::LiveDns => counted(found, "DNS answer"),
        _ => counted(found, "resource"),
    };
    match (found, gone) {
        (0, _) => "nothing is there".to_owned(),
        (_, 0) => format!("{read} read"),
        _ => format!("{read} read, others not found"),
    }
}

fn table(rows: &[Row]) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(["Status", "Source", "Detail"]);
    if let Some((width, _)) = terminal_size::terminal_size_of(std::io::stdout()) {
        table
            .set_width(width.0)
            .set_content_arrangement(ContentArrangement::Dynamic);
    }
    for Row {
        status,
        what,
        detail,
    } in rows
    {
        let detail: Vec<_> = detail.lines().map(printable).collect();
        table.add_row([status.to_string(), printable(what), detail.join("\n")]);
    }
    table.trim_fmt()
}

/// Whether a finding of some state could have the labels that `matcher` asks for.
fn has_labels(Collection { inventory, .. }: &Collection, matcher: &Matcher) -> bool {
    let mut settings = inventory
        .states()
        .filter_map(|(name, _)| inventory.settings(name));
    matcher.labels.is_empty() || settings.any(|state| matcher.matches_labels(&state.labels))
}

fn selects_a_state(Collection { inventory, .. }: &Collection, labels: &LabelSelector) -> bool {
    labels.is_empty() || !Selection::new(inventory, labels, &[]).is_empty()
}

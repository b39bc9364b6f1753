//! `zonedrift check`: whether the config is valid, and what its credentials can read.

use comfy_table::{ContentArrangement, Table, presets};
use futures_util::{StreamExt, stream};
use secrecy::{ExposeSecret, SecretString};
use zonedrift_engine::Estate;
use zonedrift_model::{Content, Matcher, Observation, Reading, SourceId, SourceKind};
use zonedrift_store::Store;

use crate::cli::{EstateArgs, HostArgs, ServeArgs};
use crate::config::{ApiConfig, Config, Database, Document, Host, Inputs, Watch};
use crate::readers::Readers;
use crate::report::{counted, printable};
use crate::scan::{Survey, survey};
use crate::{Exit, print};

const LOCKS_AT_ONCE: usize = 8;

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

pub async fn run(args: EstateArgs) -> anyhow::Result<Exit> {
    let inputs = Inputs::default();
    let document = Document::read(args.config.as_deref(), &inputs)?;
    let config = Config::new(&args, &document)?;
    let readers = Readers::for_scan(&config)?;
    let watch = Watch::new(&ServeArgs::default(), &document)?;
    let api = ApiConfig::new(&document)?;

    let row =
        |status, what: &str, detail: &str| Row { status, what: what.into(), detail: detail.into() };
    let mut rows = vec![row(Status::Works, "config", "valid")];
    rows.extend(config.warnings.iter().map(|warning| row(Status::Warning, "config", warning)));
    let unused = Database::Url(SecretString::default());
    if let Err(error) = Host::with(unused, &HostArgs::default(), &document).ensure_guarded(&api) {
        rows.push(row(Status::Warning, "config", &format!("`serve` would not start: {error}")));
    }
    let mut survey = survey(&readers, &config.options, false).await;
    survey.read_every_module(&readers).await;
    for route in watch.policy.routes.iter().filter(|route| !has_labels(&survey, &route.matcher)) {
        let detail = "no state has the labels of its `match`, so it hears of no finding";
        rows.push(row(Status::Warning, &route.destination, detail));
    }
    let estate = Estate::new(&survey.inventory);
    for zone in watch.reconciling.zones.keys() {
        let states = estate
            .states_behind(zone, false)
            .into_iter()
            .map(|state| (state, survey.inventory.settings(state)));
        let states = Vec::from_iter(states);
        let detail = match states
            .iter()
            .find(|(_, each)| each.is_none_or(|each| each.terraform_dir.is_none()))
            .filter(|_| !watch.reconciling.assume_no_ignore_changes)
        {
            Some((state, _)) => format!(
                "{state} has no `terraform_dir`, so its changed records are not restored; give it one, or set `assume_no_ignore_changes`"
            ),
            None if states.is_empty() => {
                "no state has a record in this zone, so nothing is restored".into()
            }
            None => continue,
        };
        rows.push(row(Status::Warning, &format!("reconcile {zone}"), &detail));
    }
    let sources = stream::iter(survey.inventory.sources())
        .map(|(source, observation)| source_row(&readers, &survey, source, observation));
    rows.extend(sources.buffered(LOCKS_AT_ONCE).collect::<Vec<_>>().await);
    if let Some(url) = document.variable_or("DATABASE_URL", &document.file.database_url)? {
        rows.push(match async { Store::at(url.expose_secret())?.try_connection().await }.await {
            Ok(()) => row(Status::Works, "database", "accepts connections"),
            Err(error) => row(Status::Failed, "database", &error.to_string()),
        });
    }

    let failed = rows.iter().filter(|row| row.status == Status::Failed).count();
    let verdict = match failed {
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
    print(&format!("{}\n\n{verdict}{hint}\n", table(&rows)))?;
    Ok(if failed == 0 { Exit::Clean } else { Exit::Error })
}

async fn source_row(
    readers: &Readers,
    survey: &Survey,
    source: &SourceId,
    observation: &Observation,
) -> Row {
    let row = |status, detail| Row { status, what: source.name.clone(), detail };
    if let Some(error) = survey.errors.get(source) {
        return row(Status::Failed, error.clone());
    }
    let mut detail = contents(observation);
    if let Some(place) =
        readers.catalog.locate(&source.name).filter(|_| source.kind == SourceKind::State)
    {
        match place.backend().lock(place.key).await {
            Ok(None) => {}
            Ok(Some(_)) => detail += "; locked at the moment",
            Err(error) => {
                return row(Status::Warning, format!("{detail}; its lock cannot be seen: {error}"));
            }
        }
    }
    row(Status::Works, detail)
}

fn contents(observation: &Observation) -> String {
    let readings = observation.snapshot.iter().flat_map(|snapshot| snapshot.readings());
    let (mut found, mut gone) = (0, 0);
    for reading in readings {
        match reading {
            Reading::Found(Content::State(state)) => {
                return counted(state.resources.len(), "supported resource");
            }
            Reading::Found(Content::States(names)) => return counted(names.len(), "state"),
            Reading::Found(Content::Records(records)) => {
                return counted(records.iter().len(), "record");
            }
            Reading::Found(Content::Tags(_)) => {}
            Reading::Found(_) => found += 1,
            Reading::Gone | Reading::Unreadable(_) => gone += 1,
        }
    }
    match (found, gone) {
        (0, _) => "nothing is there".to_owned(),
        (_, 0) => format!("{found} read"),
        _ => format!("{found} read, others not found"),
    }
}

fn table(rows: &[Row]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["Status", "Source", "Detail"]);
    if let Some((width, _)) = terminal_size::terminal_size_of(std::io::stdout()) {
        table.set_width(width.0).set_content_arrangement(ContentArrangement::Dynamic);
    }
    for Row { status, what, detail } in rows {
        let detail: Vec<_> = detail.lines().map(printable).collect();
        table.add_row([status.to_string(), printable(what), detail.join("\n")]);
    }
    table.trim_fmt()
}

/// Whether a finding of some state could have the labels that `matcher` asks for.
fn has_labels(Survey { inventory, .. }: &Survey, matcher: &Matcher) -> bool {
    let mut settings = inventory.states().filter_map(|(name, _)| inventory.settings(name));
    matcher.labels.is_empty() || settings.any(|state| matcher.matches_labels(&state.labels))
}

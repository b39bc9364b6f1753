//! The list of findings. Its URL takes the API's filters, but defaults to open findings, most
//! severe first.

use askama::Template;
use axum::extract::RawQuery;
use axum::response::{IntoResponse, Redirect};
use jiff::civil::Date;
use strum::VariantArray;
use zonedrift_model::{Kind, Provider};
use zonedrift_store::StoredFinding;

use crate::service::ScopedService;
use crate::web::frame::{Page, PageContext};
use crate::web::pager::Pager;
use crate::web::query::Query;
use crate::web::{diff, show};

const PATH: &str = "/findings";
const PAGE_SIZE: &str = "50";
/// The filters that are collapsed under "More filters" unless one is set.
const ADVANCED_FILTERS: [&str; 8] = [
    "provider",
    "acknowledged",
    "silenced",
    "zone",
    "state",
    "label",
    "opened_since",
    "opened_until",
];

#[derive(Template)]
#[template(path = "findings.html")]
struct Findings<'a> {
    context: &'a PageContext,
    query: &'a Query,
    common: Vec<Dropdown>,
    rare: Vec<Dropdown>,
    uses_rare: bool,
    is_filtered: bool,
    extras: Vec<ExtraFilterValue>,
    findings: Vec<StoredFinding>,
    /// The number of pending findings. It is only queried when the list is empty.
    pending: i64,
    pager: Pager,
    csv_url: String,
}

/// The filters that the form has a control for, besides those above.
const COMMON_FILTERS: [&str; 5] = ["q", "status", "severity", "kind", "sort"];

/// A drop-down list, whose first option is the default.
struct Dropdown {
    name: &'static str,
    label: &'static str,
    options: Vec<(&'static str, &'static str)>,
}

/// A filter, or a filter's second or later value, for which the form has no control.
struct ExtraFilterValue {
    is_alternative: bool,
    name: String,
    value: String,
    url_without: String,
}

pub async fn list(context: PageContext, RawQuery(raw): RawQuery, query: Query) -> Page {
    // People share this URL, so redirect to one without the fields that the form left blank.
    if raw.is_some_and(|raw| raw.split('&').any(|pair| pair.ends_with('='))) {
        return Ok(Redirect::to(&query.url(PATH)).into_response());
    }
    // A search must show what it finds, even if the cause matches too.
    let is_grouped = query.get("q").is_empty();
    let params = for_api(&query)
        .or("limit", PAGE_SIZE)
        .or("grouped", &is_grouped.to_string())
        .parse()?;
    let list = context.service.findings(&params).await?;
    let pending = if list.items.is_empty() {
        let params = Query::default()
            .with("status", "pending")
            .with("limit", "1")
            .parse()?;
        context.service.findings(&params).await?.total
    } else {
        0
    };
    let filters = query.at_first_page().without("limit");
    let (rare, common) = choices()
        .into_iter()
        .partition(|choice| ADVANCED_FILTERS.contains(&choice.name));
    let page = Findings {
        context: &context,
        query: &query,
        common,
        rare,
        uses_rare: ADVANCED_FILTERS
            .iter()
            .any(|name| !query.get(name).is_empty()),
        is_filtered: !filters.without("sort").0.is_empty(),
        extras: extras(&filters),
        pager: Pager::new(&query, PATH, &list),
        findings: list.items,
        pending,
        csv_url: filters.url("/findings.csv"),
    };
    context.page("Findings", &page)
}

pub async fn export(service: ScopedService, query: Query) -> Page {
    Ok(service
        .findings_as_csv(for_api(&query).parse()?)
        .await?
        .into_response())
}

fn for_api(query: &Query) -> Query {
    let mut query = query.clone().or("status", "open").or("sort", "severity");
    // People expect a finding that has come back to count as new.
    for (shown, sort) in [("newest", "recently_opened"), ("oldest", "longest_open")] {
        if query.has("sort", shown) {
            query = query.with("sort", sort);
        }
    }
    for name in ["since", "until", "opened_since", "opened_until"] {
        if is_day(query.get(name)) {
            query = query.with(name, &format!("{}T00:00:00Z", query.get(name)));
        }
    }
    if query.get("status") == "any" {
        query.without("status")
    } else {
        query
    }
}

fn is_day(text: &str) -> bool {
    text.parse::<Date>()
        .is_ok_and(|date| date.to_string() == text)
}

impl Findings<'_> {
    /// The input type for a time filter. A date picker would drop a full timestamp from the URL.
    fn time_input(&self, name: &str) -> &'static str {
        let value = self.query.get(name);
        if value.is_empty() || is_day(value) {
            "date"
        } else {
            "text"
        }
    }
}

fn extras(filters: &Query) -> Vec<ExtraFilterValue> {
    let has_control =
        |name: &str| COMMON_FILTERS.contains(&name) || ADVANCED_FILTERS.contains(&name);
    let repeated = filters
        .0
        .iter()
        .filter(|(name, value)| filters.get(name) != value || !has_control(name));
    let extra = |pair: &(String, String)| ExtraFilterValue {
        is_alternative: filters.get(&pair.0) != pair.1,
        name: pair.0.clone(),
        value: pair.1.clone(),
        url_without: Query(
            filters
                .0
                .iter()
                .filter(|own| *own != pair)
                .cloned()
                .collect(),
        )
        .url(PATH),
    };
    repeated.map(extra).collect()
}

fn choices() -> [Dropdown; 7] {
    let choice = |name, label, options: &[_]| Dropdown {
        name,
        label,
        options: options.to_vec(),
    };
    let any = ("", "Any");
    let kinds = Kind::VARIANTS
        .iter()
        .map(|kind| (kind.into(), show::kind(kind)));
    let providers = Provider::all().map(|provider| (provider.into(), provider.dialect().label));
    let yes_or_no = [any, ("true", "Yes"), ("false", "No")];
    [
        choice(
            "status",
            "Status",
            &[
                ("", "Open"),
                ("pending", "Pending"),
                ("resolved", "Resolved"),
                ("any", "Any"),
            ],
        ),
        choice(
            "severity",
            "Severity",
            &[
                any,
                ("critical", "Critical"),
                ("warning", "Warning"),
                ("info", "Info"),
            ],
        ),
        choice(
            "kind",
            "Kind",
            &Vec::from_iter([any].into_iter().chain(kinds)),
        ),
        choice(
            "sort",
            "Order",
            &[
                ("", "Worst first"),
                ("newest", "Newest first"),
                ("oldest", "Oldest first"),
                ("name", "By name"),
            ],
        ),
        choice(
            "provider",
            "Cloud",
            &Vec::from_iter([any].into_iter().chain(providers)),
        ),
        choice("acknowledged", "Acknowledged", &yes_or_no),
        choice("silenced", "Silenced", &yes_or_no),
    ]
}

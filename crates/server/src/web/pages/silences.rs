use std::collections::{BTreeSet, HashMap};

use askama::Template;
use axum::response::Redirect;
use serde::Deserialize;
use zonedrift_model::overview::ZoneOverview;
use zonedrift_model::{Finding, Matcher, Silence};
use zonedrift_store::StoredFinding;

use crate::http::extract::Id;
use crate::service::{Problem, ScopedService};
use crate::web::frame::{Page, PageContext};
use crate::web::query::{Form, local_path};
use crate::web::show;
use crate::web::silence_text::covered_by;

#[derive(Template)]
#[template(path = "silences.html")]
struct Silences<'a> {
    context: &'a PageContext,
    silences: Vec<Silence>,
    /// The findings that a silence matches by id.
    named: Vec<StoredFinding>,
    /// By id.
    zone_names: HashMap<String, String>,
}

impl Silences<'_> {
    fn covered_by(&self, matcher: &Matcher) -> String {
        let finding = |id: &str| {
            self.named
                .iter()
                .map(|each| &each.finding)
                .find(|each| each.id.as_str() == id)
        };
        covered_by(matcher, |id| {
            finding(id)
                .map(Finding::title)
                .or_else(|| self.zone_names.get(id).cloned())
        })
    }
}

pub async fn list(context: PageContext) -> Page {
    let silences = context.service.silences().await?.items;
    let ids = silences
        .iter()
        .flat_map(|silence| silence.matcher.id.0.clone())
        .collect();
    let named = context.service.findings_by_id(ids).await?;
    let mut zone_names = HashMap::new();
    for id in BTreeSet::from_iter(silences.iter().flat_map(|silence| &silence.matcher.zone.0)) {
        // It may be a name or a pattern instead.
        if let Ok(ZoneOverview {
            name: Some(name), ..
        }) = context.service.zone_overview(id).await
        {
            zone_names.insert(id.clone(), name.to_string());
        }
    }
    context.page(
        "Silences",
        &Silences {
            context: &context,
            silences,
            named,
            zone_names,
        },
    )
}

#[derive(Deserialize)]
pub struct EndSilenceForm {
    next: Option<String>,
}

pub async fn end(
    service: ScopedService,
    Id(id): Id,
    Form(EndSilenceForm { next }): Form<EndSilenceForm>,
) -> Result<Redirect, Problem> {
    // One that has already ended, as after a double click, is no error.
    service.end_silence(&id).await?;
    Ok(Redirect::to(local_path(next.as_deref())))
}

//! The differences that are not findings.

use askama::Template;
use zonedrift_model::{Equivalence, Ignored, IgnoredBy};

use crate::service::forgiven::Rule;
use crate::web::frame::{Page, Visit};
use crate::web::query::{Pager, Query};
use crate::web::{diff, show};

#[derive(Template)]
#[template(path = "forgiven.html")]
struct Respellings<'a> {
    visit: &'a Visit,
    chosen: &'a str,
    rules: Vec<Rule>,
    pager: Pager,
    equivalences: Vec<Equivalence>,
}

#[derive(Template)]
#[template(path = "ignored.html")]
struct IgnoredFindings<'a> {
    visit: &'a Visit,
    pager: Pager,
    ignored: Vec<Ignored>,
}

pub async fn respellings(visit: Visit, query: Query) -> Page {
    let list = visit.service.equivalences(&query.parse()?).await?;
    let page = Respellings {
        visit: &visit,
        chosen: query.get("rule"),
        rules: visit.service.rules().await?.items,
        pager: query.pager("/forgiven", &list),
        equivalences: list.items,
    };
    visit.page("Forgiven", &page)
}

pub async fn ignored(visit: Visit, query: Query) -> Page {
    let list = visit.service.ignored(&query.parse()?).await?;
    let pager = query.pager("/ignored", &list);
    visit.page(
        "Ignored",
        &IgnoredFindings {
            visit: &visit,
            pager,
            ignored: list.items,
        },
    )
}

impl IgnoredFindings<'_> {
    fn origin(&self, ignored: &Ignored) -> &'static str {
        match ignored.ignored_by {
            IgnoredBy::IgnoreChanges => "Terraform's ignore_changes",
            IgnoredBy::IgnoreTags => "The provider's ignore_tags",
            IgnoredBy::Config => "A rule in the config file",
            IgnoredBy::Driftignore => "A line in .driftignore",
            IgnoredBy::Baseline => "The baseline",
        }
    }
}

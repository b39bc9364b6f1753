//! The differences that are not findings.

use askama::Template;
use zonedrift_model::{Equivalence, Ignored, IgnoredBy};

use crate::service::forgiven::Rule;
use crate::web::frame::{Page, PageContext};
use crate::web::pager::Pager;
use crate::web::query::Query;
use crate::web::{diff, show};

#[derive(Template)]
#[template(path = "forgiven.html")]
struct Respellings<'a> {
    context: &'a PageContext,
    chosen: &'a str,
    search: &'a str,
    rules: Vec<Rule>,
    pager: Pager,
    equivalences: Vec<Equivalence>,
}

#[derive(Template)]
#[template(path = "ignored.html")]
struct IgnoredFindings<'a> {
    context: &'a PageContext,
    search: &'a str,
    pager: Pager,
    ignored: Vec<Ignored>,
}

pub async fn respellings(context: PageContext, query: Query) -> Page {
    let list = context.service.equivalences(&query.parse()?).await?;
    let page = Respellings {
        context: &context,
        chosen: query.get("rule"),
        search: query.get("q"),
        rules: context.service.rules().await?.items,
        pager: Pager::new(&query, "/forgiven", &list),
        equivalences: list.items,
    };
    context.page("Forgiven", &page)
}

pub async fn ignored(context: PageContext, query: Query) -> Page {
    let list = context.service.ignored(&query.parse()?).await?;
    let pager = Pager::new(&query, "/ignored", &list);
    context.page(
        "Ignored",
        &IgnoredFindings {
            context: &context,
            search: query.get("q"),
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

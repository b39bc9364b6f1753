use askama::Template;
use axum::response::IntoResponse;
use zonedrift_model::Presence;
use zonedrift_model::overview::{CertificateOverview, Health};
use zonedrift_store::StoredFinding;

use crate::http::extract::Id;
use crate::service::ScopedService;
use crate::web::frame::{Page, PageContext};
use crate::web::pager::Pager;
use crate::web::query::Query;
use crate::web::{chain, diff, show};

const HEALTHS: [Health; 5] = [
    Health::Broken,
    Health::Unknown,
    Health::NotRenewing,
    Health::Unwatched,
    Health::Ok,
];

#[derive(Template)]
#[template(path = "certificates.html")]
struct Certificates<'a> {
    context: &'a PageContext,
    chosen: &'a str,
    query: &'a Query,
    pager: Pager,
    certificates: Vec<CertificateOverview>,
}

#[derive(Template)]
#[template(path = "certificate.html")]
struct Certificate<'a> {
    name: &'a str,
    certificate: &'a CertificateOverview,
    findings: Vec<StoredFinding>,
}

pub async fn list(context: PageContext, query: Query) -> Page {
    let list = context.service.certificates(&query.parse()?).await?;
    let chosen = query.get("health");
    let pager = Pager::new(&query, "/certificates", &list);
    let page = Certificates {
        context: &context,
        chosen,
        pager,
        query: &query,
        certificates: list.items,
    };
    context.page("Certificates", &page)
}

pub async fn show(context: PageContext, Id(id): Id) -> Page {
    let mut certificate = context.service.certificate(&id).await?;
    let is_broken = |health| health == Health::Broken;
    certificate
        .chains
        .sort_by_key(|chain| !is_broken(chain.validation.health) && !is_broken(chain.caa.health));
    let ids = certificate
        .findings
        .iter()
        .map(ToString::to_string)
        .collect();
    let findings = context.service.findings_by_id(ids).await?;
    let name = certificate
        .name
        .as_ref()
        .map_or(&*certificate.cloud_id, |name| name.as_str());
    context.page(
        name,
        &Certificate {
            name,
            certificate: &certificate,
            findings,
        },
    )
}

impl Certificates<'_> {
    /// A tab keeps the other filters.
    fn tab_url(&self, health: &str) -> String {
        let others = self.query.at_first_page().without("health");
        if health.is_empty() {
            others
        } else {
            others.with("health", health)
        }
        .url("/certificates")
    }
}

pub async fn export(service: ScopedService, query: Query) -> Page {
    Ok(service
        .certificates_as_csv(query.parse()?)
        .await?
        .into_response())
}

use askama::Template;
use zonedrift_model::Presence;
use zonedrift_model::overview::{CertificateOverview, Health};
use zonedrift_store::StoredFinding;

use crate::http::extract::Id;
use crate::web::frame::{Page, Visit};
use crate::web::query::{Pager, Query};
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
    visit: &'a Visit,
    chosen: &'a str,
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

pub async fn list(visit: Visit, query: Query) -> Page {
    let list = visit.service.certificates(&query.parse()?).await?;
    let (chosen, pager) = (query.get("health"), query.pager("/certificates", &list));
    let page = Certificates {
        visit: &visit,
        chosen,
        pager,
        certificates: list.items,
    };
    visit.page("Certificates", &page)
}

pub async fn show(visit: Visit, Id(id): Id) -> Page {
    let mut certificate = visit.service.certificate(&id).await?;
    let is_broken = |health| health == Health::Broken;
    (certificate.chains)
        .sort_by_key(|chain| !is_broken(chain.validation.health) && !is_broken(chain.caa.health));
    let ids = certificate
        .findings
        .iter()
        .map(ToString::to_string)
        .collect();
    let findings = visit.service.findings_by_id(ids).await?;
    let name = certificate
        .name
        .as_ref()
        .map_or(&*certificate.cloud_id, |name| name.as_str());
    visit.page(
        name,
        &Certificate {
            name,
            certificate: &certificate,
            findings,
        },
    )
}

//! The page that alerts link to.

use askama::Template;
use axum::extract::State;
use axum::response::Redirect;
use axum::{Extension, Json};
use serde::Deserialize;
use zonedrift_config::Period;
use zonedrift_engine::advice::Step;
use zonedrift_engine::display::rows;
use zonedrift_model::overview::{CertificateOverview, Chain};
use zonedrift_model::{AnyOf, Finding, Kind, Matcher, Remark, Silence, Status, UndoFile};
use zonedrift_store::{StoredEvent, StoredFinding};

use crate::http::extract::{Id, NoParams, Params};
use crate::service::findings::{Acknowledgement, AdvisedFinding, FindingWithHistory};
use crate::service::silences::NewSilence;
use crate::service::{Caller, Problem, Service, Shared};
use crate::web::frame::{Page, PageContext};
use crate::web::query::{Form, Query};
use crate::web::{chain, diff, kinds, show};

#[derive(Template)]
#[template(path = "finding.html")]
struct FindingPage<'a> {
    context: &'a PageContext,
    stored: &'a StoredFinding,
    finding: &'a Finding,
    history: &'a [StoredEvent],
    fields: Vec<diff::Field>,
    steps: &'a [Step],
    silences: Vec<Silence>,
    certificate: Option<CertificateOverview>,
}

pub async fn show(context: PageContext, Id(id): Id) -> Page {
    let FindingWithHistory {
        advised: AdvisedFinding { stored, advice },
        history,
    } = context.service.finding(&id).await?;
    let finding = &stored.finding;
    // Match the silences here, because the finding's `silenced_until` is only updated by the next
    // evaluation.
    let mut silences = context.service.silences().await?.items;
    silences.retain(|silence| silence.matcher.matches(finding));
    let page = FindingPage {
        context: &context,
        stored: &stored,
        finding,
        history: &history,
        fields: diff::fields(&finding.fields),
        steps: &advice,
        silences,
        certificate: certificate(&context.service, finding).await?,
    };
    context.page(
        &format!("{}: {}", show::kind(&finding.kind), finding.title()),
        &page,
    )
}

async fn certificate(
    service: &Service,
    finding: &Finding,
) -> Result<Option<CertificateOverview>, Problem> {
    use Kind::*;
    if !matches!(
        finding.kind,
        CertValidation | CertCaa | CertStatus | CertExpiring
    ) {
        return Ok(None);
    }
    Ok(service
        .store()?
        .broken_certificate_with(&finding.id)
        .await?)
}

impl FindingPage<'_> {
    fn chain(&self) -> Option<&Chain> {
        let chains = &self.certificate.as_ref()?.chains;
        chains
            .iter()
            .find(|chain| Some(&chain.domain) == self.finding.domain.as_ref())
    }

    fn state_url(&self, state: &str) -> String {
        Query::default().with("state", state).url("/findings")
    }

    fn heading(&self, event: &StoredEvent) -> String {
        match event.event.parse() {
            Ok(Remark::ReconcileStopped) => "Stopped restoring it".into(),
            Ok(Remark::ReconcileFailed) => "Failed to restore it".into(),
            Ok(Remark::Reconciled) => "Restored by zonedrift".into(),
            Ok(Remark::ReconcileDeferred) => "Put off restoring it".into(),
            Ok(Remark::Attributed) => "Changed by".into(),
            Err(_) => event.event.clone(),
        }
    }

    /// The live values at an `opened` or `updated` event.
    fn actual_at(&self, event: &StoredEvent) -> String {
        match event.event.as_str() {
            "opened" | "updated" => rows::side(&event.finding.fields, |diff| &diff.actual),
            _ => String::new(),
        }
    }
}

pub async fn undo_file(
    State(service): State<Shared>,
    Id(id): Id,
    _: Params<NoParams>,
) -> Result<Json<UndoFile>, Problem> {
    service.undo_file(&id).await.map(Json)
}

pub async fn acknowledge(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Form(Acknowledgement { comment }): Form<Acknowledgement>,
) -> Result<Redirect, Problem> {
    let updated = service
        .acknowledge(&id, comment.as_deref(), &caller)
        .await?;
    Ok(redirect_to_finding(&updated.advised.stored.finding))
}

pub async fn unacknowledge(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Redirect, Problem> {
    let updated = service.unacknowledge(&id, &caller).await?;
    Ok(redirect_to_finding(&updated.advised.stored.finding))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SilenceForm {
    scope: Scope,
    duration: Period,
    #[serde(default)]
    comment: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scope {
    Finding,
    Zone,
    State,
}

pub async fn silence(
    State(service): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Form(SilenceForm {
        scope,
        duration,
        comment,
    }): Form<SilenceForm>,
) -> Result<Redirect, Problem> {
    let finding = service.finding(&id).await?.advised.stored.finding;
    let only = |value: &Option<String>| AnyOf(value.iter().cloned().collect());
    let matcher = match scope {
        Scope::Finding => Matcher {
            id: only(&Some(id)),
            ..Matcher::default()
        },
        Scope::Zone => Matcher {
            zone: only(&finding.zone.as_ref().map(ToString::to_string)),
            ..Matcher::default()
        },
        Scope::State => Matcher {
            state: only(&finding.state),
            ..Matcher::default()
        },
    };
    let new = NewSilence {
        matcher,
        comment,
        duration: Some(duration),
        expires_at: None,
    };
    service.add_silence(&new, &caller).await?;
    Ok(redirect_to_finding(&finding))
}

fn redirect_to_finding(finding: &Finding) -> Redirect {
    Redirect::to(&format!("/findings/{}", finding.id))
}

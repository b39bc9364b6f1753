//! The page that alerts link to.

use askama::Template;
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use zonedrift_config::Period;
use zonedrift_engine::advice::Step;
use zonedrift_engine::display::rows;
use zonedrift_model::overview::{CertificateOverview, Chain};
use zonedrift_model::{AnyOf, Finding, FindingId, Matcher, Resolution, Silence, Status, UndoFile};
use zonedrift_store::{Duplicates, StoredEvent, StoredFinding};

use crate::http::extract::{Id, NoParams, Params};
use crate::service::findings::{Acknowledgement, AdvisedFinding, FindingWithHistory};
use crate::service::silences::NewSilence;
use crate::service::{Problem, ScopedService};
use crate::web::frame::{Page, PageContext};
use crate::web::query::{Form, Query};
use crate::web::silence_text::covered_by;
use crate::web::timeline::{self, Entry};
use crate::web::{chain, diff, kinds, show};

/// How many of a finding's effects its page lists. The list of findings has the rest.
const EFFECTS_SHOWN: &str = "10";

#[derive(Template)]
#[template(path = "finding.html")]
struct FindingPage<'a> {
    context: &'a PageContext,
    stored: &'a StoredFinding,
    finding: &'a Finding,
    history: &'a [StoredEvent],
    timeline: Vec<Entry<'a>>,
    fields: Vec<diff::Field>,
    steps: &'a [Step],
    /// Those in force, each with what it covers.
    silences: Vec<(Silence, String)>,
    certificate: Option<CertificateOverview>,
    cause: Option<StoredFinding>,
    successor: Option<StoredFinding>,
    effects: Vec<StoredFinding>,
}

#[derive(Template)]
#[template(path = "take_over.html")]
struct TakeOver<'a> {
    finding: &'a Finding,
    acknowledgement: &'a StoredEvent,
    comment: &'a str,
}

pub async fn show(context: PageContext, Id(id): Id) -> Page {
    let service = &context.service;
    let FindingWithHistory {
        advised: AdvisedFinding { stored, advice },
        history,
    } = service.finding(&id).await?;
    let finding = &stored.finding;
    let linked = async |id: &Option<FindingId>| {
        service
            .findings_by_id(Vec::from_iter(id.as_ref().map(ToString::to_string)))
            .await
            .map(|mut found| found.pop())
    };
    let cause = linked(&finding.caused_by).await?;
    let effects = service
        .findings(
            &effects_query(&stored)
                .with("limit", EFFECTS_SHOWN)
                .parse()?,
        )
        .await?
        .items;

    let name_of = |id: &str| {
        let by_id = [Some(finding), cause.as_ref().map(|cause| &cause.finding)]
            .into_iter()
            .flatten()
            .find(|each| each.id.as_str() == id);
        let is_zone = finding
            .zone
            .as_ref()
            .is_some_and(|zone| zone.to_string() == id);
        by_id.map(Finding::title).or(finding
            .zone_name
            .as_ref()
            .filter(|_| is_zone)
            .map(ToString::to_string))
    };
    // The finding's `silenced_until` is only updated by the next evaluation.
    let described = |silence: Silence| {
        let covered = covered_by(&silence.matcher, name_of);
        (silence, covered)
    };
    let mut silences = Vec::from_iter(
        service
            .silences_of(&stored)
            .await?
            .into_iter()
            .map(described),
    );
    let now = service.store()?.status().await?.now;
    let timeline = timeline::entries(&stored, &history, &silences, now);
    silences.retain(|(silence, _)| silence.expires_at > now);

    let page = FindingPage {
        context: &context,
        stored: &stored,
        finding,
        history: &history,
        timeline,
        fields: diff::fields(&finding.fields),
        steps: &advice,
        silences,
        certificate: service.certificate_with(&finding.id).await?,
        successor: linked(&finding.replaced_by).await?,
        cause,
        effects,
    };
    context.page(
        &format!("{}: {}", show::kind(&finding.kind), finding.title()),
        &page,
    )
}

fn effects_query(stored: &StoredFinding) -> Query {
    Query::default()
        .with("caused_by", stored.finding.id.as_str())
        .with("status", stored.status.into())
}

/// The acknowledgements since the finding last had none, newest first.
fn acknowledgements(history: &[StoredEvent]) -> impl Iterator<Item = &StoredEvent> {
    let ends_them = |event: &&StoredEvent| {
        ["unacknowledged", "worsened", "opened"].contains(&event.event.as_str())
    };
    history
        .iter()
        .rev()
        .take_while(move |event| !ends_them(event))
        .filter(|event| event.event == "acknowledged")
}

impl FindingPage<'_> {
    fn chain(&self) -> Option<&Chain> {
        let chains = &self.certificate.as_ref()?.chains;
        chains
            .iter()
            .find(|chain| Some(&chain.domain) == self.finding.domain.as_ref())
    }

    fn filter_url(&self, name: &str, value: &str) -> String {
        Query::default().with(name, value).url("/findings")
    }

    fn ignore_rule(&self) -> String {
        format!("[[ignore]]\nid = \"{}\"\nreason = \"WHY\"", self.finding.id)
    }

    fn effects_url(&self) -> String {
        effects_query(self.stored).url("/findings")
    }

    /// Whether the latest reads still show the difference that the finding has.
    fn is_current(&self) -> bool {
        self.stored.status != Status::Resolved && self.stored.resolving.is_none()
    }

    /// The acknowledgement in force, or the one that it took over from.
    fn acknowledgement(&self, steps_back: usize) -> Option<&StoredEvent> {
        acknowledgements(self.history).nth(steps_back)
    }
}

pub async fn undo_file(
    service: ScopedService,
    Id(id): Id,
    _: Params<NoParams>,
) -> Result<Json<UndoFile>, Problem> {
    service.undo_file(&id).await.map(Json)
}

/// Asks before it replaces an acknowledgement that was made after the form was shown.
pub async fn acknowledge(
    context: PageContext,
    Id(id): Id,
    Form(mut new): Form<Acknowledgement>,
) -> Page {
    new.replace.get_or_insert(false);
    let refusal = match context.service.acknowledge(&id, &new).await {
        Ok(updated) => {
            return Ok(redirect_to_finding(&updated.advised.stored.finding).into_response());
        }
        Err(refusal) => refusal,
    };
    let FindingWithHistory {
        advised: AdvisedFinding { stored, .. },
        history,
    } = context.service.finding(&id).await?;
    let is_taken = refusal.status == StatusCode::CONFLICT && stored.status == Status::Open;
    let acknowledgement = history
        .iter()
        .rfind(|event| event.event == "acknowledged")
        .filter(|_| is_taken)
        .ok_or(refusal)?;
    let page = TakeOver {
        finding: &stored.finding,
        acknowledgement,
        comment: new.comment.as_deref().unwrap_or_default(),
    };
    context.page_with(StatusCode::CONFLICT, "Already acknowledged", &page)
}

pub async fn unacknowledge(service: ScopedService, Id(id): Id) -> Result<Redirect, Problem> {
    let updated = service.unacknowledge(&id).await?;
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
    service: ScopedService,
    Id(id): Id,
    Form(SilenceForm {
        scope,
        duration,
        comment,
    }): Form<SilenceForm>,
) -> Result<Redirect, Problem> {
    let finding = service.stored_finding(&id).await?.finding;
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
    service.add_silence(&new, Duplicates::Merge).await?;
    Ok(redirect_to_finding(&finding))
}

fn redirect_to_finding(finding: &Finding) -> Redirect {
    Redirect::to(&format!("/findings/{}", finding.id))
}

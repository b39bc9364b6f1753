use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use utoipa::ToSchema;
use zonedrift_model::{Matcher, Silence};

use super::access::Caller;
use super::extract::{Body, Id, NoParams, Params, object};
use super::list::List;
use super::{Answer, Problem, Shared};
use crate::config::Period;

/// What should stay quiet for longer belongs in an ignore rule, where it is reviewed.
const LONGEST: SignedDuration = SignedDuration::from_hours(366 * 24);

/// It needs either `duration` or `expires_at`, at most a year ahead.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"matcher": {"zone": "example.com"}, "comment": "Moving mail", "duration": "2h"})))]
pub struct NewSilence {
    #[serde(deserialize_with = "object")]
    pub matcher: Matcher,
    #[schema(min_length = 1)]
    pub comment: String,
    /// Such as `2h` or `7d`.
    #[schema(value_type = Option<String>)]
    pub duration: Option<Period>,
    pub expires_at: Option<Timestamp>,
}

/// List the silences in force, the newest first
#[utoipa::path(get, path = "/silences", tag = "alerts", responses((status = OK, body = List<Silence>)))]
pub async fn list(State(api): State<Shared>, _: Params<NoParams>) -> Answer<List<Silence>> {
    api.list_whole(api.store()?.silences()).await
}

/// Silence the findings that match
///
/// They are still detected and listed. One that is open when the silence ends is alerted then.
#[utoipa::path(post, path = "/silences", tag = "alerts", request_body = NewSilence, responses((status = CREATED, body = Silence)))]
pub async fn create(
    State(api): State<Shared>,
    Extension(caller): Extension<Caller>,
    _: Params<NoParams>,
    Body(new): Body<NewSilence>,
) -> Result<(StatusCode, Json<Silence>), Problem> {
    let store = api.store()?;
    let expires_at = new.checked_end(store.status().await?.now)?;
    let silence = store
        .add_silence(&new.matcher, new.comment.trim(), expires_at, &caller.name)
        .await?;
    Ok((StatusCode::CREATED, Json(silence)))
}

/// End a silence now
#[utoipa::path(delete, path = "/silences/{id}", tag = "alerts", params(("id" = i64, Path)), responses((status = NO_CONTENT)))]
pub async fn end(
    State(api): State<Shared>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    _: Params<NoParams>,
) -> Result<StatusCode, Problem> {
    let id = id
        .parse()
        .map_err(|_| Problem::bad("id", "is not a number"))?;
    let ended = api.store()?.end_silence(id, &caller.name).await?;
    ended
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| Problem::not_found("No silence with this id is in force."))
}

impl NewSilence {
    fn checked_end(&self, now: Timestamp) -> Result<Timestamp, Problem> {
        if self.matcher.is_unset() {
            return Err(Problem::bad(
                "matcher",
                "is empty, and would silence everything",
            ));
        }
        if self.comment.trim().is_empty() {
            return Err(Problem::bad("comment", "is empty; say why"));
        }
        let (parameter, length) = match (self.duration, self.expires_at) {
            (Some(duration), None) => ("duration", duration.into()),
            (None, Some(end)) => ("expires_at", now.duration_until(end)),
            _ => return Err(Problem::bad("duration", "give either this or `expires_at`")),
        };
        if length.is_positive() && length <= LONGEST {
            Ok(now + length)
        } else {
            Err(Problem::bad(
                parameter,
                "must end in the future, and within a year",
            ))
        }
    }
}

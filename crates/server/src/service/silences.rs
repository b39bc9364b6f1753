//! Silences, which keep findings from being alerted.

use axum::http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use utoipa::ToSchema;
use zonedrift_config::{Access, Period};
use zonedrift_model::{AnyOf, Matcher, Silence};
use zonedrift_store::{Duplicates, StoredFinding};

use super::{List, Problem, ScopedService};

/// Anything longer belongs in an ignore rule in the config, where it gets reviewed.
const MAX_DURATION: SignedDuration = SignedDuration::from_hours(366 * 24);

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

impl ScopedService {
    /// Lists the active silences that are within the caller's labels, newest first.
    pub async fn silences(&self) -> Result<List<Silence>, Problem> {
        self.list_unpaged(self.own_silences(None)).await
    }

    /// The silences that have covered a finding since it was first seen, whoever made them.
    pub async fn silences_of(&self, stored: &StoredFinding) -> Result<Vec<Silence>, Problem> {
        let mut silences = self.store()?.silences(Some(stored.first_seen)).await?;
        silences.retain(|silence| {
            silence.matcher.matches(&stored.finding)
                && stored
                    .resolved_at
                    .is_none_or(|end| silence.created_at < end)
        });
        Ok(silences)
    }

    pub fn may_end(&self, silence: &Silence) -> bool {
        self.caller.access == Access::Write && silence.matcher.is_within(self.labels())
    }

    pub async fn add_silence(
        &self,
        new: &NewSilence,
        duplicates: Duplicates,
    ) -> Result<Silence, Problem> {
        let store = self.store()?;
        let expires_at = new.validated_expiry(store.status().await?.now)?;
        let matcher = self.limited(new.matcher.clone())?;
        Ok(store
            .add_silence(
                &matcher,
                new.comment.trim(),
                expires_at,
                &self.caller.name,
                duplicates,
            )
            .await?)
    }

    /// Returns whether the silence was still in force.
    pub async fn end_silence(&self, id: &str) -> Result<bool, Problem> {
        let id = id
            .parse()
            .map_err(|_| Problem::bad("id", "is not a number"))?;
        let known = self.own_silences(Some(Timestamp::UNIX_EPOCH)).await?;
        if !known.iter().any(|silence| silence.id == id) {
            return Err(not_in_force());
        }
        Ok(self.store()?.end_silence(id, &self.caller.name).await?)
    }

    async fn own_silences(&self, since: Option<Timestamp>) -> Result<Vec<Silence>, Problem> {
        let mut silences = self.store()?.silences(since).await?;
        silences.retain(|silence| silence.matcher.is_within(self.labels()));
        Ok(silences)
    }

    /// Adds the caller's labels, so that a silence of a shared zone leaves the other teams' alerts on.
    fn limited(&self, mut matcher: Matcher) -> Result<Matcher, Problem> {
        for (key, values) in &self.labels().0 {
            matcher
                .labels
                .entry(key.clone())
                .or_insert_with(|| AnyOf(values.iter().cloned().collect()));
        }
        if !matcher.is_within(self.labels()) {
            let detail = format!(
                "This token may only silence findings with {}.",
                self.labels()
            );
            return Err(Problem::new(StatusCode::FORBIDDEN, detail));
        }
        Ok(matcher)
    }
}

pub fn not_in_force() -> Problem {
    Problem::not_found("No silence with this id is in force.")
}

impl NewSilence {
    fn validated_expiry(&self, now: Timestamp) -> Result<Timestamp, Problem> {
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
        if length.is_positive() && length <= MAX_DURATION {
            Ok(now + length)
        } else {
            Err(Problem::bad(
                parameter,
                "must end in the future, and within a year",
            ))
        }
    }
}

/// Accepts only a JSON object. By default serde would also fill a struct from an array.
fn object<'de, D: Deserializer<'de>, T: DeserializeOwned>(input: D) -> Result<T, D::Error> {
    let fields = Value::Object(Deserialize::deserialize(input)?);
    serde_path_to_error::deserialize(fields).map_err(D::Error::custom)
}

//! Silences, which keep findings from being alerted.

use jiff::{SignedDuration, Timestamp};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use utoipa::ToSchema;
use zonedrift_config::Period;
use zonedrift_model::{Matcher, Silence};

use super::{Caller, List, Problem, Service};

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

impl Service {
    /// Lists the active silences, newest first.
    pub async fn silences(&self) -> Result<List<Silence>, Problem> {
        self.list_unpaged(self.store()?.silences()).await
    }

    pub async fn add_silence(&self, new: &NewSilence, caller: &Caller) -> Result<Silence, Problem> {
        let store = self.store()?;
        let expires_at = new.validated_expiry(store.status().await?.now)?;
        Ok(store
            .add_silence(&new.matcher, new.comment.trim(), expires_at, &caller.name)
            .await?)
    }

    pub async fn end_silence(&self, id: &str, caller: &Caller) -> Result<(), Problem> {
        let id = id
            .parse()
            .map_err(|_| Problem::bad("id", "is not a number"))?;
        if self.store()?.end_silence(id, &caller.name).await? {
            Ok(())
        } else {
            Err(Problem::not_found("No silence with this id is in force."))
        }
    }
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

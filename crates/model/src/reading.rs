//! Found, gone or unreadable: the three results of asking a source for something.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Content;

/// What a source said about one thing. It is not an `Option`, since absence needs proof.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading<T = Content, Cause = String> {
    Found(T),
    /// The service itself said "not found", to credentials of the right account. For a state: a
    /// pattern matched it, and it is now absent or has no content.
    Gone,
    /// Anything else. The cause says why, and what to do.
    Unreadable(Cause),
}

impl<T, Cause> Reading<T, Cause> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Gone | Self::Unreadable(_) => None,
        }
    }

    /// Goes on from what was found, as from a zone's listing to one record in it.
    pub fn and_then<U>(self, next: impl FnOnce(T) -> Reading<U, Cause>) -> Reading<U, Cause> {
        match self {
            Self::Found(value) => next(value),
            Self::Gone => Reading::Gone,
            Self::Unreadable(cause) => Reading::Unreadable(cause),
        }
    }

    pub fn presence(&self) -> Presence {
        match self {
            Self::Found(_) => Presence::Found,
            Self::Gone => Presence::Gone,
            Self::Unreadable(_) => Presence::Unknown,
        }
    }
}

/// Whether the cloud has it.
// The variant of a `Reading`, as the API spells it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Presence {
    Found,
    Gone,
    Unknown,
}

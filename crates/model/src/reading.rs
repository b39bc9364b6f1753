//! Found, gone or unreadable: the three results of asking a source for something.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Content;

/// The result of reading one thing. Unlike `Option`, it separates "deleted" from "could not be
/// read".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading<T = Content, Cause = String> {
    Found(T),
    /// The service returned "not found" to credentials for the right account. For a state: a
    /// pattern matched it, but it is now absent or empty.
    Gone,
    /// Any other failure. The cause says what went wrong and how to fix it.
    Unreadable(Cause),
}

impl<T, Cause> Reading<T, Cause> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Gone | Self::Unreadable(_) => None,
        }
    }

    /// Chains a lookup onto a found value, such as one record in a zone's listing.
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

/// Whether it exists in the cloud.
// The variants of `Reading`, under the names that the API uses.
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

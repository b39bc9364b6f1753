//! What there is, right or wrong, for people to browse. All of it is public JSON.

mod certificates;
mod verdict;
mod zones;

use std::collections::BTreeMap;

pub use certificates::{CertificateOverview, Chain, Health, Link, Method};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
pub use verdict::{RecordFacts, Verdict};
pub use zones::{Presence, RecordOverview, ZoneOverview};

use crate::estate::Owner;

/// A resource that declares something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Declarer {
    pub state: String,
    pub address: String,
}

impl From<Owner<'_>> for Declarer {
    fn from(owner: Owner<'_>) -> Self {
        Self {
            state: owner.state.to_owned(),
            address: owner.resource.address.to_string(),
        }
    }
}

/// What is not compared, although that is no error.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Unchecked {
    /// How many DNS and certificate resources the states have of each type that is not read.
    pub unwatched: BTreeMap<String, usize>,
    pub notes: Vec<String>,
}

//! Summaries of all zones, records and certificates, with or without findings. This is public JSON.

mod certificates;
mod verdict;
mod zones;

pub use verdict::{RecordFacts, Verdict};
use zonedrift_model::overview::Declarer;
pub use zones::RecordOverview;

use crate::estate::Owner;

impl From<Owner<'_>> for Declarer {
    fn from(owner: Owner<'_>) -> Self {
        Self {
            state: owner.state.to_owned(),
            address: owner.resource.address.to_string(),
        }
    }
}

//! A [`World`] holds states and clouds, both described by [`Resource`]s, and gives an [`Outcome`].
//! A [`Watch`] follows one over time.

mod outcome;
mod resources;
mod watch;
mod world;

use proptest::test_runner::{Config as ProptestConfig, RngSeed};

pub use outcome::*;
pub use resources::*;
pub use watch::*;
pub use world::*;
use zonedrift_model::{DnsName, Matcher};

pub fn name(text: &str) -> DnsName {
    text.parse().expect("a valid name")
}

pub fn matcher(keys: serde_json::Value) -> Matcher {
    serde_json::from_value(keys).expect("a valid matcher")
}

/// Property tests try the same cases in every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

//! A [`World`] holds states and clouds, both described by [`Resource`]s, and gives an [`Outcome`].

mod outcome;
mod resources;
mod world;

pub use outcome::*;
pub use resources::*;
pub use world::*;
use zonedrift_model::DnsName;

pub fn name(text: &str) -> DnsName {
    text.parse().expect("a valid name")
}

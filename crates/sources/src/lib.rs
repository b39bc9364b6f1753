//! Everything that talks to a cloud or a state backend, one module to a service. All of it only reads.

pub mod aws;
mod budget;
mod clouds;
mod failure;
pub mod google;
pub mod live_dns;
mod pacer;
pub mod state;

pub use budget::{Budget, Gate, LocalGate, Rate};
pub use clouds::Clouds;

//! Loopback stand-ins for the services that zonedrift talks to, for tests, benchmarks and the demo.
//!
//! [`FakeCloud`] serves an [`Estate`] over the real wire protocols, so the real SDKs are its
//! clients, and misbehaves as its [`Faults`] say. It shares no types with the code that it tests.
//! Whatever it does not implement is answered with an error. [`FakeDns`] stands in for public DNS.

mod aws;
mod catalog;
mod cloud;
mod dns;
mod estate;
mod failure;
mod faults;
mod google;
mod paging;
mod record_id;
mod request;
mod server;
mod service;
mod slack;
mod times;
mod token_bucket;

pub use dns::{DnsFault, FakeDns};
pub use estate::Estate;
pub use faults::{Faults, SlackFault};
pub use server::FakeCloud;
pub use service::Service;
pub use times::with_times;

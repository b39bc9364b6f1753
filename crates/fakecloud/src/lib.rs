//! Loopback stand-ins for the services that zonedrift talks to, for tests, benchmarks and the demo.
//!
//! [`FakeCloud`] serves an [`Estate`] over the real wire protocols, so the real SDKs are its
//! clients, and misbehaves as its [`Faults`] say. It shares no types with the code that it tests.
//! Whatever it does not implement is answered with an error. [`FakeDns`] stands in for public DNS.

mod alertmanager;
mod aws;
mod azure;
mod catalog;
mod cloud;
mod cloudflare;
mod dns;
mod estate;
mod failure;
mod faults;
mod google;
mod pagerduty;
mod paging;
mod queues;
mod record_id;
mod request;
mod server;
mod service;
mod slack;
mod times;
mod token_bucket;
mod traffic;
mod webhook;

pub use aws::Role;
pub use dns::{DnsFault, FakeDns};
pub use estate::Estate;
pub use faults::{Faults, ReceiverFault, SlackFault};
pub use pagerduty::{Incident, ROUTING_KEY};
pub use server::FakeCloud;
pub use service::Service;
pub use slack::web_api::{BOT_TOKEN, BotMessage};
pub use times::with_times;
pub use traffic::LoggedRequest;
pub use webhook::Delivery;

//! End-to-end tests of the built binary, against loopback clouds and real Postgres servers.
//!
//! They are one test binary because each further one would be linked anew. Start at
//! [`support::World`].

mod accounts;
mod alerts;
mod api;
mod backends;
mod bad_input;
mod conformance;
mod demo;
mod destinations;
mod docs;
mod embedded_postgres;
mod external_postgres;
mod lifecycle;
mod operations;
mod reading;
mod reports;
mod resolve;
mod secrets;
mod support;

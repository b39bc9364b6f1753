//! End-to-end tests of the built binary, against loopback clouds and real Postgres servers.
//!
//! They are one test binary because each further one would be linked anew. Start at
//! [`support::World`].

mod accounts;
mod advice;
mod alerts;
mod api;
mod architecture;
mod attribution;
mod backends;
mod bad_input;
mod certificates;
mod check;
mod config;
mod confirming;
mod conformance;
mod dashboard;
mod database_faults;
mod demo;
mod destinations;
mod docs;
mod driftctl;
mod embedded_postgres;
mod explain;
mod external_postgres;
mod faults;
mod folders;
mod ignoring;
mod impact;
mod lifecycle;
mod operations;
mod patterns;
mod policies;
mod reading;
mod reconcile;
mod reloading;
mod replicas;
mod reports;
mod resolve;
mod secrets;
mod signing_in;
mod stalls;
mod support;
mod unreadable_states;
mod upgrades;

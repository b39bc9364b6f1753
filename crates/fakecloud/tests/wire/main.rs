//! The fakes as their clients see them.

#![allow(
    clippy::unwrap_used,
    reason = "the helpers of a test binary are test code too"
)]

mod accounts;
mod acm;
mod client;
mod dns;
mod faults;
mod google;
mod log;
mod receivers;
mod route53;
mod s3;
mod slack;

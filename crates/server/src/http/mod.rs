//! The HTTP plumbing that the API and the dashboard share.

pub mod access;
pub mod extract;
pub mod listener;
pub mod origin;
pub mod wrong_tokens;

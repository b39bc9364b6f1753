//! State backends, one per file. They only read: none of them writes a state or acquires a lock.

mod azurerm;
mod backend;
mod body;
mod consul;
mod error;
mod gcs;
mod http;
mod kubernetes;
mod listing;
mod local;
mod location;
mod objects;
mod pattern;
mod pg;
mod registry;
mod s3;
mod settings;
mod stdin;
mod tfcloud;
mod unknown;
mod web;

pub use backend::{Access, Backend, DEFAULT_WORKSPACE, Fetched};
pub use body::Body;
pub use error::BackendError;
pub use location::{Location, StateSelection, scheme_of};
pub use settings::BackendSettings;
pub use tfcloud::notification::run_notices;

//! What only the configuration knows: `ignore_changes`, and where the state is kept.
//!
//! Nothing is evaluated, so only literal values are seen.

mod backend;
mod error;
mod field_path;
mod files;
mod hcl;
mod ignore_changes;
mod module;
mod outline;
mod tree;

pub use backend::{BackendBlock, read_backend};
pub use error::ConfigurationError;
pub use files::Files;
pub use ignore_changes::read_ignore_changes;

type Result<T> = std::result::Result<T, ConfigurationError>;

//! Reads what is only in the configuration: `ignore_changes` and the backend.
//!
//! Expressions are not evaluated, so only literal values are available.

mod backend;
mod backend_hash;
mod cli_config;
mod error;
mod field_path;
mod files;
mod folder;
mod hcl;
mod ignore_changes;
mod module;
mod moved;
mod outline;
mod terragrunt;
mod tree;

pub use backend::{BackendBlock, read_backend};
pub use cli_config::read_cli_token;
pub use error::ConfigurationError;
pub use files::Files;
pub use folder::detect_tool;
pub use ignore_changes::Configuration;
pub(crate) use module::Module;
pub use terragrunt::find_units;
pub(crate) use tree::Node;

type Result<T> = std::result::Result<T, ConfigurationError>;

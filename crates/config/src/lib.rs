//! The config file, variables and secrets, merged and checked. Flags arrive here as overrides.

mod api;
mod common;
mod daemon;
mod destinations;
mod document;
mod file;
mod from_list;
mod ignores;
mod inputs;
mod overrides;
mod providers;
mod reconcile;
mod states;
mod values;

pub use api::{ApiConfig, Token};
pub use common::Config;
pub use daemon::{Database, HostSettings, WatchSettings};
pub use destinations::{ChannelConfig, Destination, destinations};
pub use document::Document;
pub use file::{Access, File, schema};
pub use inputs::{Inputs, read_text};
pub use overrides::{BackendDefaults, ConfigOverrides, HostOverrides, WatchOverrides};
pub use providers::account_of_role;
pub use reconcile::ReconcileSettings;
pub use states::{StateEntry, StateLocation, given_locations};
pub use values::{LogFormat, LogLevel, Period, Resolver, check_name};
pub use zonedrift_sources::config::variable;

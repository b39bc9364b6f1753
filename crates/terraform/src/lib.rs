//! Parses Terraform and OpenTofu states, configurations and plans into model types.
//!
//! A state holds secrets, so only the compared attributes of its supported resources leave this
//! crate, and no error quotes a value.

mod accounts;
mod address;
mod attributes;
mod collect;
mod configuration;
mod encryption;
mod error;
mod formats;
mod instance;
mod json;
mod plan;
mod resources;
mod unrecorded;

use std::io::Read;

pub use configuration::{
    BackendBlock, Configuration, ConfigurationError, Files, detect_tool, find_units, read_backend,
    read_cli_token,
};
use encoding_rs_io::DecodeReaderBytesBuilder;
pub use encryption::Decryptor;
pub use error::StateError;
pub use plan::{PlanError, read_plans};
use zonedrift_model::State;

/// Reads a state as a stream: memory grows with its supported resources, not with its size.
///
/// An encrypted state needs a [`Decryptor`].
pub fn read_state(bytes: impl Read) -> Result<State, StateError> {
    Decryptor::new(None).read_state(bytes)
}

/// Windows tools put a byte order mark in front of what they save, and PowerShell saves UTF-16.
fn as_utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

//! Terraform and OpenTofu state into model types.
//!
//! A state holds secrets, so only the compared attributes of supported resources leave this crate,
//! and no error quotes a value.

mod accounts;
mod address;
mod attributes;
mod collect;
mod document;
mod error;
mod resources;

use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
pub use error::StateError;
use zonedrift_model::State;

/// The types that are read from a state. Every other is skipped.
pub fn supported_types() -> impl Iterator<Item = &'static str> {
    resources::SUPPORTED.iter().map(|(name, _)| *name)
}

/// Reads a state as a stream: memory grows with its supported resources, not with its size.
pub fn read_state(bytes: impl Read) -> Result<State, StateError> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    document::read(BufReader::with_capacity(64 * 1024, text))
}

//! The JSON that OpenTofu wraps around an encrypted state.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::key_params::KeyParams;
use crate::StateError;

/// Limits the work per state, since each passphrase entry costs a key derivation.
const MAX_PASSPHRASES: usize = 8;
const OTHER_KEY_PROVIDERS: [&str; 5] = ["aws_kms", "azure_vault", "external", "gcp_kms", "openbao"];
/// A multiple of 4, so that each chunk is valid base64 on its own.
const CHUNK_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Envelope {
    pub version: Option<String>,
    /// The parameters that each key provider needs to derive its key again.
    pub meta: Value,
    /// The ciphertext as a raw JSON string of base64, including its quotes.
    pub data: Vec<u8>,
}

impl Envelope {
    pub fn has_data(&self) -> bool {
        !self.data.is_empty()
    }

    /// The parameters of each passphrase entry; having none is an error. Entries are recognized by
    /// their fields, since `encrypted_metadata_alias` can rename them.
    pub(super) fn key_params(&self) -> Result<Vec<KeyParams>, StateError> {
        let entries = self.meta.as_object().into_iter().flatten();
        let all_params: Vec<_> = entries
            .filter_map(|(_, entry)| KeyParams::parse(entry))
            .collect();
        let unsupported = match (self.version.as_deref(), all_params.len()) {
            (Some("v0"), 1..=MAX_PASSPHRASES) => return Ok(all_params),
            (Some("v0"), 0) => self.describe_key_provider(),
            (Some("v0"), _) => format!("more than {MAX_PASSPHRASES} passphrases"),
            _ => "an `encryption_version` that this zonedrift does not know".to_owned(),
        };
        Err(StateError::UnsupportedEncryption(unsupported))
    }

    fn describe_key_provider(&self) -> String {
        let names = self
            .meta
            .as_object()
            .into_iter()
            .flat_map(|entries| entries.keys());
        let mut kinds = names.filter_map(|name| name.split('.').nth(1));
        match kinds.find(|kind| OTHER_KEY_PROVIDERS.contains(kind)) {
            Some(kind) => format!("the `{kind}` key provider, not a passphrase"),
            None => "a key provider other than a passphrase".to_owned(),
        }
    }

    /// Decodes the base64 in place, since it is as large as the state.
    pub(super) fn into_ciphertext(self) -> Result<Vec<u8>, StateError> {
        let mut data = self.data;
        // Some JSON writers spell `/` as `\/`.
        data.retain(|byte| !matches!(byte, b'"' | b'\\'));
        let mut length = 0;
        for start in (0..data.len()).step_by(CHUNK_BYTES) {
            let chunk = &data[start..data.len().min(start + CHUNK_BYTES)];
            let bytes = BASE64_STANDARD
                .decode(chunk)
                .map_err(|_| StateError::DamagedCiphertext)?;
            data[length..length + bytes.len()].copy_from_slice(&bytes);
            length += bytes.len();
        }
        data.truncate(length);
        data.shrink_to_fit();
        Ok(data)
    }
}

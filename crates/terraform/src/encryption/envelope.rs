//! The JSON that OpenTofu wraps around an encrypted state.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::recipe::Recipe;
use crate::StateError;

/// Each costs a derivation.
const MAX_RECIPES: usize = 8;
const OTHER_KEY_PROVIDERS: [&str; 5] = ["aws_kms", "azure_vault", "external", "gcp_kms", "openbao"];
/// A multiple of 4, so that each chunk is base64 by itself.
const CHUNK_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Envelope {
    pub version: Option<String>,
    /// What each key provider needs to make its key again.
    pub meta: Value,
    /// A JSON string of base64, as it is spelled.
    pub data: Vec<u8>,
}

impl Envelope {
    pub fn has_data(&self) -> bool {
        !self.data.is_empty()
    }

    /// At least one. They are found by shape, since `encrypted_metadata_alias` renames an entry.
    pub(super) fn recipes(&self) -> Result<Vec<Recipe>, StateError> {
        let entries = self.meta.as_object().into_iter().flatten();
        let recipes: Vec<_> = entries
            .filter_map(|(_, entry)| Recipe::parse(entry))
            .collect();
        let unsupported = match (self.version.as_deref(), recipes.len()) {
            (Some("v0"), 1..=MAX_RECIPES) => return Ok(recipes),
            (Some("v0"), 0) => self.describe_key_provider(),
            (Some("v0"), _) => format!("more than {MAX_RECIPES} passphrases"),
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

    /// Decodes the data over itself, since it is as large as the state.
    pub(super) fn into_sealed(self) -> Result<Vec<u8>, StateError> {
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

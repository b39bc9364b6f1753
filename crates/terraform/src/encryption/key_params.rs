//! Derives a key from a passphrase, as OpenTofu's `pbkdf2` key provider does.

use std::num::NonZeroU32;

use aws_lc_rs::aead::{AES_128_GCM, AES_192_GCM, AES_256_GCM, LessSafeKey, UnboundKey};
use aws_lc_rs::pbkdf2::{self, PBKDF2_HMAC_SHA256, PBKDF2_HMAC_SHA512};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::zeroize::Zeroizing;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use crate::StateError;

/// A few seconds of work. OpenTofu's default is 600,000.
const MAX_ITERATIONS: u32 = 10_000_000;
/// Parameters are kept in the key cache, so their size is limited too.
const MAX_SALT_BYTES: usize = 1024;

#[derive(Clone, PartialEq, Deserialize)]
pub struct KeyParams {
    /// In base64.
    salt: String,
    iterations: u64,
    hash_function: String,
    key_length: u64,
}

impl KeyParams {
    /// `None` for the entry of another key provider.
    pub fn parse(entry: &Value) -> Option<Self> {
        serde_json::from_slice(&BASE64_STANDARD.decode(entry.as_str()?).ok()?).ok()
    }

    pub fn derive(&self, passphrase: &SecretString) -> Result<LessSafeKey, StateError> {
        let unsupported = |what: &str| StateError::UnsupportedEncryption(what.to_owned());
        let hash = match self.hash_function.as_str() {
            "sha256" => PBKDF2_HMAC_SHA256,
            "sha512" => PBKDF2_HMAC_SHA512,
            _ => return Err(unsupported("a hash function other than sha256 and sha512")),
        };
        let cipher = match self.key_length {
            16 => &AES_128_GCM,
            24 => &AES_192_GCM,
            32 => &AES_256_GCM,
            _ => return Err(unsupported("a key that is not 16, 24 or 32 bytes long")),
        };
        let iterations = u32::try_from(self.iterations)
            .ok()
            .and_then(NonZeroU32::new)
            .filter(|iterations| iterations.get() <= MAX_ITERATIONS)
            .ok_or_else(|| unsupported(&format!("`iterations` outside 1 to {MAX_ITERATIONS}")))?;
        let salt = BASE64_STANDARD
            .decode(&self.salt)
            .ok()
            .filter(|salt| salt.len() <= MAX_SALT_BYTES)
            .ok_or_else(|| unsupported("a salt that is malformed or too long"))?;

        let mut key = Zeroizing::new(vec![0; cipher.key_len()]);
        pbkdf2::derive(
            hash,
            iterations,
            &salt,
            passphrase.expose_secret().as_bytes(),
            &mut key,
        );
        let key =
            UnboundKey::new(cipher, &key).map_err(|_| unsupported("a key that AES refuses"))?;
        Ok(LessSafeKey::new(key))
    }
}

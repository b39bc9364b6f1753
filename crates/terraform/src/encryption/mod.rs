//! OpenTofu's state encryption, where the key comes from a passphrase.

mod envelope;
mod key_params;

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aws_lc_rs::aead::{Aad, LessSafeKey, NONCE_LEN, Nonce};
pub use envelope::Envelope;
use secrecy::SecretString;
use zonedrift_model::{Provider, State};

use self::key_params::KeyParams;
use crate::StateError;
use crate::formats::{self, Contents};

const MAX_CACHED_KEYS: usize = 1024;
const TAG_LEN: usize = 16;

/// Least recently used first.
type Keys = VecDeque<(KeyParams, Arc<LessSafeKey>)>;

/// Reads states that may be encrypted.
///
/// Key derivation is slow by design, and a state keeps its salt until it is next written. Share one
/// `Decryptor` across reads so that its key cache is used.
pub struct Decryptor {
    passphrase: Option<SecretString>,
    keys: Mutex<Keys>,
    providers_off: Vec<Provider>,
}

impl Decryptor {
    pub fn new(passphrase: Option<SecretString>) -> Self {
        Self {
            passphrase,
            keys: Mutex::default(),
            providers_off: Vec::new(),
        }
    }

    /// Makes it count the resources of these providers, and not read them.
    pub fn with_providers_off(self, providers_off: Vec<Provider>) -> Self {
        Self {
            providers_off,
            ..self
        }
    }

    /// Like [`read_state`](crate::read_state), but an encrypted state is held in memory, since it
    /// cannot be authenticated until its last byte is read.
    pub fn read_state(&self, bytes: impl Read) -> Result<State, StateError> {
        let plaintext = match formats::read(bytes, &self.providers_off)? {
            Contents::Plain(state) => return Ok(state),
            Contents::Encrypted(envelope) => self.decrypt(envelope)?,
        };
        match formats::read(plaintext.as_slice(), &self.providers_off)? {
            Contents::Plain(state) => Ok(state),
            Contents::Encrypted(_) => Err(StateError::NotState("it is encrypted twice".into())),
        }
    }

    fn decrypt(&self, envelope: Envelope) -> Result<Vec<u8>, StateError> {
        let all_params = envelope.key_params()?;
        let passphrase = self.passphrase.as_ref().ok_or(StateError::Encrypted)?;
        let mut ciphertext = envelope.into_ciphertext()?;
        if ciphertext.len() < NONCE_LEN + TAG_LEN {
            return Err(StateError::DamagedCiphertext);
        }
        let mut all_params = all_params.into_iter().peekable();
        while let Some(key_params) = all_params.next() {
            // Decryption overwrites its input even when it fails, so every attempt but the last
            // needs a copy.
            let attempt = if all_params.peek().is_some() {
                ciphertext.clone()
            } else {
                std::mem::take(&mut ciphertext)
            };
            if let Some(plaintext) = open(&*self.key(key_params, passphrase)?, attempt) {
                return Ok(plaintext);
            }
        }
        Err(StateError::WrongPassphrase)
    }

    fn key(
        &self,
        key_params: KeyParams,
        passphrase: &SecretString,
    ) -> Result<Arc<LessSafeKey>, StateError> {
        let cached = self
            .keys()
            .iter()
            .find(|(known, _)| *known == key_params)
            .cloned();
        // Derive without holding the lock, so that one slow state does not stall the others.
        let key = match cached {
            Some((_, key)) => key,
            None => Arc::new(key_params.derive(passphrase)?),
        };
        let mut keys = self.keys();
        keys.retain(|(known, _)| *known != key_params);
        if keys.len() == MAX_CACHED_KEYS {
            keys.pop_front();
        }
        keys.push_back((key_params, Arc::clone(&key)));
        Ok(key)
    }

    fn keys(&self) -> MutexGuard<'_, Keys> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Turns a nonce, a ciphertext and a tag into the plaintext, in place.
fn open(key: &LessSafeKey, mut ciphertext: Vec<u8>) -> Option<Vec<u8>> {
    let nonce = Nonce::assume_unique_for_key(*ciphertext.first_chunk()?);
    let length = key
        .open_within(nonce, Aad::empty(), &mut ciphertext, NONCE_LEN..)
        .ok()?
        .len();
    ciphertext.truncate(length);
    Some(ciphertext)
}

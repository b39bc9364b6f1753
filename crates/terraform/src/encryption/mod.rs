//! OpenTofu's state encryption, where the key comes from a passphrase.

mod envelope;
mod recipe;

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aws_lc_rs::aead::{Aad, LessSafeKey, NONCE_LEN, Nonce};
pub use envelope::Envelope;
use secrecy::SecretString;
use zonedrift_model::State;

use self::recipe::Recipe;
use crate::StateError;
use crate::formats::{self, Contents};

const MAX_CACHED_KEYS: usize = 1024;
const TAG_LEN: usize = 16;

/// Least recently used first.
type Keys = VecDeque<(Recipe, Arc<LessSafeKey>)>;

/// Reads states that may be encrypted.
///
/// Deriving a key is slow by design, and a state keeps its salt until it is next written, so one
/// of these should serve every read.
pub struct Decryptor {
    passphrase: Option<SecretString>,
    keys: Mutex<Keys>,
}

impl Decryptor {
    pub fn new(passphrase: Option<SecretString>) -> Self {
        Self {
            passphrase,
            keys: Mutex::default(),
        }
    }

    /// Like [`read_state`](crate::read_state), but an encrypted state is held in memory: none of it
    /// can be trusted before its last byte.
    pub fn read_state(&self, bytes: impl Read) -> Result<State, StateError> {
        let plaintext = match formats::read(bytes)? {
            Contents::Plain(state) => return Ok(state),
            Contents::Encrypted(envelope) => self.decrypt(envelope)?,
        };
        match formats::read(plaintext.as_slice())? {
            Contents::Plain(state) => Ok(state),
            Contents::Encrypted(_) => Err(StateError::NotState("it is encrypted twice".into())),
        }
    }

    fn decrypt(&self, envelope: Envelope) -> Result<Vec<u8>, StateError> {
        let recipes = envelope.recipes()?;
        let passphrase = self.passphrase.as_ref().ok_or(StateError::Encrypted)?;
        let mut sealed = envelope.into_sealed()?;
        if sealed.len() < NONCE_LEN + TAG_LEN {
            return Err(StateError::DamagedCiphertext);
        }
        let mut recipes = recipes.into_iter().peekable();
        while let Some(recipe) = recipes.next() {
            // A failed attempt destroys its input, so only the last can do without a copy.
            let attempt = if recipes.peek().is_some() {
                sealed.clone()
            } else {
                std::mem::take(&mut sealed)
            };
            if let Some(plaintext) = open(&*self.key(recipe, passphrase)?, attempt) {
                return Ok(plaintext);
            }
        }
        Err(StateError::WrongPassphrase)
    }

    fn key(
        &self,
        recipe: Recipe,
        passphrase: &SecretString,
    ) -> Result<Arc<LessSafeKey>, StateError> {
        let cached = self
            .keys()
            .iter()
            .find(|(known, _)| *known == recipe)
            .cloned();
        // The lock is not held meanwhile, so that one slow state does not stall the others.
        let key = match cached {
            Some((_, key)) => key,
            None => Arc::new(recipe.derive(passphrase)?),
        };
        let mut keys = self.keys();
        keys.retain(|(known, _)| *known != recipe);
        if keys.len() == MAX_CACHED_KEYS {
            keys.pop_front();
        }
        keys.push_back((recipe, Arc::clone(&key)));
        Ok(key)
    }

    fn keys(&self) -> MutexGuard<'_, Keys> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Turns a nonce, a ciphertext and a tag into the plaintext, in place.
fn open(key: &LessSafeKey, mut sealed: Vec<u8>) -> Option<Vec<u8>> {
    let nonce = Nonce::assume_unique_for_key(*sealed.first_chunk()?);
    let length = key
        .open_within(nonce, Aad::empty(), &mut sealed, NONCE_LEN..)
        .ok()?
        .len();
    sealed.truncate(length);
    Some(sealed)
}

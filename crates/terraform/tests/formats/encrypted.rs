//! OpenTofu's encryption.

use std::num::NonZeroU32;

use aws_lc_rs::aead::{AES_128_GCM, AES_192_GCM, AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2::{self, PBKDF2_HMAC_SHA256, PBKDF2_HMAC_SHA512};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use zonedrift_model::State;
use zonedrift_terraform::{Decryptor, StateError};

use crate::support::*;

/// Written by OpenTofu 1.11.
const FIXTURE: &str = include_str!("../../../../tests/fixtures/encrypted/terraform.tfstate");
const PASSPHRASE: &str = "correct-horse-battery-staple";

fn decrypt(passphrase: &str, text: impl ToString) -> Result<State, StateError> {
    Decryptor::new(Some(passphrase.into())).read_state(text.to_string().as_bytes())
}

/// An entry of `meta`.
fn entry(changes: Value) -> String {
    let salt = BASE64_STANDARD.encode("salt");
    let defaults =
        json!({ "salt": salt, "iterations": 1, "hash_function": "sha512", "key_length": 32 });
    BASE64_STANDARD.encode(merged(defaults, changes).to_string())
}

fn encrypt(plaintext: impl ToString, hash: &str, key_length: usize) -> Value {
    let algorithm = if hash == "sha256" {
        PBKDF2_HMAC_SHA256
    } else {
        PBKDF2_HMAC_SHA512
    };
    let mut key = vec![0; key_length];
    pbkdf2::derive(
        algorithm,
        NonZeroU32::MIN,
        b"salt",
        PASSPHRASE.as_bytes(),
        &mut key,
    );
    let mut ciphers = [&AES_128_GCM, &AES_192_GCM, &AES_256_GCM].into_iter();
    let key = ciphers
        .find_map(|cipher| UnboundKey::new(cipher, &key).ok())
        .expect("a key length");
    let nonce = [0xff; 12];
    let mut data = plaintext.to_string().into_bytes();
    LessSafeKey::new(key)
        .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut data)
        .expect("a short plaintext");
    json!({
        "meta": { "main": entry(json!({ "hash_function": hash, "key_length": key_length })) },
        "encrypted_data": BASE64_STANDARD.encode([&nonce[..], &data].concat()),
        "encryption_version": "v0",
    })
}

/// Long enough to be decoded in several chunks.
fn state() -> Value {
    v4(
        "aws_route53_record",
        json!({ "attributes": record(), "private": "x".repeat(200_000) }),
    )
}

#[test]
fn a_real_state_is_decrypted_again_with_the_same_key() {
    let decryptor = Decryptor::new(Some(PASSPHRASE.into()));
    let state = decryptor.read_state(FIXTURE.as_bytes()).unwrap();
    let types: Vec<_> = state
        .resources
        .iter()
        .map(|found| found.metadata.resource_type.as_str())
        .collect();
    assert_eq!(types, ["aws_route53_record", "aws_route53_zone"]);

    let utf16: Vec<u8> = format!("\u{feff}{FIXTURE}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let again = std::thread::spawn(move || decryptor.read_state(&utf16[..]));
    assert_eq!(again.join().unwrap().unwrap(), state);
}

#[test]
fn a_cached_key_serves_only_its_own_parameters() {
    let decryptor = Decryptor::new(Some(PASSPHRASE.into()));
    for hash in ["sha256", "sha512"] {
        for key_length in [16, 24, 32] {
            let text = encrypt(state(), hash, key_length).to_string();
            assert_eq!(
                decryptor.read_state(text.as_bytes()).unwrap(),
                read(state())
            );
        }
    }
}

#[test]
fn every_passphrase_entry_is_tried() {
    let mut envelope = encrypt(state(), "sha512", 32);
    envelope["meta"]["earlier"] = entry(json!({ "iterations": 2 })).into();
    envelope["meta"]["newer"] = entry(json!({ "iterations": 3 })).into();
    assert_eq!(decrypt(PASSPHRASE, envelope).unwrap(), read(state()));
}

#[test]
fn slashes_in_the_data_may_be_escaped() {
    let text = encrypt(state(), "sha512", 32)
        .to_string()
        .replace('/', "\\/");
    assert_eq!(decrypt(PASSPHRASE, text).unwrap(), read(state()));
}

#[test]
fn a_passphrase_is_not_needed_for_a_plain_state() {
    assert_eq!(decrypt(PASSPHRASE, state()).unwrap(), read(state()));
}

#[test]
fn a_missing_or_wrong_passphrase_is_named_as_the_cause() {
    assert!(
        error(FIXTURE)
            .to_string()
            .contains("set ZONEDRIFT_STATE_PASSPHRASE")
    );
    let wrong = decrypt("another", encrypt(state(), "sha512", 32));
    assert!(matches!(wrong, Err(StateError::WrongPassphrase)));
}

#[test]
fn what_cannot_be_decrypted_says_why() {
    let meta = |changes| json!({ "meta": { "main": entry(changes) } });
    let many: Value = (0..9)
        .map(|name| (name.to_string(), entry(json!({}))))
        .collect();
    for (changes, why) in [
        (
            json!({ "meta": { "key_provider.aws_kms.main": "e30=" } }),
            "`aws_kms` key provider",
        ),
        (
            json!({ "meta": {} }),
            "tofu state pull | zonedrift scan --from -",
        ),
        (json!({ "meta": many }), "more than 8 passphrases"),
        (
            json!({ "encryption_version": "v1" }),
            "`encryption_version`",
        ),
        (
            meta(json!({ "iterations": 4_000_000_000_u64 })),
            "`iterations`",
        ),
        (meta(json!({ "iterations": 0 })), "`iterations`"),
        (meta(json!({ "hash_function": "md5" })), "hash function"),
        (meta(json!({ "key_length": 1_u64 << 40 })), "16, 24 or 32"),
        (meta(json!({ "salt": "?" })), "salt"),
        (json!({ "encrypted_data": "AAAA" }), "damaged"),
        (json!({ "encrypted_data": "not base64" }), "damaged"),
        (encrypt("PK\u{3}\u{4}", "sha512", 32), "a plan"),
        (encrypt(FIXTURE, "sha512", 32), "twice"),
    ] {
        let envelope = merged(encrypt("{}", "sha512", 32), changes);
        let message = decrypt(PASSPHRASE, envelope).unwrap_err().to_string();
        assert!(message.contains(why), "{why}: {message}");
    }
}

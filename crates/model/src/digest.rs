use std::fmt::Write;

use sha2::{Digest, Sha256};

/// 64 bits of SHA-256 in hex. Finding ids are made with it, so it can never change.
pub fn digest(pieces: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for piece in pieces {
        // The length keeps ("ab", "c") apart from ("a", "bc").
        hasher.update((piece.len() as u64).to_be_bytes());
        hasher.update(piece);
    }
    hasher
        .finalize()
        .iter()
        .take(8)
        .fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
}

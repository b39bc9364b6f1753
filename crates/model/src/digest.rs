use std::fmt::Write;

use sha2::{Digest, Sha256};

/// The first 64 bits of a SHA-256 hash, in hex. Finding ids use it, so it must never change.
pub fn digest(pieces: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for piece in pieces {
        // The length prefix distinguishes ("ab", "c") from ("a", "bc").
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

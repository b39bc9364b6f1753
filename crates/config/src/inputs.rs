//! The files and variables that settings come from.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;
use zonedrift_model::digest;

const MAX_MIB: u64 = 4;

/// Remembers each file that was read, so that a daemon can tell when to reload.
#[derive(Default)]
pub struct Inputs(Mutex<BTreeMap<PathBuf, Option<(usize, String)>>>);

impl Inputs {
    pub fn read(&self, path: &Path) -> io::Result<String> {
        let text = read_text(path, MAX_MIB);
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.insert(path.to_owned(), fingerprint(&text));
        text
    }

    /// The total size in bytes of the files that were read.
    pub fn length(&self) -> usize {
        let files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.values().flatten().map(|(length, _)| length).sum()
    }

    /// Reads the files again and compares them. A file watch would miss Kubernetes replacing a
    /// symlink.
    pub fn have_changed(&self) -> bool {
        let files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A pipe cannot be read a second time.
        let mut rereadable = files
            .iter()
            .filter(|(path, _)| path.is_file() || !path.exists());
        rereadable.any(|(path, before)| fingerprint(&read_text(path, MAX_MIB)) != *before)
    }
}

/// The length and a digest.
fn fingerprint(text: &io::Result<String>) -> Option<(usize, String)> {
    text.as_ref()
        .ok()
        .map(|text| (text.len(), digest(&[text.as_bytes()])))
}

/// Reads a text file of up to `max_mib` MiB, with or without a byte order mark.
pub fn read_text(path: &Path, max_mib: u64) -> io::Result<String> {
    let file = std::fs::File::open(path)?;
    let decoder = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file);
    let mut bytes = Vec::new();
    if decoder.take((max_mib << 20) + 1).read_to_end(&mut bytes)? as u64 > max_mib << 20 {
        return Err(io::Error::other(format!("it is larger than {max_mib} MiB")));
    }
    let text = String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'));
    text.ok_or_else(|| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

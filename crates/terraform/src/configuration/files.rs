//! The files of a configuration, which the caller supplies.

use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use super::{ConfigurationError, Result};
use crate::as_utf8;

pub const MAX_FILE_MIB: u64 = 8;

/// Access to a configuration's files. A missing path must give [`io::ErrorKind::NotFound`].
pub trait Files {
    /// The names of the files in `folder`, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    /// The names of the subfolders of `folder`, excluding symlinks.
    fn folders(&self, folder: &Path) -> io::Result<Vec<String>>;

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;

    fn modified(&self, path: &Path) -> Option<SystemTime>;

    /// `TF_DATA_DIR`, if it is set.
    fn data_dir(&self) -> Option<String>;
}

pub fn read_text(files: &dyn Files, path: &Path) -> Result<String> {
    let file = files.open(path).map_err(|cause| ConfigurationError::Read {
        path: path.to_owned(),
        cause,
    })?;
    text_of(file, path)
}

pub fn text_of(file: impl Read, path: &Path) -> Result<String> {
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    let read = as_utf8(file).take(limit + 1).read_to_end(&mut bytes);
    read.map_err(|cause| ConfigurationError::Read {
        path: path.to_owned(),
        cause,
    })?;
    if bytes.len() as u64 > limit {
        return Err(ConfigurationError::TooLarge {
            path: path.to_owned(),
        });
    }
    // Decode lossily, so that a comment in another encoding does not make the file unreadable.
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
}

pub fn is_absent(error: &ConfigurationError) -> bool {
    match error {
        ConfigurationError::Read { cause, .. } => cause.kind() == io::ErrorKind::NotFound,
        ConfigurationError::Shared(error) => is_absent(error),
        _ => false,
    }
}

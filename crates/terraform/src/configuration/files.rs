//! The files of a configuration, which the caller supplies.

use std::io::{self, Read};
use std::path::Path;

use super::tree::{Node, Strings};
use super::{ConfigurationError, Result};
use crate::as_utf8;

pub const MAX_FILE_MIB: u64 = 8;

/// Where a configuration is read from. What is absent has to be [`io::ErrorKind::NotFound`].
pub trait Files {
    /// The names of the files in `folder`, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;
}

pub fn read_text(files: &dyn Files, path: &Path) -> Result<String> {
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    (files.open(path))
        .and_then(|file| as_utf8(file).take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| ConfigurationError::Read { path: path.to_owned(), cause })?;
    if bytes.len() as u64 > limit {
        return Err(ConfigurationError::TooLarge { path: path.to_owned() });
    }
    // A comment in another encoding is no reason to refuse a file.
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
}

/// A file that Terraform keeps under `.terraform`; `None` if it is absent or blank.
pub fn read_working_text(files: &dyn Files, root: &Path, name: &str) -> Result<Option<String>> {
    match read_text(files, &root.join(".terraform").join(name)) {
        Err(error) if is_absent(&error) => Ok(None),
        text => Ok(Some(text?.trim().to_owned()).filter(|text| !text.is_empty())),
    }
}

pub fn read_working_json(files: &dyn Files, root: &Path, name: &str) -> Result<Option<Node>> {
    let damaged =
        |_| ConfigurationError::DamagedWorkingFile { path: root.join(".terraform").join(name) };
    let text = read_working_text(files, root, name)?;
    text.map(|text| Node::from_json(&text, Strings::Literal).map_err(damaged)).transpose()
}

pub fn is_absent(error: &ConfigurationError) -> bool {
    matches!(error, ConfigurationError::Read { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
}

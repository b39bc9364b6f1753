//! Reads Terraform configuration files from the local file system.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use zonedrift_terraform::Files;

use crate::config::variable;

pub struct Disk;

impl Files for Disk {
    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        names_in(folder, |entry| entry.path().is_file())
    }

    fn folders(&self, folder: &Path) -> io::Result<Vec<String>> {
        names_in(folder, |entry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir())
        })
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(fs::File::open(path)?))
    }

    fn modified(&self, path: &Path) -> Option<SystemTime> {
        fs::metadata(path).and_then(|file| file.modified()).ok()
    }

    fn data_dir(&self) -> Option<String> {
        variable("TF_DATA_DIR")
    }
}

fn names_in(folder: &Path, is_wanted: impl Fn(&fs::DirEntry) -> bool) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    let wanted = entries.into_iter().filter(is_wanted);
    Ok(wanted
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect())
}

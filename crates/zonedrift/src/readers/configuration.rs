//! Terraform configuration on disk.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use zonedrift_model::{Content, Part, ReadResult, Reading, Target};
use zonedrift_terraform::{Files, read_ignore_changes};

pub struct Disk;

impl Files for Disk {
    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        let files = entries.iter().filter(|entry| entry.path().is_file());
        Ok(files.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(fs::File::open(path)?))
    }
}

pub async fn read(target: Target) -> ReadResult {
    let modules = target.wanted.into_iter().filter_map(|wanted| {
        let Part::Module(module) = &wanted.part else { return None };
        let reading = match read_ignore_changes(&Disk, Path::new(&module.root), &module.calls) {
            Ok(ignored) => Reading::Found(Content::IgnoreChanges(ignored)),
            Err(error) => Reading::Unreadable(error.to_string()),
        };
        Some((wanted.part, reading))
    });
    let snapshot = tokio::task::spawn_blocking(|| modules.collect()).await;
    snapshot.map_or_else(|_| ReadResult::Failed("the HCL reader failed".into()), ReadResult::Taken)
}

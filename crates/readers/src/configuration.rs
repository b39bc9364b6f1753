//! Reads a Terraform folder. It is parsed again only when one of its files has changed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use zonedrift_model::{
    Content, Memo, Outcome, Part, ReadResult, Reading, Snapshot, Target, digest,
};
use zonedrift_terraform::{Configuration, Files, detect_tool};

use zonedrift_sources::Disk;

/// File timestamps can be this coarse, so two writes this close together may have the same
/// timestamp.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

pub async fn read(target: Target, memo: Memo) -> Outcome {
    let reading = tokio::task::spawn_blocking(move || {
        let stamps = memo.paths.iter().map(|path| stamp(path));
        if memo.version.is_some() && memo.version == version(&target, stamps) {
            return Outcome::new(ReadResult::Unchanged, memo);
        }
        let files = RecordingDisk::default();
        let snapshot = parse(&files, &target);
        let (paths, stamps): (BTreeSet<_>, Vec<_>) = files.0.into_inner().into_iter().unzip();
        // An unchanged source counts as healthy, so one with an error is read in full each time.
        let version = version(&target, stamps.into_iter()).filter(|_| snapshot.error().is_none());
        Outcome::new(
            ReadResult::Taken(snapshot),
            Memo {
                version,
                paths,
                ..Memo::default()
            },
        )
    });
    let failed = |_| {
        Outcome::new(
            ReadResult::Failed("the HCL reader failed".into()),
            Memo::default(),
        )
    };
    reading.await.unwrap_or_else(failed)
}

/// Parses the folder once, since all parts of a target are in the same folder.
fn parse(files: &dyn Files, target: &Target) -> Snapshot {
    let mut configuration = None;
    let parts = target.wanted.iter().filter_map(|wanted| {
        let content = match &wanted.part {
            Part::Module(module) => match configuration
                .get_or_insert_with(|| Configuration::open(files, Path::new(&module.root)))
            {
                Ok(opened) => opened
                    .ignore_changes(&module.calls)
                    .map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            }
            .map(Content::IgnoreChanges),
            Part::Tool(root) => Ok(Content::Tool(detect_tool(files, Path::new(root)))),
            _ => return None,
        };
        Some((
            wanted.part.clone(),
            content.map_or_else(Reading::Unreadable, Reading::Found),
        ))
    });
    parts.collect()
}

/// A digest of the wanted parts, the files' stamps and this release. If it is unchanged, so is the
/// result.
fn version(target: &Target, stamps: impl Iterator<Item = Option<String>>) -> Option<String> {
    let stamps = stamps.collect::<Option<String>>()?;
    let wanted = serde_json::to_string(target).ok()?;
    Some(digest(
        &[env!("CARGO_PKG_VERSION"), &wanted, &stamps].map(str::as_bytes),
    ))
}

/// A value that changes with a file's content or a folder's entries. `None` if it was modified too
/// recently to tell.
fn stamp(path: &Path) -> Option<String> {
    let Ok(file) = std::fs::metadata(path) else {
        return Some("absent;".into());
    };
    let is_settled = file.modified().ok()?.elapsed().ok()? > TIMESTAMP_RESOLUTION;
    is_settled.then(|| {
        format!(
            "{} {} {}.{};",
            file.ino(),
            file.len(),
            file.ctime(),
            file.ctime_nsec()
        )
    })
}

/// Reads from disk, and records each path's stamp just before its first use.
#[derive(Default)]
struct RecordingDisk(RefCell<BTreeMap<PathBuf, Option<String>>>);

impl RecordingDisk {
    fn record<'p>(&self, path: &'p Path) -> &'p Path {
        self.0
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert_with(|| stamp(path));
        path
    }
}

impl Files for RecordingDisk {
    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        Disk.list(self.record(folder))
    }

    fn folders(&self, folder: &Path) -> io::Result<Vec<String>> {
        Disk.folders(self.record(folder))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Disk.open(self.record(path))
    }

    fn modified(&self, path: &Path) -> Option<SystemTime> {
        Disk.modified(self.record(path))
    }

    fn data_dir(&self) -> Option<String> {
        Disk.data_dir()
    }
}

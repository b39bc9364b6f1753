//! Local state files. A key is the path as written, so a state's name does not depend on the
//! working directory.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use nix::errno::Errno;
use tokio::fs;
use walkdir::{DirEntry, WalkDir};
use zonedrift_model::Lock;

use super::backend::{Backend, BackendAndKey, BackendType, Fetched, lock_info};
use super::body::Body;
use super::error::{BackendError, Result, error};
use super::settings::BackendSettings;

/// File timestamps can be this coarse, so two writes this close together may have the same
/// timestamp.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);
const STATE_FILE: &str = "terraform.tfstate";

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["file", "tfstate"],
    blocks: &["local"],
    settings: &["workspace_dir"],
    url: |settings| {
        let path = settings
            .get("path", &[])
            .unwrap_or_else(|| STATE_FILE.into());
        Ok(relative_to_root_module(settings, &path))
    },
    connect: |url, settings, _| Ok(connect(url.rest, settings)),
};

struct Local {
    folder: PathBuf,
    workspace_dir: Option<String>,
}

fn connect(path: &str, settings: &BackendSettings) -> BackendAndKey {
    let mut key = normalized(Path::new(path));
    if settings.folder.join(&key).is_dir() {
        key = normalized(&Path::new(&key).join("**/*.tfstate"));
    }
    let in_root_module = settings.values.contains_key(BackendSettings::ROOT_MODULE);
    let workspace_dir = settings
        .get("workspace_dir", &[])
        .or_else(|| in_root_module.then(|| format!("{STATE_FILE}.d")))
        .map(|folder| relative_to_root_module(settings, &folder));
    (
        Box::new(Local {
            folder: settings.folder.clone(),
            workspace_dir,
        }),
        key,
    )
}

/// Paths in a `backend` block are relative to its root module.
fn relative_to_root_module(settings: &BackendSettings, path: &str) -> String {
    normalized(
        &Path::new(
            &settings
                .get(BackendSettings::ROOT_MODULE, &[])
                .unwrap_or_default(),
        )
        .join(path),
    )
}

fn normalized(path: &Path) -> String {
    let normalized: PathBuf = path
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    normalized.to_string_lossy().into_owned()
}

#[async_trait]
impl Backend for Local {
    fn prefix(&self) -> String {
        String::new()
    }

    fn workspace_key(&self, key: &str, workspace: &str) -> Option<String> {
        let beside = || Path::new(key).with_file_name(format!("{STATE_FILE}.d"));
        let folder = self
            .workspace_dir
            .as_ref()
            .map_or_else(beside, PathBuf::from);
        Some(normalized(&folder.join(workspace).join(STATE_FILE)))
    }

    fn workspace_of<'k>(&self, key: &'k str) -> Option<&'k str> {
        // `env:` appears in a local copy of an S3 bucket. The workspace of any other file is
        // unknown.
        let mut parts = key
            .split('/')
            .skip_while(|part| !matches!(*part, "terraform.tfstate.d" | "env:"));
        parts.nth(1).filter(|_| parts.next().is_some())
    }

    async fn list(&self, start: &str, depth: Option<usize>) -> Result<Vec<String>> {
        let written = start[..start.rfind('/').map_or(0, |slash| slash + 1)].to_owned();
        let root = Path::new(".").join(&self.folder).join(&written);
        let walk = move || walk(&root, &written, depth.unwrap_or(usize::MAX));
        tokio::task::spawn_blocking(walk)
            .await
            .map_err(|cause| error(cause.to_string()))?
    }

    async fn lock(&self, key: &str) -> Result<Option<Lock>> {
        let path = self.folder.join(key);
        let name = format!(
            ".{}.lock.info",
            path.file_name().unwrap_or_default().display()
        );
        Ok(match fs::read(path.with_file_name(name)).await {
            Ok(info) => Some(lock_info(&info)),
            // Terraform makes the lock file readable only by its owner.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Some(Lock::default()),
            Err(cause)
                if matches!(
                    cause.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
                ) =>
            {
                None
            }
            Err(cause) => return Err(explain(cause)),
        })
    }

    async fn fetch(&self, key: &str, known: Option<&str>) -> Result<Fetched> {
        let file = match fs::File::open(self.folder.join(key)).await {
            Err(cause) if is_missing_path(&cause) => {
                return Ok(Fetched::Absent("no such file; check the path".into()));
            }
            file => file.map_err(explain)?,
        };
        let metadata = file.metadata().await.map_err(explain)?;
        let version = version(&metadata);
        if version.is_some() && version.as_deref() == known {
            return Ok(Fetched::Unchanged);
        }
        let bytes = Box::new(file.into_std().await);
        Ok(Fetched::Body(Body {
            size: Some(metadata.len()),
            version,
            bytes,
        }))
    }

    fn is_literal(&self, key: &str) -> bool {
        self.folder.join(key).is_file()
    }

    fn writes_in_place(&self) -> bool {
        true
    }
}

fn version(file: &Metadata) -> Option<String> {
    let settled = file.is_file() && file.modified().ok()?.elapsed().ok()? > TIMESTAMP_RESOLUTION;
    settled.then(|| {
        format!(
            "{} {} {}.{}",
            file.ino(),
            file.len(),
            file.ctime(),
            file.ctime_nsec()
        )
    })
}

/// A folder that cannot be listed is an error, since it may hold a state.
fn walk(root: &Path, written: &str, depth: usize) -> Result<Vec<String>> {
    // Kubernetes shows each file of a volume again under `..data`, and downloaded modules bring
    // the states of their own tests.
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with("..")
            && !matches!(
                &*name,
                ".git" | ".terraform" | ".terragrunt-cache" | "lost+found"
            )
    };
    let key_of = |path: &Path| {
        format!(
            "{written}{}",
            path.strip_prefix(root).unwrap_or(path).display()
        )
    };
    let mut keys = Vec::new();
    let entries = WalkDir::new(root)
        .min_depth(1)
        .max_depth(depth)
        .follow_links(true);
    for entry in entries.into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => keys.push(key_of(entry.path())),
            Err(cause) if cause.io_error().is_some_and(|io| !is_missing_path(io)) => {
                return Err(error(format!(
                    "{cause}; let this user list it, or narrow the pattern"
                )));
            }
            // List a broken link too, so that it is reported as skipped.
            Err(cause) if cause.io_error().is_some() && cause.depth() > 0 => {
                keys.extend(cause.path().map(key_of));
            }
            // Ignore other entries, including links that loop back to a parent folder.
            _ => {}
        }
    }
    Ok(keys)
}

/// Whether the path is missing, is a link to itself, or treats a file as a folder.
fn is_missing_path(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        || cause.raw_os_error() == Some(Errno::ELOOP as i32)
}

fn explain(cause: io::Error) -> BackendError {
    error(match cause.kind() {
        ErrorKind::PermissionDenied => "permission denied; let this user read the file".into(),
        _ => format!("cannot open the file: {cause}"),
    })
}

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use async_trait::async_trait;
use tokio::fs;

use super::{Backend, BackendError, Body};

pub struct Local {
    path: PathBuf,
}

impl Local {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }
}

#[async_trait]
impl Backend for Local {
    async fn is_locked(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        fs::try_exists(self.path.with_file_name(format!(".{name}.lock.info")))
            .await
            .unwrap_or(false)
    }

    async fn open(&self) -> Result<Body, BackendError> {
        let file = fs::File::open(&self.path).await.map_err(explain)?;
        let metadata = file.metadata().await.map_err(explain)?;
        if metadata.is_dir() {
            return Err(BackendError("this is a folder; name the state file in it".into()));
        }
        Ok(Body { size: Some(metadata.len()), bytes: Box::new(file.into_std().await) })
    }
}

fn explain(error: io::Error) -> BackendError {
    BackendError(match error.kind() {
        ErrorKind::NotFound => "no such file; check the path".into(),
        ErrorKind::PermissionDenied => "permission denied; let this user read the file".into(),
        _ => format!("cannot open the file: {error}"),
    })
}

use std::io;
use std::path::{Path, PathBuf};

use super::files::MAX_FILE_MIB;

/// Errors give a file and a line but never their content, since a configuration can hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum ConfigurationError {
    /// A cached error, returned for each module that it affects.
    #[error(transparent)]
    Shared(std::sync::Arc<Self>),
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{folder} has no Terraform files; name the folder in which `terraform` is run")]
    NoFiles { folder: PathBuf },
    #[error("{path} is larger than {MAX_FILE_MIB} MiB; split it into several files")]
    TooLarge { path: PathBuf },
    #[error("{path}:{line}: invalid syntax; `terraform validate` explains it")]
    Syntax { path: PathBuf, line: usize },
    #[error("{path}:{line}: nested too deeply; move a part of the expression into a local value")]
    TooDeep { path: PathBuf, line: usize },
    #[error(
        "{path}:{line}: `ignore_changes` is neither `all` nor a list of attributes; \
         `terraform validate` explains it"
    )]
    IgnoreChanges { path: PathBuf, line: usize },
    #[error("{path}:{line}: this module is not downloaded; run `terraform get` in {root}")]
    NotDownloaded {
        path: PathBuf,
        line: usize,
        root: PathBuf,
    },
    #[error(
        "{path}:{line}: this backend setting is not a literal value; run `terraform init`, or pass --from"
    )]
    ComputedBackend { path: PathBuf, line: usize },
    #[error(
        "{path}:{line}: this backend setting has changed since `terraform init`, so the state could be in either place; run `terraform init`, or pass --from"
    )]
    BackendChanged { path: PathBuf, line: usize },
    #[error(
        "Terragrunt has not yet generated the Terraform files of {unit}; run `terragrunt init` there"
    )]
    UnitNotInitialized { unit: PathBuf },
    #[error("{path} is not as Terraform writes it; delete it and run `terraform init`")]
    DamagedWorkingFile { path: PathBuf },
}

/// Why text could not be parsed, and at which line.
pub enum ParseError {
    Syntax(usize),
    TooDeep(usize),
}

impl ParseError {
    pub fn in_file(self, path: &Path) -> ConfigurationError {
        let path = path.to_owned();
        match self {
            Self::Syntax(line) => ConfigurationError::Syntax { path, line },
            Self::TooDeep(line) => ConfigurationError::TooDeep { path, line },
        }
    }
}

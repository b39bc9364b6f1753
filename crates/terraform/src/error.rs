use crate::attributes::AttributeError;

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("the state is empty; check the path, or restore it from a backup")]
    Empty,
    #[error(
        "the state is cut off at line {line}; if no Terraform run is writing it, restore it from a backup"
    )]
    CutOff { line: usize },
    #[error(
        "not a Terraform state: invalid JSON at line {line}, column {column}; \
         `terraform state pull` prints a state"
    )]
    NotJson { line: usize, column: usize },
    #[error("not a Terraform state: {0}; `terraform state pull` prints a state")]
    NotState(String),
    #[error(
        "state version {0} is newer than this zonedrift, which reads version 4; upgrade zonedrift"
    )]
    NewerVersion(u64),
    #[error("state version {0} is older than version 4; rewrite it with Terraform 0.12 or later")]
    OlderVersion(u64),
    #[error("the state is encrypted; pass the output of `tofu state pull` instead")]
    Encrypted,
    #[error("{address}: {cause}; `terraform apply -refresh-only` rewrites it")]
    Resource { address: String, cause: AttributeError },
    #[error("{0}")]
    Read(std::io::Error),
}

impl StateError {
    /// Whether a Terraform run in the middle of writing the file could be the cause.
    pub fn may_be_mid_write(&self) -> bool {
        matches!(self, Self::Empty | Self::CutOff { .. })
    }
}

/// serde's own messages quote the value that they met, so only the position is kept.
impl From<serde_json::Error> for StateError {
    fn from(error: serde_json::Error) -> Self {
        use serde_json::error::Category;
        let (line, column) = (error.line(), error.column());
        match error.classify() {
            Category::Io => Self::Read(error.into()),
            Category::Eof => Self::CutOff { line },
            Category::Syntax => Self::NotJson { line, column },
            Category::Data => {
                Self::NotState(format!("unexpected JSON at line {line}, column {column}"))
            }
        }
    }
}

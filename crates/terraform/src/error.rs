use crate::attributes::AttributeError;
use crate::json::{JsonError, Position};

/// Why a state could not be parsed. No message quotes a value from the state.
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
    #[error("not a Terraform state, but a plan; `terraform state pull` prints a state")]
    Plan,
    #[error(
        "this file holds a backend's settings, not its state; `terraform state pull` prints the state"
    )]
    BackendSettings,
    #[error(
        "state version {0} is newer than this zonedrift, which reads versions 1 to 4; upgrade zonedrift"
    )]
    NewerVersion(u64),
    #[error(
        "not a Terraform state: JSON nested too deeply at line {line}; `terraform state pull` prints a state"
    )]
    TooDeep { line: usize },
    #[error(
        "the value at line {line} is too large to hold in memory; if a tool has reordered the \
         state's keys, pass the output of `terraform state pull` instead"
    )]
    TooLarge { line: usize },
    #[error("the state is encrypted; set ZONEDRIFT_STATE_PASSPHRASE to its passphrase")]
    Encrypted,
    #[error(
        "the passphrase does not decrypt the state; check ZONEDRIFT_STATE_PASSPHRASE, or, if the \
         encryption uses `aad` or `chain`, run `tofu state pull | zonedrift scan --from -`"
    )]
    WrongPassphrase,
    #[error("the state is encrypted with {0}; run `tofu state pull | zonedrift scan --from -`")]
    UnsupportedEncryption(String),
    #[error("the encrypted data is damaged; restore the state from a backup")]
    DamagedCiphertext,
    #[error("{address}: {cause}; `terraform apply -refresh-only` rewrites it")]
    Resource {
        address: String,
        cause: AttributeError,
    },
    #[error("{0}")]
    Read(std::io::Error),
}

impl StateError {
    /// Whether a Terraform run in the middle of writing the file could be the cause.
    pub fn may_be_mid_write(&self) -> bool {
        matches!(self, Self::Empty | Self::CutOff { .. })
    }
}

impl From<JsonError> for StateError {
    fn from(error: JsonError) -> Self {
        match error {
            JsonError::CutOff(Position { line, .. }) => Self::CutOff { line },
            JsonError::Invalid(Position { line, column }) => Self::NotJson { line, column },
            JsonError::Unexpected(Position { line, column }) => {
                Self::NotState(format!("unexpected JSON at line {line}, column {column}"))
            }
            JsonError::TooDeep(Position { line, .. }) => Self::TooDeep { line },
            JsonError::TooLarge(Position { line, .. }) => Self::TooLarge { line },
            JsonError::Read(error) => Self::Read(error),
        }
    }
}

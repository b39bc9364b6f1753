/// A backend's error message. It says what went wrong and what to do, and never contains a secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(pub(super) String);

pub type Result<T> = std::result::Result<T, BackendError>;

pub fn error(message: impl Into<String>) -> BackendError {
    BackendError(message.into())
}

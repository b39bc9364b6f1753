use std::fmt;
use std::path::{Component, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use super::Backend;
use super::local::Local;
use super::s3::S3;
use crate::aws::Aws;

/// Where a state is. Its `Display` is the state's default name, the same for any spelling of it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Location {
    Local(PathBuf),
    S3 { bucket: String, key: String },
}

/// Never quotes the location, which could hold a password.
#[derive(Debug, thiserror::Error)]
pub enum LocationError {
    #[error("the location is empty; give a path or s3://BUCKET/KEY")]
    Empty,
    #[error("`{0}://` is not a supported backend; give a path or s3://BUCKET/KEY")]
    Scheme(String),
    #[error("an S3 location needs a bucket and a key: s3://BUCKET/KEY")]
    S3,
}

impl Location {
    pub fn connect(&self, aws: &Arc<Aws>) -> Box<dyn Backend> {
        match self {
            Self::Local(path) => Box::new(Local::new(path.clone())),
            Self::S3 { bucket, key } => Box::new(S3::new(aws.clone(), bucket, key)),
        }
    }
}

impl FromStr for Location {
    type Err = LocationError;

    fn from_str(text: &str) -> Result<Self, LocationError> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("file", text));
        // driftctl puts `tfstate+` before each scheme.
        match scheme.strip_prefix("tfstate+").unwrap_or(scheme) {
            _ if rest.is_empty() => Err(LocationError::Empty),
            "file" | "tfstate" => {
                let path = PathBuf::from(rest);
                let plain: PathBuf =
                    path.components().filter(|part| *part != Component::CurDir).collect();
                Ok(Self::Local(if plain.as_os_str().is_empty() { path } else { plain }))
            }
            "s3" => match rest.split_once('/') {
                Some((bucket, key)) if is_bucket(bucket) && !key.is_empty() => {
                    Ok(Self::S3 { bucket: bucket.to_owned(), key: key.to_owned() })
                }
                _ => Err(LocationError::S3),
            },
            other => Err(LocationError::Scheme(other.to_owned())),
        }
    }
}

/// A bucket's name becomes part of a URL, so it may hold nothing that would change its meaning.
fn is_bucket(name: &str) -> bool {
    !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

impl TryFrom<String> for Location {
    type Error = LocationError;

    fn try_from(text: String) -> Result<Self, LocationError> {
        text.parse()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(formatter),
            Self::S3 { bucket, key } => write!(formatter, "s3://{bucket}/{key}"),
        }
    }
}

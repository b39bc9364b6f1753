//! State backends, one to a file. They hand over bytes, and never take a lock.

mod local;
mod location;
mod s3;

use std::io::{self, Read};

use async_trait::async_trait;
pub use location::{Location, LocationError};

#[async_trait]
pub trait Backend: Send + Sync {
    /// Whether a Terraform run holds the lock; `false` where that cannot be seen.
    async fn is_locked(&self) -> bool;

    async fn open(&self) -> Result<Body, BackendError>;
}

/// Says what went wrong and what to do, and holds nothing secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(String);

pub struct Body {
    /// The size, where the backend tells it beforehand.
    pub size: Option<u64>,
    /// Blocks, so it must be read off the async threads.
    pub bytes: Box<dyn Read + Send>,
}

impl Body {
    /// The bytes, refused as soon as it is known that there are more than `limit`.
    pub fn limited(self, limit: u64) -> io::Result<impl Read> {
        match self.size {
            Some(size) if size > limit => Err(too_large(limit)),
            _ => Ok(Limited { bytes: self.bytes, limit, read: 0 }),
        }
    }
}

struct Limited {
    bytes: Box<dyn Read + Send>,
    limit: u64,
    read: u64,
}

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.read += count as u64;
        if self.read > self.limit { Err(too_large(self.limit)) } else { Ok(count) }
    }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!(
        "the state is larger than {} MiB; raise `limits.max_state_mib`",
        limit >> 20
    ))
}

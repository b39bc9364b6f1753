//! A state's content as a stream, with a size limit.

use std::io::{self, Cursor, Read};

use flate2::bufread::GzDecoder;

pub struct Body {
    /// The size in bytes, if it is known before reading.
    pub size: Option<u64>,
    /// An ETag or similar value that changes with the state, if the backend has one.
    pub version: Option<String>,
    /// The decompressed content. Reading blocks, so it must not be done on an async thread.
    pub bytes: Box<dyn Read + Send>,
}

impl Body {
    /// `None` if the gzip data is corrupt, as when its chunks come from two different writes. To
    /// check, it is decompressed once, up to `limit`, and the output discarded.
    pub(super) async fn gzipped(
        stored: Vec<u8>,
        version: Option<String>,
        limit: u64,
    ) -> Option<Self> {
        if stored.is_empty() {
            return Some(Self {
                size: Some(0),
                version,
                bytes: Box::new(io::empty()),
            });
        }
        let measure = move || {
            let mut inflated = GzDecoder::new(&stored[..]).take(limit.saturating_add(1));
            let size = Some(io::copy(&mut inflated, &mut io::sink()).ok()?);
            Some(Self {
                size,
                version,
                bytes: Box::new(GzDecoder::new(Cursor::new(stored))),
            })
        };
        tokio::task::spawn_blocking(measure).await.ok()?
    }

    /// A reader that fails as soon as the content is known to exceed `limit` bytes.
    pub fn limited(self, limit: u64) -> io::Result<impl Read> {
        match self.size {
            Some(size) if size > limit => Err(too_large(limit)),
            _ => Ok(Limited {
                bytes: self.bytes,
                limit,
                read: 0,
            }),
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
        if self.read > self.limit {
            Err(too_large(self.limit))
        } else {
            Ok(count)
        }
    }
}

pub(super) fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!(
        "the state is larger than {} MiB; raise `limits.max_state_mib`",
        limit >> 20
    ))
}

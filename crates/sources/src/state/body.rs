use std::io::{self, Cursor, Read};

use flate2::bufread::GzDecoder;

pub struct Body {
    /// The size, where the backend tells it beforehand.
    pub size: Option<u64>,
    /// Changes whenever the state does, where the backend has such a mark.
    pub version: Option<String>,
    /// Decompressed. It blocks, so it must be read off the async threads.
    pub bytes: Box<dyn Read + Send>,
}

impl Body {
    /// `None` if the stream is damaged, as it is when its parts are of two writes. That is found by
    /// inflating it once, up to `limit`, without keeping the result.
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

    /// The bytes, refused as soon as it is known that there are more than `limit`.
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

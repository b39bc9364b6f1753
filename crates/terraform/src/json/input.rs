//! Buffers a document in chunks, and tracks the current line and column.

use std::io::{self, Read};

use super::{JsonError, Position, Result};

const CHUNK_BYTES: u64 = 64 * 1024;

pub struct Input<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// Where in `buffer` the unread bytes begin.
    next: usize,
    pub position: Position,
    /// While set, receives a copy of every byte consumed, except white space between tokens.
    pub capture: Option<BufferedValue>,
}

/// A JSON value that was buffered to be parsed later, without its white space.
pub struct BufferedValue {
    pub(super) bytes: Vec<u8>,
    limit: usize,
    pub(super) overflowed: bool,
    pub(super) start: Position,
}

impl BufferedValue {
    pub(super) fn new(start: Position, limit: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(64),
            limit,
            overflowed: false,
            start,
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.overflowed |= bytes.len() > self.limit - self.bytes.len();
        if !self.overflowed {
            self.bytes.extend_from_slice(bytes);
        }
    }
}

impl<'a> Input<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        let position = Position { line: 1, column: 1 };
        Self {
            source: Box::new(source),
            buffer: Vec::new(),
            next: 0,
            position,
            capture: None,
        }
    }

    pub fn of(buffered: BufferedValue) -> Self {
        Self {
            buffer: buffered.bytes,
            position: buffered.start,
            ..Self::new(io::empty())
        }
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        match self.buffer.get(self.next) {
            Some(&byte) if byte > b' ' => Ok(Some(byte)),
            _ => self.peek_past_space(),
        }
    }

    #[inline]
    fn peek_past_space(&mut self) -> Result<Option<u8>> {
        loop {
            let byte = self.peek_byte()?;
            if byte == Some(b'\n') {
                let indent = run_length(&self.unread()[1..], |byte| byte == b' ');
                self.position = Position {
                    line: self.position.line + 1,
                    column: 1 + indent,
                };
                self.next += 1 + indent;
            } else if matches!(byte, Some(b' ' | b'\t' | b'\r')) {
                self.position.column += 1;
                self.next += 1;
            } else {
                return Ok(byte);
            }
        }
    }

    #[inline]
    pub fn peek_byte(&mut self) -> Result<Option<u8>> {
        match self.buffer.get(self.next) {
            Some(byte) => Ok(Some(*byte)),
            None => self.refill().map_err(JsonError::Read),
        }
    }

    /// Consumes bytes, which must be within the current line and chunk.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        if let Some(buffered) = &mut self.capture {
            buffered.push(&self.buffer[self.next..self.next + count]);
        }
        self.next += count;
        self.position.column += count;
    }

    pub fn skip_while(&mut self, matches: impl Fn(u8) -> bool) -> Result<()> {
        while self.peek_byte()?.is_some_and(&matches) {
            self.advance(run_length(self.unread(), &matches));
        }
        Ok(())
    }

    /// The content of the string that comes next, if it has no escape and ends within the chunk.
    #[inline]
    pub fn plain_string(&self) -> Option<&[u8]> {
        let rest = self.unread().strip_prefix(b"\"")?;
        let (content, after) = rest.split_at(run_length(rest, is_plain));
        after.starts_with(b"\"").then_some(content)
    }

    #[cold]
    fn refill(&mut self) -> io::Result<Option<u8>> {
        self.buffer.clear();
        self.next = 0;
        self.source
            .by_ref()
            .take(CHUNK_BYTES)
            .read_to_end(&mut self.buffer)?;
        Ok(self.buffer.first().copied())
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.next..]
    }
}

/// Whether the byte can appear unescaped in a JSON string.
pub fn is_plain(byte: u8) -> bool {
    (byte != b'"') & (byte != b'\\') & (byte >= b' ')
}

/// The number of leading bytes that match. Written so that the compiler tests sixteen at once.
#[inline]
fn run_length(bytes: &[u8], matches: impl Fn(u8) -> bool) -> usize {
    let (blocks, rest) = bytes.as_chunks::<16>();
    for (index, block) in blocks.iter().enumerate() {
        let mut stops = [0; 16];
        for (stop, byte) in stops.iter_mut().zip(block) {
            *stop = if matches(*byte) { 0 } else { 0xff };
        }
        let stops = u128::from_le_bytes(stops);
        if stops != 0 {
            return index * 16 + stops.trailing_zeros() as usize / 8;
        }
    }
    blocks.len() * 16 + rest.iter().take_while(|byte| matches(**byte)).count()
}

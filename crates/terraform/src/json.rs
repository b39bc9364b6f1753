//! Walks a JSON document of any size in bounded memory, and hands serde the parts that are wanted.
//!
//! serde_json alone puts no limit on the nesting of what it skips, and cannot set a value aside
//! without holding all of it.

use std::io::{self, Read};

use serde::de::DeserializeOwned;

const CHUNK_BYTES: u64 = 64 * 1024;
/// Room for a resource of some 80,000 records. White space is not counted.
const MAX_HELD_BYTES: usize = 48 << 20;
const MAX_KEY_BYTES: usize = 64 * 1024;
/// Several times the depth of a firewall rule or of a Kubernetes schema.
const MAX_DEPTH: usize = 512;
/// serde_json's own limit, which it would report as bad syntax.
const MAX_PARSED_DEPTH: usize = 127;

#[derive(Debug)]
pub enum JsonError {
    CutOff(Position),
    Invalid(Position),
    /// Valid JSON of another shape.
    Unexpected(Position),
    TooDeep(Position),
    TooLarge(Position),
    Read(io::Error),
}

pub type Result<T> = std::result::Result<T, JsonError>;

#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A value that was set aside, without its white space.
pub struct Held {
    bytes: Vec<u8>,
    limit: usize,
    overflowed: bool,
    start: Position,
}

impl Held {
    fn push(&mut self, bytes: &[u8]) {
        self.overflowed |= bytes.len() > self.limit - self.bytes.len();
        if !self.overflowed {
            self.bytes.extend_from_slice(bytes);
        }
    }

    /// Reads it as if it came now. Reading past what there was room for is `TooLarge`.
    pub fn replay(self, read: impl FnOnce(&mut Json<'_>) -> Result<()>) -> Result<()> {
        let mut json = Json { buffer: self.bytes, position: self.start, ..Json::new(io::empty()) };
        match read(&mut json) {
            Err(JsonError::CutOff(_)) => Err(JsonError::TooLarge(self.start)),
            outcome => outcome,
        }
    }

    fn parse<T: DeserializeOwned>(self) -> Result<T> {
        if self.overflowed {
            return Err(JsonError::TooLarge(self.start));
        }
        // serde's own messages quote the value that they met, so only the position is kept.
        serde_json::from_slice(&self.bytes).map_err(|error| match error.is_data() {
            true => JsonError::Unexpected(self.start),
            false => JsonError::Invalid(self.start),
        })
    }
}

pub struct Json<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// Where in `buffer` the unread bytes begin.
    next: usize,
    position: Position,
    levels_left: usize,
    holding: Option<Held>,
}

impl<'a> Json<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        Self {
            source: Box::new(source),
            buffer: Vec::new(),
            next: 0,
            position: Position { line: 1, column: 1 },
            levels_left: MAX_DEPTH,
            holding: None,
        }
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        while let Some(byte) = self.peek_byte()? {
            match byte {
                b'\n' => self.position = Position { line: self.position.line + 1, column: 0 },
                b' ' | b'\t' | b'\r' => {}
                _ => return Ok(Some(byte)),
            }
            let indent = self.unread()[1..].iter().take_while(|byte| **byte == b' ').count();
            self.next += 1 + indent;
            self.position.column += 1 + indent;
        }
        Ok(None)
    }

    /// Calls `member` with each key of an object, or of `null`. It has to read or skip the value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        if self.peek()? != Some(b'{') {
            return self.parse::<()>();
        }
        let mut plain_key = String::new();
        self.sequence(b'}', |json| {
            json.peek()?;
            if let Some(key) = json.plain_string() {
                key.clone_into(&mut plain_key);
                json.advance(plain_key.len() + 2);
                json.expect(b':')?;
                return member(json, &plain_key);
            }
            let key = json.hold_with(MAX_KEY_BYTES, Self::skip_string)?;
            json.expect(b':')?;
            if key.overflowed { json.skip() } else { member(json, &key.parse::<String>()?) }
        })
    }

    /// Calls `item` at each item of a list, or of `null`. It has to read or skip the item.
    pub fn list(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek()? == Some(b'[') { self.sequence(b']', item) } else { self.parse::<()>() }
    }

    pub fn parse<T: DeserializeOwned>(&mut self) -> Result<T> {
        if let Some(value) = self.parse_in_place() {
            return Ok(value);
        }
        let levels_left = self.levels_left;
        self.levels_left = levels_left.min(MAX_PARSED_DEPTH);
        let held = self.hold()?;
        self.levels_left = levels_left;
        held.parse()
    }

    pub fn hold(&mut self) -> Result<Held> {
        self.hold_with(MAX_HELD_BYTES, Self::skip)
    }

    /// A string of any length as it is spelled, quotes and escapes included.
    pub fn raw_string(&mut self) -> Result<Vec<u8>> {
        Ok(self.hold_with(usize::MAX, Self::skip_string)?.bytes)
    }

    pub fn skip(&mut self) -> Result<()> {
        match self.peek()? {
            Some(b'{') => self.sequence(b'}', |json| {
                json.skip_string()?;
                json.expect(b':')?;
                json.skip()
            }),
            Some(b'[') => self.sequence(b']', Self::skip),
            Some(b'"') => self.skip_string(),
            Some(b'n') => self.skip_word(b"null"),
            Some(b't') => self.skip_word(b"true"),
            Some(b'f') => self.skip_word(b"false"),
            Some(b'-' | b'0'..=b'9') => self
                .skip_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')),
            found => Err(self.refuse(found)),
        }
    }

    pub fn end(&mut self) -> Result<()> {
        self.peek()?.map_or(Ok(()), |_| Err(JsonError::Invalid(self.position)))
    }

    /// The quick way, for a value that is sound and ends within the buffer.
    fn parse_in_place<T: DeserializeOwned>(&mut self) -> Option<T> {
        let unread = self.unread();
        let mut values = serde_json::Deserializer::from_slice(unread).into_iter();
        let value = values.next()?.ok()?;
        let length = values.byte_offset();
        (length < unread.len() && self.levels_left >= MAX_PARSED_DEPTH).then(|| {
            self.pass(length);
            value
        })
    }

    /// The string that comes next, if it has no escape and ends within the buffer.
    fn plain_string(&self) -> Option<&str> {
        let rest = self.unread().strip_prefix(b"\"")?;
        let end = rest.iter().take(MAX_KEY_BYTES).position(|byte| !is_plain(*byte))?;
        str::from_utf8(&rest[..end]).ok().filter(|_| rest[end] == b'"')
    }

    fn hold_with(&mut self, limit: usize, skip: fn(&mut Self) -> Result<()>) -> Result<Held> {
        self.peek()?;
        let start = self.position;
        self.holding = Some(Held { bytes: Vec::new(), limit, overflowed: false, start });
        skip(self)?;
        self.holding.take().ok_or(JsonError::Invalid(start))
    }

    /// From an opening bracket to past its `close`.
    fn sequence(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.levels_left == 0 {
            return Err(JsonError::TooDeep(self.position));
        }
        self.levels_left -= 1;
        self.advance(1);
        if self.peek()? != Some(close) {
            item(self)?;
            while self.peek()? == Some(b',') {
                self.advance(1);
                item(self)?;
            }
        }
        self.levels_left += 1;
        self.expect(close)
    }

    fn skip_string(&mut self) -> Result<()> {
        self.expect(b'"')?;
        loop {
            self.skip_while(is_plain)?;
            if self.peek_byte()? != Some(b'\\') {
                return self.skip_word(b"\"");
            }
            self.advance(1);
            match self.peek_byte()? {
                Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' | b'u') => {
                    self.advance(1)
                }
                found => return Err(self.refuse(found)),
            }
        }
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        self.peek()?;
        self.skip_word(&[byte])
    }

    fn skip_word(&mut self, word: &[u8]) -> Result<()> {
        for &byte in word {
            match self.peek_byte()? {
                Some(found) if found == byte => self.advance(1),
                found => return Err(self.refuse(found)),
            }
        }
        Ok(())
    }

    fn skip_while(&mut self, matches: impl Fn(u8) -> bool) -> Result<()> {
        while self.peek_byte()?.is_some_and(&matches) {
            let unread = self.unread();
            self.advance(unread.iter().position(|&byte| !matches(byte)).unwrap_or(unread.len()));
        }
        Ok(())
    }

    fn peek_byte(&mut self) -> Result<Option<u8>> {
        if self.next == self.buffer.len() {
            self.refill().map_err(JsonError::Read)?;
        }
        Ok(self.buffer.get(self.next).copied())
    }

    #[cold]
    fn refill(&mut self) -> io::Result<usize> {
        self.buffer.clear();
        self.next = 0;
        self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.buffer)
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.next..]
    }

    /// Moves past bytes that may span lines, and are not to be held.
    fn pass(&mut self, count: usize) {
        let passed = &self.buffer[self.next..self.next + count];
        match memchr::memrchr(b'\n', passed) {
            None => self.position.column += count,
            Some(last) => {
                let breaks = 1 + memchr::memchr_iter(b'\n', &passed[..last]).count();
                self.position =
                    Position { line: self.position.line + breaks, column: count - last };
            }
        }
        self.next += count;
    }

    /// Moves past bytes of one line.
    fn advance(&mut self, count: usize) {
        if let Some(held) = &mut self.holding {
            held.push(&self.buffer[self.next..self.next + count]);
        }
        self.next += count;
        self.position.column += count;
    }

    fn refuse(&self, found: Option<u8>) -> JsonError {
        match found {
            Some(_) => JsonError::Invalid(self.position),
            None => JsonError::CutOff(self.position),
        }
    }
}

/// Whether it stands for itself in a string.
fn is_plain(byte: u8) -> bool {
    byte != b'"' && byte != b'\\' && byte >= b' '
}

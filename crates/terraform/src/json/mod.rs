//! A streaming JSON reader that uses bounded memory, and passes only the wanted values to serde.
//!
//! serde_json alone does not limit the nesting of the values that it skips, and cannot buffer a
//! value with a size limit.

mod input;
mod tree;

use std::io::{self, Read};

pub use input::BufferedValue;
use input::{Input, is_plain};
use serde::de::DeserializeOwned;
pub use tree::{JsonKind, Tree, ValueRef};

/// Enough for a resource with about 80,000 records. White space is not counted.
const MAX_BUFFERED_BYTES: usize = 48 << 20;
const MAX_KEY_BYTES: usize = 64 * 1024;
/// Several times the depth of a firewall rule or of a Kubernetes schema.
const MAX_DEPTH: usize = 512;
/// serde_json's own limit, which it would report as bad syntax.
const MAX_PARSED_DEPTH: usize = 127;

#[derive(Debug)]
pub enum JsonError {
    CutOff(Position),
    Invalid(Position),
    /// Valid JSON, but not of the expected type.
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

impl BufferedValue {
    /// Parses the buffered value with `read`. Reading past the part that fit in the buffer gives
    /// `TooLarge`.
    pub fn replay(self, read: impl FnOnce(&mut Json<'_>) -> Result<()>) -> Result<()> {
        let start = self.start;
        match read(&mut Json {
            input: Input::of(self),
            levels_left: MAX_DEPTH,
        }) {
            Err(JsonError::CutOff(_)) => Err(JsonError::TooLarge(start)),
            outcome => outcome,
        }
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if self.overflowed {
            return Err(JsonError::TooLarge(self.start));
        }
        // serde's messages quote the offending value, which may be a secret, so only the position
        // is kept.
        serde_json::from_slice(&self.bytes).map_err(|error| {
            if error.is_data() {
                JsonError::Unexpected(self.start)
            } else {
                JsonError::Invalid(self.start)
            }
        })
    }
}

pub struct Json<'a> {
    input: Input<'a>,
    levels_left: usize,
}

impl<'a> Json<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        Self {
            input: Input::new(source),
            levels_left: MAX_DEPTH,
        }
    }

    pub fn position(&self) -> Position {
        self.input.position
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        self.input.peek()
    }

    /// Calls `read_field` with each key of an object; it must read or skip the value. `null` counts
    /// as empty.
    pub fn object(
        &mut self,
        mut read_field: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        if self.peek()? != Some(b'{') {
            return self.parse::<()>();
        }
        let mut plain_key = String::with_capacity(32);
        self.sequence(b'}', |json| {
            json.peek()?;
            if let Some(Ok(key)) = json.input.plain_string().map(str::from_utf8) {
                key.clone_into(&mut plain_key);
                json.input.advance(plain_key.len() + 2);
                json.expect(b':')?;
                return read_field(json, &plain_key);
            }
            let key = json.buffer_with(MAX_KEY_BYTES, Self::skip_string)?;
            json.expect(b':')?;
            if key.overflowed {
                json.skip()
            } else {
                read_field(json, &key.parse::<String>()?)
            }
        })
    }

    /// Calls `item` for each item of a list; it must read or skip the item. `null` counts as empty.
    pub fn list(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek()? == Some(b'[') {
            self.sequence(b']', item)
        } else {
            self.parse::<()>()
        }
    }

    pub fn parse<T: DeserializeOwned>(&mut self) -> Result<T> {
        let levels_left = self.levels_left;
        self.levels_left = levels_left.min(MAX_PARSED_DEPTH);
        let buffered = self.buffer_value()?;
        self.levels_left = levels_left;
        buffered.parse()
    }

    pub fn buffer_value(&mut self) -> Result<BufferedValue> {
        self.buffer_with(MAX_BUFFERED_BYTES, Self::skip)
    }

    /// A string of any length as raw JSON, including its quotes and escapes.
    pub fn raw_string(&mut self) -> Result<Vec<u8>> {
        Ok(self.buffer_with(usize::MAX, Self::skip_string)?.bytes)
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
                .input
                .skip_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')),
            found => Err(self.syntax_error(found)),
        }
    }

    pub fn end(&mut self) -> Result<()> {
        self.peek()?
            .map_or(Ok(()), |_| Err(JsonError::Invalid(self.position())))
    }

    /// Appends the next string's decoded content, without checking that it is UTF-8.
    #[inline]
    fn append_string(&mut self, text: &mut Vec<u8>) -> Result<()> {
        self.peek()?;
        match self.input.plain_string() {
            Some(content) => {
                text.extend_from_slice(content);
                self.input.advance(content.len() + 2);
            }
            None => text.extend(
                self.buffer_with(MAX_BUFFERED_BYTES, Self::skip_string)?
                    .parse::<String>()?
                    .bytes(),
            ),
        }
        Ok(())
    }

    fn buffer_with(
        &mut self,
        limit: usize,
        skip: fn(&mut Self) -> Result<()>,
    ) -> Result<BufferedValue> {
        self.peek()?;
        let start = self.position();
        self.input.capture = Some(BufferedValue::new(start, limit));
        skip(self)?;
        self.input.capture.take().ok_or(JsonError::Invalid(start))
    }

    /// Reads an object or a list, from its opening bracket through `close`.
    fn sequence(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.levels_left == 0 {
            return Err(JsonError::TooDeep(self.position()));
        }
        self.levels_left -= 1;
        self.input.advance(1);
        let mut has_more = self.peek()? != Some(close);
        while has_more {
            item(self)?;
            has_more = self.peek()? == Some(b',');
            self.input.advance(has_more.into());
        }
        self.levels_left += 1;
        self.expect(close)
    }

    fn skip_string(&mut self) -> Result<()> {
        self.expect(b'"')?;
        loop {
            self.input.skip_while(is_plain)?;
            if self.input.peek_byte()? != Some(b'\\') {
                return self.skip_word(b"\"");
            }
            self.input.advance(1);
            match self.input.peek_byte()? {
                Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' | b'u') => {
                    self.input.advance(1);
                }
                found => return Err(self.syntax_error(found)),
            }
        }
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<()> {
        match self.peek()? {
            Some(found) if found == byte => self.input.advance(1),
            found => return Err(self.syntax_error(found)),
        }
        Ok(())
    }

    #[inline]
    fn skip_word(&mut self, word: &[u8]) -> Result<()> {
        for &byte in word {
            match self.input.peek_byte()? {
                Some(found) if found == byte => self.input.advance(1),
                found => return Err(self.syntax_error(found)),
            }
        }
        Ok(())
    }

    fn syntax_error(&self, found: Option<u8>) -> JsonError {
        match found {
            Some(_) => JsonError::Invalid(self.position()),
            None => JsonError::CutOff(self.position()),
        }
    }
}

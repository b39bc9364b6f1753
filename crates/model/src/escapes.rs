//! Backslash escapes in DNS names and record data.

use std::fmt::Write;

/// How a provider reads `\` followed by three digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escapes {
    /// `\052` is `*`.
    Octal,
    /// As in zone files: `\042` is `*`.
    Decimal,
}

impl Escapes {
    /// Decodes the escapes in `text`. Returns `None` if one is truncated or out of range.
    pub fn decode(self, text: &str) -> Option<Vec<u8>> {
        let radix = match self {
            Self::Octal => 8,
            Self::Decimal => 10,
        };
        let mut bytes = Vec::with_capacity(text.len());
        let mut rest = text.as_bytes();
        loop {
            let (byte, width) = match rest {
                [] => return Some(bytes),
                [b'\\'] => return None,
                [b'\\', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] => (
                    u8::from_str_radix(str::from_utf8(&rest[1..4]).ok()?, radix).ok()?,
                    4,
                ),
                [b'\\', byte, ..] => (*byte, 2),
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            rest = &rest[width..];
        }
    }

    /// Encodes `bytes` as printable ASCII, escaping `\`, unprintable bytes and those in `special`.
    pub fn encode(self, bytes: &[u8], special: &[u8]) -> String {
        let mut text = String::with_capacity(bytes.len());
        for &byte in bytes {
            let plain = (b' '..=b'~').contains(&byte) && byte != b'\\' && !special.contains(&byte);
            let _ = match self {
                _ if plain => text.write_char(char::from(byte)),
                Self::Octal => write!(text, "\\{byte:03o}"),
                Self::Decimal => write!(text, "\\{byte:03}"),
            };
        }
        text
    }

    /// `text` as one quoted string of a zone file.
    pub fn quote(self, text: &str) -> String {
        format!("\"{}\"", self.encode(text.as_bytes(), b"\""))
    }

    /// Rewrites each numeric escape in the notation of `other`, and leaves the rest as it is.
    pub fn convert(self, text: &str, other: Self) -> String {
        let mut converted = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(start) = rest.find('\\') {
            let (plain, escape) = rest.split_at(start);
            converted.push_str(plain);
            let numeric = escape.get(..4).and_then(|digits| self.decode(digits));
            let width = if let Some(byte @ [_]) = numeric.as_deref() {
                converted.push_str(&other.encode(byte, byte));
                4
            } else {
                let width = escape.chars().take(2).map(char::len_utf8).sum();
                converted.push_str(&escape[..width]);
                width
            };
            rest = &escape[width..];
        }
        converted + rest
    }

    /// Splits a name into labels without decoding escapes. A trailing dot gives an empty last
    /// label.
    pub fn labels(name: &str) -> impl Iterator<Item = &str> {
        Self::split(name, '.')
    }

    /// Splits at each separator that is not escaped.
    pub fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
        let mut escaped = false;
        text.split(move |character| {
            let separates = character == separator && !escaped;
            escaped = character == '\\' && !escaped;
            separates
        })
    }
}

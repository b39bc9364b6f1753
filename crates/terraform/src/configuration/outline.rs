//! Strips HCL down to the few blocks that zonedrift needs, before it is parsed.
//!
//! The parser is recursive, takes exponential time on nested malformed expressions, and rejects
//! some input that Terraform accepts. This pass takes linear time and leaves only shallow text.

use super::error::ParseError;

const TOP_BLOCKS: [&str; 6] = [
    "credentials",
    "module",
    "moved",
    "provider",
    "resource",
    "terraform",
];
const INNER_BLOCKS: [&str; 6] = ["backend", "cloud", "from", "ignore_tags", "lifecycle", "to"];
/// Enough for a map in a map in a backend.
const MAX_KEPT_DEPTH: usize = 5;
const MAX_DEPTH: usize = 256;

type Result<T> = std::result::Result<T, ParseError>;

/// Replaces templates and unneeded bracketed content with placeholders, preserving line numbers.
pub fn outline(text: &str) -> Result<String> {
    let mut scanner = Scanner { text, at: 0 };
    let mut kept = String::new();
    let mut depth = 0_usize;
    let mut first_word = None;
    while scanner.at < text.len() {
        let start = scanner.at;
        let token = scanner.token(depth)?;
        let placeholder = match token {
            Token::Open(close) if !is_read(depth, first_word.unwrap_or_default()) => {
                scanner.skip_past(close, depth + 1)?;
                Some(match close {
                    b'}' => ("{", "}"),
                    b']' => ("[_", "]"),
                    _ => ("(_", ")"),
                })
            }
            Token::Template => Some(("(_", ")")),
            _ => None,
        };
        let spelling = &text[start..scanner.at];
        if let Some((open, close)) = placeholder {
            kept.extend(
                [open]
                    .into_iter()
                    .chain(spelling.matches('\n'))
                    .chain([close]),
            );
            continue;
        }
        kept.push_str(spelling);
        match token {
            Token::Word => first_word = first_word.or(Some(spelling)),
            Token::Newline => first_word = None,
            Token::Open(_) => {
                depth += 1;
                first_word = None;
            }
            Token::Close(_) => depth = depth.saturating_sub(1),
            Token::Template | Token::Other => {}
        }
    }
    Ok(kept)
}

/// Whether a bracket's content is needed, given the word that its line begins with.
fn is_read(depth: usize, first_word: &str) -> bool {
    match depth {
        0 => TOP_BLOCKS.contains(&first_word),
        1 => INNER_BLOCKS.contains(&first_word),
        _ => depth < MAX_KEPT_DEPTH,
    }
}

#[derive(Clone, Copy)]
enum Token {
    Word,
    Newline,
    /// An opening bracket, holding the bracket that closes it.
    Open(u8),
    Close(u8),
    /// A string or heredoc with `${` or `%{` in it.
    Template,
    Other,
}

struct Scanner<'a> {
    text: &'a str,
    /// A byte offset, always on a character boundary.
    at: usize,
}

impl<'a> Scanner<'a> {
    /// A comment, a string or a heredoc is one token.
    fn token(&mut self, depth: usize) -> Result<Token> {
        let start = self.at;
        if self.eat("#") || self.eat("//") {
            self.take_while(|character| character != '\n');
            return Ok(Token::Other);
        }
        if self.eat("/*") {
            self.at += self.rest().find("*/").ok_or_else(|| self.invalid(start))? + "*/".len();
            return Ok(Token::Other);
        }
        if self.eat("<<-") || self.eat("<<") {
            return self.heredoc(depth);
        }
        if !self.take_while(is_word).is_empty() {
            return Ok(Token::Word);
        }
        Ok(match self.next() {
            Some('"') => self.string(depth)?,
            Some('\n') => Token::Newline,
            Some('{') => Token::Open(b'}'),
            Some('[') => Token::Open(b']'),
            Some('(') => Token::Open(b')'),
            Some(close @ ('}' | ']' | ')')) => Token::Close(close as u8),
            _ => Token::Other,
        })
    }

    fn skip_past(&mut self, close: u8, depth: usize) -> Result<()> {
        let start = self.at;
        if depth > MAX_DEPTH {
            return Err(ParseError::TooDeep(self.line(start)));
        }
        while self.at < self.text.len() {
            match self.token(depth)? {
                Token::Open(inner) => self.skip_past(inner, depth + 1)?,
                Token::Close(found) if found == close => return Ok(()),
                Token::Close(_) => return Err(self.invalid(self.at)),
                _ => {}
            }
        }
        Err(self.invalid(start))
    }

    fn string(&mut self, depth: usize) -> Result<Token> {
        let mut token = Token::Other;
        loop {
            if self.skip_interpolation(depth)? {
                token = Token::Template;
                continue;
            }
            let at = self.at;
            match self.next() {
                Some('"') => return Ok(token),
                Some('\\') => {
                    // Skip the escaped character.
                    self.next();
                }
                Some('\n') | None => return Err(self.invalid(at)),
                Some(_) => {}
            }
        }
    }

    fn heredoc(&mut self, depth: usize) -> Result<Token> {
        let start = self.at;
        let delimiter = self.take_while(is_word);
        let mut token = Token::Other;
        loop {
            if self.skip_interpolation(depth)? {
                token = Token::Template;
            } else if self.next().ok_or_else(|| self.invalid(start))? == '\n' {
                let line = self.rest().split('\n').next().unwrap_or_default();
                if line.trim() == delimiter {
                    self.at += line.len();
                    return Ok(token);
                }
                // The parser would end the heredoc at this line, where Terraform does not.
                if line.trim_start().starts_with(delimiter) {
                    token = Token::Template;
                }
            }
        }
    }

    /// Skips an interpolation and returns whether there was one. Also skips escaped `$${` and
    /// `%%{`.
    fn skip_interpolation(&mut self, depth: usize) -> Result<bool> {
        while self.eat("$${") || self.eat("%%{") {}
        let found = self.eat("${") || self.eat("%{");
        if found {
            self.skip_past(b'}', depth + 1)?;
        }
        Ok(found)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn next(&mut self) -> Option<char> {
        self.rest()
            .chars()
            .next()
            .inspect(|character| self.at += character.len_utf8())
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn take_while(&mut self, matches: impl Fn(char) -> bool) -> &'a str {
        let taken = self
            .rest()
            .split(|character| !matches(character))
            .next()
            .unwrap_or_default();
        self.at += taken.len();
        taken
    }

    fn line(&self, at: usize) -> usize {
        1 + self.text[..at].matches('\n').count()
    }

    fn invalid(&self, at: usize) -> ParseError {
        ParseError::Syntax(self.line(at))
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '-'
}

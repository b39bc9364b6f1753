//! Glob patterns for state keys.

use globset::{GlobBuilder, GlobMatcher};

use super::error::{Result, error};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// `*`, `?` and `[…]` stay within a segment of a key, and `**` crosses segments.
pub struct Pattern {
    text: String,
    /// The second matcher treats brackets literally, for a folder such as `env[1]`.
    matchers: [GlobMatcher; 2],
}

impl Pattern {
    pub fn has_wildcards(text: &str) -> bool {
        text.contains(WILDCARDS)
    }

    pub fn new(text: &str) -> Result<Self> {
        let compile = |text: &str| {
            // Braces are literal: keys may contain them, and a comma between them would split
            // --from.
            let plain_braces = text.replace('{', "[{]").replace('}', "[}]");
            let mut glob = GlobBuilder::new(&plain_braces);
            let glob = glob
                .literal_separator(true)
                .allow_unclosed_class(true)
                .build();
            glob.map(|glob| glob.compile_matcher())
                .map_err(|cause| error(format!("not a valid pattern: {}", cause.kind())))
        };
        let matchers = [compile(text)?, compile(&text.replace('[', "[[]"))?];
        Ok(Self {
            text: text.to_owned(),
            matchers,
        })
    }

    /// An exact match always counts, so a key such as `env[1]/state` needs no escaping.
    pub fn matches(&self, key: &str) -> bool {
        key == self.text || self.matchers.iter().any(|matcher| matcher.is_match(key))
    }

    /// The literal prefix of every match, and the most segments that can follow it (`None` with
    /// `**`).
    pub fn listing_scope(&self) -> (&str, Option<usize>) {
        let (start, rest) = self
            .text
            .split_at(self.text.find(WILDCARDS).unwrap_or(self.text.len()));
        (
            start,
            (!rest.contains("**")).then(|| rest.split('/').count()),
        )
    }
}

use globset::{GlobBuilder, GlobMatcher};

use super::error::{Result, error};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// `*`, `?` and `[…]` stay within a segment of a key, and `**` crosses segments.
pub struct Pattern {
    text: String,
    /// The second takes brackets as they stand, for a folder such as `env[1]`.
    matchers: [GlobMatcher; 2],
}

impl Pattern {
    pub fn is_needed_for(text: &str) -> bool {
        text.contains(WILDCARDS)
    }

    pub fn new(text: &str) -> Result<Self> {
        let compile = |text: &str| {
            // Braces are ordinary in a key, and the comma between them would split --from.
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

    /// A key such as `env[1]/state` can be given just as it is.
    pub fn matches(&self, key: &str) -> bool {
        key == self.text || self.matchers.iter().any(|matcher| matcher.is_match(key))
    }

    /// What every match starts with, and how many segments it can have after that.
    pub fn reach(&self) -> (&str, Option<usize>) {
        let (start, rest) = self
            .text
            .split_at(self.text.find(WILDCARDS).unwrap_or(self.text.len()));
        (
            start,
            (!rest.contains("**")).then(|| rest.split('/').count()),
        )
    }
}

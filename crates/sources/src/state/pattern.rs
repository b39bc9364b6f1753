use globset::{GlobBuilder, GlobMatcher};

use super::{Result, error};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// `*`, `?` and `[…]` stay within a segment of a key, and `**` crosses segments.
pub struct Pattern {
    text: String,
    matcher: GlobMatcher,
}

impl Pattern {
    pub fn is_needed_for(text: &str) -> bool {
        text.contains(WILDCARDS)
    }

    pub fn new(text: &str) -> Result<Self> {
        // Braces are ordinary in a key, and the comma between them would split --from.
        let plain_braces = text.replace('{', "[{]").replace('}', "[}]");
        let mut glob = GlobBuilder::new(&plain_braces);
        let glob = glob.literal_separator(true).allow_unclosed_class(true).build();
        let glob = glob.map_err(|cause| error(format!("not a valid pattern: {}", cause.kind())))?;
        Ok(Self { text: text.to_owned(), matcher: glob.compile_matcher() })
    }

    /// A key such as `env[1]/state` can be given just as it is.
    pub fn matches(&self, key: &str) -> bool {
        key == self.text || self.matcher.is_match(key)
    }

    /// What every match starts with, and how many segments it can have after that.
    pub fn reach(&self) -> (&str, Option<usize>) {
        let (start, rest) =
            self.text.split_at(self.text.find(WILDCARDS).unwrap_or(self.text.len()));
        (start, (!rest.contains("**")).then(|| rest.split('/').count()))
    }
}

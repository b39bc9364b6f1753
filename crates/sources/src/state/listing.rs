//! Collects the pages of a key listing.

use std::collections::HashSet;

use super::error::{Result, error};

/// A larger listing is probably a bucket's data rather than states, and would exhaust memory.
const MAX_KEYS: usize = 500_000;

/// The keys listed so far. The listing ends when there is no next cursor, not at a short page.
#[derive(Default)]
pub struct Listing {
    pub keys: Vec<String>,
    pub cursor: Option<String>,
    seen: HashSet<String>,
}

impl Listing {
    /// Adds a page, and returns whether there is another at [`Self::cursor`].
    pub fn add(
        &mut self,
        keys: impl IntoIterator<Item = String>,
        next: Option<String>,
    ) -> Result<bool> {
        self.keys.extend(keys);
        self.cursor = next.filter(|cursor| !cursor.is_empty());
        if self.keys.len() + self.seen.len() > MAX_KEYS {
            return Err(error(format!(
                "more than {MAX_KEYS} keys to search; narrow the pattern"
            )));
        }
        match &self.cursor {
            Some(cursor) if !self.seen.insert(cursor.clone()) => Err(error(
                "the listing repeats a page; check the endpoint and any proxy",
            )),
            cursor => Ok(cursor.is_some()),
        }
    }
}

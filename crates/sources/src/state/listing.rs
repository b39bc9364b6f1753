use std::collections::HashSet;

use super::error::{Result, error};

/// Past this a listing is of a bucket's data, not of its states, and would fill the memory.
const MOST_KEYS: usize = 500_000;

/// Keys that arrive in pages. Only a missing cursor ends them, never a short page.
#[derive(Default)]
pub struct Listing {
    pub keys: Vec<String>,
    pub cursor: Option<String>,
    seen: HashSet<String>,
}

impl Listing {
    /// Takes in a page, and says whether there is another at [`Self::cursor`].
    pub fn add(
        &mut self,
        keys: impl IntoIterator<Item = String>,
        next: Option<String>,
    ) -> Result<bool> {
        self.keys.extend(keys);
        self.cursor = next.filter(|cursor| !cursor.is_empty());
        if self.keys.len() + self.seen.len() > MOST_KEYS {
            return Err(error(format!(
                "more than {MOST_KEYS} keys to search; narrow the pattern"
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

use crate::{Result, decodable_rows};

/// One page of a list, with the total over all pages.
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: i64,
    /// Where the next page starts, if there is one.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// Builds a page from a query for `limit + 1` items. The extra item shows whether there is a
    /// next page.
    pub fn from_lookahead(
        mut items: Vec<T>,
        limit: usize,
        total: i64,
        position: impl FnOnce(&T) -> String,
    ) -> Self {
        let has_more = items.len() > limit;
        items.truncate(limit);
        Self {
            next: items.last().filter(|_| has_more).map(position),
            items,
            total,
        }
    }

    /// Decodes each row, skipping those that this version cannot decode.
    pub(crate) fn decode<U>(self, convert: impl FnMut(T) -> Result<U>) -> Result<Page<U>> {
        Ok(Page {
            items: decodable_rows(self.items.into_iter().map(convert))?,
            total: self.total,
            next: self.next,
        })
    }

    pub fn filter_map<U>(self, convert: impl FnMut(T) -> Option<U>) -> Page<U> {
        Page {
            items: self.items.into_iter().filter_map(convert).collect(),
            total: self.total,
            next: self.next,
        }
    }
}

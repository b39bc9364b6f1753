use crate::{Result, understood};

pub struct Page<T> {
    pub items: Vec<T>,
    pub total: i64,
    /// Where the next page starts, if there is one.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// From a query for one item more than `limit`, which tells whether there is another page.
    pub fn cut(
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

    /// Converts each row, and leaves out those that only a newer version understands.
    pub(crate) fn understood<U>(self, convert: impl FnMut(T) -> Result<U>) -> Result<Page<U>> {
        Ok(Page {
            items: understood(self.items.into_iter().map(convert))?,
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

//! Cutting a listing into pages, with the faults that affect them.

use crate::Faults;
use crate::failure::Failure;

pub(crate) struct Page<Cursor, Item> {
    pub items: Vec<Item>,
    /// Where the following page starts, if there is one.
    pub next: Option<Cursor>,
}

impl<Cursor, Item> Page<Cursor, Item> {
    /// Takes up to `size` items from `rest`, the part of the listing that starts at `given`.
    pub fn cut(
        faults: &Faults,
        given: Option<Cursor>,
        size: usize,
        mut rest: impl Iterator<Item = (Cursor, Item)>,
    ) -> Result<Self, Failure> {
        if given.is_some() && faults.fail_later_pages {
            return Err(Failure::Internal);
        }
        let size = size.min(faults.page_size.unwrap_or(size)).max(1);
        let items = rest.by_ref().take(size).map(|(_, item)| item).collect();
        let following = rest.next().map(|(cursor, _)| cursor);
        Ok(Self {
            items,
            next: given.filter(|_| faults.repeat_cursor).or(following),
        })
    }
}

impl<Item> Page<String, Item> {
    /// For a listing whose token is the position of a page's first item.
    pub fn by_position(
        faults: &Faults,
        token: Option<&str>,
        size: usize,
        all: impl IntoIterator<Item = Item>,
    ) -> Result<Self, Failure> {
        let start = token
            .map_or(Ok(0), str::parse)
            .map_err(|_| Failure::Invalid("The page token is malformed"))?;
        let rest = all
            .into_iter()
            .enumerate()
            .skip(start)
            .map(|(position, item)| (position.to_string(), item));
        Self::cut(faults, token.map(str::to_owned), size, rest)
    }
}

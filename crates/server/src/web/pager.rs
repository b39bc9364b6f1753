//! The position in a list, and the links to its other pages. A cursor only leads forward, so the URL
//! carries the way back.

use super::query::Query;
use crate::service::List;

/// Proxies refuse long URLs, so only the nearest pages are remembered.
const MAX_BACK_BYTES: usize = 2000;

pub struct Pager {
    /// The positions of the page's first and last item, counted from 1.
    pub from: usize,
    pub to: usize,
    pub total: i64,
    pub first: Option<String>,
    pub previous: Option<String>,
    pub next: Option<String>,
}

impl Pager {
    pub fn new<T>(query: &Query, path: &str, list: &List<T>) -> Self {
        let number = |text: &str| text.parse::<u32>().unwrap_or_default() as usize;
        let (cursor, start) = (query.get("cursor"), number(query.get(Query::START)));
        // Each earlier page is `START.CURSOR`. The first has no cursor.
        let back = query.0.iter().filter(|(name, _)| name == Query::BACK);
        let back = Vec::from_iter(back.map(|(_, page)| page.as_str()));
        let url = |start: usize, cursor: &str, back: &[&str]| {
            let mut query = query.at_first_page();
            if !cursor.is_empty() {
                query = query
                    .with("cursor", cursor)
                    .with(Query::START, &start.to_string());
                query.0.extend(
                    nearest(back)
                        .iter()
                        .map(|page| (Query::BACK.into(), (*page).into())),
                );
            }
            query.url(path)
        };
        let to = start + list.items.len();
        let here = format!("{start}.{cursor}");
        Self {
            from: to.min(start + 1),
            to,
            total: list.total,
            first: (!cursor.is_empty()).then(|| url(0, "", &[])),
            previous: back.split_last().and_then(|(page, before)| {
                let (start, cursor) = page.split_once('.')?;
                Some(url(number(start), cursor, before))
            }),
            next: list
                .next_cursor
                .as_ref()
                .map(|next| url(to, next, &[&back[..], &[&here]].concat())),
        }
    }
}

fn nearest<'p, 'a>(mut pages: &'p [&'a str]) -> &'p [&'a str] {
    while pages.iter().map(|page| page.len()).sum::<usize>() > MAX_BACK_BYTES {
        pages = &pages[1..];
    }
    pages
}

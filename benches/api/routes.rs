//! What is timed. Filters that pass the last findings only are the hardest to answer in order.

use crate::estate::FINDINGS;
use crate::support::{Daemon, items, text};

const PLAIN: &[&str] = &[
    "summary",
    "timeseries",
    "findings",
    "findings?status=open",
    "findings?status=resolved",
    "findings?kind=changed",
    "findings?severity=critical",
    "findings?provider=aws",
    "findings?zone=Z0BENCH19",
    "findings?zone=zone19.example.com",
    "findings?state=team4.tfstate",
    "findings?since=2020-01-01T00:00:00Z",
    "findings?until=2020-01-01T00:00:00Z",
    "findings?acknowledged=false",
    "findings?silenced=true",
    "findings?q=host-99999",
    "findings?q=zone19",
    "findings?q=example",
    "findings?q=example&sort=name",
    "findings?sort=newest",
    "findings?sort=severity",
    "findings?sort=name",
    "findings?status=open&sort=severity",
    "findings?status=open&severity=warning&zone=zone19.example.com&sort=name",
    "zones",
    "zones/Z0BENCH19/records",
    "zones/Z0BENCH19/records?q=host-999",
    "certificates",
    "rules",
    "sources",
    "events",
];

/// Each as its label and its route.
pub fn all(daemon: &Daemon<'_>) -> Vec<(String, String)> {
    let mut routes = Vec::from_iter(PLAIN.iter().map(|&route| (route.into(), route.into())));
    for sort in ["oldest", "newest", "severity", "name"] {
        let list = format!("findings?sort={sort}");
        routes.push((
            format!("{list}, 90% down"),
            format!("{list}{}", deep_cursor(daemon, &list)),
        ));
    }
    let first = daemon.api("findings?limit=1");
    let id = text(&items(&first["items"])[0]["id"]);
    routes.push(("findings/{id}".into(), format!("findings/{id}")));
    routes
}

fn deep_cursor(daemon: &Daemon<'_>, list: &str) -> String {
    (0..FINDINGS / 1000 * 9 / 10).fold(String::new(), |cursor, _| {
        let page = daemon.api(&format!("{list}&limit=1000{cursor}"));
        format!("&cursor={}", text(&page["next_cursor"]))
    })
}

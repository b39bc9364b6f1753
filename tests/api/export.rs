//! Findings as CSV.

use serde_json::{Map, Value};

use super::lines;
use crate::support::{Daemon, MAIN, Record, World, Zone, assert_contains, items};

fn export(daemon: &Daemon<'_>, query: &str) -> Value {
    let response = daemon.get(&format!("/api/v1/findings.csv?{query}"));
    assert_eq!(
        response.headers["content-type"], "text/csv; charset=utf-8",
        "{}",
        response.body
    );
    let mut reader = csv::Reader::from_reader(response.body.as_bytes());
    let columns = reader.headers().expect("a heading").clone();
    let row = |row: csv::StringRecord| {
        Map::from_iter(
            columns
                .iter()
                .zip(&row)
                .map(|(name, cell)| (name.into(), cell.into())),
        )
    };
    reader
        .records()
        .map(|cells| row(cells.expect("a row")))
        .collect()
}

#[test]
fn formulas_stay_text() {
    let world = World::example();
    let identifiers = [" =1+1", "+1", "-1", "=SUM(A1,\"x\");2", "@SUM(A1)", "a=b"];
    for identifier in identifiers {
        world.edit_record(Record::a("pool.example.com", "203.0.113.7").weighted(identifier, 1));
    }
    world.edit_record(Record::new("note.example.com", "TXT", "=1+1,<b>"));
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for("all", "findings?status=open", |page| page["total"] == 7);

    assert_eq!(
        lines(
            &export(&daemon, "kind=unmanaged&sort=name"),
            &["/set_identifier"]
        ),
        [
            "' =1+1",
            "'+1",
            "'-1",
            "'=SUM(A1,\"x\");2",
            "'@SUM(A1)",
            "a=b"
        ]
    );
    let changed = export(&daemon, "kind=changed");
    assert_eq!(
        lines(&changed, &["/status", "/address"]),
        ["open aws_route53_record.note"]
    );
    let actual = lines(&changed, &["/actual"]).concat();
    assert!(actual.starts_with("records: "), "{actual}");
    assert_contains(&actual, "=1+1,<b>");
}

#[test]
fn an_export_goes_past_the_largest_page_and_says_if_it_is_complete() {
    let world = World::example();
    let names = Vec::from_iter((0..1001).map(|number| format!("host{number:04}.example.com")));
    let live = (names.iter().map(|name| Record::a(name, "203.0.113.7")))
        .fold(World::example_zone(), Zone::with);
    world.apply("unwatched.tfstate", &[&live]);
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_for("all", "findings?limit=1", |now| {
        now["total"] == 1001 && now["complete"] == true
    });

    assert_eq!(lines(&export(&daemon, "sort=name"), &["/name"]), names);
    assert_eq!(items(&export(&daemon, "limit=3")).len(), 3);
    let complete =
        || daemon.get("/api/v1/findings.csv?limit=1").headers["zonedrift-complete"].clone();
    assert_eq!(complete(), "true");
    world.write(MAIN, "{");
    daemon.wait_for("blindness", "summary", |now| now["complete"] == false);
    assert_eq!(complete(), "false");
}

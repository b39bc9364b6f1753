//! Every search takes a name as people have it, an id and a value, and puts the exact match first.

use url::form_urlencoded::byte_serialize;

use super::{lines, one_by_one};
use crate::support::{MAIN, Record, World, ZONE, Zone, text};

const NAMES: [&str; 4] = [
    "a.shop.example.com",
    "shop.example.com",
    r"\052.example.com",
    "xn--bcher-kva.example.com",
];

#[test]
fn findings_records_and_what_is_not_reported_are_found_in_the_same_ways() {
    let world = World::empty();
    let mut zone = Zone::new(ZONE, "example.com");
    for name in NAMES {
        zone = zone.with(Record::new(name, "MX", "10 mail.example.net").weighted("one", 1));
    }
    world.apply(MAIN, &[&zone]);
    for (number, name) in NAMES.into_iter().enumerate() {
        // The dot is forgiven, the TTL is ignored, and the weight is a finding.
        let record = Record::new(name, "MX", "10 mail.example.net.").ttl(60);
        world.edit_record(record.weighted("one", 170 + number as u32));
    }
    let daemon = world
        .serve(&[MAIN])
        .config("ignore = [{ kind = 'changed', field = 'ttl', reason = 'why' }]")
        .start();
    daemon.wait_for("four findings", "summary", |now| now["open"] == 4);
    let found = |list: &str, typed: &str| {
        let query = String::from_iter(byte_serialize(typed.as_bytes()));
        lines(
            &one_by_one(&daemon, &format!("{list}?q={query}")),
            &["/name"],
        )
    };

    let records = format!("zones/{ZONE}/records");
    for list in ["findings", "ignored", "equivalences", &records] {
        for (typed, names) in [
            (
                " Shop.Example.COM. ",
                &["shop.example.com", "a.shop.example.com"][..],
            ),
            (r"\052.example.com.", &["*.example.com"]),
            ("Bücher.example.com", &["xn--bcher-kva.example.com"]),
            ("büch", &["xn--bcher-kva.example.com"]),
            ("sh%p", &[]),
        ] {
            assert_eq!(found(list, typed), names, "{typed} in {list}");
        }
    }
    let id = daemon.api("findings?q=171")["items"][0]["id"].take();
    for list in ["findings", "ignored", &records] {
        assert_eq!(
            found(list, &text(&id).to_uppercase()),
            ["shop.example.com"],
            "{list}"
        );
    }
    assert_eq!(found(&records, "171"), ["shop.example.com"]);
    assert_eq!(found("equivalences", "MAIL.example.net").len(), 4);
    assert_eq!(
        lines(
            &daemon.api("sources?q=Example.com.")["items"],
            &["/zone_name"]
        ),
        ["example.com"]
    );
}

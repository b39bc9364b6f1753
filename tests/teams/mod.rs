//! Several teams in one estate: filters, reports, alerts and tokens.

mod filters;
mod tokens;
mod troubles;

use crate::support::{Daemon, Program, Record, RecordsIn, ValidatedCertificate, World, ZONE, Zone};

const OTHER_ZONE: &str = "Z0OTHERZONE";
const STATES: &str = r#"state = [
    { from = "shop.tfstate", labels = { team = "shop", env = "prod" } },
    { from = "other.tfstate", labels = { team = "other", env = "prod" } },
]
ignore = [{ name = "*-ignored.*", reason = "known" }]"#;

/// The team `other` manages two zones, and `shop` has records in one of them. Each has a changed record,
/// an ignored one, a respelled one and a blocked certificate. Everything of `other` has "other" in its name.
fn two_teams() -> World {
    let world = World::empty();
    let records = |team: &str| {
        vec![
            Record::a(&format!("{team}.example.com"), "192.0.2.1"),
            Record::a(&format!("{team}-ignored.example.com"), "192.0.2.1"),
            Record::new(
                &format!("{team}-respelled.example.com"),
                "CNAME",
                "target.example.net",
            ),
        ]
    };
    world.apply(
        "other.tfstate",
        &[
            &Zone::new(ZONE, "example.com"),
            &Zone::new(OTHER_ZONE, "other.example"),
            &RecordsIn(ZONE, records("other")),
            &ValidatedCertificate("other.example"),
        ],
    );
    world.apply(
        "shop.tfstate",
        &[
            &RecordsIn(ZONE, records("shop")),
            &ValidatedCertificate("shop.example.com"),
        ],
    );
    for team in ["shop", "other"] {
        world.edit_record(Record::a(&format!("{team}.example.com"), "203.0.113.7"));
        world.edit_record(Record::a(
            &format!("{team}-ignored.example.com"),
            "203.0.113.7",
        ));
        world.edit_record(Record::new(
            &format!("{team}-respelled.example.com"),
            "CNAME",
            "target.example.net.",
        ));
    }
    world.edit_record(Record::a("other-stray.example.com", "203.0.113.7"));
    world
}

const OF_SHOP: [&str; 2] = [
    "cert_validation shop.example.com",
    "changed shop.example.com",
];

fn watch(serve: Program<'_>) -> Daemon<'_> {
    let daemon = serve.config(STATES).start();
    daemon.wait_for("five findings", "summary", |now| {
        now["open"] == 5 && now["complete"] == true
    });
    daemon
}

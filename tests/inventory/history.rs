//! What a name was, and how it changed.

use serde_json::{Value, json};

use crate::dashboard::visit;
use crate::support::{
    Daemon, MAIN, Postgres, Record, World, ZONE, Zone, assert_contains, assert_lacks, items,
    state_of, text,
};

const WWW: &str = "www.example.com";

#[track_caller]
fn changes(daemon: &Daemon<'_>, count: usize) -> Value {
    daemon.wait_for("changes", "records/changes?name=WWW.example.com.", |page| {
        page["total"] == count
    })
}

fn values_at(daemon: &Daemon<'_>, at: &Value) -> Value {
    daemon.api(&format!("records?name={WWW}&type=a&at={}", text(at)))["items"][0]["fields"]["records"].clone()
}

fn with_www(address: &str) -> Zone {
    Zone::new(ZONE, "example.com").with(Record::a(WWW, address))
}

#[test]
fn each_change_is_kept_with_its_values_its_times_and_whether_a_state_changed() {
    let world = World::empty();
    world.apply(MAIN, &[&with_www("192.0.2.1")]);
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_until_complete();
    assert_eq!(daemon.api("records/changes")["total"], 0);

    world.edit_record(Record::a(WWW, "203.0.113.7"));
    let by_hand = changes(&daemon, 1)["items"][0].clone();
    assert_eq!(
        [&by_hand["before"], &by_hand["after"]],
        [
            &json!({"records": ["192.0.2.1"], "ttl": 300}),
            &json!({"records": ["203.0.113.7"], "ttl": 300})
        ]
    );

    // The state is seen first, and then the record.
    world.write(MAIN, &state_of(&[&with_www("192.0.2.2")]));
    daemon.wait_for_polls();
    world.faults(|faults| faults.deny_zones = vec![ZONE.into()]);
    world.apply(MAIN, &[&with_www("192.0.2.3")]);
    daemon.wait_for_polls();
    assert_eq!(
        daemon.api(&format!("records?name={WWW}"))["items"][0]["uncertain"],
        true
    );
    world.faults(|faults| faults.deny_zones.clear());
    changes(&daemon, 2);
    daemon.wait_for_polls();
    // And the other way round.
    world.edit_record(Record::a(WWW, "192.0.2.4"));
    changes(&daemon, 3);
    world.write(MAIN, &state_of(&[&with_www("192.0.2.4")]));
    daemon.wait_for_polls();
    world.delete_record(WWW, "A");

    let all = changes(&daemon, 4);
    let all = items(&all["items"]);
    assert_eq!(
        Vec::from_iter(all.iter().map(|change| change["state_changed"] == true)),
        [false, true, true, false]
    );
    assert_eq!(
        all[1]["changed_with"],
        json!({"state": MAIN, "address": "aws_route53_record.www"})
    );
    assert_eq!(all[0]["after"], Value::Null);
    for change in all {
        assert_eq!(
            values_at(&daemon, &change["not_before"]),
            change["before"]["records"]
        );
        assert_eq!(
            values_at(&daemon, &change["seen_at"]),
            change["after"]["records"]
        );
    }
    let window = format!(
        "records/changes?zone=example.com&since={}&until={}",
        text(&all[2]["seen_at"]),
        text(&all[0]["seen_at"])
    );
    assert_eq!(daemon.api(&window)["total"], 2);

    let too_early = daemon.api(&format!("records?name={WWW}&at=2020-01-01"));
    assert_eq!(
        [&too_early["complete"], &too_early["unknown_zones"]],
        [&json!(false), &json!([ZONE])]
    );
    assert_eq!(
        daemon.get("/api/v1/records/changes?zone=Z0OTHER").status,
        404
    );
    assert_eq!(
        daemon
            .get(&format!("/api/v1/records?name={WWW}&at=tuesday"))
            .status,
        400
    );
}

#[test]
fn a_poll_with_no_change_writes_no_history() {
    let (world, postgres) = (World::example(), Postgres::running());
    let daemon = world
        .serve(&[MAIN])
        .env("DATABASE_URL", postgres.url())
        .start();
    daemon.wait_until_complete();
    let versions = "SELECT xmin, xmax FROM zone_histories UNION ALL SELECT xmin, xmax FROM live_records
                    UNION ALL SELECT xmin, xmax FROM record_changes UNION ALL SELECT xmin, xmax FROM declaration_changes";
    let before = postgres.query(versions);
    assert_eq!(before.lines().count(), 6);
    daemon.wait_for_polls();
    assert_eq!(postgres.query(versions), before);
}

#[test]
fn values_that_become_sensitive_are_erased_from_the_history() {
    let (world, postgres) = (World::empty(), Postgres::running());
    world.apply(MAIN, &[&with_www("198.51.100.1")]);
    let daemon = world
        .serve(&[MAIN])
        .env("DATABASE_URL", postgres.url())
        .start();
    daemon.wait_until_complete();
    world.apply(MAIN, &[&with_www("198.51.100.2")]);
    changes(&daemon, 1);

    let mut state: Value = serde_json::from_str(&world.read(MAIN)).unwrap();
    state["resources"][0]["instances"][0]["sensitive_attributes"] =
        json!([[{"type": "get_attr", "value": "records"}]]);
    world.write(MAIN, &state.to_string());
    daemon.wait_for_polls();
    world.edit_record(Record::a(WWW, "198.51.100.3"));
    assert_eq!(
        changes(&daemon, 2)["items"][0]["after"]["records"],
        "(sensitive)"
    );
    assert_lacks(&postgres.query("SELECT data::text FROM live_records UNION ALL SELECT record_changes::text FROM record_changes"), "198.51.100.");
    for format in ["zone", "terraform"] {
        let export = daemon.get(&format!("/api/v1/zones/{ZONE}/export?format={format}"));
        assert_contains(
            &export.body,
            "Left out, since its values are sensitive: www.example.com A",
        );
        assert_eq!(export.headers["zonedrift-omitted"], "1");
    }
}

#[test]
fn a_names_page_has_its_owner_findings_certificates_pointers_and_timeline() {
    let world = World::example();
    world.apply(
        "site.tfstate",
        &[&crate::support::ValidatedCertificate(WWW)],
    );
    world.edit_record(Record::new("blog.example.com", "CNAME", "WWW.example.com."));
    world.edit_record(Record::new("example.com", "MX", "10 www.example.com"));
    let daemon = world.serve(&[MAIN, "site.tfstate"]).start();
    daemon.wait_until_complete();
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    daemon.wait_for("the finding", "findings?kind=changed&status=open", |page| {
        page["total"] == 1
    });
    assert_eq!(
        daemon.api(&format!("records/pointers?target={WWW}"))["total"],
        2
    );

    let before = text(&changes(&daemon, 1)["items"][0]["not_before"]).to_owned();
    let page = visit(
        &daemon,
        &format!("/names?name=WWW.Example.com.&at={before}"),
        &[],
    )
    .body;
    let section = |id: &str| {
        page.split(&format!("id=\"{id}\""))
            .nth(1)
            .unwrap()
            .split("</section>")
            .next()
            .unwrap()
    };
    for (id, wanted) in [
        ("records", "aws_route53_record.www"),
        ("findings", "Certificate validation"),
        ("pointers", "blog.example.com"),
        ("certificates", "Broken"),
        ("past", "192.0.2.1"),
        ("timeline", "No state was seen to change with it"),
    ] {
        assert_contains(section(id), wanted);
    }
    assert_contains(
        &visit(&daemon, &format!("/changes?zone={ZONE}"), &[]).body,
        "Download example.com",
    );
}

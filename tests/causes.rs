//! One cause is one alert: what follows from it is folded under it.

use serde_json::Value;

use crate::support::{
    MAIN, Record, RecordsIn, ValidatedCertificate, World, ZONE, assert_contains, assert_lacks,
    items, text,
};

const SHOP: &str = "shop.tfstate";

fn deleted_zone() -> World {
    let world = World::example();
    let records = (0..30).map(|number| Record::a(&format!("a{number}.example.com"), "192.0.2.9"));
    world.apply(SHOP, &[&RecordsIn(ZONE, records.collect())]);
    world.delete_zone(ZONE);
    world
}

#[track_caller]
fn assert_first_causes_the_rest(findings: &Value, name: &str, count: usize) {
    let [cause, effects @ ..] = items(findings) else {
        panic!("no finding")
    };
    assert_eq!(
        (text(&cause["name"]), &cause["caused_by"], effects.len()),
        (name, &Value::Null, count)
    );
    assert!(
        effects
            .iter()
            .all(|effect| effect["caused_by"] == cause["id"]),
        "{findings}"
    );
}

#[test]
fn a_report_leads_with_a_deleted_zone_and_its_json_keeps_every_record() {
    let world = deleted_zone();
    let report = world.scan(&[MAIN, SHOP]).json().exits(1).report();
    assert_first_causes_the_rest(&report["findings"], "example.com", 33);

    for (format, heading) in [("text", "critical missing"), ("markdown", "### critical")] {
        let output = world
            .scan(&[MAIN, SHOP])
            .args(["--format", format])
            .run()
            .exits(1)
            .stdout;
        assert_eq!(output.matches(heading).count(), 1, "{output}");
        assert_contains(&output, "33 more findings have this cause");
        assert_contains(&output, "and 13 more");
    }
}

#[test]
fn a_deleted_zone_is_one_entry_in_slack_and_in_the_dashboard() {
    let world = deleted_zone();
    let daemon = world.serve(&[MAIN, SHOP]).start();
    let message = &world.wait_for_slack("example.com")[0];
    assert_contains(message, "found 1 existing finding: missing example.com");
    assert_contains(message, "33 more findings have this cause");
    assert_eq!(message.matches(":red_circle:").count(), 1);

    let all = daemon.api("findings?status=open&sort=severity");
    assert_first_causes_the_rest(&all["items"], "example.com", 33);
    let cause = text(&all["items"][0]["id"]);
    let grouped = daemon.api("findings?grouped=true");
    assert_eq!(
        (&grouped["total"], &grouped["items"][0]["effects"]),
        (&1.into(), &33.into())
    );
    assert_eq!(
        daemon.api(&format!("findings?caused_by={cause}&grouped=true"))["total"],
        33
    );
    assert_eq!(
        daemon.api("findings?state=shop*&grouped=true")["total"],
        30,
        "their cause is not listed"
    );

    for path in ["/", "/findings"] {
        let page = daemon.get(path).body;
        assert_contains(&page, "33 more findings with this cause");
        assert_lacks(&page, "www.example.com");
    }
    let effect = daemon
        .get(&format!("/findings/{}", text(&all["items"][1]["id"])))
        .body;
    assert_contains(
        &effect,
        &format!(r#"Caused by</strong> <a href="/findings/{cause}">"#),
    );
}

#[test]
fn a_blocked_certificate_follows_from_its_record_and_belongs_to_that_zone() {
    let (world, certificate) = (World::empty(), ValidatedCertificate("www.example.com"));
    world.apply(MAIN, &[&World::example_zone().with(certificate.record())]);
    world.apply(SHOP, &[&certificate]);
    world.delete_record("_token.www.example.com", "CNAME");

    let scan = || world.scan(&[MAIN, SHOP]);
    let findings = &scan().json().exits(1).report()["findings"];
    assert_first_causes_the_rest(findings, "_token.www.example.com", 1);
    assert_eq!(
        (text(&findings[1]["kind"]), text(&findings[1]["zone"])),
        ("cert_validation", ZONE)
    );
    assert_contains(&scan().run().stdout, "The certificate will not renew");
}

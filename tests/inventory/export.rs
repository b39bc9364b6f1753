//! A zone as a zone file, and as Terraform. `interop/test_inventory.py` gives both to the real programs.

use super::alias;
use crate::support::{MAIN, Record, World, ZONE, assert_contains, assert_lacks};

fn varied() -> World {
    let world = World::example();
    for record in [
        Record::new(r"\052.example.com", "CNAME", "www.example.com"),
        Record::new("example.com", "MX", "10 mail.example.com"),
        Record::new(r"a\040b.example.com", "TXT", r#"caf\303\251; \"x\"" "${y}"#),
        Record::a("api.example.com", "192.0.2.9").weighted("blue", 1),
        Record::a("app.example.com", "192.0.2.8"),
        Record::new(
            "a-app.example.com",
            "TXT",
            "heritage=external-dns,external-dns/owner=x",
        ),
    ] {
        world.edit_record(record);
    }
    world
        .cloud
        .edit(|estate| estate.upsert_record(ZONE, alias("example.com", "www.example.com.", ZONE)));
    world
}

#[test]
fn a_live_zone_is_exported_in_both_formats() {
    let world = varied();
    let export = |format| {
        world
            .zonedrift("export-zone")
            .args(["example.com", "--from", MAIN, "--format", format])
            .run()
            .exits(0)
    };
    assert_contains(&export("zone").stderr, "2 record sets left out");
    for (snapshot, format) in [("zone_file", "zone"), ("terraform", "terraform")] {
        let text = export(format).stdout;
        let (heading, rest) = text.split_once('\n').unwrap();
        assert_contains(heading, "example.com (Z0EXAMPLECOM) as of 20");
        insta::assert_snapshot!(snapshot, rest);
    }

    world.faults(|faults| faults.deny_actions = vec!["route53:ListTagsForResource".into()]);
    let refused = world
        .zonedrift("export-zone")
        .args([ZONE, "--from", MAIN, "--format", "terraform"])
        .run()
        .exits(2);
    assert_contains(&refused.stderr, "route53:ListTagsForResource");
}

#[test]
fn a_deleted_zone_is_exported_as_it_was_before_it_was_emptied() {
    let world = varied();
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_until_complete();
    let export = |query: &str| daemon.get(&format!("/api/v1/zones/{ZONE}/export?{query}"));
    assert_contains(&export("format=terraform").body, "import {");

    world.delete_record("mail.example.com", "A");
    daemon.wait_for("the deletion", "records/changes", |page| page["total"] == 1);
    world.delete_zone(ZONE);
    daemon.wait_for("the zone to be gone", "records/zones", |page| {
        page["items"][0]["deleted_at"].is_string()
    });
    // As after `terraform destroy`, no state mentions it any more.
    world.write(MAIN, &crate::support::state(Vec::new()));
    daemon.wait_for("it to leave the scope", "records/zones", |page| {
        page["items"][0]["watched"] == false
    });

    let hcl = export("format=terraform").body;
    assert_contains(&hcl, "192.0.2.25");
    assert_lacks(&hcl, "import {");
    assert_lacks(&hcl, &format!("\"{ZONE}\""));
    assert_contains(
        &export("format=zone").body,
        "mail.example.com. 300 IN A 192.0.2.25",
    );
    assert_eq!(export("at=2020-01-01").status, 404);
    assert_eq!(daemon.api("records?name=www.example.com")["total"], 0);
    assert_contains(
        &daemon.get("/changes").body,
        "Zones that are deleted or no longer watched",
    );
}

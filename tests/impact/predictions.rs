//! The findings that a plan introduces and resolves.

use serde_json::json;

use super::plans::{Plan, overwriting, record};
use super::{OTHER, apply_records, main_plan, outcome, two_teams};
use crate::support::{
    GoogleZone, MAIN, Record, World, ZONE, Zone, assert_contains, assert_lacks, resource, state,
};

const NOTHING: [&str; 0] = [];
const REPLACE: &[&str] = &["delete", "create"];

/// The example zone, with a delegation to a child zone that `child.tfstate` manages.
fn with_child() -> World {
    let world = World::example();
    let mut delegation = Record::new("dev.example.com", "NS", "").live();
    delegation["ResourceRecords"] =
        json!(Zone::NAME_SERVERS.map(|server| json!({"Value": server})));
    world
        .cloud
        .edit(|estate| estate.upsert_record(ZONE, delegation));
    world.apply(
        "child.tfstate",
        &[&Zone::new("Z0CHILD", "dev.example.com")
            .with(Record::a("app.dev.example.com", "192.0.2.9"))],
    );
    world
}

#[test]
fn the_markdown_leads_with_what_breaks_and_whose_it_is() {
    let world = two_teams();
    main_plan(&world).delete("www").save(&world, "plan.json");
    world.write("estate.toml", "[[state]]\nfrom = 'main.tfstate'\n[[state]]\nfrom = 'other.tfstate'\nlabels = { team = 'shop' }");
    let explain = |format| {
        world
            .zonedrift("explain")
            .args([
                "plan.json",
                "--config=estate.toml",
                "--fail-on=warning",
                format,
            ])
            .run()
            .exits(1)
    };
    insta::assert_snapshot!("markdown", explain("--format=markdown").stdout);
    insta::assert_snapshot!("text", explain("--format=text").stdout);
}

#[test]
fn drift_that_is_there_today_is_neither_introduced_nor_resolved() {
    let world = two_teams();
    world.edit_record(Record::a("stray.example.com", "203.0.113.7"));
    world.edit_record(Record::new("shop.example.com", "CNAME", "gone.example.com"));
    let plan = main_plan(&world).delete("mail");
    assert_eq!(outcome(&world, &plan, 0), NOTHING);
    assert!(
        plan.explain(&world)
            .args(["--format=markdown"])
            .run()
            .stdout
            .starts_with("**Safe")
    );
}

#[test]
fn restoring_a_record_resolves_what_followed_from_its_loss() {
    let world = two_teams();
    world.delete_record("www.example.com", "A");
    let mut drift = json!(null);
    let mut plan = main_plan(&world).edit("www", |entry| {
        drift = entry.clone();
        entry["change"]["actions"] = json!(["create"]);
        entry["change"]["before"] = json!(null);
    });
    drift["change"]["actions"] = json!(["delete"]);
    drift["change"]["after"] = json!(null);
    plan.document["resource_drift"] = json!([drift]);
    assert_eq!(
        outcome(&world, &plan, 0),
        [
            "-missing www.example.com by www",
            "-dangling shop.example.com by www"
        ]
    );
}

#[test]
fn terraform_s_ways_of_removing_and_replacing_are_followed() {
    let world = two_teams();
    let broken = [
        "+missing www.example.com by www",
        "+dangling shop.example.com by www",
    ];
    let plan = || main_plan(&world);
    assert_eq!(outcome(&world, &plan().does("www", REPLACE), 0), NOTHING);
    assert_eq!(
        outcome(&world, &plan().does("www", &["forget"]), 1),
        ["+unmanaged www.example.com by www"]
    );

    let create_first = || plan().does("www", &["create", "delete"]);
    assert_eq!(
        outcome(
            &world,
            &create_first().set("www", "allow_overwrite", true.into()),
            1
        ),
        [broken[0], broken[1], "!record-deleted-and-created www"]
    );
    assert_eq!(outcome(&world, &create_first(), 1), ["!record-exists www"]);

    let old = record("www.example.com", "A", "192.0.2.1");
    let deposed = plan()
        .add("aws_route53_record.www", &["delete"], &old)
        .edit("www", |entry| entry["deposed"] = "00000001".into());
    assert_eq!(outcome(&world, &deposed, 1), broken);

    let moved = plan().edit("www", |entry| {
        entry["previous_address"] = entry["address"].clone();
        entry["address"] = "aws_route53_record.site".into();
    });
    assert_eq!(outcome(&world, &moved, 0), NOTHING);
}

#[test]
fn overwriting_another_state_s_record_is_a_conflict_unless_the_values_agree() {
    let world = two_teams();
    let plan =
        |value| Plan::of(&world, OTHER).create("spf", &overwriting(record("note", "TXT", value)));
    assert_eq!(
        outcome(&world, &plan("other"), 1),
        ["+conflict note.example.com by spf"]
    );
    let report = plan("other").explain(&world).json().report();
    assert_eq!(
        report["impact"]["introduced"][0]["affects"],
        json!([{"state": MAIN, "labels": {}}])
    );

    let report = plan("hello").explain(&world).json().exits(0).report();
    assert_contains(
        &report["impact"]["notes"].to_string(),
        "would share note.example.com TXT",
    );
}

#[test]
fn an_exclusive_list_deletes_what_it_omits() {
    let world = two_teams();
    let set = |name: &str, record_type, value| json!({"name": name, "type": record_type, "ttl": 300, "resource_records": [{"value": value}]});
    let sets = [
        set("www.example.com", "A", "192.0.2.1"),
        set("mail.example.com", "A", "192.0.2.25"),
        set("note.example.com", "TXT", "\"hello\""),
    ];
    let list = json!({"zone_id": ZONE, "resource_record_set": sets});
    let plan = main_plan(&world).add("aws_route53_records_exclusive.all", &["create"], &list);
    assert_eq!(
        outcome(&world, &plan, 1),
        [
            "+missing shop.example.com by all",
            "+conflict shop.example.com by all"
        ]
    );
}

#[test]
fn an_unknown_value_raises_nothing_and_is_listed() {
    let world = two_teams();
    for argument in ["records", "ttl", "name", "zone_id"] {
        let plan = main_plan(&world)
            .does("www", REPLACE)
            .unknown("www", &["fqdn", argument]);
        assert_eq!(outcome(&world, &plan, 0), ["?www"], "{argument}");
    }
    let unrelated = main_plan(&world)
        .delete("www")
        .create("new", &record("", "A", "192.0.2.7"))
        .unknown("new", &["name"]);
    assert_eq!(
        outcome(&world, &unrelated, 1),
        ["+dangling shop.example.com by www", "?new"]
    );
}

#[test]
fn the_delegation_to_a_destroyed_zone_dangles() {
    let world = with_child();
    let plan = Plan::of(&world, "child.tfstate")
        .delete("app")
        .delete("dev_example_com");
    assert_eq!(
        outcome(&world, &plan, 1),
        ["+dangling dev.example.com by dev_example_com"]
    );
}

#[test]
fn a_replaced_zone_gets_new_name_servers_unless_it_has_a_delegation_set() {
    let world = with_child();
    let plan = || {
        let plan = Plan::of(&world, "child.tfstate")
            .does("app", REPLACE)
            .unknown("app", &["zone_id", "fqdn"]);
        plan.does("dev_example_com", REPLACE)
            .unknown("dev_example_com", &["zone_id", "name_servers"])
    };
    assert_eq!(
        outcome(&world, &plan(), 1),
        ["+delegation dev.example.com by dev_example_com"]
    );
    let reusing = plan().edit("dev_example_com", |entry| {
        for side in ["before", "after"] {
            entry["change"][side]["delegation_set_id"] = "N1".into();
        }
    });
    assert_eq!(outcome(&world, &reusing, 0), NOTHING);
}

#[test]
fn a_zone_stays_watched_when_its_last_record_leaves_the_states() {
    let world = World::example();
    let partner =
        Zone::new("Z0PARTNER", "example.net").with(Record::a("api.example.net", "192.0.2.3"));
    world.apply("partner.tfstate", &[&partner]);
    let api = json!({"zone_id": "Z0PARTNER", "name": "api", "fqdn": "api.example.net", "type": "A", "ttl": 300, "records": ["192.0.2.3"]});
    world.write(
        "partner.tfstate",
        &state(vec![resource("aws_route53_record", "api", api)]),
    );
    apply_records(
        &world,
        OTHER,
        &[Record::new("api.example.com", "CNAME", "api.example.net")],
    );
    let plan = Plan::of(&world, "partner.tfstate").delete("api");
    assert_eq!(
        outcome(&world, &plan, 1),
        ["+dangling api.example.com by api"]
    );
}

#[test]
fn a_new_certificate_is_checked_against_caa() {
    let world = World::example();
    apply_records(
        &world,
        OTHER,
        &[Record::new("example.com", "CAA", "0 issue \"pki.goog\"")],
    );
    let requested = json!({"domain_name": "www.example.com", "subject_alternative_names": ["www.example.com"], "validation_method": "EMAIL"});
    let plan = main_plan(&world)
        .add("aws_acm_certificate.site", &["create"], &requested)
        .unknown("site", &["arn", "id"]);
    assert_eq!(
        outcome(&world, &plan, 1),
        ["+cert_caa www.example.com by site", "?site"]
    );
}

#[test]
fn a_change_in_one_cloud_breaks_a_record_in_the_other() {
    let world = World::example();
    world.apply("google.tfstate", &[&GoogleZone { project: "acme" }]);
    apply_records(
        &world,
        OTHER,
        &[Record::new("org.example.com", "CNAME", "www.example.org")],
    );
    let plan = Plan::of(&world, "google.tfstate").delete("www");
    assert_eq!(
        outcome(&world, &plan, 1),
        ["+dangling org.example.com by www"]
    );
}

#[test]
fn a_sensitive_value_stays_hidden_when_the_plan_forgets_its_record() {
    let world = World::example();
    let plan = main_plan(&world)
        .does("note", &["forget"])
        .edit("note", |entry| {
            entry["change"]["before_sensitive"] = json!({"records": true});
        });
    let output = plan.explain(&world).json().exits(1);
    assert_eq!(
        output.report()["impact"]["introduced"][0]["kind"],
        "unmanaged"
    );
    assert_lacks(&output.all(), "hello");
}

#[test]
fn what_is_known_is_judged_beside_what_is_not() {
    let world = two_teams();
    let renamed = main_plan(&world)
        .does("www", REPLACE)
        .set("www", "name", "web".into())
        .unknown("www", &["zone_id", "fqdn"]);
    assert_eq!(
        outcome(&world, &renamed, 1),
        ["+dangling shop.example.com by www", "?www"]
    );

    let taking = |unknown| {
        Plan::of(&world, OTHER)
            .create("new", &overwriting(record("mail", "A", "192.0.2.7")))
            .unknown("new", &[unknown])
    };
    assert_eq!(
        outcome(&world, &taking("health_check_id"), 1),
        ["+conflict mail.example.com by new", "?new"]
    );
    assert_eq!(
        outcome(&world, &taking("records"), 1),
        ["!record-overwritten new", "?new"]
    );

    let set =
        json!({"name": "shop.example.com", "type": "CNAME", "ttl": 300, "resource_records": [{}]});
    let list = json!({"zone_id": ZONE, "resource_record_set": [set]});
    let mask = json!({"resource_record_set": [{"resource_records": [{"value": true}]}]});
    let plan = Plan::of(&world, OTHER)
        .add("aws_route53_records_exclusive.all", &["create"], &list)
        .edit("all", |entry| entry["change"]["after_unknown"] = mask);
    let lines = outcome(&world, &plan, 1);
    assert_eq!(lines[0], "+missing mail.example.com by all");
    assert_lacks(&lines.join(" "), "shop");
}

#[test]
fn a_new_delegation_is_followed_even_if_the_parent_s_id_is_unknown() {
    let world = World::example();
    let delegating = |name: &str| {
        let plan = Plan::empty().add(
            "aws_route53_zone.child",
            &["create"],
            &json!({"name": "dev.example.com"}),
        );
        plan.unknown("child", &["zone_id", "id"])
            .create("ns", &record(name, "NS", ""))
            .unknown("ns", &["zone_id", "records"])
    };
    for name in ["dev", "dev.example.com"] {
        assert_eq!(outcome(&world, &delegating(name), 0), ["?ns"]);
    }
    apply_records(
        &world,
        OTHER,
        &[
            Record::a("v1.dev.example.com", "192.0.2.4"),
            Record::new("api.example.com", "CNAME", "v1.dev.example.com"),
        ],
    );
    assert_eq!(
        outcome(&world, &delegating("dev"), 1),
        [
            "+dangling api.example.com by ns,child",
            "!records-hidden ns",
            "?ns"
        ]
    );
}

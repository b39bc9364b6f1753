//! Record sets in blocks, aliases, and ids that a plan only knows in part.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::hosts::{AZURE_ZONE, Azure, Host, replace};
use super::{advice, applied, change, impact, only_finding, reconcile, with, zonedrift};
use crate::support::{
    MAIN, Scripted, World, assert_contains, items, repository, resource, state, text,
};

fn set_live(world: &World, set: Value) {
    let name = text(&set["name"]).to_owned();
    world
        .cloud
        .edit(|estate| replace(&mut estate.azure_dns[0]["recordSets"], &name, [set]));
}

fn declare(world: &World, resource_type: &str, attributes: Value) {
    world.write(
        "other.tfstate",
        &state(vec![resource(resource_type, "other", attributes)]),
    );
}

#[test]
fn a_state_of_version_3_differs_only_in_the_ttl_that_it_had_to_be_given() {
    let case = fs::read(repository(
        "tests/cases/azure-provider-written-state-matches.json",
    ))
    .unwrap();
    let world = World::new(serde_json::from_slice(&case).unwrap());
    world.write(
        MAIN,
        &fs::read_to_string(repository("tests/fixtures/azure/azurerm-3.tfstate")).unwrap(),
    );
    let report = zonedrift(&world, "scan").json().report();
    let fields = items(&report["findings"])
        .iter()
        .map(|each| each["fields"].clone());
    assert_eq!(
        Vec::from_iter(fields),
        [json!([{"field": "ttl", "expected": 1, "actual": 0}])]
    );
}

#[test]
fn what_the_real_provider_plans_right_after_an_apply_is_cosmetic() {
    let plan = repository("tests/fixtures/azure/plan-after-apply.json")
        .display()
        .to_string();
    let report = World::empty()
        .zonedrift("explain")
        .args([&*plan])
        .json()
        .exits(0)
        .report();
    assert_eq!(
        Vec::from_iter(
            items(&report["changes"])
                .iter()
                .map(|each| text(&each["verdict"]))
        ),
        ["cosmetic"; 4]
    );
}

#[test]
fn a_long_text_is_written_in_strings_and_a_lost_race_writes_nothing() {
    let world = applied(&Azure);
    let value = format!("{}é\"\\065", "a".repeat(254));
    declare(
        &world,
        "azurerm_dns_txt_record",
        with(
            &Azure::attributes("note", "TXT"),
            json!({"record": [{"value": value}], "tags": {"team": "web"}}),
        ),
    );
    reconcile(&world, &[]).run().exits(0);
    zonedrift(&world, "scan").run().exits(0);
    let estate = world.cloud.estate();
    let written =
        &items(&estate.azure_dns[0]["recordSets"]).last().unwrap()["properties"]["TXTRecords"];
    assert_eq!(*written, json!([{"value": ["a".repeat(254), "é\"\\065"]}]));

    fs::remove_file(world.path("undo.json")).unwrap();
    world
        .cloud
        .edit(|estate| Azure.set_cname(estate, "www", Some("first.example.net")));
    world.cloud.edit_before_next_write(|estate| {
        Azure.set_cname(estate, "www", Some("second.example.net"));
    });
    assert_ne!(reconcile(&world, &[]).run().status.code(), Some(0));
    assert_eq!(
        only_finding(&world, &[])["fields"][0]["actual"],
        "second.example.net"
    );
}

#[test]
fn a_stray_is_imported_in_blocks_unless_an_azapi_resource_has_it() {
    let world = applied(&Azure);
    set_live(
        &world,
        Azure::set(
            "mail",
            "MX",
            json!({"TTL": 60, "MXRecords": [{"preference": 0, "exchange": "mx.example.net"}]}),
        ),
    );
    let hcl = advice(&only_finding(&world, &[]));
    for wanted in [
        &format!("id = \"{AZURE_ZONE}/MX/mail\""),
        "resource \"azurerm_dns_mx_record\"",
        "record {",
        "preference = 0",
    ] {
        assert_contains(&hcl, wanted);
    }
    declare(
        &world,
        "azapi_resource",
        json!({"id": format!("{AZURE_ZONE}/mx/Mail"), "body": {}}),
    );
    zonedrift(&world, "scan").run().exits(0);
}

#[test]
fn the_target_of_an_alias_is_not_deleted_unawares() {
    let world = applied(&Azure);
    let alias_to = |name: &str| {
        Azure::set(
            "alias",
            "CNAME",
            json!({"TTL": 300, "targetResource": {"id": format!("{AZURE_ZONE}/cname/{name}")}}),
        )
    };
    set_live(&world, alias_to("www"));
    let zone = json!({"id": AZURE_ZONE, "name": "example.com"});
    let plan = [
        change("azurerm_dns_zone.main", &zone, &zone),
        change("azurerm_dns_cname_record.www", &Azure::www(), &Value::Null),
    ];
    assert_eq!(impact(&world, &plan), ["!target-released"]);

    set_live(&world, alias_to("origin"));
    world
        .cloud
        .edit(|estate| Azure.set_cname(estate, "origin", Some("other.example.net")));
    let origin = zonedrift(&world, "scan").json().report()["findings"][1].clone();
    assert_contains(
        &reconcile(&world, &["--delete", text(&origin["id"])])
            .run()
            .exits(1)
            .stdout,
        "an alias points at it",
    );
}

#[test]
fn a_deleted_set_is_put_back_if_its_replacement_is_rejected() {
    let world = applied(&Azure);
    set_live(
        &world,
        Azure::set(
            "www",
            "A",
            json!({"TTL": 300, "ARecords": [{"ipv4Address": "192.0.2.1"}]}),
        ),
    );
    let findings = zonedrift(&world, "scan").json().report()["findings"].clone();
    world.cloud.edit_before_next_write(|estate| {
        let rival = Azure::set("www", "CNAME", json!({"TTL": 1}));
        replace(&mut estate.azure_dns[0]["recordSets"], "", [rival]);
    });
    reconcile(
        &world,
        &[
            "--only",
            text(&findings[0]["id"]),
            "--delete",
            text(&findings[1]["id"]),
        ],
    )
    .run();
    assert_contains(&world.cloud.estate().azure_dns[0].to_string(), "192.0.2.1");
    assert_eq!(world.cloud.writes(), 3);
}

#[test]
fn an_empty_set_does_not_answer_for_a_target() {
    let world = applied(&Azure);
    let empty = Azure::set(
        "app",
        "A",
        json!({"TTL": 300, "ARecords": [], "targetResource": {}}),
    );
    set_live(&world, empty);
    world
        .cloud
        .edit(|estate| Azure.set_cname(estate, "shop", Some("app.example.com")));
    assert_eq!(
        zonedrift(&world, "scan").json().findings(),
        [
            "dangling shop.example.com",
            "unmanaged app.example.com",
            "unmanaged shop.example.com"
        ]
    );
}

#[test]
fn a_next_page_on_another_host_is_not_sent_the_token() {
    let world = applied(&Azure);
    let listing = Scripted::answering(
        200,
        json!({"value": [], "nextLink": format!("{}/subscriptions/next", world.cloud.url())}),
    );
    let output = zonedrift(&world, "scan")
        .env("ARM_RESOURCE_MANAGER_ENDPOINT", &listing.url)
        .json()
        .exits(2);
    assert_contains(&output.errors().concat(), "another host");
    assert_eq!(world.cloud.requests(zonedrift_fakecloud::Service::Azure), 0);
}

#[test]
fn a_write_is_attributed_only_if_the_log_shows_its_values() {
    let world = applied(&Azure);
    world
        .cloud
        .edit(|estate| Azure.set_cname(estate, "www", Some("other.example.net")));
    let event = json!({
        "caller": "editor@example.com", "eventTimestamp": Timestamp::now(), "status": {"value": "Succeeded"},
        "resourceId": format!("{AZURE_ZONE}/CNAME/www").to_uppercase(), "operationName": {"value": "Microsoft.Network/dnszones/CNAME/write"},
    });
    let attribution = |event: Value| {
        world.cloud.edit(|estate| estate.activity_log = vec![event]);
        only_finding(&world, &["--attribution"])["attribution"].clone()
    };
    let body = json!({"properties": {"TTL": 300, "CNAMERecord": {"cname": "other.example.net"}}})
        .to_string();
    assert_eq!(
        attribution(with(&event, json!({"properties": {"responseBody": body}})))["actor"],
        "editor@example.com"
    );
    let unproven = attribution(event);
    assert_eq!(unproven["status"], "unknown");
    assert_contains(text(&unproven["reason"]), "editor@example.com");
}

#[test]
fn a_plan_finds_its_zone_without_a_subscription_and_the_aliases_that_it_empties() {
    let world = applied(&Azure);
    let address =
        "/subscriptions/s/resourceGroups/net/providers/Microsoft.Network/publicIPAddresses/front";
    set_live(
        &world,
        Azure::set(
            "app",
            "A",
            json!({"TTL": 300, "targetResource": {"id": address.to_uppercase()}}),
        ),
    );
    let outcome = |address: &str, before: Value, after: Value| {
        impact(&world, &[change(address, &before, &after)])
    };
    let create = |members: Value| {
        outcome(
            "azurerm_dns_cname_record.new",
            Value::Null,
            with(&with(&Azure::www(), json!({"id": null})), members),
        )
    };
    assert_eq!(create(json!({})), ["!record-exists"]);
    assert_eq!(
        create(json!({"name": "shop", "record": "gone.example.com"})),
        ["+dangling"]
    );
    assert_eq!(
        create(json!({"name": "shop", "record": "app.example.com"})),
        [""; 0]
    );
    assert_eq!(
        create(json!({"resource_group_name": "other"})),
        ["?azurerm_dns_cname_record.new"]
    );
    assert_eq!(
        outcome(
            "azurerm_public_ip.front",
            json!({"id": address}),
            Value::Null
        ),
        ["!target-released"]
    );
}

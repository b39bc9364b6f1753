//! Records that have ids, the proxy, and plans that never converge.

use std::fs;

use jiff::Timestamp;
use serde_json::{Value, json};
use zonedrift_fakecloud::Estate;

use super::hosts::{CLOUDFLARE_ZONE, Cloudflare, Host, TARGET, replace};
use super::{
    advice, applied, change, impact, only_finding, reconcile, with, write_plan, zonedrift,
};
use crate::support::{
    MAIN, Managed, ValidatedCertificate, World, assert_contains, assert_lacks, items, repository,
    resource, state, text,
};

const WWW: &str = "cloudflare_dns_record.www";

fn set_live(world: &World, name: &str, records: &[Value]) {
    world.cloud.edit(|estate| {
        replace(
            &mut estate.cloudflare[0]["dns_records"],
            name,
            records.to_vec(),
        );
    });
}

/// Declares these records in a second state, and creates them.
fn apply(world: &World, resource_type: &str, records: &[Value]) {
    let resources = records
        .iter()
        .enumerate()
        .map(|(index, record)| resource(resource_type, &format!("r{index}"), record.clone()));
    world.write("other.tfstate", &state(resources.collect()));
    set_live(world, "", records);
}

#[test]
fn a_state_that_the_real_provider_wrote_has_no_drift() {
    let read =
        |name| fs::read_to_string(repository("tests/fixtures/cloudflare").join(name)).unwrap();
    let world = World::new(Estate {
        cloudflare: serde_json::from_str(&read("live.json")).unwrap(),
        ..Estate::default()
    });
    world.write(MAIN, &read("terraform.tfstate"));
    let report = zonedrift(&world, "scan").json().exits(0).report();
    assert_eq!(report["summary"]["resources"]["cloudflare_record"], 11);
}

#[test]
fn a_record_that_was_made_again_is_to_be_imported_and_is_never_written() {
    let (world, again) = (
        applied(&Cloudflare),
        Cloudflare::record("new", "www.example.com", "CNAME", TARGET),
    );
    set_live(&world, "www.example.com", std::slice::from_ref(&again));
    let finding = only_finding(&world, &[]);
    assert_eq!(
        (&finding["record_id"], &finding["set_identifier"]),
        (&Cloudflare::www()["id"], &Value::Null)
    );
    assert_contains(
        &advice(&finding),
        &format!(
            "to = {WWW}\n  id = \"{CLOUDFLARE_ZONE}/{}\"",
            text(&again["id"])
        ),
    );
    for live in [
        vec![again],
        vec![with(&Cloudflare::www(), json!({"name": "web.example.com"}))],
        Vec::new(),
    ] {
        set_live(&world, "web.example.com", &[]);
        set_live(&world, "www.example.com", &live);
        assert_lacks(&advice(&only_finding(&world, &[])), "reconcile");
        assert_contains(&reconcile(&world, &[]).run().stdout, "only an apply");
    }
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn strays_beside_a_managed_address_are_one_critical_finding_and_only_they_are_deleted() {
    let world = applied(&Cloudflare);
    let pool = ["192.0.2.1", "192.0.2.2", "192.0.2.3"]
        .map(|address| Cloudflare::record(address, "api.example.com", "A", address));
    apply(&world, "cloudflare_record", &pool[..1]);
    set_live(&world, "api.example.com", &pool);
    let finding = only_finding(&world, &[]);
    assert_eq!(finding["severity"], "critical");
    assert_eq!(advice(&finding).matches("import {").count(), 2);
    reconcile(&world, &["--delete", text(&finding["id"])])
        .run()
        .exits(0);
    zonedrift(&world, "scan").run().exits(0);
}

#[test]
fn a_stray_that_answers_for_a_missing_record_is_not_deleted() {
    let world = applied(&Cloudflare);
    set_live(
        &world,
        "www.example.com",
        &[Cloudflare::record(
            "new",
            "www.example.com",
            "CNAME",
            "other.example.net",
        )],
    );
    let stray = zonedrift(&world, "scan").json().report()["findings"][1].clone();
    assert_contains(
        &reconcile(&world, &["--delete", text(&stray["id"])])
            .run()
            .exits(1)
            .stdout,
        "answers in its place",
    );
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn a_marker_does_not_hide_a_value_that_is_added_to_a_managed_set() {
    let world = applied(&Cloudflare);
    let record =
        |record_type, content| Cloudflare::record(content, "api.example.com", record_type, content);
    apply(&world, "cloudflare_dns_record", &[record("A", "192.0.2.1")]);
    set_live(
        &world,
        "",
        &[
            record("A", "203.0.113.7"),
            record("TXT", "heritage=external-dns"),
        ],
    );
    assert_eq!(only_finding(&world, &[])["type"], "A");
}

#[test]
fn an_mx_record_may_be_declared_by_its_data() {
    let (world, live) = (
        applied(&Cloudflare),
        with(
            &Cloudflare::record("mx", "mail.example.com", "MX", "mx.example.net"),
            json!({"priority": 10}),
        ),
    );
    apply(
        &world,
        "cloudflare_dns_record",
        &[with(
            &live,
            json!({"content": null, "priority": null, "data": {"priority": 10, "target": "MX.example.net."}}),
        )],
    );
    set_live(&world, "mail.example.com", std::slice::from_ref(&live));
    zonedrift(&world, "scan").run().exits(0);
    set_live(
        &world,
        "mail.example.com",
        &[with(&live, json!({"priority": 20}))],
    );
    assert_eq!(only_finding(&world, &[])["fields"][0]["field"], "data");
}

#[test]
fn each_row_of_a_zone_has_the_verdict_of_its_own_record() {
    let world = applied(&Cloudflare);
    let pool = ["192.0.2.1", "192.0.2.2"]
        .map(|address| Cloudflare::record(address, "api.example.com", "A", address));
    apply(&world, "cloudflare_dns_record", &pool[..1]);
    set_live(&world, "api.example.com", &pool);
    set_live(
        &world,
        "www.example.com",
        &[with(&Cloudflare::www(), json!({"name": "web.example.com"}))],
    );
    let daemon = zonedrift(&world, "serve").start();
    daemon.wait_for_findings(
        "open",
        &["changed www.example.com", "unmanaged api.example.com"],
    );
    let rows = daemon.api(&format!("zones/{CLOUDFLARE_ZONE}/records"));
    let verdicts = Vec::from_iter(
        items(&rows["items"])
            .iter()
            .map(|row| text(&row["verdict"])),
    );
    assert_eq!(
        verdicts,
        [
            "matches",
            "unmanaged",
            "owned_elsewhere",
            "owned_elsewhere",
            "drifted",
            "drifted"
        ]
    );
}

#[test]
fn advice_has_the_resource_type_of_the_state() {
    let world = applied(&Cloudflare);
    let mut stray = Cloudflare::record("caa", "example.com", "CAA", "0 issue \"pki.goog\"");
    stray["data"] = json!({"flags": 0, "tag": "issue", "value": "pki.goog"});
    set_live(&world, "", &[stray]);
    let new = advice(&only_finding(&world, &[]));
    assert!(
        new.contains("resource \"cloudflare_dns_record\"") && new.contains("data = {"),
        "{new}"
    );
    world.write(
        MAIN,
        &state(vec![resource(
            "cloudflare_record",
            "www",
            Cloudflare::www(),
        )]),
    );
    let old = advice(&only_finding(&world, &[]));
    assert!(
        old.contains("resource \"cloudflare_record\"") && old.contains("data {"),
        "{old}"
    );
}

#[test]
fn two_states_that_give_one_id_different_names_conflict() {
    let world = applied(&Cloudflare);
    let renamed = with(&Cloudflare::www(), json!({"name": "web"}));
    world.write(
        "other.tfstate",
        &state(vec![resource("cloudflare_dns_record", "web", renamed)]),
    );
    let finding = only_finding(&world, &[]);
    let names = items(&finding["claims"])
        .iter()
        .map(|claim| text(&claim["fields"]["name"]));
    assert_eq!(
        Vec::from_iter(names),
        ["web.example.com", "www.example.com"]
    );
}

#[test]
fn without_the_zones_details_a_relative_name_is_not_taken_for_a_rename() {
    let world = applied(&Cloudflare);
    world.write(MAIN, &state(Cloudflare.declared()[1..].to_vec()));
    world
        .cloud
        .edit(|estate| estate.cloudflare[0]["name"] = Value::Null);
    assert_eq!(
        zonedrift(&world, "scan").json().exits(2).findings(),
        [""; 0]
    );
}

#[test]
fn a_setting_is_read_only_where_it_decides_a_check_and_its_denial_withholds_that() {
    let (world, certificate) = (applied(&Cloudflare), ValidatedCertificate("example.com"));
    zonedrift(&world, "scan").run().exits(0);
    assert_eq!(world.cloud.log().len(), 2);

    world.apply("certificate.tfstate", &[&certificate as &dyn Managed]);
    let validation = Cloudflare::record(
        "v",
        "_token.example.com",
        "CNAME",
        "_proof.acm-validations.aws",
    );
    apply(&world, "cloudflare_dns_record", &[validation]);
    zonedrift(&world, "scan").run().exits(0);
    world
        .cloud
        .edit(|estate| estate.cloudflare[0]["dns_settings"] = json!({"flatten_all_cnames": true}));
    assert_contains(
        text(&only_finding(&world, &[])["message"]),
        "Turn off the flattening of all CNAMEs",
    );
    world
        .cloud
        .edit(|estate| estate.cloudflare[0]["dns_settings"] = json!({}));
    assert_eq!(
        zonedrift(&world, "scan").json().exits(2).findings(),
        [""; 0]
    );
    assert!(
        !world
            .cloud
            .log()
            .iter()
            .any(|request| request.path.contains("ssl"))
    );
}

#[test]
fn the_caller_is_found_by_the_records_id() {
    let world = applied(&Cloudflare);
    let edited = with(&Cloudflare::www(), json!({"content": "other.example.net"}));
    let entry = |action: &str, email: &str, resource: Value| {
        let action = json!({"type": action, "result": "success", "time": Timestamp::now()});
        json!({"id": email, "action": action, "actor": {"email": email}, "zone": {"id": CLOUDFLARE_ZONE}, "resource": resource})
    };
    let id = &edited["id"];
    for (live, resource, action) in [
        (
            vec![edited.clone()],
            json!({"id": id, "response": edited}),
            "update",
        ),
        (
            Vec::new(),
            json!({"request": {"deletes": [{"id": id}]}}),
            "create",
        ),
    ] {
        set_live(&world, "www.example.com", &live);
        let log = vec![
            entry("view", "reader@example.com", json!({"id": id})),
            entry(action, "editor@example.com", resource),
        ];
        world.cloud.edit(|estate| estate.cloudflare_audit_log = log);
        assert_eq!(
            only_finding(&world, &["--attribution"])["attribution"]["actor"],
            "editor@example.com"
        );
    }
}

#[test]
fn a_sensitive_value_is_in_no_finding_and_not_in_the_history() {
    let world = applied(&Cloudflare);
    let mut declared = Cloudflare.declared();
    declared[1]["instances"][0]["sensitive_attributes"] =
        json!([[{"type": "get_attr", "value": "content"}]]);
    world.write(MAIN, &state(declared));
    let daemon = zonedrift(&world, "serve").start();
    daemon.wait_until_complete();
    world
        .cloud
        .edit(|estate| Cloudflare.set_cname(estate, "www", Some("planted.example.net")));
    let findings = daemon.wait_for_findings("open", &["changed www.example.com"]);
    let shown = format!(
        "{findings}{}",
        daemon.api("records/changes?name=www.example.com")
    );
    assert_lacks(&shown, "planted");
    assert_lacks(&shown, TARGET);

    set_live(
        &world,
        "www.example.com",
        &[with(&Cloudflare::www(), json!({"name": "web.example.com"}))],
    );
    assert_lacks(
        &zonedrift(&world, "export-zone")
            .args(["example.com"])
            .run()
            .exits(0)
            .stdout,
        TARGET,
    );
}

#[test]
fn the_differences_that_never_converge_are_cosmetic_and_their_neighbours_are_real() {
    let world = World::empty();
    let srv =
        json!({"type": "SRV", "data": {"port": 443, "priority": 0, "target": "sip.example.net"}});
    for (before, after, verdict) in [
        (json!({}), json!({"name": "www"}), "cosmetic"),
        (
            json!({"name": "example.com"}),
            json!({"name": "@"}),
            "cosmetic",
        ),
        (
            json!({"name": "www.dev.example.com"}),
            json!({"name": "www"}),
            "real",
        ),
        (json!({"name": "@"}), json!({"name": "api.staging"}), "real"),
        (
            json!({}),
            json!({"content": "Site.example.net."}),
            "cosmetic",
        ),
        (json!({}), json!({"content": "other.example.net"}), "real"),
        (
            json!({"type": "TXT", "content": "\"a b\""}),
            json!({"content": "a b"}),
            "cosmetic",
        ),
        (
            json!({"type": "TXT", "content": "\"a\" \"b\""}),
            json!({"content": "a b"}),
            "real",
        ),
        (
            json!({"proxied": true, "ttl": 1}),
            json!({"ttl": 300}),
            "cosmetic",
        ),
        (json!({"ttl": 1}), json!({"ttl": 300}), "real"),
        (
            json!({"settings": {"ipv4_only": false}, "tags": ["A:b"]}),
            json!({"settings": {}, "tags": ["a:b"], "priority": 5}),
            "cosmetic",
        ),
        (
            json!({"type": "MX", "priority": 10}),
            json!({"priority": 0}),
            "real",
        ),
        (
            srv.clone(),
            json!({"data": {"port": 443, "target": "sip.example.net."}}),
            "cosmetic",
        ),
        (
            srv,
            json!({"data": {"port": 444, "target": "sip.example.net"}}),
            "real",
        ),
    ] {
        let before = with(&Cloudflare::www(), before);
        write_plan(
            &world,
            &[change(WWW, &before, &with(&before, after.clone()))],
        );
        let report = world
            .zonedrift("explain")
            .args(["plan.json"])
            .json()
            .report();
        assert_eq!(report["changes"][0]["verdict"], verdict, "{after}");
    }
}

#[test]
fn a_plan_is_laid_over_records_by_their_ids() {
    let world = applied(&Cloudflare);
    let address = Cloudflare::record("api", "api.example.com", "A", "192.0.2.1");
    apply(
        &world,
        "cloudflare_dns_record",
        &[
            Cloudflare::record("shop", "shop.example.com", "CNAME", "www.example.com"),
            address.clone(),
        ],
    );
    let www = with(&Cloudflare::www(), json!({"name": "www"}));
    let kept = [change(
        "cloudflare_zone.main",
        &Cloudflare::zone_attributes(),
        &Cloudflare::zone_attributes(),
    )];
    let outcome = |changes: &[Value]| impact(&world, &[&kept, changes].concat());
    let create = |members: Value| {
        let new = with(&with(&address, json!({"id": null, "name": "api"})), members);
        outcome(&[
            change(WWW, &www, &www),
            change("cloudflare_dns_record.new", &Value::Null, &new),
        ])
    };
    assert_eq!(outcome(&[change(WWW, &www, &Value::Null)]), ["+dangling"]);
    assert_eq!(
        outcome(&[change(WWW, &www, &with(&www, json!({"name": "web"})))]),
        ["+dangling"]
    );
    assert_eq!(create(json!({})), ["!record-exists"]);
    assert_eq!(create(json!({"content": "192.0.2.2"})), [""; 0]);
    assert_eq!(create(json!({"name": "www", "type": "TXT"})), [""; 0]);
}

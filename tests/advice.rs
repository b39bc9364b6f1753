//! Advice reaches people wherever a finding does. `interop/test_advice.py` follows it with Terraform.

use serde_json::{Value, json};

use crate::support::{
    Certificate, GoogleZone, MAIN, Managed, Record, World, ZONE, assert_contains, assert_lacks,
    items, resource, state, text,
};

const RESTORE: &str = "terraform plan -target=aws_route53_record.www";

fn step<'a>(report: &'a Value, kind: &str, way: &str) -> &'a Value {
    let finding = items(&report["findings"])
        .iter()
        .find(|each| each["kind"] == kind)
        .expect("a finding of the kind");
    items(&finding["advice"])
        .iter()
        .find(|step| step["way"] == way)
        .expect("a step that way")
}

#[test]
fn both_ways_are_in_every_report_the_api_the_dashboard_and_slack() {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let scan = |format| world.scan(&[MAIN]).args(["--format", format]);
    let daemon = world.serve(&[MAIN]).start();
    let page = daemon.wait_for_findings("open", &["changed www.example.com"]);
    let id = text(&page["items"][0]["id"]);
    for shown in [
        scan("text").run().stdout,
        scan("markdown").run().stdout,
        scan("json").run().stdout,
        page.to_string(),
        daemon.api(&format!("findings/{id}")).to_string(),
        daemon
            .get(&format!("/findings/{id}"))
            .body
            .replace("&#34;", "\""),
        world.wait_for_slack("www.example.com").concat(),
    ] {
        assert_contains(&shown, RESTORE);
        assert_contains(&shown.replace('\\', ""), r#"records = ["203.0.113.7"]"#);
    }
    assert_lacks(&scan("text").args(["--no-advice"]).run().stdout, RESTORE);
}

#[test]
fn a_live_value_stays_text_in_generated_hcl() {
    let world = World::empty();
    world.apply(MAIN, &[&GoogleZone { project: "acme" }]);
    let set = json!({"name": "*.example.org.", "type": "TXT", "ttl": 60, "rrdatas": ["\"${file(\\\"x\\\")} %{if}\u{202e}\""]});
    world.cloud.edit(|estate| {
        estate.cloud_dns[0]["rrsets"]
            .as_array_mut()
            .unwrap()
            .push(set);
    });
    let report = world.scan(&[MAIN]).json().report();
    insta::assert_snapshot!(text(&step(&report, "unmanaged", "adopt")["hcl"]));
}

#[test]
fn a_sensitive_value_is_left_out_of_the_edit() {
    let world = World::example();
    let mut resources = World::example_zone().declared();
    resources[2]["instances"][0]["sensitive_attributes"] =
        json!([[{"type": "get_attr", "value": "records"}]]);
    world.write(MAIN, &state(resources));
    world.edit_record(Record::new("note.example.com", "TXT", "hunter2").ttl(60));
    let report = world.scan(&[MAIN]).json().report();
    assert_eq!(
        step(&report, "changed", "adopt")["hcl"],
        "# records is sensitive: copy it from the cloud\nttl = 60\n"
    );
}

#[test]
fn a_missing_validation_record_is_written_for_the_zone_that_answers_in_either_cloud() {
    let (world, arn) = (
        World::empty(),
        "arn:aws:acm:us-east-1:123456789012:certificate/1",
    );
    let (zone, name) = (GoogleZone { project: "acme" }, "app.example.org");
    let certificate = resource(
        "aws_acm_certificate",
        "app",
        json!({"arn": arn, "domain_name": name}),
    );
    world.write(MAIN, &state([zone.declared(), vec![certificate]].concat()));
    world.cloud.edit(|estate| {
        zone.create(estate);
        let record = json!({"Name": "_a.app.example.org.", "Type": "CNAME", "Value": "_b.acm-validations.aws."});
        estate.acm.push(json!({
            "CertificateArn": arn, "DomainName": name, "Type": "AMAZON_ISSUED", "Status": "PENDING_VALIDATION",
            "DomainValidationOptions": [{"DomainName": name, "ValidationMethod": "DNS", "ResourceRecord": record}],
        }));
    });
    let report = world.scan(&[MAIN]).json().report();
    insta::assert_snapshot!(text(&step(&report, "cert_validation", "restore")["hcl"]));
}

#[test]
fn a_fix_in_another_states_record_names_that_state() {
    let world = World::empty();
    let caa = Record::new("example.com", "CAA", r#"0 issue "ca.example.net""#);
    world.apply("dns/terraform.tfstate", &[&World::example_zone().with(caa)]);
    world.apply(
        "web/terraform.tfstate",
        &[&Certificate {
            region: "us-east-1",
        }],
    );
    world
        .cloud
        .edit(|estate| estate.acm[0]["Type"] = "AMAZON_ISSUED".into());
    let report = world
        .scan(&["dns/terraform.tfstate", "web/terraform.tfstate"])
        .json()
        .report();
    let restore = step(&report, "cert_caa", "restore");
    assert_contains(
        text(&restore["text"]),
        "aws_route53_record.example in dns/terraform.tfstate",
    );
    assert_contains(
        text(&restore["command"]),
        "plan -target=aws_route53_record.example",
    );
}

#[test]
fn an_exclusive_list_is_only_ever_planned() {
    let world = World::example();
    let set = json!({"name": "www.example.com", "type": "A", "ttl": 300, "resource_records": [{"value": "192.0.2.9"}]});
    let list = json!({"zone_id": ZONE, "resource_record_set": [set]});
    let list = resource("aws_route53_records_exclusive", "all", list);
    world.write("terraform.tfstate", &state(vec![list]));
    world.write("main.tf", "");
    let report = world.scan(&[]).json().report();
    assert_eq!(
        step(&report, "changed", "restore")["command"],
        "TF_WORKSPACE=default terraform plan -target=aws_route53_records_exclusive.all"
    );
}

#[test]
fn deletion_comes_last_and_one_state_is_said_not_to_know_the_owner() {
    let world = World::example();
    world.edit_record(Record::a("stray.example.com", "203.0.113.8"));
    world.edit_record(Record::a("other.example.com", "203.0.113.9"));
    let report = world.scan(&[MAIN]).json().report();
    let ways = items(&report["findings"][0]["advice"])
        .iter()
        .map(|step| text(&step["way"]));
    assert_eq!(Vec::from_iter(ways), ["check", "adopt", "delete"]);
    assert_eq!(
        world
            .scan(&[MAIN])
            .run()
            .stdout
            .matches("Only one state was read")
            .count(),
        1
    );

    world.write("empty.tfstate", &state(Vec::new()));
    assert_lacks(
        &world.scan(&[MAIN, "empty.tfstate"]).run().stdout,
        "Only one state",
    );
}

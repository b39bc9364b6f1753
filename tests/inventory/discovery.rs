//! Zones and certificates that no state mentions.

use serde_json::{Value, json};
use zonedrift_fakecloud::Service;

use super::{by_hand, of_kind};
use crate::support::{
    Certificate, GoogleZone, MAIN, Output, Record, ValidatedCertificate, World, ZONE, Zone,
    assert_contains, assert_lacks, items, state_of, text,
};

const HAND_MADE: &str = "Z0HANDMADE";

fn hand_made() -> Zone {
    Zone::new(HAND_MADE, "example.net").with(Record::a("www.example.net", "192.0.2.5"))
}

fn discover(world: &World, config: &str) -> Output {
    world
        .scan(&[MAIN])
        .args(["--discover"])
        .config(config)
        .json()
}

#[test]
fn nothing_is_listed_unless_it_is_asked_for() {
    let world = World::example();
    by_hand(&world, &[&hand_made()]);
    assert_eq!(
        world.scan(&[MAIN]).json().exits(0).report()["summary"]["coverage"],
        Value::Null
    );
    assert_eq!(world.cloud.requests(Service::Ec2), 0);
    assert!(
        world
            .cloud
            .log()
            .iter()
            .all(|request| request.action != "ListHostedZones")
    );
}

#[test]
fn each_is_one_finding_with_its_import_and_counts_against_the_coverage() {
    let world = World::example();
    by_hand(
        &world,
        &[
            &hand_made(),
            &Zone::new("Z0CLOUDMAP", "svc.internal"),
            &Certificate {
                region: "eu-west-1",
            },
        ],
    );
    world.cloud.edit(|estate| {
        estate.route53[2]["LinkedService"] =
            json!({"ServicePrincipal": "servicediscovery.amazonaws.com"});
        estate.acm[0]["KeyAlgorithm"] = "EC-prime256v1".into();
        estate.faults.page_size = Some(1);
    });
    let output = discover(&world, "").exits(1);
    assert_eq!(
        output.findings(),
        [
            "unmanaged_certificate app.example.com",
            "unmanaged_zone example.net"
        ]
    );
    let report = output.report();
    let hcl = text(&of_kind(&report, "unmanaged_zone")["advice"][1]["hcl"]);
    for wanted in [
        "id = \"Z0HANDMADE\"",
        "id = \"Z0HANDMADE_www.example.net_A\"",
        "prevent_destroy = true",
    ] {
        assert_contains(hcl, wanted);
    }
    assert_contains(
        text(&of_kind(&report, "unmanaged_certificate")["advice"][1]["hcl"]),
        "-generate-config-out",
    );

    let coverage = &report["summary"]["coverage"];
    assert_eq!(
        [&coverage["percent"], &coverage["records"]],
        [&json!(57.1), &json!({"managed": 3, "unmanaged": 1})]
    );
    assert_eq!(coverage["accounts"][0]["account"], "123456789012");
    assert_eq!(
        Vec::from_iter(
            items(&coverage["by_zone"])
                .iter()
                .map(|zone| zone["percent"].as_f64())
        ),
        [Some(100.0), Some(0.0)]
    );
    let plain = world.scan(&[MAIN]).args(["--discover"]).run().stdout;
    assert_contains(
        &plain,
        "Under Terraform: 57.1% (1 of 2 zones, 3 of 4 records, 0 of 1 certificates).",
    );
}

#[test]
fn their_records_are_checked_and_only_a_certificate_in_use_can_page() {
    let (world, certificate) = (World::example(), ValidatedCertificate("example.net"));
    by_hand(
        &world,
        &[
            &hand_made().with(Record::new("old.example.net", "CNAME", "gone.example.com")),
            &certificate,
        ],
    );
    world
        .cloud
        .edit(|estate| estate.acm[0]["NotAfter"] = "+50d".into());
    let output = discover(&world, "").exits(1);
    assert_eq!(
        output.findings(),
        [
            "cert_validation example.net",
            "dangling old.example.net",
            "unmanaged_certificate example.net",
            "unmanaged_zone example.net"
        ]
    );
    assert_eq!(
        of_kind(&output.report(), "cert_validation")["severity"],
        "critical"
    );

    world
        .cloud
        .edit(|estate| estate.acm[0]["InUseBy"] = json!([]));
    assert_eq!(
        of_kind(&discover(&world, "").report(), "cert_validation")["severity"],
        "info"
    );
}

#[test]
fn an_unused_copy_of_a_zone_neither_hides_a_fault_nor_pages() {
    let (world, ours, elsewhere) = (
        World::empty(),
        ValidatedCertificate("example.com"),
        ValidatedCertificate("example.org"),
    );
    world.apply(
        MAIN,
        &[
            &World::example_zone(),
            &Zone::new("Z0SHOP", "shop.example.net"),
            &ours,
        ],
    );
    world.apply("other.tfstate", &[&elsewhere]);
    world
        .cloud
        .edit(|estate| estate.acm[1]["NotAfter"] = "+50d".into());
    by_hand(
        &world,
        &[
            &Zone::new("Z0COPY", "example.com").with(ours.record()),
            &hand_made(),
            &Zone::new("Z0REGISTRAR", "example.org"),
        ],
    );
    let output = world
        .scan(&[MAIN, "other.tfstate"])
        .args(["--discover"])
        .json()
        .exits(1);
    let report = output.report();
    let others = items(&report["findings"])
        .iter()
        .filter(|each| each["kind"] != "unmanaged_zone");
    let others = Vec::from_iter(
        others.map(|each| ["kind", "severity", "zone"].map(|field| text(&each[field]))),
    );
    assert_eq!(
        others,
        [
            ["cert_validation", "warning", ZONE],
            ["cert_validation", "warning", "Z0REGISTRAR"]
        ]
    );
    assert_contains(&output.stdout, "first check that resolvers use it");
}

#[test]
fn an_organization_is_listed_through_its_role_and_each_gap_is_an_error() {
    let world = World::example();
    by_hand(&world, &[&hand_made()]);
    world.cloud.edit(|estate| {
        estate.route53[1]["Account"] = "222222222222".into();
        let account = |id: &str, state: &str| json!({"Id": id, "State": state});
        estate.organization = vec![
            account("123456789012", "ACTIVE"),
            account("222222222222", "ACTIVE"),
            account("333333333333", "ACTIVE"),
            account("444444444444", "SUSPENDED"),
        ];
        estate.roles = vec![
            serde_json::from_value(
                json!({"arn": "arn:aws:iam::222222222222:role/reader", "trusts": "123456789012"}),
            )
            .unwrap(),
        ];
        estate.faults.deny_regions = vec!["eu-west-1".into()];
        estate.faults.page_size = Some(2);
    });
    let config = "aws.role_name = 'reader'\naws.organization = true";
    let sources = |output: &Output| {
        Vec::from_iter(
            items(&output.report()["errors"])
                .iter()
                .map(|error| text(&error["source"]).to_owned()),
        )
    };
    let output = discover(&world, config).exits(2);
    assert_eq!(output.findings(), ["unmanaged_zone example.net"]);
    assert_eq!(
        sources(&output),
        [
            "aws://123456789012/eu-west-1/certificates",
            "aws://222222222222/eu-west-1/certificates",
            "aws://333333333333/regions",
            "aws://333333333333/zones"
        ]
    );
    assert_contains(&output.errors()[0], "leave it out of `aws.regions`");
    assert_contains(
        &output.errors()[3],
        "cannot act as arn:aws:iam::333333333333:role/reader",
    );

    let output = discover(&world, &format!("{config}\naws.regions = ['us-east-1']"));
    assert_eq!(
        sources(&output),
        [
            "aws://333333333333/us-east-1/certificates",
            "aws://333333333333/zones"
        ]
    );
}

#[test]
fn google_projects_are_listed_without_what_gke_owns() {
    let world = World::empty();
    world.apply(MAIN, &[&GoogleZone { project: "prod" }]);
    by_hand(
        &world,
        &[
            &GoogleZone { project: "lab" },
            &GoogleZone { project: "lab" },
        ],
    );
    world.cloud.edit(|estate| {
        estate.cloud_dns[2]["name"] = "gke-1-dns".into();
        estate.cloud_dns[2]["description"] = "Private zone for GKE cluster \"1\"".into();
        let managed = json!({"domains": ["www.example.org"], "status": "ACTIVE"});
        estate.compute_ssl = ["site", "mcrt-1"].map(|name| json!({"project": "prod", "name": name, "managed": managed, "expireTime": "+80d"})).into();
        estate.certificate_manager = vec![json!({"name": "projects/lab/locations/europe-west1/certificates/own", "expireTime": "+80d"})];
    });
    let output = discover(&world, "google.discover_projects = ['lab']").exits(1);
    assert_eq!(
        output.findings(),
        [
            "unmanaged_certificate ",
            "unmanaged_certificate www.example.org",
            "unmanaged_zone example.org"
        ]
    );
    assert_contains(
        text(&of_kind(&output.report(), "unmanaged_zone")["discovered"]["hcl"]),
        "managed_zone = google_dns_managed_zone.example_org_",
    );
    assert_eq!(world.cloud.requests(Service::Sts), 0);
}

#[test]
fn the_daemon_keeps_what_it_found_through_a_failed_listing_and_sees_it_adopted() {
    let world = World::example();
    by_hand(&world, &[&hand_made()]);
    let daemon = world.serve(&[MAIN]).config("discover = true").start();
    daemon.wait_for_findings("open", &["unmanaged_zone example.net"]);
    assert_eq!(
        daemon.api(&format!("zones/{HAND_MADE}/records?name=www.example.net"))["items"][0]["verdict"],
        "unmanaged"
    );
    assert_eq!(daemon.api("coverage")["percent"], 66.6);
    assert_eq!(
        daemon
            .metric(&format!("zone_coverage_ratio{{zone=\"{HAND_MADE}\"}}"))
            .to_string(),
        "0"
    );
    assert_contains(&daemon.get("/zones").body, "66.6% is under Terraform");

    world.faults(|faults| faults.deny_actions = vec!["route53:ListHostedZones".into()]);
    daemon.wait_for("the gap", "summary", |now| now["unhealthy_sources"] == 1);
    world.cloud.edit(|estate| {
        estate.upsert_record(HAND_MADE, Record::a("new.example.net", "192.0.2.6").live());
    });
    daemon.wait_for("its history", "records/changes?zone=example.net", |page| {
        page["total"] == 1
    });
    assert_lacks(&daemon.api("events").to_string(), "\"updated\"");

    world.write(MAIN, &state_of(&[&World::example_zone(), &hand_made()]));
    let resolved = daemon.wait_for_findings("resolved", &["unmanaged_zone example.net"]);
    assert_eq!(resolved["items"][0]["resolution"], "state_updated");
    daemon.wait_for_findings("open", &["unmanaged new.example.net"]);
}

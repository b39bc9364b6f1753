//! Zones, records, certificates, sources, and what is forgiven.

use serde_json::json;

use super::{GOOGLE, drifted, id_of, lines, listed, one_by_one, watch_drifted};
use crate::support::{
    Certificate, MAIN, Record, World, ZONE, Zone, assert_contains, assert_lacks, text,
};

const RECORDS: &str = "zones/Z0EXAMPLECOM/records";
const VERDICT: &[&str] = &[
    "/name",
    "/type",
    "/verdict",
    "/owners/0/address",
    "/findings/0/kind",
];

#[test]
fn zones_list_their_records_with_owner_and_verdict() {
    let world = drifted();
    world.edit_record(Record::a("lab.example.com", "203.0.113.9"));
    let ignore = "ignore = [{ name = 'lab.example.com', reason = 'A sandbox' }]";
    let daemon = watch_drifted(world.serve(&[]).config(ignore));

    let zone = [
        "/id",
        "/name",
        "/open_findings",
        "/declared_records",
        "/live_records",
    ];
    assert_eq!(
        lines(&one_by_one(&daemon, "zones"), &zone),
        [
            "Z0EXAMPLECOM example.com 3 3 7",
            "acme/public example.org 1 1 2"
        ]
    );
    assert_eq!(daemon.api("zones/acme%2Fpublic")["states"], json!([GOOGLE]));
    let records = [
        "example.com NS owned_elsewhere - -",
        "example.com SOA owned_elsewhere - -",
        "extra.example.com TXT unmanaged - unmanaged",
        "lab.example.com A ignored - -",
        "mail.example.com A drifted aws_route53_record.mail changed",
        "note.example.com TXT matches aws_route53_record.note -",
        "www.example.com A drifted aws_route53_record.www changed",
    ];
    assert_eq!(listed(&daemon, RECORDS, VERDICT), records);
    assert_eq!(lines(&one_by_one(&daemon, RECORDS), VERDICT), records);
    assert_eq!(
        listed(
            &daemon,
            &format!("{RECORDS}?q=WWW"),
            &["/fields/records", "/findings/0/id"]
        ),
        [format!(
            r#"["203.0.113.7"] {}"#,
            id_of(&daemon, "www.example.com")
        )]
    );
    assert_eq!(daemon.api(&format!("{RECORDS}?q=nothing"))["total"], 0);
    assert_eq!(
        listed(
            &daemon,
            "zones/acme%2Fpublic/records?q=www",
            &["/presence", "/verdict"]
        ),
        ["gone drifted"]
    );

    let ignored = ["/name", "/ignored_by", "/reason"];
    let by_config = listed(&daemon, "ignored?ignored_by=config", &ignored);
    assert_eq!(by_config, ["lab.example.com config A sandbox"]);
    assert_eq!(daemon.api("ignored?ignored_by=baseline")["total"], 0);
    assert_eq!(daemon.api("summary")["ignored"], 1);
}

#[test]
fn what_cannot_be_read_is_unknown_and_not_well() {
    let world = drifted();
    let daemon = watch_drifted(world.serve(&[]));
    assert_eq!(
        listed(&daemon, "destinations", &["/name", "/healthy"]),
        ["slack true"]
    );
    let wait_for_verdicts = |wanted: [&str; 6]| {
        daemon.wait_for("verdicts", RECORDS, |page| {
            lines(&page["items"], &["/verdict"]) == wanted
        })
    };

    let google = world.read(GOOGLE);
    world.write(GOOGLE, "{");
    wait_for_verdicts([
        "unknown",
        "unknown",
        "unmanaged",
        "drifted",
        "matches",
        "drifted",
    ]);
    let sources = daemon.api("sources");
    let worst = &sources["items"][0];
    assert_eq!(
        lines(&json!([worst]), &["/id", "/healthy"]),
        ["google.tfstate false"]
    );
    assert!(
        worst["error"].is_string() && worst["age_seconds"].is_number(),
        "{worst}"
    );
    assert_eq!(sources["complete"], false);
    assert_eq!(daemon.api("summary")["unhealthy_sources"], 1);

    world.write(GOOGLE, &google);
    world.faults(|faults| faults.deny_zones.push(ZONE.into()));
    let page = daemon.wait_for("no verdict", RECORDS, |page| page["total"] == 3);
    assert_eq!(lines(&page["items"], &["/verdict"]), ["unknown"; 3]);
    daemon.wait_for("staleness", "findings?q=mail", |page| {
        page["items"][0]["stale"] == true
    });
}

#[test]
fn a_sensitive_value_is_not_among_the_records() {
    let world = World::example();
    let mut state: serde_json::Value = world.read(MAIN).parse().expect("a state");
    state["resources"][2]["instances"][0]["sensitive_attributes"] =
        json!([[{"type": "get_attr", "value": "records"}]]);
    world.write(MAIN, &state.to_string());
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_until_complete();
    let records = daemon.api(RECORDS).to_string();
    assert_contains(&records, "note.example.com");
    assert_lacks(&records, "hello");
}

#[test]
fn forgiven_differences_are_counted_and_listed_by_rule() {
    let world = World::empty();
    let zone = |host, address| {
        let zone = Zone::new(ZONE, "example.com");
        let zone = zone.with(Record::new("www.example.com", "CNAME", host));
        zone.with(Record::new("six.example.com", "AAAA", address))
    };
    world.apply(MAIN, &[&zone("lb.example.net", "2001:db8:0::1")]);
    world.apply(
        "unwatched.tfstate",
        &[&zone("lb.example.net.", "2001:db8::1")],
    );
    let daemon = world.serve(&[MAIN]).start();
    assert_eq!(daemon.wait_until_complete()["total"], 0);

    let mut rules = listed(&daemon, "rules", &["/id", "/forgiven"]);
    rules.retain(|rule| !rule.ends_with(" 0") && !rule.ends_with(" -"));
    assert_eq!(rules, ["ip-spelling 1", "trailing-dot 1"]);
    assert_eq!(
        lines(&one_by_one(&daemon, "equivalences"), &["/rule"]),
        ["ip-spelling", "trailing-dot"]
    );
    let dots = listed(&daemon, "equivalences?rule=trailing-dot", &["/address"]);
    assert_eq!(dots, ["aws_route53_record.www"]);
    assert_eq!(daemon.api("summary")["forgiven"], 2);
}

#[test]
fn a_certificate_shows_which_link_is_broken() {
    let world = World::empty();
    let managed = ["us-east-1", "eu-west-1"].map(|region| Certificate { region });
    let token = Record::new(
        "_token.app.example.com",
        "CNAME",
        "_proof.acm-validations.aws.",
    );
    world.apply(
        MAIN,
        &[&World::example_zone().with(token), &managed[0], &managed[1]],
    );
    world.cloud.edit(|estate| {
        let issued = &mut estate.acm[1];
        issued["NotAfter"] = json!("+100d");
        issued["Type"] = json!("AMAZON_ISSUED");
        issued["DomainValidationOptions"] = json!([{
            "DomainName": "app.example.com",
            "ValidationMethod": "DNS",
            "ValidationStatus": "SUCCESS",
            "ResourceRecord": {
                "Name": "_token.app.example.com.",
                "Type": "CNAME",
                "Value": "_proof.acm-validations.aws.",
            },
        }]);
    });
    let daemon = world.serve(&[MAIN]).start();
    daemon.wait_until_complete();
    let health = [
        "/owners/0/address",
        "/health",
        "/chains/0/zone",
        "/chains/0/validation/health",
    ];
    assert_eq!(
        lines(&one_by_one(&daemon, "certificates"), &health),
        [
            "aws_acm_certificate.eu_west_1 ok Z0EXAMPLECOM ok",
            "aws_acm_certificate.us_east_1 not_renewing - -"
        ]
    );

    world.delete_record("_token.app.example.com", "CNAME");
    let broken = daemon.wait_for("one", "certificates?health=broken", |page| {
        page["total"] == 1
    });
    let certificate = daemon.api(&format!("certificates/{}", text(&broken["items"][0]["id"])));
    let validation = &certificate["chains"][0]["validation"];
    assert_eq!(validation["health"], "broken");
    assert_contains(text(&validation["message"]), "_token.app.example.com");
    let finding = daemon.api(&format!("findings/{}", text(&certificate["findings"][0])));
    assert_eq!(finding["kind"], "cert_validation");
    assert_eq!(
        daemon.api("summary")["certificates_by_health"],
        json!({"broken": 1, "not_renewing": 1})
    );
}

#[test]
fn a_certificate_whose_finding_is_ignored_is_still_broken() {
    let world = World::empty();
    world.apply(
        MAIN,
        &[&Certificate {
            region: "us-east-1",
        }],
    );
    world
        .cloud
        .edit(|estate| estate.acm[0]["Status"] = json!("REVOKED"));
    let ignore = "ignore = [{ kind = 'cert_status', reason = 'Being replaced' }]";
    let daemon = world.serve(&[MAIN]).config(ignore).start();
    daemon.wait_for("one ignored finding", "ignored", |page| page["total"] == 1);
    assert_eq!(listed(&daemon, "certificates", &["/health"]), ["broken"]);
}

#[test]
fn an_hour_with_an_outage_stays_incomplete() {
    let world = World::example();
    let daemon = world.serve(&[MAIN]).start();
    let has_gap = |series: &serde_json::Value| series["items"].to_string().contains(":false");
    daemon.wait_until_complete();

    world.faults(|faults| faults.deny_zones.push(ZONE.into()));
    daemon.wait_for("a gap", "timeseries", has_gap);
    world.faults(|faults| faults.deny_zones.clear());
    daemon.wait_until_complete();
    assert!(has_gap(&daemon.api("timeseries")));
}

//! The certificate report.

use super::by_hand;
use crate::support::{
    Certificate, MAIN, ValidatedCertificate, World, assert_contains, assert_lacks, items, text,
};

fn one_of_each() -> World {
    let (world, site) = (World::empty(), ValidatedCertificate("www.example.com"));
    world.apply(MAIN, &[&World::example_zone().with(site.record()), &site]);
    by_hand(
        &world,
        &[&Certificate {
            region: "us-east-1",
        }],
    );
    world.cloud.edit(|estate| {
        estate.acm[0]["NotAfter"] = "2090-06-01T00:00:00Z".into();
        estate.acm[1]["NotAfter"] = "2090-02-01T00:00:00Z".into();
        estate.acm[1]["SubjectAlternativeNames"] = ["*.app.example.com"].into();
    });
    world
}

#[test]
fn the_command_gives_expiry_use_health_and_owner() {
    let world = one_of_each();
    let report = |more: &[&str]| {
        world
            .zonedrift("certificates")
            .args(["--from", MAIN, "--discover"])
            .args(more.iter().copied())
            .run()
    };
    insta::assert_snapshot!("text", report(&[]).exits(0).stdout);
    insta::assert_snapshot!(
        "csv",
        report(&["--format", "csv", "--expires-before", "2090-04-01"])
            .exits(0)
            .stdout
    );
    assert_eq!(
        report(&["--format", "json", "--health", "ok"]).report()["certificates"][0]["name"],
        "www.example.com"
    );

    world.faults(|faults| faults.deny_regions = vec!["us-east-1".into()]);
    let partial = report(&[]).exits(2);
    assert_contains(&partial.stdout, "Incomplete: 1 certificate.");
    assert_contains(&partial.stderr, "acm:ListCertificates");
}

#[test]
fn the_api_and_the_dashboard_filter_and_export_them() {
    let world = one_of_each();
    let daemon = world.serve(&[MAIN]).args(["--discover"]).start();
    daemon.wait_for("both", "certificates", |page| {
        page["total"] == 2 && page["complete"] == true
    });
    for (filter, wanted) in [
        ("expires_before=2090-04-01", "app"),
        ("managed=false", "app"),
        ("in_use=true", "www"),
        ("name=x.APP.example.com.", "app"),
        ("q=eu-west-1", "www"),
    ] {
        let page = daemon.api(&format!("certificates?{filter}"));
        assert_eq!(
            Vec::from_iter(items(&page["items"]).iter().map(|each| text(&each["name"]))),
            [format!("{wanted}.example.com")],
            "{filter}"
        );
    }
    for path in [
        "/api/v1/certificates.csv",
        "/certificates.csv",
        "/certificates",
    ] {
        let body = daemon.get(&format!("{path}?managed=true")).body;
        assert_contains(&body, "aws_acm_certificate.site");
        assert_lacks(&body, "app.example.com");
    }
}

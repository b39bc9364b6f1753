//! A page never says that something is well, or wrong, when it is not.

use super::{drifted, finding_path, visit, wait_for_page};
use crate::support::{
    MAIN, Record, ValidatedCertificate, World, ZONE, assert_contains, assert_lacks, text,
};

#[test]
fn a_changed_record_that_is_deleted_is_replaced_and_never_green() {
    let world = drifted();
    let daemon = world.serve(&[MAIN]).args(["--confirm-after=3s"]).start();
    let path = finding_path(&daemon);
    world.wait_for_slack("www.example.com");
    world.delete_record("www.example.com", "A");

    let waiting = wait_for_page(&daemon, &path, "Replaced by");
    let resolved =
        daemon.wait_for_findings("resolved", &["changed www.example.com"])["items"][0].take();
    let successor = &daemon.api("findings?status=open")["items"][0];
    assert_eq!(
        (text(&resolved["resolution"]), &resolved["replaced_by"]),
        ("replaced", &successor["id"])
    );
    for page in [waiting, visit(&daemon, &path, &[]).body] {
        assert_contains(
            &page,
            &format!(
                r#"<a href="/findings/{}">Missing: www.example.com A"#,
                text(&successor["id"])
            ),
        );
        assert_lacks(&page, "hero ok");
    }
    assert_lacks(
        &visit(&daemon, "/findings?status=resolved", &[]).body,
        ">Resolved</span>",
    );
    let message = &world.wait_for_slack("replaced by another finding")[1];
    assert_contains(message, "opened 1 finding, replaced 1 finding");
    assert_lacks(message, "white_check_mark");
}

#[test]
fn a_finding_that_comes_back_is_new_and_says_so_when_it_matches_again() {
    let world = drifted();
    let daemon = world.serve(&[MAIN]).start();
    let path = finding_path(&daemon);
    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    world.delete_record("mail.example.com", "A");
    daemon.wait_for_findings("open", &["missing mail.example.com"]);
    world.edit_record(Record::a("www.example.com", "192.0.2.66"));
    let open = daemon.wait_for_findings(
        "open",
        &["changed www.example.com", "missing mail.example.com"],
    );

    let time = |index: usize, field: &str| {
        text(&open["items"][index][field])
            .parse::<jiff::Timestamp>()
            .unwrap()
    };
    assert!(
        time(0, "first_seen") < time(1, "first_seen")
            && time(0, "opened_at") > time(1, "opened_at")
    );
    assert_eq!(
        daemon.api(&format!("findings?opened_since={}", time(0, "opened_at")))["total"],
        1
    );
    let list = visit(&daemon, "/findings?sort=newest", &[]).body;
    assert!(list.find("www.example.com").unwrap() < list.find("mail.example.com").unwrap());
    assert_contains(&list, &format!(r#"datetime="{:.0}""#, time(0, "opened_at")));

    // The lock keeps it from resolving while the page is looked at.
    world.write(".main.tfstate.lock.info", r#"{"ID": "1", "Who": "ci"}"#);
    daemon.wait_for("the lock", "sources?q=main.tfstate", |page| {
        page["items"][0]["locked"] == true
    });
    world.edit_record(Record::a("www.example.com", "192.0.2.1"));
    let page = wait_for_page(&daemon, &path, "It matches its state again.");
    assert_contains(&page, "The finding resolves when a read after <time");
    assert_contains(&page, "The difference as it was");
    assert_lacks(&page, "What to do");
    assert_lacks(&visit(&daemon, "/findings", &[]).body, "is now");
}

#[test]
fn a_zone_and_a_certificate_keep_their_findings_and_show_no_declared_value_as_live() {
    let world = World::example();
    world.apply("site.tfstate", &[&ValidatedCertificate("www.example.com")]);
    world.delete_record("mail.example.com", "A");
    let daemon = world.serve(&[MAIN, "site.tfstate"]).start();
    daemon.wait_for_findings(
        "open",
        &[
            "cert_validation www.example.com",
            "missing mail.example.com",
        ],
    );
    let zone = format!("/zones/{ZONE}");
    let certificate = format!(
        "/certificates/{}",
        text(&daemon.api("certificates")["items"][0]["id"])
    );

    let page = wait_for_page(&daemon, &zone, "2 open");
    assert_eq!(
        page.matches("Not in the zone.</div><small>The state declares:")
            .count(),
        1
    );
    assert_eq!(
        daemon.api("findings?zone=Example.com.&kind=cert_validation")["total"],
        1
    );
    assert_contains(
        &visit(&daemon, &certificate, &[]).body,
        &format!("<code>{ZONE}</code>"),
    );

    world.faults(|faults| faults.deny_zones.push(ZONE.into()));
    let page = wait_for_page(&daemon, &zone, "Cannot be read.");
    assert_eq!(page.matches("The state declares:").count(), 3);
    let page = wait_for_page(&daemon, &certificate, r#"<span class="tag">stale</span>"#);
    assert_contains(&page, "The certificate will not renew");

    let sources = wait_for_page(
        &daemon,
        "/sources?q=example.com",
        "example.com (route53://Z0EXAMPLECOM)",
    );
    assert_contains(&sources, r#"<ul class="causes"><li>cannot read"#);
}

#[test]
fn an_ignore_rule_says_until_when() {
    let world = drifted();
    let rule = "ignore = [{ name = 'www.example.com', reason = 'Moving', expires = 2099-01-30 }]";
    let daemon = world.serve(&[MAIN]).config(rule).start();
    wait_for_page(
        &daemon,
        "/ignored",
        r#"<time datetime="2099-01-31T00:00:00Z""#,
    );
    assert_eq!(
        daemon.api("ignored")["items"][0]["expires_at"],
        "2099-01-31T00:00:00Z"
    );
}

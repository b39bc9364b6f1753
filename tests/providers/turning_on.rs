//! An upgrade starts reading no provider that nobody asked for.

use serde_json::{Value, json};
use zonedrift_fakecloud::{FakeCloud, Service};

use super::hosts::{Azure, Cloudflare, Host};
use super::{applied, change, write_plan};
use crate::support::{MAIN, World, assert_contains, resource, state};

#[test]
fn without_credentials_resources_are_only_counted_even_if_they_are_malformed() {
    let world = World::empty();
    let malformed = resource("cloudflare_record", "old", json!({"name": []}));
    world.write(
        MAIN,
        &state([Cloudflare.declared(), Azure.declared(), vec![malformed]].concat()),
    );
    let report = world.scan(&[MAIN]).json().exits(0).report();
    assert_eq!(report["summary"]["unwatched"]["cloudflare_record"], 1);
    assert_eq!(report["summary"]["unwatched"]["azurerm_dns_zone"], 1);
    let printed = world.scan(&[MAIN]).run().stdout;
    assert_contains(&printed, "CLOUDFLARE_API_TOKEN");
    assert_contains(&printed, "ARM_CLIENT_SECRET");

    write_plan(
        &world,
        &[change(
            "azurerm_dns_cname_record.www",
            &Azure::www(),
            &Value::Null,
        )],
    );
    let report = world
        .zonedrift("explain")
        .args(["plan.json", "--from", MAIN])
        .json()
        .report();
    assert_eq!(report["impact"]["complete"], true);
    assert_eq!(
        report["impact"]["unjudged"][0]["address"],
        "azurerm_dns_cname_record.www"
    );

    world
        .scan(&[MAIN])
        .with_all_providers()
        .config("cloudflare.enabled = false\nazure.enabled = false")
        .run()
        .exits(0);
    assert!(world.cloud.log().is_empty());
}

#[test]
fn a_table_without_credentials_is_an_error_and_not_an_all_clear() {
    for (host, table, advice) in [
        (
            &Cloudflare as &dyn Host,
            "cloudflare = {}",
            "CLOUDFLARE_API_TOKEN",
        ),
        (&Azure, "azure = {}", "az login"),
    ] {
        let world = applied(host);
        let output = world
            .scan(&[MAIN])
            .config(table)
            .env("PATH", "/nonexistent")
            .json()
            .exits(2);
        assert_contains(&output.errors().concat(), advice);
    }
}

#[test]
fn a_daemon_reads_an_unchanged_state_again_when_a_provider_is_turned_on() {
    let world = applied(&Cloudflare);
    world
        .cloud
        .edit(|estate| Cloudflare.set_cname(estate, "www", None));
    world.upload("states/main.tfstate", &world.read(MAIN));
    let serve = || world.serve(&["s3://states/main.tfstate"]);
    let daemon = serve().start();
    daemon.wait_until_complete();
    daemon.stop();
    assert_eq!(world.cloud.requests(Service::Cloudflare), 0);
    let (name, token) = FakeCloud::OPTIONAL_CREDENTIALS[0];
    serve()
        .env(name, token)
        .start()
        .wait_for_findings("open", &["missing www.example.com"]);
}

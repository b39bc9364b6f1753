//! The policies in `deploy/policies` grant what the program uses, and nothing else.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{
    GoogleZone, MAIN, Record, World, eventually, items, repository, resource, state, text,
};

const DEMO: &str = "crates/zonedrift/src/demo/estate";

fn granted(policies: &[&str]) -> BTreeSet<String> {
    let mut granted = BTreeSet::new();
    for name in policies {
        let file = fs::read(repository(&format!("deploy/policies/{name}.json"))).expect("a policy");
        let policy: Value = serde_json::from_slice(&file).expect("JSON");
        let statements = policy["Statement"].as_array().into_iter().flatten();
        let lists = statements
            .map(|each| &each["Action"])
            .chain(policy.get("includedPermissions"));
        granted.extend(lists.flat_map(items).map(|action| text(action).to_owned()));
    }
    granted
}

/// The demo's estate, with drift in both clouds, and with the few things added that it lacks.
fn demo() -> World {
    let read =
        |name: &str| fs::read_to_string(repository(DEMO).join(name)).expect("the demo's estate");
    let world = World::new(serde_json::from_str(&read("clouds.json")).expect("an estate"));
    for state in ["aws.tfstate", "google.tfstate"] {
        world.upload(&format!("states/{state}"), &read(state));
    }
    let regional = json!({"project": "example-prod", "region": "europe-west1", "name": "own"});
    let certificate = resource("google_compute_region_ssl_certificate", "own", regional);
    world.upload("states/regional.tfstate", &state(vec![certificate]));
    world.cloud.edit(|estate| {
        estate.cloud_dns[0]["rrsets"]
            .as_array_mut()
            .expect("sets")
            .push(stray("dev.example.com"));
        let ds = Record::new("shop.example.com", "DS", "1 13 2 ABCD");
        estate.upsert_record("Z0DEMOEXAMPLECOM", ds.live());
    });
    world
}

fn stray(zone: &str) -> Value {
    json!({"name": format!("stray.{zone}."), "type": "A", "ttl": 60, "rrdatas": ["203.0.113.7"]})
}

#[test]
fn reading_uses_exactly_the_read_policies_and_each_option_its_own() {
    let (world, reading) = (
        demo(),
        granted(&["aws-read", "aws-s3-states", "google-read"]),
    );
    let scan = || world.scan(&["s3://states/*.tfstate"]);
    scan().run().exits(1);
    let daemon = world.serve(&["s3://states/*.tfstate"]).start();
    eventually("a list of zones", || {
        world
            .cloud
            .log()
            .iter()
            .any(|each| each.action == "ListHostedZones")
            .then_some(())
            .ok_or_else(String::new)
    });
    daemon.stop();
    assert_eq!(world.cloud.take_permissions_used(), reading);
    scan().args(["--attribution"]).run().exits(1);
    let more = &world.cloud.take_permissions_used() - &reading;
    assert_eq!(more, granted(&["aws-attribution", "google-attribution"]));

    scan()
        .args(["--discover"])
        .config("aws = { role_name = 'reader', organization = true }")
        .run()
        .exits(1);
    let more = &world.cloud.take_permissions_used() - &reading;
    assert_eq!(
        more,
        &granted(&["aws-discovery", "aws-organization", "google-discovery"]) - &reading
    );

    world.cloud.edit(|estate| {
        estate.upsert_record(
            "Z0DEMOEXAMPLECOM",
            Record::new("cdn.example.com", "CNAME", "d1.cloudfront.net").live(),
        );
    });
    scan().args(["--check-targets"]).run().exits(1);
    assert_eq!(
        &world.cloud.take_permissions_used() - &reading,
        granted(&["aws-targets"])
    );
}

#[test]
fn reconciling_uses_exactly_the_write_policies_besides() {
    let world = World::empty();
    world.apply(
        MAIN,
        &[&World::example_zone(), &GoogleZone { project: "acme" }],
    );
    let reconcile = |more: &[&str]| {
        let arguments = ["--from", MAIN, "--apply", "--yes"];
        world
            .zonedrift("reconcile")
            .args(arguments)
            .args(more.iter().copied())
            .run()
            .exits(0)
    };
    let edit_google = |edit: fn(&mut Vec<Value>)| {
        world
            .cloud
            .edit(|estate| edit(estate.cloud_dns[0]["rrsets"].as_array_mut().unwrap()));
    };
    world
        .cloud
        .edit(|estate| estate.writers.push("test".into()));
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    edit_google(|sets| sets.last_mut().unwrap()["ttl"] = 1.into());
    reconcile(&[]);
    edit_google(|sets| *sets.last_mut().unwrap() = stray("example.org"));
    reconcile(&[]);
    reconcile(&[
        "--delete",
        text(&world.scan(&[MAIN]).json().report()["findings"][0]["id"]),
    ]);
    let more = &world.cloud.take_permissions_used() - &granted(&["aws-read", "google-read"]);
    assert_eq!(more, granted(&["aws-write", "google-write"]));
}

/// Every call to a cloud names its permission, for the message that a denial gives.
#[test]
fn no_call_in_the_code_is_missing_from_the_policies() {
    let named = permissions_named(&repository("crates/sources/src"));
    assert!(named.len() > 10, "{named:?}");
    let policies = ["read", "attribution", "discovery", "write"]
        .map(|kind| granted(&[&format!("aws-{kind}"), &format!("google-{kind}")]));
    let ungranted = policies.iter().fold(
        &named - &granted(&["aws-organization", "aws-targets"]),
        |rest, policy| &rest - policy,
    );
    assert_eq!(
        Vec::from_iter(ungranted),
        [
            "pubsub.subscriptions.consume",
            "s3:HeadBucket",
            "sts:GetCallerIdentity"
        ],
        "the first is granted on the subscription, and AWS answers the others for anybody"
    );
}

fn permissions_named(path: &Path) -> BTreeSet<String> {
    if let Ok(entries) = fs::read_dir(path) {
        return entries
            .flatten()
            .flat_map(|entry| permissions_named(&entry.path()))
            .collect();
    }
    let code = fs::read_to_string(path)
        .expect("code")
        .replace("permission: \"", "classify(\"");
    code.split("classify(\"")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('"')?.0.to_owned()))
        .collect()
}

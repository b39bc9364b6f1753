//! Which states are read, what they are called, and what happens when one goes away.

use std::collections::HashMap;
use std::fs;

use axum::Router;
use axum::extract::Query;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::{
    Daemon, MAIN, Program, Record, Response, World, ZONE, assert_contains, assert_lacks, block_on,
    items, resource, state, text,
};

const BACKEND_SETTINGS: &str = r#"{"version": 3, "backend": {"type": "s3", "config": {}}}"#;
const APP: &str = "app.tfstate";

/// A state with just one record in example.com, which is missing unless a test creates it.
fn declaring(label: &str) -> String {
    let name = format!("{label}.example.com");
    let attributes = json!({
        "zone_id": ZONE, "name": name, "fqdn": name, "type": "A", "ttl": 300, "records": ["192.0.2.7"],
    });
    state(vec![resource("aws_route53_record", label, attributes)])
}

fn with_states(paths: &[&str]) -> World {
    let world = World::example();
    for (index, path) in paths.iter().enumerate() {
        world.write(path, &declaring(&format!("s{index}")));
    }
    world
}

fn from_tables<'w>(world: &'w World, tables: &[&str]) -> Program<'w> {
    world
        .scan(&[])
        .config(&format!("state = [{{ {} }}]", tables.join(" }, { ")))
}

/// The findings of a complete scan that show which states it read.
#[track_caller]
fn missing(scan: Program<'_>) -> Vec<Value> {
    let output = scan.json().exits(1);
    let mut findings = items(&output.report()["findings"]).to_vec();
    findings.retain(|finding| finding["kind"] == "missing");
    findings.sort_by_key(|finding| text(&finding["state"]).to_owned());
    findings
}

#[track_caller]
fn states_read(scan: Program<'_>) -> Vec<String> {
    missing(scan)
        .iter()
        .map(|finding| text(&finding["state"]).to_owned())
        .collect()
}

#[test]
fn a_star_stays_within_a_folder_and_two_do_not() {
    let [a, b, deep] = ["envs/a.tfstate", "envs/b.tfstate", "envs/eu/c.tfstate"];
    let world = with_states(&[a, b, deep]);
    for (from, wanted) in [
        ("envs/*.tfstate", &[a, b][..]),
        ("envs/[ax].tfstat?", &[a]),
        ("envs/**/*.tfstate", &[a, b, deep]),
        ("./envs/", &[a, b, deep]),
        ("envs/a.tfstate,envs/eu", &[a, deep]),
    ] {
        assert_eq!(states_read(world.scan(&[from])), wanted, "{from}");
    }
}

#[test]
fn workspaces_are_chosen_by_pattern_and_can_be_excluded() {
    let default = "terraform.tfstate";
    let [old, prod] = ["old", "prod"].map(|name| format!("terraform.tfstate.d/{name}/{default}"));
    let world = with_states(&[default, &old, &prod]);
    let chosen = |pattern| states_read(world.scan(&[default]).args(["--workspaces", pattern]));
    assert_eq!(chosen("*"), [default, &old, &prod]);
    assert_eq!(chosen("p*"), [&*prod]);

    let table = r#"from = "terraform.tfstate", exclude = "*/old/*""#;
    let scan = from_tables(&world, &[table]).args(["--workspaces", "*"]);
    assert_eq!(states_read(scan), [default, &prod]);
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error_and_the_rest_is_still_read() {
    let world = with_states(&[APP]);
    let output = world.scan(&[MAIN, APP, "envs/*.tfstate"]).json().exits(2);
    assert_eq!(output.findings(), ["missing s0.example.com"]);
    let [error] = &output.errors()[..] else {
        panic!("{}", output.all())
    };
    assert_contains(error, "envs/*.tfstate: no state matches");
}

#[test]
fn a_pattern_skips_backend_settings_and_empty_files_but_must_find_something_else() {
    let world = with_states(&["dns/terraform.tfstate"]);
    world.write("dns/.terraform/terraform.tfstate", BACKEND_SETTINGS);
    world.write("web/copied.tfstate", BACKEND_SETTINGS);
    world.write("web/new.tfstate", "");
    assert_eq!(
        states_read(world.scan(&["dns/**/*.tfstate", "*/*.tfstate"])),
        ["dns/terraform.tfstate"]
    );

    let output = world.scan(&["web"]).json().exits(2);
    assert_contains(&output.errors()[0], "what matches is empty");
    assert_contains(&output.stderr, "web/new.tfstate");
    let named = world
        .scan(&["dns/.terraform/terraform.tfstate"])
        .json()
        .exits(2);
    assert_contains(&named.errors()[0], "a backend's settings");
}

#[test]
fn a_path_may_hold_brackets_a_star_or_a_comma() {
    let paths = [
        "env[1]/dns.tfstate",
        "a*.tfstate",
        "eu,us.tfstate",
        "old[2]/dns.tfstate",
    ];
    let world = with_states(&[&paths[..], &["env1/dns.tfstate", "all.tfstate"]].concat());
    for path in paths {
        assert_eq!(states_read(world.scan(&[path])), [path]);
    }
    assert_eq!(states_read(world.scan(&["old[2]"])), ["old[2]/dns.tfstate"]);
    let named = r#"from = "env[1]/dns.tfstate", name = "one""#;
    assert_eq!(states_read(from_tables(&world, &[named])), ["one"]);
}

#[test]
fn a_state_that_is_reached_twice_is_read_once() {
    let world = with_states(&["envs/a.tfstate"]);
    let spellings = [
        "envs/a.tfstate",
        "tfstate://./envs/a.tfstate",
        "envs",
        "envs/*",
    ];
    assert_eq!(states_read(world.scan(&spellings)), ["envs/a.tfstate"]);

    let [pattern, named] = [r#"from = "envs""#, r#"from = "envs/a.tfstate", name = "a""#];
    assert_eq!(states_read(from_tables(&world, &[pattern, named])), ["a"]);
    let named_pattern = r#"from = "envs/*", name = "all""#;
    assert_eq!(
        states_read(from_tables(&world, &[named_pattern, pattern])),
        ["all/envs/a.tfstate"]
    );
    let twice = from_tables(&world, &[named, r#"from = "envs/a.tfstate", name = "b""#]);
    assert_contains(&twice.run().exits(2).stderr, "given twice");
}

#[test]
fn a_named_state_keeps_its_finding_ids_when_it_moves() {
    let world = World::example();
    let id_at = |path: &str| {
        world.write(path, &declaring("app"));
        let table = format!(r#"from = "{path}", name = "app""#);
        missing(from_tables(&world, &[&table]))[0]["id"].take()
    };
    assert_eq!(text(&id_at("old.tfstate")), text(&id_at("new.tfstate")));
}

#[test]
fn urls_that_differ_only_in_their_query_need_a_name_each() {
    let by_query = async |Query(query): Query<HashMap<String, String>>| declaring(&query["env"]);
    let listener = block_on(TcpListener::bind("127.0.0.1:0")).expect("a free port");
    let address = listener.local_addr().expect("an address");
    let server = axum::serve(listener, Router::new().fallback(by_query));
    block_on(async { drop(tokio::spawn(server.into_future())) });
    let [a, b] = ["a", "b"].map(|env| format!("http://{address}/state?env={env}&key=x,planted"));

    let world = World::example();
    let refusal = world.scan(&[&a, &b]).run().exits(2).all();
    assert_contains(&refusal, "its own `name`");
    assert_lacks(&refusal, "planted");

    let [a, b] = [
        format!(r#"from = "{a}", name = "a""#),
        format!(r#"from = "{b}", name = "b""#),
    ];
    let findings = missing(from_tables(&world, &[&a, &b]));
    let names: Vec<_> = findings
        .iter()
        .map(|finding| text(&finding["name"]))
        .collect();
    assert_eq!(names, ["a.example.com", "b.example.com"]);
}

#[test]
fn buckets_of_one_name_on_two_servers_need_a_name() {
    let (world, other) = (World::example(), World::empty());
    world.upload("states/dns.tfstate", &declaring("here"));
    other.upload("states/dns.tfstate", &declaring("there"));
    let elsewhere = format!(r#"backend.endpoints.s3 = "{}""#, other.cloud.url());

    for (here, there, name) in [
        ("dns.tfstate", "dns.tfstate", "minio"),
        ("*", "dns.tfstate", "minio"),
        ("*", "*", "minio/dns.tfstate"),
        ("*", "dns*", "minio/dns.tfstate"),
    ] {
        let here = format!(r#"from = "s3://states/{here}""#);
        let there = format!(r#"from = "s3://states/{there}", {elsewhere}"#);
        assert_contains(
            &from_tables(&world, &[&here, &there]).run().exits(2).stderr,
            "`name`",
        );

        let findings = missing(from_tables(
            &world,
            &[&here, &format!(r#"{there}, name = "minio""#)],
        ));
        let read = findings
            .iter()
            .map(|each| (text(&each["state"]), text(&each["name"])));
        let wanted = [
            (name, "there.example.com"),
            ("s3://states/dns.tfstate", "here.example.com"),
        ];
        assert_eq!(Vec::from_iter(read), wanted, "{here}; {there}");
    }
}

#[test]
fn standard_input_is_one_state_and_only_for_a_scan() {
    let world = with_states(&[APP, "stdin"]);
    assert_eq!(
        states_read(world.scan(&["-", MAIN, "-"]).stdin(APP)),
        ["stdin"]
    );
    assert_contains(
        &world.scan(&["-"]).json().exits(2).errors()[0],
        "the state is empty",
    );
    assert_contains(&world.scan(&["-", "stdin"]).run().exits(2).stderr, "`name`");
    for spelling in ["-", "tfstate+stdin://"] {
        assert_contains(
            &world.serve(&[spelling]).run().exits(2).stderr,
            "cannot be watched",
        );
    }
}

#[test]
fn a_daemon_finds_new_states_and_workspaces_on_each_poll() {
    let world = World::example();
    let daemon = world
        .serve(&["*.tfstate"])
        .args(["--workspaces", "*"])
        .start();
    assert_eq!(daemon.wait_until_complete()["total"], 0);

    world.write(APP, &declaring("app"));
    world.write(
        "terraform.tfstate.d/prod/terraform.tfstate",
        &declaring("prod"),
    );
    daemon.wait_for_findings(
        "open",
        &["missing app.example.com", "missing prod.example.com"],
    );
}

/// [`APP`] declares one record in the zone that [`MAIN`] owns.
fn with_app() -> World {
    let world = World::example();
    world.edit_record(Record::a("app.example.com", "192.0.2.7"));
    world.write(APP, &declaring("app"));
    world
}

fn app_source(sources: &Value) -> Option<&Value> {
    items(&sources["items"])
        .iter()
        .find(|source| source["id"] == APP)
}

#[track_caller]
fn wait_until_app_is_unhealthy(daemon: &Daemon<'_>, cause: &str) {
    daemon.wait_for(cause, "sources", |sources| {
        let source = app_source(sources).filter(|source| source["healthy"] == false);
        source.is_some_and(|source| text(&source["error"]).contains(cause))
    });
}

#[track_caller]
fn assert_blind_but_quiet(daemon: &Daemon<'_>, cause: &str) {
    wait_until_app_is_unhealthy(daemon, cause);
    daemon.wait_for_polls();
    let page = daemon.api("findings");
    assert_eq!(
        (&page["items"], &page["complete"]),
        (&json!([]), &json!(false)),
        "{cause}"
    );
}

fn retire(daemon: &Daemon<'_>, state: &str) -> u16 {
    let request = daemon.prepare(Method::POST, "/api/v1/sources/retire");
    Response::to(request.json(&json!({"source": state}))).status
}

#[test]
fn a_state_that_is_emptied_or_replaced_floods_nobody_and_recovers_when_restored() {
    let world = with_app();
    let daemon = world.serve(&[MAIN, APP]).start();
    daemon.wait_until_complete();

    let replaced = declaring("other").replace("00000000-0000", "11111111-1111");
    for (content, cause) in [(state(Vec::new()), "emptied"), (replaced, "new lineage")] {
        world.write(APP, &content);
        assert_blind_but_quiet(&daemon, cause);
    }
    world.write(APP, &declaring("app"));
    assert_eq!(daemon.wait_until_complete()["total"], 0);
    assert_eq!(world.flush_slack().len(), 1);
}

#[test]
fn a_state_that_drops_out_of_its_pattern_is_unhealthy_until_it_is_retired() {
    let world = with_app();
    let daemon = world.serve(&["*.tfstate"]).start();
    daemon.wait_until_complete();
    assert_eq!(retire(&daemon, APP), 404);

    fs::remove_file(world.path(APP)).unwrap();
    assert_blind_but_quiet(&daemon, "vanished");
    assert_eq!(retire(&daemon, APP), 204);
    daemon.wait_for_findings("open", &["unmanaged app.example.com"]);
    daemon.wait_until_complete();
    assert_eq!(app_source(&daemon.api("sources")), None);
}

#[test]
fn a_retired_state_of_a_new_lineage_is_believed() {
    let world = with_app();
    let daemon = world.serve(&[MAIN, APP]).start();
    daemon.wait_until_complete();

    world.write(
        APP,
        &declaring("other").replace("00000000-0000", "11111111-1111"),
    );
    wait_until_app_is_unhealthy(&daemon, "new lineage");
    assert_eq!(retire(&daemon, APP), 204);
    daemon.wait_for_findings(
        "open",
        &["missing other.example.com", "unmanaged app.example.com"],
    );
}

#[test]
fn a_state_that_was_destroyed_or_moved_settles_by_itself() {
    let world = with_app();
    let daemon = world
        .serve(&["*.tfstate"])
        .args(["--confirm-after", "1h"])
        .start();
    daemon.wait_until_complete();

    fs::remove_file(world.path(APP)).unwrap();
    wait_until_app_is_unhealthy(&daemon, "vanished");
    world.write("moved.tfstate", &declaring("app"));
    daemon.wait_for("the old state to go", "sources", |sources| {
        app_source(sources).is_none()
    });

    world.write("moved.tfstate", &state(Vec::new()));
    daemon.wait_for("a doubt", "sources", |sources| {
        sources["items"][0]["doubted"] == true
    });
    world.delete_record("app.example.com", "A");
    daemon.wait_for("no doubt", "sources", |sources| {
        sources["items"][0]["healthy"] == true
    });
    assert_eq!(daemon.wait_until_complete()["items"], json!([]));
}

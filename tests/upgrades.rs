//! A database that an earlier release wrote opens whole. Each dump is of a daemon that had alerted
//! the drift below, and is named for its last migration.

use std::fs;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use zonedrift_model::{Alert, Evidence, Finding, Matcher, Memo, Snapshot, Target, Trouble};

use crate::support::{Daemon, MAIN, Postgres, Record, World, items, repository, text};

const FINDINGS: [&str; 2] = ["changed www.example.com", "unmanaged extra.example.com"];

fn drifted() -> World {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world.edit_record(Record::a("extra.example.com", "203.0.113.8"));
    world
}

#[test]
fn findings_keep_their_ids_and_history_and_are_not_alerted_again() {
    let dumps = fs::read_dir(repository("tests/fixtures/databases")).unwrap();
    let dumps =
        Vec::from_iter(dumps.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()));
    assert!(!dumps.is_empty());
    for dump in dumps {
        let (world, postgres) = (drifted(), Postgres::running());
        postgres.query(&dump);
        let kept = "SELECT finding_id, event, at FROM events ORDER BY id";
        let history = postgres.query(kept);
        let daemon = world
            .serve(&[MAIN])
            // The dumps age: a lock in one would come to count as stuck, and its events be pruned.
            .config("lock_limit = '3650d'\nretention = '3650d'")
            .env("DATABASE_URL", postgres.url())
            .start();
        daemon.wait_until_complete();
        daemon.wait_for_polls();
        for finding in items(&daemon.wait_for_findings("open", &FINDINGS)["items"]) {
            assert!(
                history.contains(text(&finding["id"])) && !items(&finding["advice"]).is_empty()
            );
        }
        let unindexed = "SELECT count(*) FROM findings WHERE label_sets IS NULL OR status = 'open' AND opened_at IS NULL";
        assert_eq!(postgres.query(unindexed).trim(), "0");
        assert_eq!(daemon.api("findings?status=open&q=203.0.113.7")["total"], 1);
        assert_eq!(postgres.query(kept), history);
        assert_eq!(world.flush_slack().len(), 1);
    }
}

#[test]
fn zones_and_certificates_are_served_from_an_older_database_before_the_first_evaluation() {
    let (world, postgres) = (drifted(), Postgres::running());
    postgres.query(&fs::read_to_string(repository("tests/fixtures/databases/0003.sql")).unwrap());
    // The trigger keeps the daemon from taking a lease, as a replica of the version before would.
    postgres.query(
        r#"INSERT INTO facts VALUES ('certificates', '2031-01-02T03:04:05Z c1', 'broken', '{
               "id": "c1", "cloud_id": "arn", "name": "example.com", "provider": "aws", "presence": "found",
               "source": "acm://1/r", "owners": [{"state": "s", "address": "a.b"}], "status": "ISSUED",
               "expires_at": "2031-01-02T03:04:05Z", "in_use": true, "renewal": "automatic",
               "health": "broken", "chains": [], "findings": ["f1"]}');
           CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
           CREATE TRIGGER keep BEFORE UPDATE ON leases FOR EACH ROW EXECUTE FUNCTION keep()"#,
    );
    let old = |topic: &str| -> Value {
        let query = format!("SELECT body FROM facts WHERE topic = '{topic}'");
        serde_json::from_str(&postgres.query(&query)).unwrap()
    };
    let (zone, certificate) = (old("zones"), old("certificates"));
    let daemon = world
        .serve(&[MAIN])
        .env("DATABASE_URL", postgres.url())
        .start();
    daemon.wait_for_status("/readyz", 200);
    for (route, before) in [("certificates", certificate), ("zones", zone)] {
        let served = &daemon.api(route)["items"][0];
        for (field, value) in before.as_object().unwrap() {
            assert_eq!(served[field], *value, "{field}");
        }
    }

    // The older replica goes on evaluating.
    postgres.query(
        r#"UPDATE facts SET body = replace(body, '"broken"', '"ok"') WHERE topic = 'certificates';
           DELETE FROM facts WHERE topic = 'zones';
           INSERT INTO facts VALUES ('zones', 'nul', 'aws', '{"id": "a\u0000"}')"#,
    );
    assert_eq!(daemon.api("certificates")["items"][0]["health"], "ok");
    assert_eq!(daemon.api("zones")["items"], json!([]));
}

#[test]
fn a_restored_dump_keeps_every_finding_and_repeats_no_alert() {
    let (world, lost, new) = (World::example(), Postgres::running(), Postgres::running());
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    let serve = |postgres: &Postgres| {
        world
            .serve(&[MAIN])
            .env("DATABASE_URL", postgres.url())
            .start()
    };
    let first_seen = |daemon: &Daemon<'_>| {
        daemon.wait_for_findings("open", &["changed www.example.com"])["items"][0]["first_seen"]
            .clone()
    };
    let daemon = serve(&lost);
    let before = first_seen(&daemon);
    world.wait_for_slack("www.example.com");
    daemon.wait_for_polls();
    world.write("backup.sql", &lost.dump());
    daemon.stop();

    let backup = std::fs::File::open(world.path("backup.sql")).unwrap();
    assert!(new.psql().stdin(backup).output().unwrap().status.success());
    let daemon = serve(&new);
    assert_eq!(first_seen(&daemon), before);
    assert_eq!(
        world
            .flush_slack()
            .iter()
            .filter(|each| each.contains("www.example.com"))
            .count(),
        1
    );
}

#[test]
fn stored_documents_decode_and_encode_as_they_always_have() {
    fn again<T: Serialize + DeserializeOwned>(document: &Value) -> Value {
        let decoded: T = serde_json::from_value(document.clone()).expect("a known document");
        json!(decoded)
    }
    let lines = fs::read_to_string(repository("tests/fixtures/stored.jsonl")).unwrap();
    assert!(!lines.is_empty());
    for line in lines.lines() {
        let (sort, document): (String, Value) = serde_json::from_str(line).unwrap();
        let again = match &*sort {
            "alert" => again::<Alert>,
            "evidence" => again::<Evidence>,
            "finding" => again::<Finding>,
            "matcher" => again::<Matcher>,
            "memo" => again::<Memo>,
            "snapshot" => again::<Snapshot>,
            "target" => again::<Target>,
            "trouble" => again::<Trouble>,
            other => panic!("no type for {other}"),
        };
        assert_eq!(again(&document), document, "{sort}");
    }
}

#[test]
fn rows_of_kinds_that_only_a_newer_version_knows_are_passed_over() {
    let (world, postgres) = (drifted(), Postgres::running());
    let serve = || {
        world
            .serve(&[MAIN])
            .env("DATABASE_URL", postgres.url())
            .start()
    };
    let daemon = serve();
    world.wait_for_slack("extra.example.com");
    daemon.stop();
    postgres.query(
        r#"INSERT INTO findings (id, status, kind, rank, provider, title, search, stale, flaps, first_seen)
           VALUES ('novel', 'open', 'novel', 1, 'novel', '', '', false, 0, now());
           INSERT INTO finding_documents (id, body, evidence, announced)
           VALUES ('novel', '{"kind": "novel"}', '{}', '{}');
           INSERT INTO events (finding_id, at, event, body)
           VALUES ('novel', now(), 'opened', '{"kind": "novel"}');
           INSERT INTO sources (id, kind, lane, target) VALUES ('novel://a', 'novel', 'novel', '{"novel": 1}');
           INSERT INTO troubles VALUES ('novel', 'a', '{"kind": "novel"}', '{}');
           INSERT INTO silences (matcher, comment, created_by, expires_at)
           VALUES ('{"novel": "a"}', '', 'a', now() + interval '1 day')"#,
    );
    world.delete_record("extra.example.com", "A");
    let daemon = serve();
    daemon.wait_for_findings("open", &FINDINGS[..1]);
    for route in ["summary", "sources", "events", "silences", "findings.csv"] {
        assert_eq!(
            daemon.get(&format!("/api/v1/{route}")).status,
            200,
            "{route}"
        );
    }
    assert_eq!(daemon.metric("database_up"), 1.0);
    world.flush_slack();
    assert_eq!(
        postgres.query("SELECT status FROM findings WHERE kind = 'novel'"),
        "open"
    );
}

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use zonedrift_fakecloud::{Estate, Role};

use super::{UNDO, apply, reconcile, records, value, writable};
use crate::support::{
    GoogleZone, MAIN, Managed, Output, Record, World, ZONE, Zone, assert_contains, assert_lacks,
    items, resource, state, state_of, text,
};

const WWW: &str = "www.example.com";
const LOCK: &str = ".main.tfstate.lock.info";

fn drifted() -> World {
    let world = writable();
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    world
}

fn listed(output: &Output, list: &str, member: &str) -> Vec<String> {
    items(&output.report()[list])
        .iter()
        .map(|each| text(&each[member]).to_owned())
        .collect()
}

fn id_of(world: &World, kind: &str) -> String {
    let report = world.scan(&[MAIN]).json().report();
    text(
        &items(&report["findings"])
            .iter()
            .find(|each| each["kind"] == kind)
            .expect("a finding of the kind")["id"],
    )
    .to_owned()
}

fn undo(world: &World) -> Output {
    world
        .zonedrift("reconcile")
        .args(["--undo", UNDO, "--yes"])
        .json()
}

#[test]
fn nothing_is_written_without_apply_and_a_yes() {
    let world = drifted();
    let preview = reconcile(&world).args(["--yes"]).run().exits(1).stdout;
    assert_contains(&preview, "update  www.example.com A");
    assert_contains(&preview, "records  203.0.113.7  192.0.2.1");
    assert_contains(&preview, "`ignore_changes` of main.tfstate are not known");
    world.write("answer", "yes\n");
    assert_contains(
        &reconcile(&world)
            .args(["--apply"])
            .stdin("answer")
            .run()
            .exits(2)
            .stderr,
        "pass --yes",
    );
    let piped = world
        .zonedrift("reconcile")
        .args(["--from", "-", "--apply", "--yes"])
        .stdin(MAIN);
    assert_contains(&piped.run().exits(2).stderr, "standard input");
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn what_is_replaced_is_saved_first_privately_and_over_no_other_file() {
    let world = drifted();
    world.write(UNDO, "an earlier one");
    assert_contains(&apply(&world).run().exits(2).stderr, "nothing was changed");
    assert_eq!(
        (world.cloud.writes(), world.read(UNDO).as_str()),
        (0, "an earlier one")
    );

    let made = reconcile(&world)
        .args(["--apply", "--yes"])
        .json()
        .exits(0)
        .report();
    let saved = fs::metadata(world.path(text(&made["undo_file"]))).unwrap();
    assert_eq!(saved.permissions().mode() & 0o777, 0o600);
    assert_contains(
        &reconcile(&world).run().exits(0).stdout,
        "Nothing to change.",
    );
}

#[test]
fn a_concurrent_edit_is_never_overwritten_in_route_53() {
    let theirs = Record::a(WWW, "198.51.100.1");
    let races: [(fn(&World), _); 4] = [
        (
            |world| world.edit_record(Record::a(WWW, "203.0.113.7")),
            Some(theirs.clone()),
        ),
        (
            |world| world.edit_record(Record::a(WWW, "203.0.113.7")),
            Some(Record::a(WWW, "203.0.113.7").ttl(5)),
        ),
        (
            |world| world.edit_record(Record::a(WWW, "203.0.113.7")),
            None,
        ),
        (|world| world.delete_record(WWW, "A"), Some(theirs)),
    ];
    for (drift, edit) in races {
        let (world, witness) = (writable(), writable());
        let race = move |estate: &mut Estate| match &edit {
            Some(record) => estate.upsert_record(ZONE, record.live()),
            None => estate.delete_record(ZONE, WWW, "A"),
        };
        drift(&world);
        witness.cloud.edit(race.clone());
        world.cloud.edit_before_next_write(race);
        assert_eq!(
            listed(&apply(&world).json().exits(1), "changes", "outcome"),
            ["raced"]
        );
        assert_eq!(records(&world), records(&witness));
        assert!(!world.path(UNDO).exists());
    }
}

#[test]
fn a_concurrent_edit_is_never_overwritten_in_cloud_dns() {
    let world = writable();
    world.apply(MAIN, &[&GoogleZone { project: "acme" }]);
    let point_at = |address: &'static str| {
        move |estate: &mut Estate| estate.cloud_dns[0]["rrsets"][2]["rrdatas"] = json!([address])
    };
    world.cloud.edit(point_at("203.0.113.7"));
    world.cloud.edit_before_next_write(point_at("198.51.100.1"));
    assert_eq!(
        listed(&apply(&world).json().exits(1), "changes", "outcome"),
        ["raced"]
    );
    assert_eq!(
        world.cloud.estate().cloud_dns[0]["rrsets"][2]["rrdatas"],
        json!(["198.51.100.1"])
    );
}

#[test]
fn undo_spares_a_record_that_has_changed_since_and_can_be_repeated() {
    let world = drifted();
    world.delete_record("mail.example.com", "A");
    apply(&world).run().exits(0);
    world.edit_record(Record::a(WWW, "198.51.100.1"));
    fs::remove_file(world.path(MAIN)).unwrap();
    for made in [1, 0] {
        let output = undo(&world).exits(1);
        assert_eq!(listed(&output, "refused", "refusal"), ["changed_since"]);
        assert_eq!(listed(&output, "changes", "outcome"), vec!["done"; made]);
    }
    assert_eq!(
        (
            value(&world, WWW).as_deref(),
            value(&world, "mail.example.com")
        ),
        (Some("198.51.100.1"), None)
    );
}

#[test]
fn an_edited_undo_file_cannot_reach_the_apex_in_any_spelling() {
    let world = drifted();
    apply(&world).run().exits(0);
    let mut journal: serde_json::Value = serde_json::from_str(&world.read(UNDO)).unwrap();
    for (name, record_type) in [
        ("example.com", "NS"),
        ("EXAMPLE.com", "NS"),
        ("example.com", "ns"),
    ] {
        let swap = &mut journal["repairs"][0]["swaps"][0];
        (swap["key"], swap["after"]) = (json!({"name": name, "type": record_type}), json!(null));
        world.write(UNDO, &journal.to_string());
        undo(&world).exits(1);
        assert_eq!(world.cloud.writes(), 1, "{name} {record_type}");
    }
}

#[test]
fn a_lost_answer_is_settled_by_reading_and_a_throttled_write_is_sent_again() {
    let world = drifted();
    world.faults(|faults| faults.lose_next_answers = 1);
    assert_eq!(
        listed(&apply(&world).json().exits(0), "changes", "outcome"),
        ["done"]
    );
    assert_eq!(world.cloud.writes(), 1);

    world.faults(|faults| faults.rate = Some(1.0));
    undo(&world).exits(0);
    assert_eq!(value(&world, WWW).as_deref(), Some("203.0.113.7"));
    assert!(world.cloud.writes() > 2, "no write was throttled");
}

#[test]
fn a_denied_write_names_the_permission_and_a_role_can_be_given() {
    let (world, role) = (drifted(), "arn:aws:iam::123456789012:role/writer");
    world.cloud.edit(|estate| {
        estate.writers = vec!["writer".into()];
        estate.roles.push(Role {
            arn: role.into(),
            ..Role::default()
        });
    });
    assert_contains(
        &apply(&world).run().exits(2).stdout,
        "grant route53:ChangeResourceRecordSets",
    );
    apply(&world).args(["--write-role", role]).run().exits(0);
    assert_eq!(value(&world, WWW).as_deref(), Some("192.0.2.1"));
}

#[test]
fn nothing_is_written_on_an_incomplete_view_or_a_lock_that_is_held_or_unseen() {
    let world = drifted();
    assert_contains(
        &apply(&world)
            .args(["--from", "absent.tfstate"])
            .run()
            .exits(2)
            .stderr,
        "incomplete",
    );
    world.write(LOCK, r#"{"ID": "1", "Who": "ci"}"#);
    assert_eq!(
        listed(&apply(&world).json().exits(1), "refused", "refusal"),
        ["locked"]
    );

    world.upload("states/main.tfstate", &world.read(MAIN));
    world.faults(|faults| faults.deny_actions = vec!["s3:ListBucket".into()]);
    let remote = world.zonedrift("reconcile").args([
        "--from",
        "s3://states/main.tfstate",
        "--apply",
        "--yes",
    ]);
    assert_contains(&remote.run().exits(2).stderr, "cannot tell whether");
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn a_conflict_and_the_zones_own_records_are_refused() {
    let world = writable();
    let zone = World::example_zone()
        .with(Record::new("example.com", "NS", "ns.elsewhere.test"))
        .with(Record::new("example.com", "SOA", "a. b. 1 1 1 1 1"));
    world.write(MAIN, &state_of(&[&zone]));
    world.write(
        "rival.tfstate",
        &state_of(&[&Zone::new(ZONE, "example.com").with(Record::a(WWW, "192.0.2.2"))]),
    );
    world.delete_record(WWW, "A");
    let mut refusals = listed(
        &apply(&world)
            .args(["--from", "rival.tfstate"])
            .json()
            .exits(1),
        "refused",
        "refusal",
    );
    refusals.sort();
    assert_eq!(
        refusals,
        ["apex", "apex", "conflict", "conflict", "conflict"]
    );
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn an_ignored_field_stays_as_it_is_live() {
    let world = writable();
    let block = |name, fields| {
        format!(
            "resource \"aws_route53_record\" \"{name}\" {{\n  lifecycle {{\n    ignore_changes = [{fields}]\n  }}\n}}\n"
        )
    };
    world.write(
        "root/main.tf",
        &(block("www", "ttl") + &block("mail", "records")),
    );
    world.edit_record(Record::a(WWW, "203.0.113.7").ttl(5));
    world.edit_record(Record::a("mail.example.com", "203.0.113.25"));
    let witness = writable();
    witness.edit_record(Record::a(WWW, "192.0.2.1").ttl(5));
    witness.edit_record(Record::a("mail.example.com", "203.0.113.25"));
    apply(&world)
        .args(["--terraform-dir", "root"])
        .run()
        .exits(0);
    assert_eq!(records(&world), records(&witness));
}

#[test]
fn an_unmanaged_record_is_deleted_only_by_its_id() {
    let world = writable();
    world.delete_record(WWW, "A");
    world.edit_record(Record::new(WWW, "CNAME", "elsewhere.test."));
    let (stray, missing) = (id_of(&world, "unmanaged"), id_of(&world, "missing"));
    assert_eq!(
        listed(&apply(&world).json().exits(1), "refused", "refusal"),
        ["displaced"]
    );
    for (flag, id, cause) in [
        ("--only", &*stray, "pass --delete"),
        ("--delete", &missing, "pass --only"),
        ("--delete", "0123", "no finding 0123"),
    ] {
        assert_contains(&apply(&world).args([flag, id]).run().exits(2).stderr, cause);
    }
    assert_eq!(world.cloud.writes(), 0);

    world.edit_record(Record::a("mail.example.com", "203.0.113.25"));
    apply(&world)
        .args(["--delete", &stray, "--only", &missing])
        .run()
        .exits(0);
    assert_eq!(world.cloud.writes(), 1);
    assert_eq!(
        world.scan(&[MAIN]).json().findings(),
        ["changed mail.example.com"]
    );
}

#[test]
fn a_delegation_or_a_validation_record_is_deleted_only_by_force() {
    for record in [
        Record::new("team.example.com", "NS", "ns.example.net"),
        Record::new("_a.example.com", "CNAME", "_b.acm-validations.aws."),
        Record::new("_acme-challenge.example.com", "CNAME", "proof.example.net"),
    ] {
        let world = writable();
        let before = records(&world);
        world.edit_record(record);
        let id = id_of(&world, "unmanaged");
        let refused = apply(&world).args(["--delete", &id]).json().exits(1);
        assert_contains(&listed(&refused, "refused", "reason")[0], "--force");
        assert_eq!(world.cloud.writes(), 0);
        apply(&world)
            .args(["--delete", &id, "--force"])
            .run()
            .exits(0);
        assert_eq!(records(&world), before);
    }
}

#[test]
fn a_write_that_route_53_would_reject_is_refused_and_the_rest_is_restored() {
    let world = writable();
    let member = |id| Record::a("app.example.com", "192.0.2.9").weighted(id, 1);
    world.apply(MAIN, &[&World::example_zone().with(member("blue"))]);
    world.edit_record(member("blue").ttl(60));
    world.edit_record(member("green").ttl(60));
    world.edit_record(Record::a(WWW, "203.0.113.7"));
    let output = apply(&world).json().exits(1);
    assert_contains(
        &listed(&output, "refused", "reason").concat(),
        "another TTL",
    );
    assert_eq!(value(&world, WWW).as_deref(), Some("192.0.2.1"));
}

#[test]
fn a_record_is_not_restored_with_a_health_check_that_is_gone() {
    let world = writable();
    let mut resources = World::example_zone().declared();
    resources[0]["instances"][0]["attributes"]["health_check_id"] = "gone".into();
    let check = json!({"id": "gone", "type": "HTTP"});
    resources.push(resource("aws_route53_health_check", "www", check));
    world.write(MAIN, &state(resources));
    let output = apply(&world).json().exits(1);
    assert_contains(
        &listed(&output, "refused", "reason").concat(),
        "health check gone",
    );
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn a_deletion_is_refused_with_the_record_that_was_to_replace_it() {
    let world = writable();
    world.delete_record(WWW, "A");
    world.edit_record(Record::a(WWW, "203.0.113.1").weighted("blue", 1));
    world.edit_record(Record::a(WWW, "203.0.113.2").weighted("green", 1));
    let (stray, missing) = (id_of(&world, "unmanaged"), id_of(&world, "missing"));
    let output = apply(&world)
        .args(["--delete", &stray, "--only", &missing])
        .json()
        .exits(1);
    assert_eq!(
        listed(&output, "refused", "refusal"),
        ["displaced", "irreplaceable"]
    );
    assert_eq!(world.cloud.writes(), 0);
}

#[test]
fn a_sensitive_value_is_restored_and_shown_nowhere() {
    let world = writable();
    let mut resources: Vec<Value> = World::example_zone().declared();
    resources[2]["instances"][0]["sensitive_attributes"] =
        json!([[{"type": "get_attr", "value": "records"}]]);
    world.write(MAIN, &state(resources));
    world.edit_record(Record::new("note.example.com", "TXT", "hunter2"));
    let shown = reconcile(&world).json().all() + &apply(&world).run().exits(0).all();
    assert_eq!(
        value(&world, "note.example.com").as_deref(),
        Some("\"hello\"")
    );
    let shown = shown + &undo(&world).exits(0).all();
    ["hunter2", "hello"]
        .iter()
        .for_each(|secret| assert_lacks(&shown, secret));
}

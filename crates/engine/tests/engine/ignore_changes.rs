//! What the Terraform configuration allows to change: `ignore_changes` and `ignore_tags`.

use serde_json::{Value, json};
use zonedrift_model::IgnoredTags;
use zonedrift_model::{FieldPath, IgnoreChanges, IgnoredBy, Module, Part};

use crate::support::*;

/// Each path has its steps joined by `/`; the empty one is `all`.
fn listing(resource: &Resource, paths: &[&str]) -> IgnoreChanges {
    let [kind, name] = ["type", "name"].map(|key| resource.json()[key].as_str().expect("text"));
    let path = |text: &&str| FieldPath(text.split_terminator('/').map(str::to_owned).collect());
    let resources = [(format!("{kind}.{name}"), paths.iter().map(path).collect())].into();
    IgnoreChanges {
        resources,
        tags: IgnoredTags::default(),
    }
}

fn drifted(declared: &Resource, live: &Resource, paths: &[&str]) -> World {
    let world = World::default()
        .create(&aws_zone())
        .declare(declared)
        .create(live);
    world.with_module(&[], listing(declared, paths))
}

fn www() -> Resource {
    aws_zone().host("www.example.com")
}

fn tagged(tags: Value) -> Resource {
    aws_zone().with("tags", tags)
}

#[test]
fn a_listed_field_is_set_aside_and_the_rest_decide_the_severity() {
    let live = www().with("ttl", 1).with("records", ["192.0.2.66"]);
    let outcome = drifted(&www(), &live, &["records"]).scan();
    assert_eq!(outcome.lines(), ["warning changed www.example.com A: ttl"]);
    assert_eq!(
        outcome.ignored(),
        ["critical changed www.example.com A: records"]
    );
    let ignored = &outcome.0.ignored[0];
    assert_eq!(
        (ignored.ignored_by, &*ignored.reason),
        (IgnoredBy::IgnoreChanges, "ignore_changes = [records]")
    );
}

#[test]
fn all_covers_every_field_but_not_a_deletion() {
    let world = drifted(
        &www(),
        &www().with("ttl", 1).with("records", ["192.0.2.66"]),
        &[""],
    );
    assert_eq!(world.findings(), NOTHING);
    assert_eq!(world.scan().0.ignored[0].reason, "ignore_changes = all");
    assert_eq!(
        world.delete(&www()).findings(),
        ["critical missing www.example.com A"]
    );
}

#[test]
fn a_listed_field_that_has_not_changed_is_not_counted_as_ignored() {
    let outcome = drifted(&www(), &www().with("ttl", 1), &["records"]).scan();
    assert_eq!((outcome.lines().len(), outcome.ignored().len()), (1, 0));
}

#[test]
fn a_map_key_hides_only_itself_whether_added_removed_or_changed() {
    let declared = tagged(json!({"team": "web", "a.b/c": "1"}));
    for (live, path, is_hidden) in [
        (json!({"team": "db", "a.b/c": "1"}), "tags/team", true),
        (json!({"a.b/c": "1"}), "tags/team", true),
        (
            json!({"team": "web", "a.b/c": "1", "cost": "9"}),
            "tags_all/cost",
            true,
        ),
        (json!({}), "tags", true),
        (json!({}), "tags/team", false),
        (json!({"team": "db", "a.b/c": "1"}), "tags/Team", false),
        (json!({"team": "db", "a.b/c": "1"}), "tags/0", false),
    ] {
        let findings = drifted(&declared, &tagged(live.clone()), &[path]).findings();
        assert_eq!(findings.is_empty(), is_hidden, "{path} in {live}");
    }
}

#[test]
fn what_is_left_of_a_map_does_not_show_the_ignored_key() {
    let outcome = drifted(
        &aws_zone(),
        &tagged(json!({"cost": "9", "team": "db"})),
        &["tags/cost"],
    )
    .scan();
    assert_eq!(outcome.only().fields[0].actual, json!({"team": "db"}));
}

#[test]
fn googles_merged_labels_stand_for_its_labels() {
    let live = google_zone().with("labels", json!({"cost": "9"}));
    for path in ["labels/cost", "effective_labels/cost"] {
        assert_eq!(
            drifted(&google_zone(), &live, &[path]).findings(),
            NOTHING,
            "{path}"
        );
    }
}

#[test]
fn one_field_of_a_block_can_be_ignored_while_the_rest_are_still_compared() {
    let alias = |name, health| {
        let block = json!({"name": name, "zone_id": "Z9", "evaluate_target_health": health});
        www()
            .with("records", json!([]))
            .with("ttl", 0)
            .with_block("alias", block)
    };
    let declared = alias("lb.example.net", false);
    for (live, path, is_hidden) in [
        (
            alias("LB.example.net.", true),
            "alias/0/evaluate_target_health",
            true,
        ),
        (alias("other.example.net", false), "alias/0/name", true),
        (alias("other.example.net", true), "alias/0", true),
        (alias("other.example.net", true), "alias/0/name", false),
        (alias("other.example.net", false), "alias/1/name", false),
    ] {
        assert_eq!(
            drifted(&declared, &live, &[path]).findings().is_empty(),
            is_hidden,
            "{path}"
        );
    }
    let (blue, drained) = (www().weighted("blue", 90), www().weighted("blue", 0));
    assert_eq!(
        drifted(&blue, &drained, &["weighted_routing_policy/0/weight"]).findings(),
        NOTHING
    );
}

#[test]
fn a_list_applies_to_every_instance_of_its_resource_in_its_own_module() {
    let declared = www()
        .marked("index_key", "a.b")
        .in_module(r#"module.dns["eu"].module.site"#);
    let world = World::of(&[&aws_zone()])
        .declare(&declared)
        .create(&www().with("ttl", 1));
    let count = |calls, resource| {
        world
            .clone()
            .with_module(calls, listing(&resource, &["ttl"]))
            .findings()
            .len()
    };
    assert_eq!(count(&["dns", "site"], www()), 0);
    assert_eq!(count(&["dns"], www()), 1);
    assert_eq!(count(&["dns", "site"], www().named("other")), 1);
}

#[test]
fn the_aws_providers_ignore_tags_cover_keys_and_prefixes() {
    let aws_tags = vec!["cost".into(), "kubernetes.io/*".into()];
    let module = IgnoreChanges {
        tags: IgnoredTags { aws_tags },
        ..IgnoreChanges::default()
    };
    let scan = |tags| {
        World::of(&[&aws_zone()])
            .create(&tagged(tags))
            .with_module(&[], module.clone())
            .scan()
    };
    let outcome = scan(json!({"cost": "9", "kubernetes.io/cluster/a": "owned"}));
    assert_eq!(outcome.lines(), NOTHING);
    assert_eq!(outcome.0.ignored[0].ignored_by, IgnoredBy::IgnoreTags);
    assert_eq!(
        scan(json!({"costs": "9"})).lines(),
        ["info changed example.com: tags"]
    );
}

#[test]
fn a_change_is_reported_and_marked_while_the_module_that_may_ignore_it_is_unread() {
    let module = Part::Module(Module {
        root: "infra".into(),
        calls: Vec::new(),
    });
    let outcome = drifted(&www(), &www().with("ttl", 1), &[])
        .deny(module)
        .scan();
    assert_eq!(outcome.lines(), ["warning changed www.example.com A: ttl"]);
    assert!(outcome.only().ignore_changes_unknown);
    assert_eq!(outcome.suspended(), ["terraform://infra"]);
}

#[test]
fn a_sensitive_value_stays_redacted_when_it_is_ignored() {
    let live = www().with("records", ["192.0.2.66"]);
    let outcome = drifted(&www().sensitive("records"), &live, &["records"]).scan();
    assert_eq!(outcome.0.ignored[0].finding.fields[0].actual, "(sensitive)");
}

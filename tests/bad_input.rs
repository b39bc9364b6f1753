//! What cannot be read is an error that names it. It hides nothing else, and is never "missing".

use serde_json::json;

use crate::support::{
    Certificate, GoogleZone, MAIN, Record, World, Zone, assert_contains, assert_lacks, state_of,
};

const OTHER: &str = "other.tfstate";
const OTHER_ZONE: &str = "Z0EXAMPLENET";

/// A world with one real finding, which no failure elsewhere may hide.
fn drifted() -> World {
    let world = World::example();
    world.edit_record(Record::a("www.example.com", "203.0.113.7"));
    world
}

/// It has more records than the example zone, so that it alone can be made to need a second page.
fn other_zone() -> Zone {
    let records = (0..10).map(|number| Record::a(&format!("h{number}.example.net"), "192.0.2.1"));
    records.fold(Zone::new(OTHER_ZONE, "example.net"), Zone::with)
}

/// Scans [`MAIN`] and `other`, and returns the one error, which must be about `source`.
#[track_caller]
fn the_error(world: &World, other: &str, source: &str) -> String {
    let output = world.scan(&[MAIN, other]).json().exits(2);
    assert_eq!(output.report()["complete"], false);
    assert_eq!(output.findings(), ["changed www.example.com"]);
    let errors = output.errors();
    let [error] = &errors[..] else {
        panic!("not one error: {errors:#?}")
    };
    assert!(
        error.starts_with(&format!("{source}: ")),
        "not about {source}: {error}"
    );
    error.clone()
}

#[track_caller]
fn error_for_state(content: &str) -> String {
    let world = drifted();
    world.write(OTHER, content);
    the_error(&world, OTHER, OTHER)
}

#[test]
fn a_state_file_that_does_not_exist_is_named() {
    assert_contains(&the_error(&drifted(), OTHER, OTHER), "no such file");
}

#[test]
fn a_state_that_is_not_in_s3_is_named() {
    let url = "s3://states/absent.tfstate";
    assert_contains(&the_error(&drifted(), url, url), "no such object");
}

#[test]
fn an_empty_state_file_is_not_an_empty_estate() {
    assert_contains(&error_for_state(""), "is empty");
}

#[test]
fn a_state_that_is_cut_off_is_not_half_used() {
    // Its zone is not in the cloud, so any record that was taken from it would be missing.
    let whole = state_of(&[&other_zone()]);
    assert_contains(&error_for_state(&whole[..whole.len() / 2]), "cut off");
}

#[test]
fn a_file_that_is_no_state_is_refused() {
    for content in [
        r#"resource "aws_route53_zone" "main" {}"#,
        r#"{"name": "a-package"}"#,
        "[]",
    ] {
        assert_contains(&error_for_state(content), "not a Terraform state");
    }
}

#[test]
fn an_unknown_state_version_is_refused() {
    assert_contains(
        &error_for_state(r#"{"version": 5, "resources": []}"#),
        "version 5 is newer",
    );
}

#[test]
fn rejected_credentials_are_reported_for_every_source() {
    let world = World::example();
    let (certificate, google) = (
        Certificate {
            region: "us-east-1",
        },
        GoogleZone {
            project: "example-prod",
        },
    );
    world.apply(OTHER, &[&certificate, &google]);
    world.faults(|faults| faults.bad_credentials = true);

    let output = world
        .scan(&[MAIN, OTHER, "s3://states/main.tfstate"])
        .json()
        .exits(2);
    let errors = output.errors();
    let sources = errors.iter().map(|error| error.split_once(": ").unwrap().0);
    let wanted = [
        "s3://states/main.tfstate",
        "route53://Z0EXAMPLECOM",
        "acm://123456789012/us-east-1",
        "clouddns://example-prod/public",
    ];
    assert_eq!(Vec::from_iter(sources), wanted);
    errors
        .iter()
        .for_each(|error| assert_contains(error, "rejected the credentials"));
    assert_eq!(output.report()["findings"], json!([]));
    assert_eq!(
        output.report()["summary"]["resources"]["aws_route53_record"],
        3
    );
}

#[test]
fn a_denied_zone_names_the_permission() {
    let world = drifted();
    world.apply(OTHER, &[&other_zone()]);
    world.faults(|faults| faults.deny_zones = vec![OTHER_ZONE.into()]);
    let error = the_error(&world, OTHER, "route53://Z0EXAMPLENET");
    assert_contains(&error, "grant route53:ListResourceRecordSets");
}

#[test]
fn a_denied_acm_region_names_the_permission() {
    let world = drifted();
    world.apply(
        OTHER,
        &[
            &Certificate {
                region: "eu-west-1",
            },
            &Certificate {
                region: "us-east-1",
            },
        ],
    );
    world.faults(|faults| faults.deny_regions = vec!["eu-west-1".into()]);
    let error = the_error(&world, OTHER, "acm://123456789012/eu-west-1");
    assert_contains(&error, "grant acm:DescribeCertificate");
}

#[test]
fn a_denied_google_project_names_the_permission() {
    let world = drifted();
    world.apply(
        OTHER,
        &[&GoogleZone {
            project: "example-prod",
        }],
    );
    world.faults(|faults| faults.deny_projects = vec!["example-prod".into()]);
    let error = the_error(&world, OTHER, "clouddns://example-prod/public");
    assert_contains(&error, "grant dns.resourceRecordSets.list");
}

#[test]
fn a_denied_state_object_names_the_permission() {
    let (world, url) = (drifted(), "s3://states/main.tfstate");
    world.upload("states/main.tfstate", &world.read(MAIN));
    world.faults(|faults| faults.deny_actions = vec!["s3:GetObject".into()]);
    assert_contains(&the_error(&world, url, url), "grant s3:GetObject");
}

#[test]
fn a_failed_later_page_discards_the_whole_listing() {
    let world = drifted();
    world.apply(OTHER, &[&other_zone()]);
    world.faults(|faults| (faults.page_size, faults.fail_later_pages) = (Some(6), true));
    assert_contains(
        &the_error(&world, OTHER, "route53://Z0EXAMPLENET"),
        "HTTP 500",
    );
}

#[test]
fn a_cursor_that_repeats_ends_the_listing() {
    let world = drifted();
    world.apply(OTHER, &[&other_zone()]);
    world.faults(|faults| (faults.page_size, faults.repeat_cursor) = (Some(6), true));
    assert_contains(
        &the_error(&world, OTHER, "route53://Z0EXAMPLENET"),
        "next-page marker is missing or repeats",
    );
}

#[test]
fn broken_paging_in_cloud_dns_is_an_error_too() {
    let world = World::empty();
    world.apply(
        MAIN,
        &[&GoogleZone {
            project: "example-prod",
        }],
    );
    for (repeats, cause) in [(false, "HTTP 500"), (true, "next-page marker repeats")] {
        world.faults(|faults| {
            faults.page_size = Some(1);
            (faults.repeat_cursor, faults.fail_later_pages) = (repeats, !repeats);
        });
        let output = world.scan(&[MAIN]).json().exits(2);
        assert_contains(&output.errors()[0], "clouddns://example-prod/public: ");
        assert_contains(&output.errors()[0], cause);
        assert_eq!(output.report()["findings"], json!([]));
    }
}

#[test]
fn only_the_right_account_can_say_that_something_is_gone() {
    let world = drifted();
    // The certificate's ARN is what places this state in an account.
    world.apply(
        OTHER,
        &[
            &other_zone(),
            &Certificate {
                region: "us-east-1",
            },
        ],
    );
    world.cloud.edit(|estate| {
        estate.route53.retain(|zone| zone["Id"] != OTHER_ZONE);
        estate.acm.clear();
    });
    let gone = world.scan(&[MAIN, OTHER]).json().exits(1).findings();
    assert!(gone.contains(&"missing example.net".into()), "{gone:?}");
    assert!(gone.contains(&"missing app.example.com".into()), "{gone:?}");

    world
        .cloud
        .edit(|estate| estate.account = "999999999999".into());
    let output = world.scan(&[MAIN, OTHER]).json().exits(2);
    assert_eq!(output.findings(), ["changed www.example.com"]);
    let errors = output.errors();
    assert_eq!(errors.len(), 2, "{errors:#?}");
    for (error, source) in errors
        .iter()
        .zip(["route53://Z0EXAMPLENET", "acm://123456789012"])
    {
        for part in [source, "account 999999999999", "account 123456789012"] {
            assert_contains(error, part);
        }
    }
}

#[test]
fn an_unknown_config_key_names_its_line_without_quoting_it() {
    let world = World::example();
    world.write(
        "typo.toml",
        "interval = \"5m\"\n\n[[notify]]\nwebhook = \"misplaced-secret\"\n",
    );
    let output = world
        .scan(&[MAIN])
        .args(["--config", "typo.toml"])
        .run()
        .exits(2);
    assert_contains(&output.stderr, "typo.toml, line 4: unknown field `webhook`");
    assert_lacks(&output.all(), "misplaced-secret");
}

#[test]
fn an_unknown_rule_in_the_config_is_named() {
    let world = World::example();
    let output = world
        .scan(&[MAIN])
        .config(r#"rules.disabled = ["trailing-dots"]"#)
        .run()
        .exits(2);
    assert_contains(&output.stderr, "trailing-dots");
}

#[test]
fn a_scan_of_no_state_says_how_to_name_one() {
    assert_contains(&World::empty().scan(&[]).run().exits(2).stderr, "--from");
}

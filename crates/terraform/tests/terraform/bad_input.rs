//! Input that is not a whole, readable state.

use std::io::{self, Read};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use zonedrift_terraform::StateError;

use crate::support::*;

fn error(bytes: impl AsRef<[u8]>) -> StateError {
    try_read(bytes).expect_err("not a readable state")
}

#[test]
fn an_empty_file_may_be_in_the_middle_of_a_write() {
    for text in ["", " \n", "\u{feff}"] {
        let error = error(text);
        assert!(
            matches!(error, StateError::Empty) && error.may_be_mid_write(),
            "{text:?}: {error}"
        );
    }
}

#[test]
fn a_state_cut_off_at_any_byte_says_so() {
    let whole = state_of(&[records(&[with(record(), "index_key", "é")])]);
    for length in 1..whole.len() {
        let error = error(&whole.as_bytes()[..length]);
        assert!(
            matches!(error, StateError::CutOff { line: 1 }),
            "{length}: {error}"
        );
        assert!(error.may_be_mid_write());
    }
}

#[test]
fn a_real_state_that_is_cut_off_names_its_last_line() {
    let kept: Vec<&str> = AWS.lines().take(500).collect();
    assert!(matches!(
        error(kept.join("\n")),
        StateError::CutOff { line: 500 }
    ));
}

#[test]
fn a_nul_in_an_id_fails_the_state_since_no_database_could_hold_it() {
    let state = state_of(&[records(&[record()])]);
    for (id, attribute) in [("Z1", "`zone_id`"), ("test", "`lineage`")] {
        let error = error(state.replace(id, r"a\u0000")).to_string();
        assert!(error.contains(attribute), "{error}");
    }
}

#[test]
fn other_files_are_not_states() {
    let two_states = state_of(&[]).repeat(2);
    for text in [
        "<Error><Code>AccessDenied</Code></Error>",
        r#"resource "aws_route53_zone" "public" {}"#,
        "PK\u{3}\u{4}",
        "[]",
        "null",
        "{}",
        r#"{"resources": []}"#,
        r#"{"version": 4}"#,
        r#"{"version": "4", "resources": []}"#,
        r#"{"version": 4, "resources": {}}"#,
        r#"{"version": 4, "resources": [{"name": "untyped", "instances": []}]}"#,
        r#"{"version": 4, "resources": [{"mode": "Managed", "type": "aws_route53_zone"}]}"#,
        &two_states,
    ] {
        let error = error(text);
        assert!(
            error.to_string().starts_with("not a Terraform state"),
            "{text}: {error}"
        );
        assert!(!error.may_be_mid_write(), "{text}");
    }
}

#[test]
fn a_newer_version_is_named_whatever_its_shape() {
    for text in [
        r#"{"version": 5, "resources": []}"#,
        r#"{"version": 5, "resources": {"a": 1}}"#,
    ] {
        assert!(matches!(error(text), StateError::NewerVersion(5)), "{text}");
    }
}

#[test]
fn one_unreadable_resource_fails_the_state_and_is_named_with_its_attribute() {
    for (attribute, value) in [
        ("zone_id", Value::Null),
        ("type", json!("")),
        ("fqdn", json!("a..example.com")),
        ("ttl", json!(1.5)),
        ("ttl", json!("soon")),
        ("records", json!("192.0.2.1")),
        ("alias", json!(["lb.example.net"])),
    ] {
        let mut broken = with(record(), "index_key", 1);
        broken["attributes"][attribute] = value;
        let message = error(state_of(&[records(&[record(), broken])])).to_string();
        let named = format!("aws_route53_record.www[1]: attribute `{attribute}`");
        assert!(message.starts_with(&named), "{message}");
    }
}

#[test]
fn a_read_that_fails_halfway_keeps_its_cause() {
    struct Reset;
    impl Read for Reset {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let error = zonedrift_terraform::read_state(AWS.as_bytes()[..1000].chain(Reset)).unwrap_err();
    assert!(
        matches!(error, StateError::Read(cause) if cause.kind() == io::ErrorKind::ConnectionReset)
    );
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let nested = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let text = state_of(&[records(&[record()])]).replace("300", &nested);
    assert!(error(text).to_string().starts_with("not a Terraform state"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_byte_never_panics_or_costs_more_than_one_resource(at: Index, byte: u8) {
        let whole = [records(&[record()]), managed("aws_route53_record", "api", &[record()])];
        let mut bytes = state_of(&whole).into_bytes();
        *at.get_mut(&mut bytes) = byte;
        if let Ok(state) = try_read(bytes) {
            prop_assert!(!state.resources.is_empty());
        }
    }
}

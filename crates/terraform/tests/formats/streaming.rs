//! The limits of the JSON reader, and its agreement with serde_json.

use std::io::{self, Read};

use proptest::prelude::*;
use serde_json::{Value, json};
use zonedrift_terraform::{StateError, read_state};

use crate::support::*;

#[test]
fn endless_nesting_is_refused_wherever_it_is() {
    for (start, level) in [
        (r#"{"outputs": "#, "["),
        (r#"{"outputs": "#, r#"{"a": "#),
        (r#"{"resources": [{"instances": "#, "["),
        (
            r#"{"modules": [{"resources": {"aws_route53_zone.a": {"primary": {"attributes": "#,
            "[",
        ),
        (r#"{"values": {"root_module": "#, r#"{"child_modules": ["#),
    ] {
        let error = error(format!("{start}{}", level.repeat(100_000)));
        assert!(
            matches!(error, StateError::TooDeep { line: 1 }),
            "{start}: {error}"
        );
    }
}

#[test]
fn another_resource_may_be_nested_deeply() {
    let rule = format!("{}{}", "[".repeat(400), "]".repeat(400));
    let state = v4(
        "aws_wafv2_web_acl",
        json!({ "attributes": { "rule": "RULE" } }),
    );
    assert_eq!(
        read(state.to_string().replace("\"RULE\"", &rule)).resources,
        []
    );
}

#[test]
fn instances_too_large_to_buffer_matter_only_if_they_are_needed() {
    let read_typed_last = |resource_type: &str| {
        let start = r#"{"version": 4, "resources": [{"instances": [{"private": ""#;
        let end = format!(r#""}}], "mode": "managed", "type": "{resource_type}"}}]}}"#);
        read_state(
            start
                .as_bytes()
                .chain(io::repeat(b'x').take(49 << 20))
                .chain(end.as_bytes()),
        )
    };
    assert_eq!(read_typed_last("aws_s3_object").unwrap().resources, []);
    assert!(matches!(
        read_typed_last("aws_route53_record"),
        Err(StateError::TooLarge { line: 1 })
    ));
}

#[test]
fn an_error_points_at_its_line_and_column() {
    let error = error("{\r\n  \"outputs\": [1,\n   ]}");
    assert!(
        matches!(error, StateError::NotJson { line: 3, column: 4 }),
        "{error}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4096, ..seeded() })]

    #[test]
    fn skipping_accepts_what_serde_json_does(
        value in r#"(\[|\]|\{|\}|,|"k":|"é\\""|"\\\\"|"|\\|null |true |-1\.5e3 |\n){1,6}"#,
    ) {
        let text = format!(r#"{{"version": 4, "resources": [], "outputs": {value}}}"#);
        let is_json = serde_json::from_str::<Value>(&text).is_ok();
        prop_assert_eq!(read_state(text.as_bytes()).is_ok(), is_json);
    }

    #[test]
    fn arbitrary_bytes_are_refused_without_being_quoted(
        key in "version|resources|modules|values|meta|encrypted_data|format_version",
        bytes: Vec<u8>,
    ) {
        let text = [format!(r#"{{"{key}": "hunter2"#).into_bytes(), bytes].concat();
        prop_assert!(!read_state(&text[..]).unwrap_err().to_string().contains("hunter2"));
    }
}

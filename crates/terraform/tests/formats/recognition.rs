//! Which files are states.

use serde_json::json;
use zonedrift_terraform::{StateError, read_state};

use crate::support::*;

#[test]
fn a_state_may_have_no_resources() {
    for text in [
        r#"{"format_version":"1.0"}"#,
        r#"{"version": 4, "serial": 1, "lineage": "a", "outputs": {}}"#,
        r#"{"version": 4, "resources": null}"#,
        r#"{"version": 3, "serial": 1}"#,
        r#"{"version": 1, "modules": [{"path": ["root"], "resources": null}]}"#,
    ] {
        assert_eq!(read(text).resources, [], "{text}");
    }
}

#[test]
fn other_json_with_a_version_is_not_an_empty_state() {
    for text in [
        r#"{"version": 2, "builds": []}"#,
        r#"{"version": 4, "lineage": "a", "resourcez": []}"#,
        r#"{"version": 3, "lineage": "a", "resources": []}"#,
        r#"{"version": 0, "modules": []}"#,
        r#"{"format_version": "1.0", "provider_schemas": {}}"#,
        r#"{"format_version": "2.0", "values": {}}"#,
    ] {
        assert!(matches!(error(text), StateError::NotState(_)), "{text}");
    }
}

#[test]
fn a_plan_is_named_as_one() {
    for text in [
        r#"{"format_version": "1.2", "planned_values": {"root_module": {}}}"#,
        "{\"@level\":\"info\",\"type\":\"version\"}\n{\"@level\":\"info\"}\n",
        "PK\u{3}\u{4}\u{14}\0",
    ] {
        assert!(matches!(error(text), StateError::Plan), "{text}");
    }
}

#[test]
fn backend_settings_are_not_a_state_unless_they_come_with_resources() {
    let with_backend = |state| merged(state, json!({ "backend": { "type": "s3", "config": {} } }));
    for state in [json!({ "version": 3 }), v3(json!({}))] {
        assert!(matches!(
            error(with_backend(state)),
            StateError::BackendSettings
        ));
    }
    let state = v3(json!({ "null_resource.it": primary(json!({})) }));
    assert_eq!(read(with_backend(state)).resources, []);
}

#[test]
fn every_format_is_read_as_windows_saves_it() {
    let resource = json!({ "mode": "managed", "type": "aws_route53_record", "name": "it", "values": record() });
    for state in [
        v4("aws_route53_record", json!({ "attributes": record() })),
        v3(json!({ "aws_route53_record.it": primary(flat_record()) })),
        json!({ "format_version": "1.0", "values": { "root_module": { "resources": [resource] } } }),
    ] {
        let text = format!("\u{feff}{state:#}\n").replace('\n', "\r\n");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        for bytes in [
            text.clone().into_bytes(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            assert_eq!(
                addresses(&read_state(&bytes[..]).unwrap()),
                ["aws_route53_record.it"]
            );
        }
    }
}

//! The output of `terraform show -json`.

use serde_json::{Value, json};

use crate::support::*;

fn shown(root_module: Value) -> Value {
    json!({ "format_version": "1.0", "values": { "root_module": root_module } })
}

fn resource(more: Value) -> Value {
    let www = json!({ "mode": "managed", "type": "aws_route53_record", "name": "www", "values": record() });
    merged(www, more)
}

#[test]
fn resources_are_found_in_every_module() {
    let inner = json!({
        "address": r#"module.a["x.y"].module.b"#, "resources": [resource(json!({ "index": "k" }))],
    });
    let state = read(shown(json!({
        "resources": [
            resource(json!({ "index": 0 })),
            resource(json!({ "index": 0, "deposed_key": "00000001" })),
            resource(json!({ "mode": "data" })),
        ],
        "child_modules": [{ "address": r#"module.a["x.y"]"#, "child_modules": [inner] }],
    })));
    assert_eq!(
        addresses(&state),
        [
            "aws_route53_record.www[0]",
            r#"module.a["x.y"].module.b.aws_route53_record.www["k"]"#
        ]
    );
    assert_eq!(
        state.resources[0].declared,
        declared("aws_route53_record", record())
    );
}

#[test]
fn an_attribute_is_sensitive_if_any_part_of_it_is() {
    let mask = json!({ "records": [false, true], "alias": [{}], "ttl": true, "type": false });
    let state = read(shown(
        json!({ "resources": [resource(json!({ "sensitive_values": mask }))] }),
    ));
    assert_eq!(*state.resources[0].metadata.sensitive, ["records", "ttl"]);
}

#[test]
fn without_provider_aliases_every_account_is_a_guess() {
    let role = |account| {
        let arn = format!("arn:aws:iam::{account}:role/a");
        resource(json!({ "type": "aws_iam_role", "values": { "arn": arn } }))
    };
    let resources = [
        role("111111111111"),
        role("222222222222"),
        resource(json!({})),
    ];
    let state = read(shown(json!({ "resources": resources })));
    assert_eq!(
        *state.resources[0].metadata.accounts,
        ["111111111111", "222222222222"]
    );
    assert!(state.resources[0].metadata.accounts_guessed);
}

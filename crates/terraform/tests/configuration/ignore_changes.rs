use crate::support::*;

#[test]
fn every_spelling_of_a_field_is_read() {
    for (setting, fields) in [
        ("all", &[""][..]),
        (r#"["*"]"#, &[""]),
        ("[]", &[]),
        ("[\n  ttl, # why\n  records,\n]", &["ttl", "records"]),
        (
            r#"[tags.Name, tags["a.b/c"]]"#,
            &["tags|Name", "tags|a.b/c"],
        ),
        (
            "[alias[0].name, alias.0.zone_id]",
            &["alias|0|name", "alias|0|zone_id"],
        ),
        (
            r#"["ttl", "alias.0.name", "alias[0].name"]"#,
            &["ttl", "alias|0|name", "alias|0|name"],
        ),
        (
            r#"["tags.Name", "tags.k8s.io/role"]"#,
            &["tags|Name", "tags|k8s.io/role"],
        ),
        (r#"["tags.%", "records.#"]"#, &["tags", "records"]),
        (
            r#"["tags[\"x.y]\"]", "tags[\"%\"]"]"#,
            &["tags|x.y]", "tags|%"],
        ),
    ] {
        assert_eq!(
            Folder::of(&[("main.tf", ignoring(setting))]).ignored(&[]),
            fields,
            "{setting}"
        );
    }
}

#[test]
fn json_may_wrap_any_block_in_a_list() {
    let wrapped = r#"{"//": "generated", "resource": [{"t": [{"r": [
        {"name": "${var.x}", "lifecycle": [{"ignore_changes": ["ttl"]}]}
    ]}]}]}"#;
    for (text, field) in [
        (ignoring_in_json(r#""all""#), ""),
        (ignoring_in_json(r#"["tags[\"x\"]"]"#), "tags|x"),
        (wrapped.to_owned(), "ttl"),
    ] {
        assert_eq!(
            Folder::of(&[("main.tf.json", &text)]).ignored(&[]),
            [field],
            "{text}"
        );
    }
}

#[test]
fn a_setting_that_terraform_refuses_is_an_error_at_its_line() {
    for setting in [
        "var.hunter2",
        "[tags[var.hunter2]]",
        "[alias[*].name]",
        r#"["a..b"]"#,
        r#"["%"]"#,
    ] {
        let message = Folder::of(&[("main.tf", ignoring(setting))]).error(&[]);
        assert!(
            message.starts_with("infra/main.tf:3: `ignore_changes`"),
            "{setting}: {message}"
        );
        assert!(!message.contains("hunter2"), "{message}");
    }
}

/// This is how Terraform 1.15 was observed to merge them.
#[test]
fn an_override_replaces_a_list_but_cannot_empty_it_or_take_back_all() {
    for (original, overriding, field) in [
        ("[ttl]", "[records]", "records"),
        ("[ttl]", "all", ""),
        ("[ttl]", "[]", "ttl"),
        ("all", "[records]", ""),
    ] {
        for name in ["override.tf", "a_override.tofu"] {
            let folder = Folder::of(&[("z.tf", ignoring(original)), (name, ignoring(overriding))]);
            assert_eq!(
                folder.ignored(&[]),
                [field],
                "{original}, then {overriding}"
            );
        }
    }
}

#[test]
fn a_tofu_file_replaces_only_its_namesake() {
    let hcl = ignoring("[ttl]");
    let json = ignoring_in_json(r#"["ttl"]"#);
    for (files, fields) in [
        ([("a.tf", hcl.as_str()), ("a.tofu", "")], &[][..]),
        ([("a.tf.json", &json), ("a.tofu.json", "{}")], &[]),
        ([("a.tf.json", &json), ("a.tofu", "")], &["ttl"]),
    ] {
        assert_eq!(Folder::of(&files).ignored(&[]), fields, "{files:?}");
    }
}

#[test]
fn files_that_terraform_skips_do_not_count() {
    let names = [
        ".hidden.tf",
        "main.tf~",
        "#main.tf#",
        "prod.tfvars",
        "package.json",
    ];
    let message = Folder::of(&names.map(|name| (name, "{"))).error(&[]);
    assert!(
        message.starts_with("infra has no Terraform files"),
        "{message}"
    );
}

#[test]
fn the_root_providers_ignored_tags_hold_in_every_module() {
    let main = r#"
        provider "aws" {
          ignore_tags {
            keys         = ["Owner", var.key]
            key_prefixes = ["k8s.io/"]
          }
        }
        provider "aws" {
          alias = "dns"
          ignore_tags { keys = ["Replaced"] }
        }
        provider "other" {
          ignore_tags { keys = ["Foreign"] }
        }
        module "a" { source = "./a" }
    "#;
    let overriding =
        r#"{"provider": {"aws": [{"alias": "dns", "ignore_tags": {"keys": ["Team"]}}]}}"#;
    let folder = Folder::of(&[
        ("main.tf", main),
        ("override.tf.json", overriding),
        ("a/a.tf", ""),
    ]);
    for module in [&[][..], &["a"], &["removed"]] {
        assert_eq!(
            folder.read(module).unwrap().tags.aws_tags,
            ["Owner", "Team", "k8s.io/*"]
        );
    }
}

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to = {to}\n}}\n")
}

#[test]
fn a_resource_that_has_yet_to_move_has_the_settings_of_its_new_address() {
    let new = ignoring("[ttl]").replace(r#""r""#, r#""new""#);
    let chain = moved("t.r", "t.between") + &moved("t.between", "t.new");
    assert_eq!(
        Folder::of(&[("main.tf", new.clone() + &chain)]).ignored(&[]),
        ["ttl"]
    );

    let circle = moved("t.r", "t.other") + &moved("t.other", "t.r");
    assert_eq!(Folder::of(&[("main.tf", circle)]).ignored(&[]), [""; 0]);

    let call = "module \"dns\" {\n  source = \"./dns\"\n}\n".to_owned();
    let into_module = call.clone() + &moved("t.r", "module.dns.t.new");
    assert_eq!(
        Folder::of(&[("main.tf", into_module), ("dns/main.tf", new)]).ignored(&[]),
        ["ttl"]
    );

    let renamed = call + &moved("module.old", "module.dns");
    let folder = Folder::of(&[("main.tf", renamed), ("dns/main.tf", ignoring("[ttl]"))]);
    assert_eq!(folder.ignored(&["old"]), ["ttl"]);
}

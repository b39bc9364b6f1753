use crate::support::*;

fn call(name: &str, source: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n")
}

#[test]
fn a_local_source_is_relative_to_its_caller() {
    let folder = Folder::of(&[
        ("main.tf", call("a", "./modules/a/") + &ignoring("[root]")),
        (
            "modules/a/main.tf",
            call("b", "../b") + &call("c", r"..\\..\\..\\common"),
        ),
        ("modules/b/main.tf", ignoring("[sibling]")),
        ("../common/main.tf", ignoring("[outside]")),
    ]);
    assert_eq!(folder.ignored(&["a"]), [""; 0]);
    assert_eq!(folder.ignored(&["a", "b"]), ["sibling"]);
    assert_eq!(folder.ignored(&["a", "c"]), ["outside"]);
}

#[test]
fn an_override_may_change_a_source() {
    let folder = Folder::of(&[
        ("z.tf", call("a", "./old")),
        ("override.tf", call("a", "./new")),
        ("new/main.tf", ignoring("[ttl]")),
    ]);
    assert_eq!(folder.ignored(&["a"]), ["ttl"]);
}

#[test]
fn a_downloaded_module_is_found_through_the_manifest() {
    let manifest = r#"{"Modules": [
        {"Key": "", "Dir": "."},
        {"Key": "a.dns", "Dir": ".terraform/modules/a.dns"},
        {"Key": "deleted", "Dir": ".terraform/modules/deleted"}
    ]}"#;
    let folder = Folder::of(&[
        (
            "main.tf",
            call("a", "./a") + &call("deleted", "acme/x/aws") + &call("new", "acme/y/aws"),
        ),
        ("a/main.tf", call("dns", "acme/dns/aws")),
        (".terraform/modules/modules.json", manifest.into()),
        (
            ".terraform/modules/a.dns/main.tf",
            call("records", "./records"),
        ),
        (
            ".terraform/modules/a.dns/records/main.tf",
            ignoring("[ttl]"),
        ),
    ]);
    assert_eq!(folder.ignored(&["a", "dns", "records"]), ["ttl"]);
    for (module, line) in [("deleted", 5), ("new", 8)] {
        assert_eq!(
            folder.error(&[module]),
            format!(
                "infra/main.tf:{line}: this module is not downloaded; run `terraform get` in infra"
            )
        );
    }
}

#[test]
fn without_a_manifest_nothing_is_downloaded() {
    let message =
        Folder::of(&[("main.tf", call("a", "git::https://hunter2@host/a"))]).error(&["a"]);
    assert!(
        message.contains("terraform get") && !message.contains("hunter2"),
        "{message}"
    );
}

#[test]
fn a_module_that_is_no_longer_called_ignores_nothing() {
    let folder = Folder::of(&[("main.tf", ignoring("all"))]);
    assert!(
        folder
            .read(&["removed", "inner"])
            .unwrap()
            .resources
            .is_empty()
    );
}

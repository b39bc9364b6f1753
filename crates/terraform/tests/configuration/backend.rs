use std::path::Path;

use zonedrift_terraform::read_backend;

use crate::support::*;

/// The kind, the workspace and the settings on one line, or else the error.
fn backend(files: &[(&str, &str)]) -> String {
    match read_backend(&Folder::of(files), Path::new(ROOT)) {
        Ok(found) => {
            let settings = found
                .settings
                .iter()
                .map(|(name, value)| format!("{name}={value}"));
            [found.kind, found.workspace]
                .into_iter()
                .chain(settings)
                .collect::<Vec<_>>()
                .join(" ")
        }
        Err(error) => error.to_string(),
    }
}

const PARTIAL: &str = r#"terraform {
  backend "s3" {
    bucket = "${var.hunter2}-state"
    key    = "written"
    region = "eu-west-1"
  }
}"#;

#[test]
fn with_no_block_the_backend_is_local() {
    assert_eq!(backend(&[("main.tf", "")]), "local default");
    assert_eq!(
        backend(&[("main.tf", ""), (".terraform/environment", "prod\n")]),
        "local prod"
    );
}

#[test]
fn settings_are_flattened_alike_from_both_syntaxes() {
    let hcl = r#"terraform {
      backend "s3" {
        assume_role = { role_arn = "arn", tags = { "a" = "$${b}" } }
        encrypt     = true
        files       = ["x", "y"]
        max_retries = 5
        pem         = <<-END
          text
        END
        profile     = null
        workspaces { name = "w" }
      }
    }"#;
    let json = r#"{"terraform": {"backend": {"s3": {
        "//": "generated", "assume_role": {"role_arn": "arn", "tags": {"a": "$${b}"}},
        "encrypt": true, "files": ["x", "y"], "max_retries": 5, "pem": "text\n", "profile": null,
        "workspaces": [{"name": "w"}]
    }}}}"#;
    for file in [("main.tf", hcl), ("main.tf.json", json)] {
        assert_eq!(
            backend(&[file]),
            "s3 default assume_role.role_arn=arn assume_role.tags.a=${b} encrypt=true files.0=x \
             files.1=y max_retries=5 pem=text\n workspaces.name=w"
        );
    }
}

#[test]
fn an_override_replaces_the_whole_block() {
    let cloud = "terraform {\n  cloud {\n    organization = \"acme\"\n  }\n}";
    let files = [("z.tf", PARTIAL), ("override.tf", cloud)];
    assert_eq!(backend(&files), "cloud default organization=acme");
}

#[test]
fn init_supplies_what_the_block_computes_or_leaves_out() {
    let record = r#"{"version": 3, "backend": {"type": "s3", "config":
        {"bucket": "${passed}", "key": "written", "profile": null, "endpoints": {"s3": "url", "sts": null}}
    }}"#;
    assert_eq!(
        backend(&[
            ("main.tf", PARTIAL),
            (".terraform/terraform.tfstate", record)
        ]),
        "s3 default bucket=${passed} endpoints.s3=url key=written region=eu-west-1"
    );
}

/// The hash is the one that Terraform 1.15 recorded for a block with the path `a.tfstate`.
#[test]
fn the_init_record_overrides_the_block_only_if_the_block_is_unedited() {
    for (written, recorded, outcome) in [
        (
            "a.tfstate",
            "passed.tfstate",
            "local default path=passed.tfstate",
        ),
        (
            "edited.tfstate",
            "a.tfstate",
            "local default path=edited.tfstate",
        ),
        (
            "edited.tfstate",
            "passed.tfstate",
            "infra/main.tf:3: this backend setting has changed",
        ),
    ] {
        let block = format!("terraform {{\n backend \"local\" {{\n path = \"{written}\"\n }}\n}}");
        let config = format!(r#"{{"path": "{recorded}", "workspace_dir": null}}"#);
        let record = format!(
            r#"{{"backend": {{"type": "local", "config": {config}, "hash": 2985648108}}}}"#
        );
        let found = backend(&[
            ("main.tf", &block),
            (".terraform/terraform.tfstate", &record),
        ]);
        assert!(found.starts_with(outcome), "{found}");
    }
}

#[test]
fn a_computed_setting_needs_an_init_of_the_same_backend() {
    for record in [
        "",
        r#"{"backend": {"type": "gcs", "config": {"bucket": "b"}}}"#,
        r#"{"backend": {"type": "s3", "config": {"bucket": null}}}"#,
    ] {
        assert_eq!(
            backend(&[
                ("main.tf", PARTIAL),
                (".terraform/terraform.tfstate", record)
            ]),
            "infra/main.tf:3: this backend setting is not a literal value; \
             run `terraform init`, or pass --from"
        );
    }
}

#[test]
fn a_damaged_init_record_is_an_error() {
    let message = backend(&[("main.tf", PARTIAL), (".terraform/terraform.tfstate", "{")]);
    assert!(
        message.starts_with("infra/.terraform/terraform.tfstate is not as"),
        "{message}"
    );
}

//! Text that is awkward, broken or hostile. Tests run on threads with 2 MiB of stack.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

const AWKWARD: &str = r#"
# resource "t" "r" { lifecycle { ignore_changes = all } }
/* { " */ resource t other { // }
  quoted   = "} \" \\ $${ %%{ ${join("}", [for x in y : "${x}]"])} é"
  repeated = { a = 1, a = 2 }
  count    = length(var.a[*].b) > 0 && !var.c ? 1 : 0
  script   = <<-END
    } " %{ if true }${"END"}%{ endif }
    END of nothing
  END
  plain = <<END
END {
END
  dynamic "lifecycle" {
    content { ignore_changes = all }
  }
  lifecycle {
    precondition {
      condition     = alltrue([for x in f(g(h([1]))) : x > 0])
      error_message = "${var.a} is wrong"
    }
  }
}
"#;

#[test]
fn the_rest_of_a_file_neither_adds_to_what_is_read_nor_moves_its_lines() {
    let folder = Folder::of(&[("main.tf", format!("{AWKWARD}{}", ignoring("[ttl]")))]);
    assert_eq!(
        Vec::from_iter(folder.read(&[]).unwrap().resources.into_keys()),
        ["t.r"]
    );

    let message = Folder::of(&[("main.tf", format!("{AWKWARD}{}", ignoring("1")))]).error(&[]);
    let line = AWKWARD.lines().count() + 3;
    assert!(
        message.starts_with(&format!("infra/main.tf:{line}: ")),
        "{message}"
    );
}

#[test]
fn a_real_configuration_is_read() {
    let text = include_str!("../../../../tests/fixtures/aws/main.tf");
    let found = Folder::of(&[("main.tf", text)])
        .read(&[])
        .unwrap()
        .resources;
    assert_eq!(found["aws_route53_record.status"][0].0, ["ttl"]);
    assert_eq!(found["aws_route53_zone.public"][0].0, ["tags", "x"]);
    assert_eq!(found.len(), 2);
}

#[test]
fn files_are_read_as_windows_saves_them() {
    let hcl = format!("{AWKWARD}{}", ignoring("[ttl]"));
    for (name, text) in [
        ("main.tf", hcl),
        ("main.tf.json", ignoring_in_json(r#"["ttl"]"#)),
    ] {
        let text = format!("\u{feff}{text}").replace('\n', "\r\n");
        let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into_bytes(), utf16] {
            assert_eq!(Folder::of(&[(name, bytes)]).ignored(&[]), ["ttl"], "{name}");
        }
    }
}

#[test]
fn a_syntax_error_names_its_place_and_no_content() {
    for (name, text) in [
        ("a.tf", "\nlocals {\n  hunter2 = 1\n"),
        ("a.tf", "locals {\n  a = \"hunter2\n}"),
        ("a.tf", "provider \"aws\" {\n  token = = \"hunter2\"\n}"),
        ("a.tf.json", "{\n  \"token\": hunter2\n}"),
    ] {
        assert_eq!(
            Folder::of(&[(name, text)]).error(&[]),
            format!("infra/{name}:2: invalid syntax; `terraform validate` explains it")
        );
    }
}

#[test]
fn endless_nesting_is_refused() {
    for level in [
        "[", "(", "{a=", "\"${", "f(", "!", "-", "a?b:", "1+", "<<A\n${",
    ] {
        let message = Folder::of(&[("a.tf", ignoring(&level.repeat(20_000)))]).error(&[]);
        assert!(message.contains("nested too deeply"), "{level}: {message}");
    }
    let message = Folder::of(&[("a.tf.json", "[".repeat(20_000))]).error(&[]);
    assert!(message.contains("nested too deeply"), "{message}");
}

/// Handed straight to the parser, this takes twice as long with each level.
#[test]
fn a_malformed_expression_does_not_take_exponential_time() {
    let text = format!(
        "resource t r {{\n  lifecycle {{\n    a = {}",
        "1+1+(".repeat(60)
    );
    assert!(
        Folder::of(&[("a.tf", text)])
            .error(&[])
            .contains("invalid syntax")
    );
}

#[test]
fn a_huge_file_is_refused() {
    let message = Folder::of(&[("a.tf", " ".repeat(9 << 20))]).error(&[]);
    assert!(
        message.starts_with("infra/a.tf is larger than 8 MiB"),
        "{message}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 4096, ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_or_refused_at_a_line(
        setting in r#"([\[\](){}"\\.,:?=#*!é\n \u{2003}-]|\$\{|%\{|<<-A\n|\nA\n|/\*|::|for |1e999|9{20}|a){0,12}"#,
    ) {
        if let Err(error) = Folder::of(&[("a.tf", ignoring(&setting))]).read(&[]) {
            prop_assert!(error.to_string().starts_with("infra/a.tf:"), "{error}");
        }
    }
}

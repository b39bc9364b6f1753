//! `zonedrift rules`, whose whole output is also `docs/rules.md`.

use std::fmt::Write;

use zonedrift_engine::rules::{self, Role, Rule, RuleError};

const INTRODUCTION: &str = r#"# Equivalence rules

This page is the output of `zonedrift rules`. Two values are equal when they are the same after
every rule below. `zonedrift scan --show-equivalent` lists what the rules forgave.

To switch a rule off, name it in the config file:

```toml
[rules]
disabled = ["txt-chunks"]
```
"#;

pub fn render(id: Option<&str>) -> Result<String, RuleError> {
    if let Some(id) = id {
        return rules::find(id).map(section);
    }
    let mut sorted: Vec<&Rule> = rules::all().collect();
    sorted.sort_by_key(|rule| rule.id);
    Ok(sorted
        .into_iter()
        .fold(INTRODUCTION.to_owned(), |page, rule| {
            page + "\n" + &section(rule)
        }))
}

fn section(
    Rule {
        id,
        role,
        forgives,
        reports,
        why,
        ..
    }: &Rule,
) -> String {
    let mut text =
        format!("## {id}\n\n- Forgives: {forgives}\n- Still reports: {reports}\n- Why: {why}\n");
    let _ = match role {
        Role::Listed => Ok(()),
        Role::Silent => writeln!(text, "- What it forgives is not listed."),
        Role::Fixed => {
            writeln!(
                text,
                "- What it forgives is not listed, and it cannot be switched off."
            )
        }
    };
    text
}

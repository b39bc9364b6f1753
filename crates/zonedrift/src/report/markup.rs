//! Escapes untrusted text for GitHub-flavoured Markdown.

use serde_json::Value;
use zonedrift_engine::display::rows::lines;
use zonedrift_model::{FieldDiff, printable};

pub fn table([left_heading, right_heading]: [&str; 2], fields: &[FieldDiff]) -> String {
    let rows = fields.iter().map(
        |FieldDiff {
             field,
             expected,
             actual,
         }| {
            format!(
                "| {} | {} | {} |\n",
                cell_code(field),
                cell(field, expected),
                cell(field, actual)
            )
        },
    );
    let head = (!fields.is_empty())
        .then(|| format!("\n| Field | {left_heading} | {right_heading} |\n|---|---|---|\n"));
    head.into_iter().chain(rows).collect()
}

pub fn cell(field: &str, value: &Value) -> String {
    match &lines(field, value)[..] {
        [] => "*none*".into(),
        lines => lines
            .iter()
            .map(|line| cell_code(line))
            .collect::<Vec<_>>()
            .join("<br>"),
    }
}

/// In a table a bar ends the cell, even inside a code span.
pub fn cell_code(text: &str) -> String {
    code(text).replace('|', r"\|")
}

/// A code span whose fence is longer than any run of backticks inside it.
pub fn code(text: &str) -> String {
    let longest_run = longest_run(text);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}

pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in printable(text).chars() {
        if r"\`*_[]<>|&~#!@$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// A sentence in which code stands between backticks.
pub fn prose(text: &str) -> String {
    let styles = [escaped, code].into_iter().cycle();
    text.split('`')
        .zip(styles)
        .map(|(part, style)| style(part))
        .collect()
}

pub fn fenced(language: &str, code: &str) -> String {
    let fence = "`".repeat(longest_run(code).max(2) + 1);
    let lines: String = code.lines().map(|line| printable(line) + "\n").collect();
    format!("\n{fence}{language}\n{lines}{fence}\n")
}

fn longest_run(text: &str) -> usize {
    text.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}

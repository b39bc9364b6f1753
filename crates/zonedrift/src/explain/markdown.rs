//! An explanation as a comment on a pull request.

use zonedrift_engine::explain::{Diagnostic, JudgedChange, Remedy, Verdict};

use super::{Report, action, sides};
use crate::report::markup::{code, escaped, fenced, prose, table};

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST: usize = 60_000;

pub fn render(report: &Report) -> String {
    let mut page = format!("## zonedrift explain\n\n**{}**\n", report.headline());
    let mut left_out = 0;
    let mut add = |page: &mut String, part: String| match page.len() + part.len() <= LONGEST {
        true => page.push_str(&part),
        false => left_out += 1,
    };
    let parts =
        report.explanation.diagnostics.iter().map(diagnostic).chain(report.judged().map(change));
    parts.for_each(|part| add(&mut page, part));
    let mut unjudged = Vec::from_iter(report.with(Verdict::Unjudged));
    unjudged.sort_by_key(|each| !each.disruptive);
    if !unjudged.is_empty() {
        page += &format!("\n<details><summary>Unjudged</summary>\n\n{}\n\n", report.why_unjudged());
        unjudged.iter().for_each(|each| add(&mut page, format!("- {}\n", heading(each))));
        page += "\n</details>\n";
    }
    if left_out > 0 {
        page += &format!(
            "\n{left_out} more did not fit into a comment; `--format text` shows them all.\n"
        );
    }
    page
}

fn diagnostic(diagnostic: &Diagnostic) -> String {
    let about =
        diagnostic.address.as_ref().map_or(String::new(), |address| format!(": {}", code(address)));
    let Remedy { text, edit } = &diagnostic.remedy;
    let edit = edit.as_ref().map_or(String::new(), |edit| fenced("hcl", edit));
    format!("\n> [!CAUTION]\n> **{}**{about}\n>\n> {}\n{edit}", diagnostic.title, prose(text))
}

fn heading(change: &JudgedChange) -> String {
    let mark = if change.disruptive { "**" } else { "" };
    format!("{mark}{}{mark} {}", escaped(&action(change)), code(&change.address))
}

fn change(change: &JudgedChange) -> String {
    let mut part = format!("\n### {}: {}\n", change.verdict, heading(change));
    part += &table(["Now", "Planned"], &sides(change));
    if !change.rules.is_empty() {
        part += &format!("\nRespelled: `{}`.\n", change.rules.join("`, `"));
    }
    part += &format!("\n{}\n", prose(&change.remedy.text));
    part.extend(change.remedy.edit.iter().map(|edit| fenced("hcl", edit)));
    part
}

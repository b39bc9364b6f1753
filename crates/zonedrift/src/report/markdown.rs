//! The report as GitHub-flavoured Markdown, for a pull request or a job summary.

use std::fmt::{self, Write};

use zonedrift_engine::advice::advise;
use zonedrift_engine::display::{effects_heading, origin};
use zonedrift_model::{Finding, Ignored};

use super::markup::{cell, cell_code, code, escaped, fenced, table};
use super::{Detail, Findings, Report, effect_lines};

pub fn markdown(report: &Report, detail: Detail) -> String {
    let mut page = String::new();
    // Writing to a string cannot fail.
    let _ = write_report(&mut page, report, detail);
    page
}

fn write_report(page: &mut String, report: &Report, detail: Detail) -> fmt::Result {
    writeln!(page, "## zonedrift\n\n**{}**", report.headline())?;
    for line in report
        .notes
        .iter()
        .cloned()
        .chain(report.unwatched_line())
        .chain(report.shared_lines())
        .chain(report.locked_line())
        .chain(report.coverage_lines())
    {
        writeln!(page, "\n{}", escaped(&line))?;
    }
    if !report.errors.is_empty() {
        writeln!(page, "\n### Could not be read\n")?;
    }
    for error in &report.errors {
        let suspended = report.suspended_by(error).unwrap_or_default();
        let message = error.message.replace('\n', "; ");
        writeln!(
            page,
            "- {}: {}. {}",
            code(&error.source),
            escaped(&message),
            escaped(&suspended)
        )?;
    }
    let (findings, shared_zones) = report.group_findings();
    for (finding, effects) in findings {
        write_finding(page, finding, &report.findings, detail)?;
        if !effects.is_empty() {
            writeln!(page, "\n{}:\n", effects_heading(effects.len()))?;
        }
        for line in effect_lines(finding, &effects) {
            writeln!(page, "- {}", escaped(&line))?;
        }
    }
    for line in shared_zones {
        writeln!(page, "\n### info: unmanaged\n\n{}.", escaped(&line))?;
    }
    if let Some(line) = report.forgiven_line() {
        writeln!(page, "\n{line}")?;
    }
    if detail.equivalent && !report.equivalences.is_empty() {
        writeln!(
            page,
            "\n| Resource | Field | Rule | Expected | Actual |\n|---|---|---|---|---|"
        )?;
        for each in &report.equivalences {
            let (expected, actual) = (
                cell(&each.field, &each.expected),
                cell(&each.field, &each.actual),
            );
            writeln!(
                page,
                "| {} | `{}` | {} | {expected} | {actual} |",
                cell_code(&each.address),
                each.field,
                each.rule
            )?;
        }
    }
    if let Some(line) = report.ignored_line() {
        writeln!(page, "\n{}", escaped(&line))?;
    }
    if detail.ignored && !report.ignored.is_empty() {
        writeln!(
            page,
            "\n| Kind | Finding | Where | Reason |\n|---|---|---|---|"
        )?;
        for Ignored {
            finding, reason, ..
        } in report.ignored.iter().map(AsRef::as_ref)
        {
            let title = cell_code(&finding.title());
            let origin = cell_code(&origin(finding));
            writeln!(
                page,
                "| `{}` | {title} | {origin} | {} |",
                finding.kind,
                escaped(reason)
            )?;
        }
    }
    Ok(())
}

fn write_finding(
    page: &mut String,
    finding: &Finding,
    findings: &Findings,
    detail: Detail,
) -> fmt::Result {
    writeln!(
        page,
        "\n### {}: {} {}\n",
        finding.severity,
        escaped(finding.kind.into()),
        code(&finding.title())
    )?;
    writeln!(
        page,
        "{}\n\n{}",
        code(&origin(finding)),
        escaped(&finding.message)
    )?;
    page.push_str(&table(["Expected", "Actual"], &finding.fields));
    if !finding.claims.is_empty() {
        writeln!(
            page,
            "\n| Resource | State | Field | Declared |\n|---|---|---|---|"
        )?;
    }
    for claim in &finding.claims {
        for (field, value) in &claim.fields {
            let (address, state) = (cell_code(&claim.address), cell_code(&claim.state));
            writeln!(
                page,
                "| {address} | {state} | `{field}` | {} |",
                cell(field, value)
            )?;
        }
    }
    if let Some(who) = findings.attributions.get(&finding.id) {
        writeln!(page, "\nChanged by {}", code(&who.summary()))?;
    }
    if detail.advice {
        writeln!(page, "\n<details><summary>What to do</summary>")?;
        for step in advise(finding, &findings.invocation) {
            writeln!(page, "\n**{}.** {}", step.way, escaped(&step.text))?;
            page.extend(step.hcl.map(|hcl| fenced("hcl", &hcl)));
            page.extend(step.command.map(|command| fenced("sh", &command)));
        }
        writeln!(page, "\n</details>")?;
    }
    Ok(())
}

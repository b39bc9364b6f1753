//! The report for a person at a terminal. Nothing is said by colour alone.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use zonedrift_model::{FieldDiff, Finding, Ignored, Severity};

use super::rows::{Row, lines, rows};
use super::{Detail, Report, origin, printable};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const EXPECTED: Style = AnsiColor::Green.on_default();
const ACTUAL: Style = AnsiColor::Red.on_default();
const ALARM: Style = ACTUAL.bold();
const NOTHING: &str = "(none)";
const WIDTH_WHEN_PIPED: usize = 120;

pub fn text(report: &Report, detail: Detail) -> String {
    let width = terminal_size::terminal_size_of(std::io::stdout())
        .map_or(WIDTH_WHEN_PIPED, |(width, _)| width.0.into());
    let mut page = Page { text: String::new(), width };
    // Writing to a string cannot fail.
    let _ = page.report(report, detail);
    page.text
}

struct Page {
    text: String,
    width: usize,
}

impl Page {
    fn report(&mut self, report: &Report, detail: Detail) -> fmt::Result {
        let (findings, shared_zones) = report.folded();
        for finding in findings {
            self.finding(finding)?;
        }
        for line in shared_zones {
            writeln!(self.text, "{} unmanaged  {}\n", label(Severity::Info), printable(&line))?;
        }
        for each in report.equivalences.iter().filter(|_| detail.equivalent) {
            let place = printable(&format!("{} in {}", each.address, each.state));
            writeln!(self.text, "{EXPECTED}forgiven{EXPECTED:#} {}  {place}", each.rule)?;
            let (field, expected, actual) =
                (each.field.clone(), each.expected.clone(), each.actual.clone());
            self.table(&[FieldDiff { field, expected, actual }])?;
            writeln!(self.text)?;
        }
        for Ignored { finding, reason, .. } in report.ignored.iter().filter(|_| detail.ignored) {
            writeln!(
                self.text,
                "{DIM}ignored{DIM:#} {}  {}",
                finding.kind,
                printable(&finding.title())
            )?;
            writeln!(self.text, "  {DIM}{}{DIM:#}", printable(&origin(finding)))?;
            writeln!(self.text, "  Reason: {}", printable(reason))?;
            self.table(&finding.fields)?;
            writeln!(self.text)?;
        }
        for error in &report.errors {
            writeln!(
                self.text,
                "{ALARM}error{ALARM:#} {BOLD}{}{BOLD:#}",
                printable(&error.source)
            )?;
            for line in error.message.lines() {
                writeln!(self.text, "  {}", printable(line))?;
            }
            if let Some(suspended) = report.suspended_by(error) {
                writeln!(self.text, "  {DIM}{suspended}{DIM:#}")?;
            }
            writeln!(self.text)?;
        }
        if let Some(line) = report.forgiven_line() {
            let hint = if detail.equivalent { "" } else { " --show-equivalent lists each." };
            writeln!(self.text, "{DIM}{line}{hint}{DIM:#}")?;
        }
        if let Some(line) = report.ignored_line() {
            let hint = if detail.ignored { "" } else { " --show-ignored lists each." };
            writeln!(self.text, "{DIM}{line}{hint}{DIM:#}")?;
        }
        if let Some(line) = report.locked_line() {
            writeln!(self.text, "{}", printable(&line))?;
        }
        let style =
            if report.complete && report.findings.is_empty() { EXPECTED.bold() } else { BOLD };
        writeln!(self.text, "{style}{}{style:#}", report.headline())
    }

    fn finding(&mut self, finding: &Finding) -> fmt::Result {
        let title = printable(&finding.title());
        writeln!(self.text, "{} {}  {BOLD}{title}{BOLD:#}", label(finding.severity), finding.kind)?;
        writeln!(self.text, "  {DIM}{}{DIM:#}", printable(&origin(finding)))?;
        writeln!(self.text, "  {}", printable(&finding.message))?;
        self.table(&finding.fields)?;
        for claim in &finding.claims {
            writeln!(
                self.text,
                "    {}",
                printable(&format!("{} in {}", claim.address, claim.state))
            )?;
            for (field, value) in &claim.fields {
                let shown =
                    if value.is_null() { NOTHING.into() } else { lines(field, value).join(", ") };
                writeln!(self.text, "      {field}: {shown}")?;
            }
        }
        writeln!(self.text)
    }

    /// Expected beside actual, or above it where the two do not fit on a line.
    fn table(&mut self, fields: &[FieldDiff]) -> fmt::Result {
        let mut table: Vec<(&str, Row)> = Vec::new();
        for diff in fields {
            let names = std::iter::once(diff.field.as_str()).chain(std::iter::repeat(""));
            table.extend(names.zip(rows(diff)));
        }
        let widest = |text: fn(&Row) -> &Option<String>| {
            table.iter().map(|(_, row)| shown(text(row)).chars().count()).max().unwrap_or(0)
        };
        let name_width = fields.iter().map(|diff| diff.field.len()).max().unwrap_or(0);
        let column = widest(|row| &row.expected).max("expected".len());
        let side_by_side =
            4 + name_width + 2 + column + 2 + widest(|row| &row.actual) <= self.width;
        if side_by_side && !table.is_empty() {
            writeln!(
                self.text,
                "    {DIM}{:name_width$}  {:column$}  actual{DIM:#}",
                "", "expected"
            )?;
        }
        for (name, row) in &table {
            let (left, right) = if row.is_same() { (DIM, DIM) } else { (EXPECTED, ACTUAL) };
            let (expected, actual) = (shown(&row.expected), shown(&row.actual));
            write!(self.text, "    {name:name_width$}  ")?;
            if side_by_side {
                writeln!(self.text, "{left}{expected:column$}{left:#}  {right}{actual}{right:#}")?;
            } else if row.is_same() {
                writeln!(self.text, "{DIM}both      {expected}{DIM:#}")?;
            } else {
                writeln!(self.text, "expected  {left}{expected}{left:#}")?;
                writeln!(self.text, "    {:name_width$}  actual    {right}{actual}{right:#}", "")?;
            }
        }
        Ok(())
    }
}

fn shown(line: &Option<String>) -> &str {
    line.as_deref().unwrap_or(NOTHING)
}

fn label(severity: Severity) -> String {
    let style = match severity {
        Severity::Critical => ALARM,
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
        Severity::Info => AnsiColor::Blue.on_default().bold(),
    };
    format!("{style}{severity}{style:#}")
}

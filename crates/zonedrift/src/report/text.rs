//! The report for a person at a terminal.

use std::fmt::{self, Write};

use zonedrift_engine::advice::advise;
use zonedrift_engine::display::rows::lines;
use zonedrift_engine::display::{effects_heading, origin};
use zonedrift_model::{FieldDiff, Finding, Ignored, Severity, printable};

use super::terminal::severity_label;
use super::terminal::{ALARM, BOLD, CAUTION, DIM, GOOD, NOTHING, Page};
use super::{Detail, Findings, Report, effect_lines};

const SIDES: [&str; 2] = ["expected", "actual"];

pub fn text(report: &Report, detail: Detail) -> String {
    Page::render(|page| page.report(report, detail))
}

impl Page {
    fn report(&mut self, report: &Report, detail: Detail) -> fmt::Result {
        for note in &report.notes {
            writeln!(self, "{CAUTION}note{CAUTION:#}")?;
            self.paragraph(note)?;
            writeln!(self)?;
        }
        let (findings, shared_zones) = report.group_findings();
        for (finding, effects) in findings {
            self.finding(finding, &report.findings, detail)?;
            if !effects.is_empty() {
                writeln!(self, "  {BOLD}{}:{BOLD:#}", effects_heading(effects.len()))?;
            }
            for line in effect_lines(finding, &effects) {
                writeln!(self, "    {}", printable(&line))?;
            }
            writeln!(self)?;
        }
        for line in shared_zones {
            writeln!(
                self,
                "{} unmanaged  {}\n",
                severity_label(Severity::Info),
                printable(&line)
            )?;
        }
        for each in report.equivalences.iter().filter(|_| detail.equivalent) {
            let place = printable(&format!("{} in {}", each.address, each.state));
            writeln!(self, "{GOOD}forgiven{GOOD:#} {}  {place}", each.rule)?;
            let field = each.field.clone();
            let expected = each.expected.clone();
            let actual = each.actual.clone();
            self.table(
                SIDES,
                &[FieldDiff {
                    field,
                    expected,
                    actual,
                }],
            )?;
            writeln!(self)?;
        }
        for Ignored {
            finding, reason, ..
        } in report
            .ignored
            .iter()
            .map(AsRef::as_ref)
            .filter(|_| detail.ignored)
        {
            writeln!(
                self,
                "{DIM}ignored{DIM:#} {}  {}",
                finding.kind,
                printable(&finding.title())
            )?;
            writeln!(self, "  {DIM}{}{DIM:#}", printable(&origin(finding)))?;
            writeln!(self, "  Reason: {}", printable(reason))?;
            self.table(SIDES, &finding.fields)?;
            writeln!(self)?;
        }
        for error in &report.errors {
            writeln!(
                self,
                "{ALARM}error{ALARM:#} {BOLD}{}{BOLD:#}",
                printable(&error.source)
            )?;
            for line in error.message.lines() {
                writeln!(self, "  {}", printable(line))?;
            }
            if let Some(suspended) = report.suspended_by(error) {
                writeln!(self, "  {DIM}{suspended}{DIM:#}")?;
            }
            writeln!(self)?;
        }
        if let Some(line) = report.forgiven_line() {
            let hint = if detail.equivalent {
                ""
            } else {
                " --show-equivalent lists each."
            };
            writeln!(self, "{DIM}{line}{hint}{DIM:#}")?;
        }
        if let Some(line) = report.ignored_line() {
            let hint = if detail.ignored {
                ""
            } else {
                " --show-ignored lists each."
            };
            writeln!(self, "{DIM}{line}{hint}{DIM:#}")?;
        }
        for line in report
            .shared_lines()
            .into_iter()
            .chain(report.locked_line())
            .chain(report.coverage_lines())
        {
            writeln!(self, "{}", printable(&line))?;
        }
        let unwatched = report.unwatched_line();
        unwatched
            .iter()
            .try_for_each(|line| writeln!(self, "{}", printable(line)))?;
        let is_clear = report.complete && report.findings.all.is_empty() && unwatched.is_none();
        let style = if is_clear { GOOD.bold() } else { BOLD };
        writeln!(self, "{style}{}{style:#}", report.headline())
    }

    fn finding(&mut self, finding: &Finding, findings: &Findings, detail: Detail) -> fmt::Result {
        let who = findings.attributions.get(&finding.id);
        let title = printable(&finding.title());
        writeln!(
            self,
            "{} {}  {BOLD}{title}{BOLD:#}",
            severity_label(finding.severity),
            finding.kind
        )?;
        writeln!(self, "  {DIM}{}{DIM:#}", printable(&origin(finding)))?;
        writeln!(self, "  {}", printable(&finding.message))?;
        self.table(SIDES, &finding.fields)?;
        for claim in &finding.claims {
            writeln!(
                self,
                "    {}",
                printable(&format!("{} in {}", claim.address, claim.state))
            )?;
            for (field, value) in &claim.fields {
                let shown = if value.is_null() {
                    NOTHING.into()
                } else {
                    lines(field, value).join(", ")
                };
                writeln!(self, "      {field}: {shown}")?;
            }
        }
        who.iter()
            .try_for_each(|who| self.paragraph(&format!("Changed by {}", who.summary())))?;
        for step in advise(finding, &findings.invocation)
            .iter()
            .filter(|_| detail.advice)
        {
            self.paragraph(&format!("{}: {}", step.way, step.text))?;
            step.hcl.iter().try_for_each(|hcl| self.code(hcl))?;
            step.hcl
                .iter()
                .zip(&step.command)
                .try_for_each(|_| self.paragraph("Then:"))?;
            step.command
                .iter()
                .try_for_each(|command| self.code(command))?;
        }
        Ok(())
    }
}

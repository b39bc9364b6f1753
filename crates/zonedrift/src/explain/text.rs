//! An explanation for a person at a terminal.

use std::fmt::{self, Write};

use zonedrift_engine::display::origin;
use zonedrift_engine::explain::{Classification, ClassifiedChange, Remedy, Subject};
use zonedrift_engine::impact::Impact;
use zonedrift_model::printable;

use super::{OTHER_DRIFT, Report, action, drift_action, name_and_type, sides};
use crate::report::terminal::severity_label;
use crate::report::terminal::{ALARM, BOLD, CAUTION, DIM, GOOD, Page};

pub fn render(report: &Report) -> String {
    Page::render(|page| {
        drift(page, report)?;
        report
            .judged()
            .try_for_each(|each| change(page, report, each))?;
        let unjudged = Vec::from_iter(report.with(Classification::Unjudged));
        for each in &unjudged {
            heading(page, report, each)?;
        }
        if !unjudged.is_empty() {
            writeln!(page, "  {DIM}{}{DIM:#}\n", report.why_unjudged())?;
        }
        // Print warnings last, where they are still on screen when the command ends.
        for each in &report.explanation.diagnostics {
            writeln!(page, "{ALARM}WARNING{ALARM:#} {BOLD}{}{BOLD:#}", each.title)?;
            let about = each.address.as_ref().map_or(String::new(), |address| {
                format!("{address}{}  ", report.in_plan(each.plan))
            });
            writeln!(page, "  {}{DIM}{}{DIM:#}", printable(&about), each.id)?;
            remedy(page, &each.remedy)?;
        }
        let Some(impact) = &report.impact else {
            return writeln!(page, "{BOLD}{}{BOLD:#}", report.headline());
        };
        predictions(page, report, impact)?;
        let context = [report.headline()]
            .into_iter()
            .chain(Report::states_line(impact));
        writeln!(page, "{}", plain(&Vec::from_iter(context).join(" ")))?;
        writeln!(page, "{BOLD}{}{BOLD:#}", plain(&report.verdict(impact)))
    })
}

fn predictions(page: &mut Page, report: &Report, impact: &Impact) -> fmt::Result {
    for note in &impact.notes {
        writeln!(page, "{CAUTION}note{CAUTION:#}\n  {}\n", printable(note))?;
    }
    for each in &impact.unjudged {
        writeln!(
            page,
            "{DIM}not judged{DIM:#}  {}{}",
            printable(&each.address),
            report.in_plan(each.plan)
        )?;
        writeln!(page, "  {DIM}{}{DIM:#}\n", plain(&each.reason))?;
    }
    let resolved = impact
        .resolved
        .iter()
        .map(|each| (format!("{GOOD}resolves{GOOD:#}"), each, false));
    let introduced = impact.introduced.iter().map(|each| {
        (
            format!("introduces {}", severity_label(each.finding.severity)),
            each,
            true,
        )
    });
    for (label, each, is_introduced) in resolved.chain(introduced) {
        let finding = &each.finding;
        writeln!(
            page,
            "{label} {}  {BOLD}{}{BOLD:#}",
            finding.kind,
            printable(&finding.title())
        )?;
        writeln!(page, "  {DIM}{}{DIM:#}", printable(&origin(finding)))?;
        if is_introduced {
            page.paragraph(&format!("After the apply: {}", finding.message))?;
        }
        report
            .causes_and_owners(each)
            .iter()
            .try_for_each(|line| page.paragraph(&plain(line)))?;
        writeln!(page)?;
    }
    for error in &impact.errors {
        writeln!(
            page,
            "{ALARM}error{ALARM:#} {BOLD}{}{BOLD:#}",
            printable(&error.source)
        )?;
        error
            .message
            .lines()
            .try_for_each(|line| page.paragraph(line))?;
        writeln!(page)?;
    }
    Ok(())
}

/// A sentence without the backticks that mark its code.
fn plain(text: &str) -> String {
    printable(&text.replace('`', ""))
}

fn drift(page: &mut Page, report: &Report) -> fmt::Result {
    let (real, others) = report.drift();
    for each in real {
        write!(page, "{CAUTION}{}{CAUTION:#}  ", drift_action(each))?;
        subject(page, report, &each.subject)?;
        page.table(["state", "now"], &sides(&each.fields))?;
        writeln!(page)?;
    }
    if !others.is_empty() {
        writeln!(page, "{DIM}{OTHER_DRIFT}:{DIM:#}")?;
        for Subject { address, plan, .. } in others.iter().map(|each| &each.subject) {
            writeln!(
                page,
                "  {DIM}{}{}{DIM:#}",
                printable(address),
                report.in_plan(*plan)
            )?;
        }
        writeln!(page)?;
    }
    Ok(())
}

fn subject(page: &mut Page, report: &Report, subject: &Subject) -> fmt::Result {
    let name = name_and_type(subject).map_or(String::new(), |name| format!("  {name}"));
    let address = printable(&subject.address);
    let plan = report.in_plan(subject.plan);
    writeln!(page, "{BOLD}{address}{BOLD:#}{plan}{}", printable(&name))
}

fn heading(page: &mut Page, report: &Report, change: &ClassifiedChange) -> fmt::Result {
    let style = match change.verdict {
        Classification::Real => CAUTION,
        Classification::Cosmetic => GOOD.bold(),
        Classification::Unjudged => DIM,
    };
    let verdict = change.verdict;
    let action = printable(&action(change));
    let (action_style, action) = if change.disruptive {
        (ALARM, action.to_uppercase())
    } else {
        (DIM, action)
    };
    write!(
        page,
        "{style}{verdict}{style:#} {action_style}{action}{action_style:#}  "
    )?;
    subject(page, report, &change.subject)
}

fn change(page: &mut Page, report: &Report, change: &ClassifiedChange) -> fmt::Result {
    heading(page, report, change)?;
    page.table(["now", "planned"], &sides(&change.fields))?;
    if !change.rules.is_empty() {
        writeln!(page, "  {DIM}Respelled: {}{DIM:#}", change.rules.join(", "))?;
    }
    remedy(page, &change.remedy)
}

fn remedy(page: &mut Page, remedy: &Remedy) -> fmt::Result {
    page.paragraph(&remedy.text)?;
    remedy.edit.iter().try_for_each(|edit| page.code(edit))?;
    writeln!(page)
}

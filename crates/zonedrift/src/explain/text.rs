//! An explanation for a person at a terminal.

use std::fmt::{self, Write};

use zonedrift_engine::explain::{JudgedChange, Remedy, Verdict};

use super::{Report, action, sides};
use crate::report::printable;
use crate::report::terminal::{ALARM, BOLD, CAUTION, DIM, GOOD, Page};

pub fn render(report: &Report) -> String {
    Page::render(|page| {
        report.judged().try_for_each(|each| change(page, each))?;
        let unjudged = Vec::from_iter(report.with(Verdict::Unjudged));
        for each in &unjudged {
            heading(page, each)?;
        }
        if !unjudged.is_empty() {
            writeln!(page, "  {DIM}{}{DIM:#}\n", report.why_unjudged())?;
        }
        // Last, where the eye is when the command ends.
        for each in &report.explanation.diagnostics {
            writeln!(page, "{ALARM}WARNING{ALARM:#} {BOLD}{}{BOLD:#}", each.title)?;
            let about =
                each.address.as_ref().map_or(String::new(), |address| format!("{address}  "));
            writeln!(page, "  {}{DIM}{}{DIM:#}", printable(&about), each.id)?;
            remedy(page, &each.remedy)?;
        }
        writeln!(page, "{BOLD}{}{BOLD:#}", report.headline())
    })
}

fn heading(page: &mut Page, change: &JudgedChange) -> fmt::Result {
    let style = match change.verdict {
        Verdict::Real => CAUTION,
        Verdict::Cosmetic => GOOD.bold(),
        Verdict::Unjudged => DIM,
    };
    let (verdict, action) = (change.verdict, printable(&action(change)));
    let (harm, action) =
        if change.disruptive { (ALARM, action.to_uppercase()) } else { (DIM, action) };
    writeln!(
        page,
        "{style}{verdict}{style:#} {harm}{action}{harm:#}  {BOLD}{}{BOLD:#}",
        printable(&change.address)
    )
}

fn change(page: &mut Page, change: &JudgedChange) -> fmt::Result {
    heading(page, change)?;
    page.table(["now", "planned"], &sides(change))?;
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

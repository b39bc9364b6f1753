//! An explanation as a comment on a pull request.

use zonedrift_engine::display::origin;
use zonedrift_engine::explain::{
    Classification, ClassifiedChange, Diagnostic, Drift, Remedy, Subject,
};
use zonedrift_engine::impact::{Impact, PredictedFinding};

use super::{OTHER_DRIFT, Report, action, drift_action, name_and_type, sides};
use crate::report::markup::{code, escaped, fenced, prose, table};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_LENGTH: usize = 60_000;

pub fn render(report: &Report) -> String {
    let mut page = match &report.impact {
        None => format!("## zonedrift explain\n\n**{}**\n", report.headline()),
        Some(impact) => {
            let states = prose(&Report::states_line(impact).unwrap_or_default());
            format!(
                "**{}**\n\n{} {states}\n",
                prose(&report.verdict(impact)),
                report.headline()
            )
        }
    };
    let mut left_out = 0;
    let mut add = |page: &mut String, part: String| {
        if page.len() + part.len() <= MAX_LENGTH {
            page.push_str(&part);
        } else {
            left_out += 1;
        }
    };
    let (real_drift, other_drift) = report.drift();
    let impact = report.impact.iter();
    let parts = impact
        .clone()
        .flat_map(|impact| harm(report, impact))
        .chain(
            report
                .explanation
                .diagnostics
                .iter()
                .map(|each| diagnostic(report, each)),
        )
        .chain(impact.flat_map(|impact| other_predictions(report, impact)))
        .chain(report.judged().map(|each| change(report, each)))
        .chain(real_drift.iter().map(|each| drift(report, each)));
    parts.for_each(|part| add(&mut page, part));
    let mut unjudged = Vec::from_iter(report.with(Classification::Unjudged));
    unjudged.sort_by_key(|each| !each.disruptive);
    if !unjudged.is_empty() {
        page += &format!(
            "\n<details><summary>Unjudged</summary>\n\n{}\n\n",
            report.why_unjudged()
        );
        unjudged
            .iter()
            .for_each(|each| add(&mut page, format!("- {}\n", heading(report, each))));
        page += "\n</details>\n";
    }
    if !other_drift.is_empty() {
        page += &format!("\n<details><summary>Other drift</summary>\n\n{OTHER_DRIFT}:\n\n");
        for each in other_drift {
            add(&mut page, format!("- {}\n", subject(report, &each.subject)));
        }
        page += "\n</details>\n";
    }
    if left_out > 0 {
        page += &format!(
            "\n{left_out} more did not fit into a comment; `--format text` shows them all.\n"
        );
    }
    page
}

/// What could not be read, and the findings that the plan introduces.
fn harm(report: &Report, impact: &Impact) -> impl Iterator<Item = String> {
    let errors = impact.errors.iter().map(|error| {
        format!(
            "\n> [!WARNING]\n> {}: {}\n",
            code(&error.source),
            prose(&error.message.replace('\n', "; "))
        )
    });
    errors.chain(impact.introduced.iter().map(|each| {
        let label = format!("Introduces {}", each.finding.severity);
        prediction(
            report,
            &label,
            each,
            &format!("\nAfter the apply: {}\n", escaped(&each.finding.message)),
        )
    }))
}

fn other_predictions(report: &Report, impact: &Impact) -> impl Iterator<Item = String> {
    let resolved = impact
        .resolved
        .iter()
        .map(|each| prediction(report, "Resolves", each, ""));
    let notes = impact
        .notes
        .iter()
        .map(|note| format!("\n> [!NOTE]\n> {}\n", escaped(note)));
    let heading = (!impact.unjudged.is_empty()).then(|| "\n### Not fully judged\n\n".to_owned());
    let unjudged = impact.unjudged.iter().map(|each| {
        format!(
            "- {}{}: {}\n",
            code(&each.address),
            report.in_plan(each.plan),
            prose(&each.reason)
        )
    });
    resolved.chain(notes).chain(heading).chain(unjudged)
}

fn prediction(report: &Report, label: &str, each: &PredictedFinding, message: &str) -> String {
    let finding = &each.finding;
    let lines = report.causes_and_owners(each);
    let lines: String = lines
        .iter()
        .map(|line| format!("- {}\n", prose(line)))
        .collect();
    let (kind, title) = (escaped(finding.kind.into()), code(&finding.title()));
    format!(
        "\n### {label} {kind}: {title}\n{message}\n- Where: {}\n{lines}",
        code(&origin(finding))
    )
}

fn diagnostic(report: &Report, diagnostic: &Diagnostic) -> String {
    let about = diagnostic
        .address
        .as_ref()
        .map_or(String::new(), |address| {
            format!(": {}{}", code(address), report.in_plan(diagnostic.plan))
        });
    let Remedy { text, edit } = &diagnostic.remedy;
    let edit = edit
        .as_ref()
        .map_or(String::new(), |edit| fenced("hcl", edit));
    format!(
        "\n> [!CAUTION]\n> **{}**{about}\n>\n> {}\n{edit}",
        diagnostic.title,
        prose(text)
    )
}

fn subject(report: &Report, subject: &Subject) -> String {
    let name = name_and_type(subject).map_or(String::new(), |name| format!(", {}", code(&name)));
    format!(
        "{}{}{name}",
        code(&subject.address),
        report.in_plan(subject.plan)
    )
}

fn drift(report: &Report, drift: &Drift) -> String {
    let heading = format!(
        "\n### {}: {}\n",
        drift_action(drift),
        subject(report, &drift.subject)
    );
    heading + &table(["State", "Now"], &sides(&drift.fields))
}

fn heading(report: &Report, change: &ClassifiedChange) -> String {
    let mark = if change.disruptive { "**" } else { "" };
    format!(
        "{mark}{}{mark} {}",
        escaped(&action(change)),
        subject(report, &change.subject)
    )
}

fn change(report: &Report, change: &ClassifiedChange) -> String {
    let mut part = format!("\n### {}: {}\n", change.verdict, heading(report, change));
    part += &table(["Now", "Planned"], &sides(&change.fields));
    if !change.rules.is_empty() {
        part += &format!("\nRespelled: `{}`.\n", change.rules.join("`, `"));
    }
    part += &format!("\n{}\n", prose(&change.remedy.text));
    part.extend(change.remedy.edit.iter().map(|edit| fenced("hcl", edit)));
    part
}

//! Classifies Terraform's error messages, and extracts the resource and the location from them.

use serde_json::Value;
use zonedrift_model::Address;
use zonedrift_model::dialect::RecordValidation;
use zonedrift_model::plan::{RunError, RunErrorKind};

pub fn of_diagnostic(diagnostic: &Value) -> Option<RunError> {
    let snippet = &diagnostic["snippet"];
    let traversals = snippet["values"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|each| &each["traversal"]);
    let parts = [
        &diagnostic["summary"],
        &snippet["context"],
        &snippet["code"],
        &diagnostic["detail"],
    ];
    let text = Vec::from_iter(
        parts
            .into_iter()
            .chain(traversals)
            .filter_map(Value::as_str),
    );
    let error = recognise(&text.join(" "));
    let range = &diagnostic["range"];
    let place = range["filename"]
        .as_str()
        .zip(range["start"]["line"].as_u64());
    (diagnostic["severity"] == "error").then(|| RunError {
        address: diagnostic["address"]
            .as_str()
            .map(str::to_owned)
            .or(error.address),
        place: place.map(|(file, line)| format!("{file} line {line}")),
        ..error
    })
}

/// Finds the errors in plain text output, which is coloured, boxed and wrapped. Before 0.12 an
/// error began with `*`.
pub fn in_plain_text(text: &str) -> Vec<RunError> {
    let plain = anstream::adapter::strip_str(text).to_string();
    let mut errors = Vec::new();
    let mut is_open = false;
    for line in plain
        .lines()
        .map(|line| line.trim_start_matches(['│', '|', ' ']))
    {
        if line.contains("Error: ") || line.starts_with("* ") && line.contains(": ") {
            errors.push(String::new());
            is_open = true;
        }
        is_open &= !line.contains('╵');
        if let Some(error) = errors.last_mut().filter(|_| is_open) {
            error.extend(line.split_whitespace().flat_map(|word| [word, " "]));
        }
    }
    // These only introduce the errors that follow them.
    errors.retain(|error| !error.ends_with("occurred: ") && !error.ends_with("plan: "));
    errors.iter().map(|error| recognise(error)).collect()
}

fn recognise(text: &str) -> RunError {
    let says = |words| text.contains(words);
    let has_options = RecordValidation::all().any(|(_, each)| says(each.options_field));
    let is_unknown = says("until apply") || says("cannot be computed");
    let kind = if says("diffs didn't match") {
        RunErrorKind::DiffsMismatch
    } else if says("inconsistent final plan") {
        RunErrorKind::InconsistentFinalPlan
    } else if has_options && is_unknown && (says("Invalid for_each") || says("Invalid count")) {
        RunErrorKind::ForEachUnknown
    } else if has_options && says("Invalid index") && says("set") {
        RunErrorKind::IndexedOptions
    } else {
        RunErrorKind::Other
    };
    let between =
        |start: &str, end: &str| Some(text.split_once(start)?.1.split_once(end)?.0.trim());
    let address = between("When expanding the plan for", "to include")
        .or_else(|| {
            text.split_once(": diffs didn't match")?
                .0
                .rsplit(' ')
                .next()
        })
        .or_else(|| between(" with ", ", on ").filter(|address| !address.contains(' ')))
        .map(str::to_owned)
        .or_else(|| {
            let (resource_type, rest) = text.split_once("resource \"")?.1.split_once("\" \"")?;
            Some(format!("{resource_type}.{}", rest.split_once('"')?.0))
        });
    let place = between(" on ", ", in resource").and_then(|text| text.rsplit(" on ").next());
    let is_place = |text: &&str| {
        let words = Vec::from_iter(text.split(' '));
        matches!(words[..], [_, "line", number] if number.parse::<u32>().is_ok())
    };
    let place = place.filter(is_place);
    RunError {
        kind,
        address,
        place: place.map(str::to_owned),
        certificate: certificate(text),
    }
}

fn certificate(text: &str) -> Option<String> {
    RecordValidation::all().find_map(|(_, validation)| {
        let before = text.split_once(validation.options_field)?.0;
        let reference = &before[before.rfind(&format!("{}.", validation.certificate_type))?..];
        Some(Address::parse(reference).block()).filter(|block| !block.contains(' '))
    })
}

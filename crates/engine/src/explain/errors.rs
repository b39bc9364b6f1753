//! Explains why a Terraform run failed, and suggests a configuration that works.

use std::collections::HashSet;

use zonedrift_model::dialect::RecordValidation;
use zonedrift_model::plan::{Plan, RunError, RunErrorKind};
use zonedrift_model::{Address, Provider};

use super::{Diagnostic, Remedy, code};

pub fn diagnose(plan: &Plan, number: usize) -> Vec<Diagnostic> {
    let inferred = inferred(plan);
    let mut seen = HashSet::new();
    // Terraform repeats an error for each attribute that it concerns.
    let errors = plan
        .errors
        .iter()
        .chain(&inferred)
        .map(|error| diagnose_error(error, number))
        .filter(|each| seen.insert((each.id, each.address.clone(), each.remedy.text.clone())));
    let partial = |id, title, text: &str| Diagnostic {
        id,
        plan: number,
        address: None,
        title,
        remedy: text.into(),
    };
    let errored = plan.errored.then(|| {
        let text = "Changes may be missing from it. `terraform plan -json | zonedrift explain -` reads the errors.";
        partial("plan-errored", "Terraform failed while it made this plan", text)
    });
    let unfinished = plan.unfinished.then(|| {
        let text = "The output ends early, or Terraform deferred some resources, so changes may be missing. Plan again.";
        partial("plan-unfinished", "This plan is incomplete", text)
    });
    errors.chain(errored).chain(unfinished).collect()
}

/// Infers the errors of a failed plan. The plan does not include them, and just omits the records
/// that could not be planned.
fn inferred(plan: &Plan) -> Vec<RunError> {
    let block_of = |address: &String| Address::parse(address).block();
    let mut planned = HashSet::new();
    let mut with_unknown_names = HashSet::new();
    for resource in plan.resources.iter().filter(|_| plan.errored) {
        let mut names = resource
            .record_validation()
            .into_iter()
            .flat_map(|each| each.name_fields);
        let has_unknown_name = names.any(|name| resource.is_unknown(name));
        with_unknown_names.extend(has_unknown_name.then(|| block_of(&resource.address)));
        planned.extend((!resource.actions.is_empty()).then(|| block_of(&resource.address)));
    }
    let unplanned = plan
        .blocks
        .iter()
        .filter(|(address, _)| !planned.contains(*address));
    let errors = unplanned.filter_map(|(address, block)| {
        let certificate = block
            .repeats_over
            .as_ref()
            .filter(|each| with_unknown_names.contains(*each))?;
        Some(RunError {
            kind: RunErrorKind::ForEachUnknown,
            address: Some(address.clone()),
            place: None,
            certificate: Some(certificate.clone()),
        })
    });
    errors.collect()
}

fn diagnose_error(error: &RunError, plan: usize) -> Diagnostic {
    let (id, title, text) = match error.kind {
        RunErrorKind::ForEachUnknown => (
            "for-each-unknown",
            "The validation records cannot be planned",
            "The keys of `for_each` must be known when Terraform plans, and those of `domain_validation_options` \
             are not while one of the certificate's names comes from another resource. Write the names out, or take \
             them from a variable or a local. Keying the records some other way only moves the failure to the apply, \
             and taking the first option validates only one name.",
        ),
        RunErrorKind::IndexedOptions => (
            "validation-options-indexed",
            "The validation options have no order",
            "`domain_validation_options` is a set. Converting it to a list and taking the first option would \
             validate only one name, so make a record for each.",
        ),
        RunErrorKind::DiffsMismatch => (
            "diffs-mismatch",
            "The change at apply time did not match the plan",
            "The usual causes are an argument under `ignore_changes` on a resource that is being replaced, and a value \
             taken from a resource that changed in the same apply. Plan and apply again, now that those values are known. \
             If it recurs, take the argument out of `ignore_changes` for one apply, or upgrade to Terraform 0.12 or later. \
             A validation record should be looked up by its domain, not by its position.",
        ),
        RunErrorKind::InconsistentFinalPlan => (
            "inconsistent-final-plan",
            "A value changed between the plan and the apply",
            "It was planned from a resource that the same apply then replaced or respelled. Plan and apply again, now \
             that the value is known. To keep it from recurring, give names in lower case and without the final dot, \
             and look a validation record up by its domain, not by its position.",
        ),
        RunErrorKind::Other => (
            "plan-error",
            "Terraform reported an error",
            "Changes may be missing from the plan. The error's text is in Terraform's output, and is not repeated \
             here since it may quote a secret.",
        ),
    };
    let place = error
        .place
        .as_ref()
        .map_or(String::new(), |place| format!(" See {}.", code(place)));
    let edit = suggested_hcl(error);
    Diagnostic {
        id,
        plan,
        address: error.address.clone(),
        title,
        remedy: Remedy {
            text: format!("{text}{place}"),
            edit,
        },
    }
}

/// The HCL that avoids the error, if the error may be about validation records.
fn suggested_hcl(error: &RunError) -> Option<String> {
    let is_of_type = |address: &Option<String>, resource_type| {
        address
            .as_ref()
            .is_some_and(|address| Address::parse(address).resource_type == resource_type)
    };
    let mentioned = RecordValidation::all().find(|(provider, validation)| {
        is_of_type(&error.certificate, validation.certificate_type)
            || error.address.as_ref().is_some_and(|address| {
                Provider::of_record_resource(Address::parse(address).resource_type)
                    == Some(*provider)
            })
    });
    let (_, validation) = match error.kind {
        // These errors are recognised by the validation options, though they may name no resource.
        RunErrorKind::ForEachUnknown | RunErrorKind::IndexedOptions => {
            mentioned.or(RecordValidation::all().next())?
        }
        RunErrorKind::DiffsMismatch | RunErrorKind::InconsistentFinalPlan => mentioned?,
        RunErrorKind::Other => return None,
    };
    let records = record_for_each_name(validation, error.certificate.as_deref());
    Some(match error.kind {
        RunErrorKind::ForEachUnknown => validation.known_names_example.to_owned() + &records,
        _ => records,
    })
}

/// The arguments that give a certificate one validation record for each of its names.
pub fn record_for_each_name(validation: &RecordValidation, certificate: Option<&str>) -> String {
    let is_name = |name: &&str| {
        name.chars()
            .all(|each| each.is_alphanumeric() || "_-".contains(each))
    };
    let name = certificate
        .map(|address| Address::parse(address).name)
        .filter(is_name)
        .unwrap_or("NAME");
    (validation.records_example)(name)
}

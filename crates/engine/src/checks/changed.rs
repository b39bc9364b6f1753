//! Builds `changed` findings: removes the ignored fields, and derives the severity from the rest.

use serde_json::{Map, Value};
use zonedrift_model::{
    Address, Content, Declared, FieldDiff, IgnoreChanges, Module, Part, Provider, Subject, listed,
};

use super::checker::Checker;
use super::draft::{Draft, Problem};
use super::ignoring::ignore_matches;
use crate::compare::{Fields, agree, severity_of};
use crate::estate::Owner;

impl<'a> Checker<'a> {
    pub(super) fn report_changed(
        &mut self,
        mut draft: Draft<'_>,
        owner: Owner<'_>,
        differences: Vec<FieldDiff>,
    ) {
        if differences.is_empty() {
            return;
        }
        let module = self.module_of(owner).map(Part::Module);
        // Do not wait for a module that failed to be read, or a hijacked record might never be
        // reported.
        let inventory = self.estate.inventory;
        match &module {
            Some(module) if inventory.covers(module) || inventory.awaits_first_read(module) => {
                draft = draft.needing(module.clone());
            }
            Some(_) => draft.ignore_changes_unknown = true,
            None => {}
        }
        if !self.require_reads(&draft) {
            return;
        }
        let estate = self.estate;
        let finish = |differences| {
            draft
                .clone()
                .finish(estate, problem(&draft, owner, differences))
        };
        let mut unfiltered = finish(differences.clone());
        // Ignore rules refer to fields as they were compared, before redaction or regrouping.
        unfiltered.finding.fields = differences;
        let configuration = module.and_then(|module| self.ignore_changes(&module));
        let matches = ignore_matches(&unfiltered, configuration, self.options, self.now);

        let mut remaining = unfiltered.finding.fields.clone();
        let mut ignored = Vec::new();
        let mut first_match = None;
        for ignore in matches {
            remaining.retain_mut(|diff| {
                let Some(rest) = ignore.without(diff) else {
                    return true;
                };
                first_match.get_or_insert_with(|| ignore.clone());
                if !ignored
                    .iter()
                    .any(|other: &FieldDiff| other.field == diff.field)
                {
                    ignored.push(diff.clone());
                }
                *diff = rest;
                self.still_differs(diff, unfiltered.finding.provider, &draft.subject)
            });
        }
        if let Some(ignore) = first_match {
            self.evaluation
                .ignored
                .push(ignore.applied_to(finish(ignored).finding));
        }
        if !remaining.is_empty() {
            self.evaluation.detections.push(finish(remaining).into());
        }
    }

    fn ignore_changes(&self, module: &Part) -> Option<&'a IgnoreChanges> {
        let pick = |content: &'a Content| match content {
            Content::IgnoreChanges(ignored) => Some(ignored),
            _ => None,
        };
        self.estate.current(module, pick).found()
    }

    fn still_differs(&self, diff: &FieldDiff, provider: Provider, subject: &Subject) -> bool {
        let record_type = match subject {
            Subject::Record(_, key) => key.record_type.as_str(),
            _ => "",
        };
        let side = |value| {
            let mut fields = Fields::new(provider, record_type);
            fields.set(&diff.field, value);
            fields
        };
        !agree(
            &side(&diff.expected),
            &side(&diff.actual),
            &self.options.rules,
        )
    }

    /// The module that declares a resource, if its state's configuration is known.
    fn module_of(&self, owner: Owner<'_>) -> Option<Module> {
        let root = self
            .estate
            .inventory
            .settings(owner.state)?
            .terraform_dir
            .clone()?;
        let calls = Address::parse(&owner.resource.address).modules;
        Some(Module {
            root,
            calls: calls.into_iter().map(str::to_owned).collect(),
        })
    }
}

fn problem(draft: &Draft<'_>, owner: Owner<'_>, differences: Vec<FieldDiff>) -> Problem {
    let noun = match &draft.subject {
        Subject::Object(id) => id.kind().to_string(),
        _ => "record".to_owned(),
    };
    let fields = listed(differences.iter().map(|diff| &diff.field));
    let mut message = format!("The live {noun} differs from the state in {fields}.");
    if differences.iter().any(|diff| diff.field == "id") {
        message += " It was deleted and made again.";
    }
    if draft.ignore_changes_unknown {
        message +=
            " Its module cannot be read, so it is not known whether ignore_changes covers this.";
    }
    let severity = severity_of(draft.provider, &differences);
    let differences = differences
        .into_iter()
        .map(with_false_spelled_out)
        .collect();
    Problem::new(severity, message).with_fields(nest_under_exclusive_list(owner, differences))
}

/// `false` is compared as unset, but is clearer when displayed as `false`.
fn with_false_spelled_out(mut diff: FieldDiff) -> FieldDiff {
    if let (off @ Value::Null, Value::Bool(true)) | (Value::Bool(true), off @ Value::Null) =
        (&mut diff.expected, &mut diff.actual)
    {
        *off = false.into();
    }
    diff
}

/// If the owner is an exclusive list, nests the diffs under the attribute that holds its records.
pub(super) fn nest_under_exclusive_list(
    owner: Owner<'_>,
    fields: Vec<FieldDiff>,
) -> Vec<FieldDiff> {
    let declared = &owner.resource.declared;
    let list_field = declared.provider().dialect().exclusive_list_field();
    let (Declared::ExclusiveRecords { .. }, Some(list_field)) = (declared, list_field) else {
        return fields;
    };
    let side = |pick: fn(&FieldDiff) -> &Value| {
        let set = fields.iter().filter(|diff| !pick(diff).is_null());
        let values: Map<_, _> = set
            .map(|diff| (diff.field.clone(), pick(diff).clone()))
            .collect();
        if values.is_empty() {
            Value::Null
        } else {
            values.into()
        }
    };
    let (expected, actual) = (side(|diff| &diff.expected), side(|diff| &diff.actual));
    vec![FieldDiff {
        field: list_field.into(),
        expected,
        actual,
    }]
}

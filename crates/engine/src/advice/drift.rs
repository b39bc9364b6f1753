//! Advice for `changed`, `missing`, `unmanaged` and `conflict` findings.

use zonedrift_model::{Address, FieldDiff, Finding, listed};

use super::StepKind::*;
use super::{Action, Invocation, Step, Terraform, arguments, in_owning_state, resource};
use crate::reconcile::{changes_identity, looks_like_validation_record};

pub fn changed(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    if finding
        .fields
        .iter()
        .any(|diff| diff.field == "name_servers")
    {
        return vec![
            Restore.step("The zone was recreated with different name servers. Give those to the registrar or the parent zone."),
            Adopt.terraform_step(finding, "Then refresh the state.", Action::Refresh),
        ];
    }
    if let Some(id) = finding.fields.iter().find(|diff| diff.field == "id") {
        return made_again(finding, id.actual.as_str().unwrap_or_default());
    }
    let has_lost_target =
        |diff: &FieldDiff| diff.field == "target_resource_id" && diff.actual.is_null();
    let is_answer = |diff: &&FieldDiff| {
        finding
            .provider
            .dialect()
            .records
            .answer_fields
            .contains(&&*diff.field)
    };
    if finding.fields.iter().any(has_lost_target)
        && finding.fields.iter().filter(is_answer).count() == 1
    {
        return emptied_alias(finding);
    }
    let is_renamed = finding.fields.iter().any(|diff| diff.field == "name");
    let restore = if is_renamed && finding.provider_version.is_some() {
        let text = "If the change is a mistake, replace the record. This version of the provider plans nothing for a new name.";
        Restore.terraform_step(finding, text, Action::PlanReplacement)
    } else if finding.record_type.is_none() {
        let text = "If the change is a mistake, put it back. Some changes replace the resource, so read the plan before you apply it.";
        Restore.terraform_step(finding, text, Action::Plan)
    } else if finding.ignore_changes_unknown {
        let text = "If the plan shows the change, and it is a mistake, apply the plan.";
        Restore.terraform_step(finding, text, Action::Plan)
    } else {
        Restore.terraform_step(
            finding,
            "If the change is a mistake, put it back.",
            Action::Apply,
        )
    };
    let address = finding.address.as_deref().unwrap_or_default();
    let text = if Address::parse(address).block() == address {
        "If the change is intended, write it into the resource, and refresh the state."
    } else {
        "If the change is intended, set these arguments for this instance, and refresh the state."
    };
    let has_tags = finding
        .fields
        .iter()
        .any(|diff| diff.field == finding.provider.dialect().attributes.tags.field);
    let defaults = if has_tags {
        " Leave out what the provider adds by default."
    } else {
        ""
    };
    let adopt = Adopt
        .terraform_step(finding, format!("{text}{defaults}"), Action::Refresh)
        .with_hcl(Some(arguments::actual_values(finding)));
    [restore]
        .into_iter()
        .chain(reconcile_step(finding, invocation))
        .chain([adopt])
        .collect()
}

/// Both steps are needed.
fn made_again(finding: &Finding, new_id: &str) -> Vec<Step> {
    let forget = "An apply would fail, since an equal record exists. First take the old id out of the state.";
    let mut import =
        "Then add this to the root module, and apply once the plan creates nothing.".to_owned();
    let others = Vec::from_iter(
        finding
            .fields
            .iter()
            .map(|diff| &diff.field)
            .filter(|field| *field != "id"),
    );
    if !others.is_empty() {
        import += &format!(" That also puts back {}.", listed(others));
    }
    vec![
        Adopt.terraform_step(finding, forget, Action::Forget),
        Adopt
            .terraform_step(finding, import, Action::Plan)
            .with_hcl(resource::import_of_new_id(finding, new_id)),
    ]
}

fn emptied_alias(finding: &Finding) -> Vec<Step> {
    let restore = "If the target should exist, apply the state that has it, and then this one.";
    let remove = "If the target is gone for good, remove this record from the configuration.";
    vec![
        Check.step("See whether its target still exists, since deleting that empties an alias."),
        Restore.terraform_step(finding, restore, Action::Plan),
        Delete.terraform_step(finding, remove, Action::Plan),
    ]
}

pub fn missing(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    let restore = Restore.terraform_step(
        finding,
        "If it is still needed, create it again.",
        Action::Apply,
    );
    let text =
        "If it was deleted on purpose, remove it from the configuration, and refresh the state.";
    let adopt = Adopt.terraform_step(finding, text, Action::Refresh);
    [restore]
        .into_iter()
        .chain(reconcile_step(finding, invocation))
        .chain([adopt])
        .collect()
}

/// Suggests `zonedrift reconcile` where it applies: for records, except a zone's own NS and SOA.
fn reconcile_step(finding: &Finding, invocation: &Invocation) -> Option<Step> {
    let is_apex = matches!(finding.record_type.as_ref()?.as_str(), "NS" | "SOA")
        && finding.name == finding.zone_name;
    let command = invocation.reconcile(&format!("--only {} --apply", finding.id))?;
    let step =
        Restore.step("Or, quicker, write only this record back, without Terraform. It asks first.");
    (!is_apex && !finding.ignore_changes_unknown && !changes_identity(finding))
        .then(|| step.with_command(Some(command)))
}

/// Deletion is suggested last, since an unwatched state may own the record.
pub fn unmanaged(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    let check = Check
        .step("Find out who made it. If a state that is not watched owns it, watch that one too.");
    let is = |wanted| {
        finding
            .record_type
            .as_ref()
            .is_some_and(|own| own.as_str() == wanted)
    };
    let records = finding.unmanaged_records();
    let values = records.iter().flat_map(|(_, fields)| fields.values());
    let values = values.flat_map(|value| {
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
    });
    let targets = values.filter_map(|value| value.as_str()?.parse().ok());
    let (delete, flags) = if is("NS") {
        (
            "It delegates a name, so deleting it takes down every record below that. Do so only if that zone is gone.",
            "--force --apply",
        )
    } else if is("CNAME")
        && finding
            .name
            .as_ref()
            .is_some_and(|name| looks_like_validation_record(name, targets))
    {
        (
            "It looks like a validation record, so a certificate in any account may need it to renew. Delete it only if none does.",
            "--force --apply",
        )
    } else {
        ("If nobody needs it, delete it.", "--apply")
    };
    let delete = match invocation.reconcile(&format!("--delete {}", finding.id)) {
        Some(command) => Delete
            .step(format!(
                "{delete} This changes nothing until you add {flags}."
            ))
            .with_command(Some(command)),
        None => Delete.step(delete),
    };
    vec![check, adopt_unmanaged(finding), delete]
}

fn adopt_unmanaged(finding: &Finding) -> Step {
    if finding.unlisted {
        // Importing is not enough, since the exclusive list deletes every record that it omits.
        let text = "To keep it, add this to the zone's exclusive list. The list deletes what it omits, so read the plan before you apply it.";
        return in_owning_state(finding, Adopt, text, |address| Action::Plan(address))
            .with_hcl(arguments::exclusive_list_block(finding));
    }
    let new = resource::imported(finding);
    let step = match (finding.record_owner.as_deref(), &new[..]) {
        (_, []) => return Adopt.step("To keep it, import it into the state that should own it."),
        (Some(owner), new) => {
            let state = &owner.state;
            let text = format!(
                "To keep it, add this to the root module of {state}, which manages the zone."
            );
            match new {
                [(address, _)] => {
                    Terraform::of_owner(owner).step(Adopt, text, Action::Apply(address))
                }
                _ => Adopt.step(text),
            }
        }
        (None, _) => {
            let text = "To keep it, add this to the root module of the state that should own it, and apply that.";
            Adopt.step(text)
        }
    };
    step.with_hcl(Some(
        Vec::from_iter(new.into_iter().map(|(_, hcl)| hcl)).join("\n"),
    ))
}

pub fn conflict(finding: &Finding) -> Vec<Step> {
    if finding.record_owner.is_some() {
        let text = "Add the record to the exclusive list, with the same values, before that is next applied.";
        return vec![in_owning_state(finding, Adopt, text, |address| {
            Action::Plan(address)
        })];
    }
    let agree = Restore.step("To keep every owner, give them all the same values, and apply each.");
    let choose = Adopt.step(
        "Or keep one. Make each of the others forget the record before you delete its block, or its next apply deletes the live record.",
    );
    let forget = finding.claims.iter().map(|claim| {
        let terraform = Terraform {
            state: &claim.state,
            directory: Some(&claim.working_directory),
        };
        terraform.step(
            Adopt,
            format!("This takes it out of {}.", claim.state),
            Action::Forget(&claim.address),
        )
    });
    [agree, choose].into_iter().chain(forget).collect()
}

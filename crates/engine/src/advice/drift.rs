//! Advice where a state and its cloud, or two states, disagree.

use zonedrift_model::{Address, Finding};

use super::Way::*;
use super::{Action, Invocation, Step, Terraform, in_owning_state, resource, shape};
use crate::reconcile::may_validate;

pub fn changed(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    if finding
        .fields
        .iter()
        .any(|diff| diff.field == "name_servers")
    {
        return vec![
            Restore.by("The zone was made again, on other servers. Give those to the registrar or the parent zone."),
            Adopt.by_running(finding, "Then refresh the state.", Action::Refresh),
        ];
    }
    let restore = if finding.record_type.is_none() {
        let text = "If the change is a mistake, put it back. Some changes replace the resource, so read the plan before you apply it.";
        Restore.by_running(finding, text, Action::Plan)
    } else if finding.ignore_changes_unknown {
        let text = "If the plan shows the change, and it is a mistake, apply the plan.";
        Restore.by_running(finding, text, Action::Plan)
    } else {
        Restore.by_running(
            finding,
            "If the change is a mistake, put it back.",
            Action::Apply,
        )
    };
    let address = finding.address.as_deref().unwrap_or_default();
    let text = if Address::parse(address).block() == address {
        "If it is meant, write it into the resource, and refresh the state."
    } else {
        "If it is meant, set these arguments for this instance, and refresh the state."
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
        .by_running(finding, format!("{text}{defaults}"), Action::Refresh)
        .writing(Some(shape::actual_values(finding)));
    [restore]
        .into_iter()
        .chain(quick_fix(finding, invocation))
        .chain([adopt])
        .collect()
}

pub fn missing(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    let restore = Restore.by_running(
        finding,
        "If it is still needed, create it again.",
        Action::Apply,
    );
    let text =
        "If it was deleted on purpose, remove it from the configuration, and refresh the state.";
    let adopt = Adopt.by_running(finding, text, Action::Refresh);
    [restore]
        .into_iter()
        .chain(quick_fix(finding, invocation))
        .chain([adopt])
        .collect()
}

/// `reconcile` writes only records, and never a zone's own NS and SOA.
fn quick_fix(finding: &Finding, invocation: &Invocation) -> Option<Step> {
    let is_apex = matches!(finding.record_type.as_ref()?.as_str(), "NS" | "SOA")
        && finding.name == finding.zone_name;
    let command = invocation.reconcile(&format!("--only {} --apply", finding.id))?;
    let step =
        Restore.by("Or, quicker, write only this record back, without Terraform. It asks first.");
    (!is_apex && !finding.ignore_changes_unknown).then(|| step.running(Some(command)))
}

/// Deletion comes last: a state that is not watched may own the record.
pub fn unmanaged(finding: &Finding, invocation: &Invocation) -> Vec<Step> {
    let check = Check
        .by("Find out who made it. If a state that is not watched owns it, watch that one too.");
    let is = |wanted| {
        finding
            .record_type
            .as_ref()
            .is_some_and(|own| own.as_str() == wanted)
    };
    let values = finding
        .fields
        .iter()
        .filter_map(|diff| diff.actual.as_array())
        .flatten();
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
            .is_some_and(|name| may_validate(name, targets))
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
            .by(format!(
                "{delete} This changes nothing until you add {flags}."
            ))
            .running(Some(command)),
        None => Delete.by(delete),
    };
    vec![check, keep(finding), delete]
}

fn keep(finding: &Finding) -> Step {
    if finding.unlisted {
        // An import would not save it: the list deletes whatever it lacks.
        let text = "To keep it, add this to the zone's exclusive list. The list deletes what it omits, so read the plan before you apply it.";
        return in_owning_state(finding, Adopt, text, |address| Action::Plan(address))
            .writing(shape::listed_set(finding));
    }
    let new = resource::imported(finding);
    let step = match finding.record_owner.as_deref().zip(new.as_ref()) {
        Some((owner, new)) => {
            let text = format!("To keep it, add this to the root module of {}, which manages the zone.", owner.state);
            Terraform::of_owner(owner).step(Adopt, text, Action::Apply(&new.address))
        }
        None => Adopt.by("To keep it, add this to the root module of the state that should own it, and apply that."),
    };
    step.writing(new.map(|new| new.hcl))
}

pub fn conflict(finding: &Finding) -> Vec<Step> {
    if finding.record_owner.is_some() {
        let text = "Add the record to the exclusive list, with the same values, before that is next applied.";
        return vec![in_owning_state(finding, Adopt, text, |address| {
            Action::Plan(address)
        })];
    }
    let agree = Restore.by("To keep every owner, give them all the same values, and apply each.");
    let choose = Adopt.by(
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

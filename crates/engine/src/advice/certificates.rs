//! Advice for certificates. Replacing one destroys the old one, so that is only ever planned.

use zonedrift_model::{Finding, Renewal, ValidationRecord};

use super::Way::*;
use super::command::dig;
use super::{Action, Step, Terraform, in_owning_state, resource};

pub fn validation(finding: &Finding) -> Vec<Step> {
    let give_up = Adopt
        .by("If the domain is no longer needed, take it off the certificate, which replaces that.");
    let see = Check.by("See what the public is told.");
    let Some(record) = &finding.validation_record else {
        let domain = finding.domain.as_ref().map(|domain| domain.as_str());
        let text = "Put the record that the message names into Terraform, and keep it there: every renewal needs it.";
        let restore = in_owning_state(finding, Restore, text, |address| Action::Plan(address));
        return vec![restore, give_up, see.running(dig("+short", domain))];
    };
    let restore = match record.declared_by {
        Some(_) => {
            let text =
                "See that the resource which declares the record has this value, and apply it.";
            in_owning_state(finding, Restore, text, |address| Action::Apply(address))
                .writing(Some(resource::validation_value(record)))
        }
        None => add_record(finding, record),
    };
    vec![
        restore,
        give_up,
        see.running(dig("+short -t CNAME", Some(record.name.as_str()))),
    ]
}

/// The certificate's state may have no access to the zone, so the zone's own state comes first.
fn add_record(finding: &Finding, record: &ValidationRecord) -> Step {
    let owner = finding.record_owner.as_deref();
    if owner.is_some_and(|owner| owner.address.is_some()) {
        let text = "Add the record that the message names to the zone's exclusive list, and keep it there: every renewal needs it.";
        return in_owning_state(finding, Restore, text, |address| Action::Plan(address));
    }
    let terraform = owner.map(Terraform::of_owner).or(Terraform::of(finding));
    let Some(terraform) = terraform else {
        return Restore
            .by("Add the record to Terraform, and keep it there: every renewal needs it.");
    };
    let new = resource::validation_record(record);
    let text = format!(
        "Add the record to the root module of {}, and keep it there: every renewal needs it.{}",
        terraform.state,
        terraform.sharing_note(),
    );
    terraform
        .step(Restore, text, Action::Apply(&new.address))
        .writing(Some(new.hcl))
}

pub fn caa(finding: &Finding) -> Vec<Step> {
    let text = "Change the CAA record as the message says. Keep its other values, which other certificates may need.";
    vec![
        in_owning_state(finding, Restore, text, |address| Action::Plan(address)),
        Adopt.by("If this authority is shut out on purpose, replace the certificate with one from an authority that the record allows."),
    ]
}

pub fn status(finding: &Finding) -> Vec<Step> {
    if finding.renewal == Some(Renewal::Manual) {
        return expiring(finding);
    }
    let replace = "If the cloud has given up, replace the certificate. A new one serves nothing until it is issued, so read the plan for whatever uses it.";
    vec![
        Restore.by(
            "Correct the cause that the message gives, or a new certificate fails in the same way.",
        ),
        Restore.by_running(finding, replace, Action::PlanReplacement),
    ]
}

pub fn expiring(finding: &Finding) -> Vec<Step> {
    match finding.renewal {
        Some(Renewal::Manual) => {
            let text = "Put a new certificate from its issuer into the configuration, and apply it.";
            vec![Restore.by_running(finding, text, Action::Plan)]
        }
        Some(Renewal::Ineligible) => vec![
            Restore.by("If it is needed, attach it to a service or export it, and the cloud renews it."),
            Delete.by_running(finding, "If nothing needs it, remove it from the configuration.", Action::Plan),
        ],
        Some(Renewal::Automatic) | None => vec![Restore.by(
            "See that each domain still validates and that its CAA records allow the issuer. The cloud then renews it.",
        )],
    }
}

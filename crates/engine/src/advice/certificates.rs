//! Advice for certificate findings. Replacing a certificate destroys the old one, so the suggested
//! commands only plan it.

use zonedrift_model::{Finding, Renewal, ValidationRecord};

use super::StepKind::*;
use super::command::dig;
use super::{Action, Step, Terraform, in_owning_state, resource};
use crate::checks::cert_validation::HIDDEN_FIELD;

pub fn validation(finding: &Finding) -> Vec<Step> {
    let remove_domain = Adopt
        .step("If the domain is no longer needed, take it off the certificate, which replaces the certificate.");
    let check = Check.step("Check what public DNS returns.");
    let Some(record) = &finding.validation_record else {
        let hidden = finding
            .fields
            .iter()
            .find(|diff| diff.field == HIDDEN_FIELD)
            .and_then(|diff| diff.expected.as_str());
        let domain = finding.domain.as_ref().map(|domain| domain.as_str());
        let text = if hidden.is_some() {
            "Change the setting that the message names, and keep it so: every renewal needs it."
        } else {
            "Put the record that the message names into Terraform, and keep it there: every renewal needs it."
        };
        let restore = in_owning_state(finding, Restore, text, |address| Action::Plan(address));
        return vec![
            restore,
            remove_domain,
            check.with_command(dig("+short", hidden.or(domain))),
        ];
    };
    let restore = match record.declared_by {
        Some(_) => {
            let text = "Make sure that the resource which declares the record has this value, and apply it.";
            in_owning_state(finding, Restore, text, |address| Action::Apply(address))
                .with_hcl(Some(resource::validation_value(record)))
        }
        None => add_record(finding, record),
    };
    vec![
        restore,
        remove_domain,
        check.with_command(dig("+short -t CNAME", Some(record.name.as_str()))),
    ]
}

/// Prefers the state that manages the zone, since the certificate's state may have no access to it.
fn add_record(finding: &Finding, record: &ValidationRecord) -> Step {
    let owner = finding.record_owner.as_deref();
    if owner.is_some_and(|owner| owner.address.is_some()) {
        let text = "Add the record that the message names to the zone's exclusive list, and keep it there: every renewal needs it.";
        return in_owning_state(finding, Restore, text, |address| Action::Plan(address));
    }
    let terraform = owner.map(Terraform::of_owner).or(Terraform::of(finding));
    let Some((terraform, new)) = terraform.zip(resource::validation_record(
        record,
        finding.provider_version,
    )) else {
        return Restore
            .step("Add the record to Terraform, and keep it there: every renewal needs it.");
    };

    let text = format!(
        "Add the record to the root module of {}, and keep it there: every renewal needs it.{}",
        terraform.state,
        terraform.sharing_note(),
    );
    terraform
        .step(Restore, text, Action::Apply(&new.address))
        .with_hcl(Some(new.hcl()))
}

pub fn caa(finding: &Finding) -> Vec<Step> {
    let has_ids = finding
        .zone
        .as_ref()
        .is_some_and(|zone| zone.provider().has_record_ids());
    let text = if has_ids {
        "Each CAA value is a record of its own here. Make the change that the message names, and keep the others, which other certificates may need."
    } else {
        "Change the CAA record as the message says. Keep its other values, which other certificates may need."
    };
    vec![
        in_owning_state(finding, Restore, text, |address| Action::Plan(address)),
        Adopt.step("If this authority is blocked on purpose, replace the certificate with one from an authority that the record allows."),
    ]
}

pub fn status(finding: &Finding) -> Vec<Step> {
    if finding.renewal == Some(Renewal::Manual) {
        return expiring(finding);
    }
    let replace = "If the cloud has given up, replace the certificate. A new one serves nothing until it is issued, so read the plan for whatever uses it.";
    vec![
        Restore.step(
            "Correct the cause that the message gives, or a new certificate fails in the same way.",
        ),
        Restore.terraform_step(finding, replace, Action::PlanReplacement),
    ]
}

pub fn expiring(finding: &Finding) -> Vec<Step> {
    match finding.renewal {
        Some(Renewal::Manual) if finding.state.is_none() => vec![Restore.step("Upload a new certificate from its issuer.")],
Some(Renewal::Manual) => {
            let text = "Put a new certificate from its issuer into the configuration, and apply it.";
            vec![Restore.terraform_step(finding, text, Action::Plan)]
        }
        Some(Renewal::Ineligible) => vec![
            Restore.step("If it is needed, attach it to a service or export it, and the cloud renews it."),
            if finding.state.is_some() { Delete.terraform_step(finding, "If nothing needs it, remove it from the configuration.", Action::Plan) } else { Delete.step("If nothing needs it, delete it.") },
        ],
        Some(Renewal::Automatic) | None => vec![Restore.step(
            "Check that each domain still validates and that its CAA records allow the issuer. The cloud then renews it.",
        )],
    }
}

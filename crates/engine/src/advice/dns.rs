//! Advice for `delegation` and `dangling` findings.

use zonedrift_model::Finding;

use super::StepKind::*;
use super::command::dig;
use super::{Action, Step, arguments, in_owning_state};

pub fn delegation(finding: &Finding) -> Vec<Step> {
    let name = finding.name.as_ref().map(|name| name.as_str());
    if finding.fields.iter().any(|diff| diff.field == "status") {
        return vec![
        Check.step("Check which servers the name is delegated to now.").with_command(dig("+trace -t NS", name)),
        Adopt.step("If the name has moved to other servers for good, remove this zone from the configuration."),
        Restore.step("If the move is a mistake, give the servers in the message to the registrar or the parent zone."),
    ];
    }
    let Some(servers) = finding
        .fields
        .iter()
        .find(|diff| diff.field == "name_servers")
    else {
        let remove = "If the zone is to stay unsigned, remove its DS record from the parent zone or the registrar.";
        return vec![
            Restore.step("Turn DNSSEC signing back on. If the zone's key has changed, give the parent the new DS record."),
            in_owning_state(finding, Delete, remove, |address| Action::Plan(address)),
            Check.step("See which DS record resolvers are given.").with_command(dig("+short -t DS", name)),
        ];
    };
    let mut delegate =
        "Give these servers to the NS record in the parent zone, or to the registrar.".to_owned();
    if servers.actual.is_null() {
        delegate += " First copy into the zone any records that the parent has below its name, since those stop answering.";
    }
    vec![
        in_owning_state(finding, Restore, &delegate, |address| Action::Plan(address))
            .with_hcl(arguments::expected_name_servers(finding)),
        Adopt.step("If the name has moved to other servers for good, remove this zone from the configuration."),
        Check.step("Check which servers the name is delegated to now.").with_command(dig("+trace -t NS", name)),
    ]
}

pub fn dangling(finding: &Finding) -> Vec<Step> {
    let name = finding.name.as_ref().map(|name| name.as_str());
    let delete = match finding.address {
        Some(_) => {
            "If it is gone for good, remove this record from the configuration before anybody can claim the target. Apply once the plan deletes only that."
        }
        None => "If it is gone for good, delete the record before anybody can claim the target.",
    };
    vec![
        Restore.step(
            "If the target should exist, bring it back, or point the record at the right one.",
        ),
        Delete.terraform_step(finding, delete, Action::Plan),
        Check
            .step("Check what the name resolves to now.")
            .with_command(dig("+noall +answer +comments", name)),
    ]
}

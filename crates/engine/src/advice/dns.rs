//! Advice where names do not resolve as they should.

use zonedrift_model::Finding;

use super::Way::*;
use super::command::dig;
use super::{Action, Step, in_owning_state, shape};

pub fn delegation(finding: &Finding) -> Vec<Step> {
    let name = finding.name.as_ref().map(|name| name.as_str());
    let Some(servers) = finding
        .fields
        .iter()
        .find(|diff| diff.field == "name_servers")
    else {
        let remove = "If the zone is to stay unsigned, remove its DS record from the parent zone or the registrar.";
        return vec![
            Restore.by("Turn DNSSEC signing back on. If the zone's key has changed, give the parent the new DS record."),
            in_owning_state(finding, Delete, remove, |address| Action::Plan(address)),
            Check.by("See which DS record resolvers are given.").running(dig("+short -t DS", name)),
        ];
    };
    let mut delegate =
        "Give these servers to the NS record in the parent zone, or to the registrar.".to_owned();
    if servers.actual.is_null() {
        delegate += " First copy into the zone any records that the parent has below its name, since those stop answering.";
    }
    vec![
        in_owning_state(finding, Restore, &delegate, |address| Action::Plan(address))
            .writing(shape::expected_values(finding)),
        Adopt.by("If the name has moved to other servers for good, remove this zone from the configuration."),
        Check.by("See where resolvers are sent today.").running(dig("+trace -t NS", name)),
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
        Restore
            .by("If the target should exist, bring it back, or point the record at the right one."),
        Delete.by_running(finding, delete, Action::Plan),
        Check
            .by("See what the name leads to today.")
            .running(dig("+noall +answer +comments", name)),
    ]
}

//! Advice where a state and its cloud, or two states, disagree.

use zonedrift_model::{Address, Finding};

use super::Way::*;
use super::{Step, resource, shape, terraform};

pub fn changed(finding: &Finding) -> Vec<Step> {
    let address = finding.address.as_deref();
    let is_shared = address.is_some_and(|address| Address::parse(address).block() != address);
    let text = match is_shared {
        true => {
            "If it is meant, make this instance's arguments come to these values, and refresh the state."
        }
        false => "If it is meant, write it into the resource, and refresh the state.",
    };
    let has_tags = finding.fields.iter().any(|diff| matches!(&*diff.field, "tags" | "labels"));
    let defaults = if has_tags { " Leave out what the provider adds by default." } else { "" };
    vec![
        Restore
            .by("If the change is a mistake, put it back.")
            .running(terraform("apply -target=", address)),
        Adopt
            .by(format!("{text}{defaults}"))
            .writing(Some(shape::actual_values(finding)))
            .running(refresh(finding)),
    ]
}

pub fn missing(finding: &Finding) -> Vec<Step> {
    let apply = terraform("apply -target=", finding.address.as_deref());
    vec![
        Restore.by("If it is still needed, create it again.").running(apply),
        Adopt
            .by("If it was deleted on purpose, remove it from the configuration, and refresh the state.")
            .running(refresh(finding)),
    ]
}

pub fn unmanaged(finding: &Finding) -> Vec<Step> {
    let keep = match finding.unlisted {
        // An import would not save it: the list deletes whatever it lacks.
        true => Adopt
            .by("To keep it, add this to the zone's exclusive list.")
            .writing(Some(shape::listed_set(finding))),
        false => Adopt
            .by("To keep it, add this to the root module.")
            .writing(resource::imported(finding)),
    };
    vec![
        Restore
            .by("If nobody needs it, delete it, naming the same states. If another state owns it, watch that one too.")
            .running(Some(format!("zonedrift reconcile --delete {} --apply", finding.id))),
        keep.running(Some("terraform apply".into())),
    ]
}

pub fn conflict(finding: &Finding) -> Vec<Step> {
    let agree = Restore.by("To keep every owner, give them all the same values, and apply each.");
    let choose = Adopt.by(
        "Or keep one. Make each of the others forget the record before you delete its block, or its next apply deletes the live record.",
    );
    let forget = finding.claims.iter().map(|claim| {
        Adopt
            .by(format!("To take it out of {}:", claim.state))
            .running(terraform("state rm ", Some(&claim.address)))
    });
    [agree, choose].into_iter().chain(forget).collect()
}

fn refresh(finding: &Finding) -> Option<String> {
    terraform("apply -refresh-only -target=", finding.address.as_deref())
}

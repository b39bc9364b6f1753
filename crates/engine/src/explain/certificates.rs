//! Warns about planned changes that would cause a certificate outage or break a later renewal.

use std::collections::{BTreeSet, HashMap, HashSet};

use zonedrift_model::plan::{PlannedResource, ResourceKind};
use zonedrift_model::{Address, DnsName, listed};

use super::classify::Classified;
use super::plan_index::PlanIndex;
use super::{Classification, Diagnostic, Remedy, code, exclusive};

/// Warns about certificates that are replaced only because of a cosmetic difference.
pub fn needless_replacements(classified: &[Classified<'_>]) -> Vec<Diagnostic> {
    let needless = classified.iter().filter(|(resource, change)| {
        resource.is(ResourceKind::Certificate)
            && change.disruptive
            && change.verdict == Classification::Cosmetic
    });
    let warn = |(resource, change): &Classified<'_>| {
        let consequence = match (
            resource.actions.first().map(String::as_str),
            resource.record_validation(),
        ) {
            (Some("delete"), _) => {
                "The old certificate is deleted first, so HTTPS is down until the new one is issued."
            }
            (_, Some(_)) => {
                "Whatever uses the certificate must be moved to the new one, which has to be issued first."
            }
            _ => {
                "The new certificate can take an hour to be issued, and HTTPS is down from the switch until then."
            }
        };
        Diagnostic {
            id: "certificate-replaced",
            plan: change.subject.plan,
            address: Some(change.subject.address.clone()),
            title: "A respelling replaces a certificate, which risks an outage",
            remedy: Remedy {
                text: format!(
                    "Do not apply this plan. {consequence} Spell the names as the cloud does, and the certificate stays."
                ),
                edit: change.remedy.edit.clone(),
            },
        }
    };
    needless.map(warn).collect()
}

/// Warns about removing or changing a validation record that a remaining certificate or
/// authorization needs for renewal.
pub fn lost_validations(plan_index: &PlanIndex<'_>) -> Vec<Diagnostic> {
    let resources = &plan_index.plan.resources;
    let mut needed: HashMap<(DnsName, DnsName), BTreeSet<&str>> = HashMap::new();
    for owner in resources
        .iter()
        .filter(|each| !each.does("delete") && !each.does("create"))
    {
        let records = owner
            .values
            .iter()
            .flat_map(|values| &values.dns_before.validation_records);
        for record in records {
            let key = (record.name.clone(), record.target.clone());
            needed.entry(key).or_default().insert(&owner.address);
        }
    }
    let created: HashSet<_> = resources
        .iter()
        .filter(|each| each.actions == ["create"])
        .filter_map(|record| plan_index.after(record))
        .collect();
    let new_zones = Vec::from_iter(resources.iter().filter(|each| {
        each.is(ResourceKind::Zone)
            && each.does("create")
            && each
                .values
                .as_ref()
                .is_some_and(|values| !values.dns_after.is_private)
    }));

    let warn = |record: &PlannedResource| {
        let (before, after) = (plan_index.before(record)?, plan_index.after(record));
        let was_private = plan_index.zone(&before).is_some_and(|zone| zone.private);
        if after.as_ref() == Some(&before) || was_private {
            return None;
        }
        let Some(owners) = needed.get(&before.name.clone().zip(before.target.clone())?) else {
            return moved_to_a_new_zone(plan_index, record, &new_zones);
        };
        let effect = match &after {
            None if created.contains(&before) => {
                "deletes the record and creates it under another address at the same time, which can leave none. \
                 A `moved` block changes the address alone"
            }
            None => "deletes the record, even if another resource declares it too",
            Some(after) if plan_index.zone(after).is_some_and(|zone| zone.private) => {
                "moves the record to a private zone, where the authority cannot see it"
            }
            Some(after) if after.zone != before.zone => {
                "moves the record to another zone, which works only if the name is delegated to that zone"
            }
            Some(_) => "changes the record",
        };
        let remedy = "Keep the record where it is, or let a `removed` block with `destroy = false` leave it there";
        Some(removal(
            plan_index,
            record,
            owners,
            &format!("{effect}. {remedy}"),
        ))
    };
    let unlisted = |list: &PlannedResource| {
        let deleted = exclusive::deleted_cnames(plan_index, list);
        let owners: BTreeSet<_> = deleted
            .iter()
            .filter_map(|record| needed.get(record))
            .flatten()
            .copied()
            .collect();
        let effect =
            "leaves the record out of an exclusive list, which deletes it. Add it to the list";
        (!owners.is_empty()).then(|| removal(plan_index, list, &owners, effect))
    };
    let changing = resources.iter().filter(|each| !each.actions.is_empty());
    let is_edited = |each: &PlannedResource| each.does("delete") || each.does("update");
    changing
        .filter_map(|each| {
            is_edited(each)
                .then(|| warn(each))
                .flatten()
                .or_else(|| unlisted(each))
        })
        .collect()
}

fn removal(
    plan_index: &PlanIndex<'_>,
    resource: &PlannedResource,
    owners: &BTreeSet<&str>,
    effect: &str,
) -> Diagnostic {
    let owners = listed(owners.iter().map(|owner| code(owner)));
    Diagnostic {
        id: "validation-record-removed",
plan: plan_index.number,
        address: Some(resource.address.clone()),
        title: "A validation record that a certificate still needs is taken away",
        remedy: format!(
            "{owners} cannot renew without it, and nothing will show that until renewal is due. The plan {effect}."
        )
        .into(),
    }
}

/// Warns about moving a validation record to a new zone. That zone is not delegated yet, so
/// validation would time out.
fn moved_to_a_new_zone(
    plan_index: &PlanIndex<'_>,
    record: &PlannedResource,
    new_zones: &[&PlannedResource],
) -> Option<Diagnostic> {
    let (validation, dialect) = record.record_validation().zip(record.dialect())?;
    let place = plan_index.before(record)?;
    let (name, target) = place.name.zip(place.target)?;
    // An unknown `zone_id` does not imply a new zone: a module may look it up by an unknown name.
    let block = plan_index.plan.block_of(record);
    let could_hold_it = |zone: &&PlannedResource| {
        block.is_some_and(|block| {
            block
                .references
                .contains(&Address::parse(&zone.address).block())
        }) || zone
            .values
            .as_ref()
            .and_then(|values| values.dns_after.zone_name.as_ref())
            .is_none_or(|zone| name.is_within(zone))
    };
    let provider = |resource: &PlannedResource| resource.supported.map(|each| each.provider);
    let mut at_its_provider = new_zones
        .iter()
        .filter(|zone| provider(zone) == provider(record));
    let moves = (validation.is_target)(&target)
        && record.is_unknown(dialect.records.zone_field)
        && at_its_provider.any(could_hold_it);
    moves.then(|| Diagnostic {
        id: "validation-record-moved",
        plan: plan_index.number,
        address: Some(record.address.clone()),
        title: "A validation record moves to a zone that does not exist yet",
        remedy: format!("{} sees the record only once the zone is delegated, and until then the apply waits and fails. \
                 Create and delegate the zone first, with `-target`, and move the record in a second apply.", validation.service).into(),
    })
}

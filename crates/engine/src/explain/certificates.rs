//! What a plan does to certificates: the harm that shows only at the next renewal, or as an outage.

use std::collections::{BTreeSet, HashMap, HashSet};

use zonedrift_model::plan::PlannedResource;
use zonedrift_model::{Address, DnsName, Escapes, RecordSet, listed};

use super::layout::{Layout, is_record, name_in};
use super::verdict::Judged;
use super::{Diagnostic, Remedy, Verdict, code, errors};

const ACM: &str = "aws_acm_certificate";

pub fn needless_replacements(judged: &[Judged<'_>]) -> Vec<Diagnostic> {
    let needless = judged.iter().filter(|(resource, change)| {
        resource.resource_type.ends_with("_certificate")
            && change.disruptive
            && change.verdict == Verdict::Cosmetic
    });
    let warn = |(resource, change): &Judged<'_>| {
        let harm = match (
            resource.actions.first().map(String::as_str),
            resource.resource_type.as_str(),
        ) {
            (Some("delete"), _) => {
                "The old certificate is deleted first, so HTTPS is down until the new one is issued."
            }
            (_, ACM) => {
                "Whatever uses the certificate must be moved to the new one, which has to be issued first."
            }
            _ => {
                "The new certificate can take an hour to be issued, and HTTPS is down from the switch until then."
            }
        };
        Diagnostic {
            id: "certificate-replaced",
            address: Some(change.address.clone()),
            title: "A respelling replaces a certificate, which risks an outage",
            remedy: Remedy {
                text: format!(
                    "Do not apply this plan. {harm} Spell the names as the cloud does, and the certificate stays."
                ),
                edit: change.remedy.edit.clone(),
            },
        }
    };
    needless.map(warn).collect()
}

/// Records that a certificate or an authorization which stays needs for every renewal.
pub fn lost_validations(layout: &Layout<'_>) -> Vec<Diagnostic> {
    let resources = &layout.plan.resources;
    let mut needed: HashMap<(DnsName, DnsName), BTreeSet<&str>> = HashMap::new();
    for owner in resources.iter().filter(|each| !each.does("delete") && !each.does("create")) {
        for (list, name, target) in [
            ("domain_validation_options", "resource_record_name", "resource_record_value"),
            ("dns_resource_record", "name", "data"),
        ] {
            for record in owner.before(list).as_array().into_iter().flatten() {
                let [name, target] =
                    [name, target].map(|member| name_in(&record[member], Escapes::Octal));
                if let Some(record) = name.zip(target) {
                    needed.entry(record).or_default().insert(&owner.address);
                }
            }
        }
    }
    let written_anew: HashSet<_> = (resources.iter().filter(|each| each.actions == ["create"]))
        .filter_map(|record| layout.after(record))
        .collect();

    let warn = |record: &PlannedResource| {
        let (before, after) = (layout.before(record)?, layout.after(record));
        let was_private = layout.zone(&before).is_some_and(|zone| zone.private);
        if after.as_ref() == Some(&before) || was_private {
            return None;
        }
        let Some(owners) = needed.get(&before.name.clone().zip(before.target.clone())?) else {
            return moved_to_a_new_zone(layout, record);
        };
        let fate = match &after {
            None if written_anew.contains(&before) => {
                "deletes the record and creates it under another address at the same time, which can leave none. \
                 A `moved` block changes the address alone"
            }
            None => "deletes the record, even if another resource declares it too",
            Some(after) if layout.zone(after).is_some_and(|zone| zone.private) => {
                "moves the record to a private zone, where the authority cannot see it"
            }
            Some(after) if after.zone != before.zone => {
                "moves the record to another zone, which works only if that is the one that the public is sent to"
            }
            Some(_) => "changes the record",
        };
        Some(removal(record, owners, fate))
    };
    let changing = resources.iter().filter(|each| each.does("delete") || each.does("update"));
    let unlisted = |list: &PlannedResource| {
        let owners = dropped_from_list(list).find_map(|record| needed.get(&record))?;
        Some(removal(list, owners, "takes the record out of an exclusive list, which deletes it"))
    };
    changing.filter_map(|each| warn(each).or_else(|| unlisted(each))).collect()
}

fn removal(resource: &PlannedResource, owners: &BTreeSet<&str>, fate: &str) -> Diagnostic {
    let owners = listed(owners.iter().map(|owner| code(owner)));
    Diagnostic {
        id: "validation-record-removed",
        address: Some(resource.address.clone()),
        title: "A validation record that a certificate still needs is taken away",
        remedy: format!(
            "{owners} cannot renew without it, and nothing will show that until renewal is due. The plan {fate}. \
             Keep the record where it is, or let a `removed` block with `destroy = false` leave it there."
        )
        .into(),
    }
}

/// The name and target of each CNAME that an exclusive list has, and will not have.
fn dropped_from_list(list: &PlannedResource) -> impl Iterator<Item = (DnsName, DnsName)> {
    let link = |set: &RecordSet| {
        let target = set.data.values.first().filter(|_| set.key.is("CNAME"))?;
        Some((set.key.name.clone(), target.parse().ok()?))
    };
    let sides = list.values.as_ref().and_then(|values| values.record_sets.as_ref());
    let links =
        |side: usize| sides.into_iter().flat_map(move |sides| sides[side].iter()).filter_map(link);
    let kept: HashSet<_> = links(1).collect();
    links(0).filter(move |link| !kept.contains(link))
}

/// Nothing delegates to a zone that does not exist yet, so the new certificate waits in vain.
fn moved_to_a_new_zone(layout: &Layout<'_>, record: &PlannedResource) -> Option<Diagnostic> {
    let target = layout.before(record)?.target?;
    let validates = target.as_str().ends_with(".acm-validations.aws");
    (validates && record.is_unknown("zone_id")).then(|| Diagnostic {
        id: "validation-record-moved",
        address: Some(record.address.clone()),
        title: "A validation record moves to a zone that does not exist yet",
        remedy: "ACM sees the record only once the zone is delegated, and until then the apply waits and fails. \
                 Create and delegate the zone first, with `-target`, and move the record in a second apply."
            .into(),
    })
}

/// The names of a new ACM certificate for which the plan has no record.
pub fn missing_validations(layout: &Layout<'_>) -> Vec<Diagnostic> {
    let plan = layout.plan;
    let is_new = |each: &&PlannedResource| {
        each.resource_type == ACM && each.does("create") && each.after("validation_method") == "DNS"
    };
    // A partial plan lacks records for another reason.
    let mut new = plan.resources.iter().filter(is_new).filter(|_| !plan.errored).peekable();
    if new.peek().is_none() {
        return Vec::new();
    }
    let records = Validators::new(layout);
    let warn = |certificate: &PlannedResource| {
        let alternatives =
            certificate.after("subject_alternative_names").as_array().into_iter().flatten();
        let names = alternatives.chain([certificate.after("domain_name")]);
        let mut bare: BTreeSet<_> = names
            .filter_map(|name| name_in(name, Escapes::Octal))
            .map(|name| name.without_wildcard())
            .collect();
        bare.retain(|name| !records.named.contains(name));
        let block = Address::parse(&certificate.address).block();
        let unnamed: usize =
            [Some(block.clone()), None].iter().filter_map(|key| records.unnamed.get(key)).sum();
        let names = match ["domain_name", "subject_alternative_names"]
            .iter()
            .any(|name| certificate.is_sensitive(name))
        {
            true => format!("{} of its names", bare.len()),
            false => listed(bare.iter().map(|name| code(name.as_str()))),
        };
        let records = if unnamed == 0 { "none".to_owned() } else { format!("only {unnamed}") };
        (bare.len() > unnamed).then(|| Diagnostic {
            id: "validation-record-missing",
            address: Some(certificate.address.clone()),
            title: "A new certificate has a name with no validation record",
            remedy: Remedy {
                text: format!(
                    "ACM needs a record for {names}, and the plan has {records}. Unless another state or DNS host \
                     has them, the certificate is never issued. Make one record for each name."
                ),
                edit: Some(errors::record_for_each_name(Some(&block))),
            },
        })
    };
    new.filter_map(warn).collect()
}

/// The records that will exist after the plan, and that may validate something.
#[derive(Default)]
struct Validators {
    /// The domains that one is known to be for.
    named: HashSet<DnsName>,
    /// How many could be for any domain of the certificate that they refer to, or of any at all.
    unnamed: HashMap<Option<String>, usize>,
}

impl Validators {
    fn new(layout: &Layout<'_>) -> Self {
        let mut validators = Self::default();
        for record in layout.plan.resources.iter().filter(|each| each.actions != ["delete"]) {
            let references =
                layout.plan.block_of(record).into_iter().flat_map(|block| &block.references);
            let certificates =
                Vec::from_iter(references.filter(|each| Address::parse(each).resource_type == ACM));
            let is_elsewhere = record.values.is_none() && record.resource_type.contains("record");
            let is_nameless = is_record(record)
                && record.is_unknown("name")
                && (record.is_unknown("type") || record.after("type") == "CNAME");
            if is_nameless || is_elsewhere && !certificates.is_empty() {
                match record
                    .key
                    .as_ref()
                    .filter(|key| key.contains('.'))
                    .and_then(|key| key.parse::<DnsName>().ok())
                {
                    Some(domain) => drop(validators.named.insert(domain.without_wildcard())),
                    None if certificates.is_empty() => {
                        *validators.unnamed.entry(None).or_default() += 1
                    }
                    None => certificates.into_iter().for_each(|each| {
                        *validators.unnamed.entry(Some(each.clone())).or_default() += 1
                    }),
                }
            } else if let Some(place) =
                layout.after(record).filter(|_| record.after("type") == "CNAME")
            {
                let is_private = layout.zone(&place).is_some_and(|zone| zone.private);
                let is_acms = place
                    .target
                    .as_ref()
                    .is_none_or(|target| target.as_str().ends_with(".acm-validations.aws"));
                let name = place
                    .name
                    .filter(|name| name.as_str().starts_with('_') && is_acms && !is_private);
                validators.named.extend(name.and_then(|name| name.parent()));
            }
        }
        validators
    }
}

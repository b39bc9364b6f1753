//! Works out a plan's effects with the decoders that read states.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use zonedrift_model::plan::{Plan, PlannedResource, ResourceKind, UNKNOWN, Values};
use zonedrift_model::plan_effects::{
    Action, NameServers, PlanEffects, Planned, Release, ResourceEffect,
};
use zonedrift_model::{Declared, digest};

use super::entry::Entry;
use super::values;
use crate::attributes::Attributes;
use crate::formats::show_json::marked;
use crate::json::Tree;
use crate::resources;

/// The arguments that identify a record within its zone.
const RECORD_KEY: [&str; 3] = ["name", "type", "set_identifier"];

/// `entries` are those from which `plan.resources` were read, in the same order.
pub fn read(plan: &Plan, entries: &[Entry], drift: &[Entry]) -> PlanEffects {
    let mut effects = PlanEffects {
        resources: Vec::new(),
        released: released(entries),
        is_partial: plan.errored || plan.unfinished,
    };
    let mut drift = BTreeMap::from_iter(drift.iter().map(|entry| (&entry.address, entry)));
    for (entry, resource) in entries.iter().zip(&plan.resources) {
        let resource_type = &entry.resource_type;
        let is_compared = resources::decoder(resource_type).is_some();
        let is_relevant =
            is_compared || resources::is_unwatched(resource_type) && !resource.actions.is_empty();
        let is_deposed = entry.deposed.is_some();
        if !is_relevant || entry.mode == "data" || is_deposed && !resource.does("delete") {
            continue;
        }
        let action = Action::parse(&entry.change.actions, is_deposed);
        let drifted = if is_deposed {
            None
        } else {
            drift.remove(&entry.address)
        };
        let effect = effect(plan, entry, resource, action.unwrap_or_default(), drifted);
        let needs_before = !matches!(effect.action, Action::Keep | Action::Create);
        effects.is_partial |=
            action.is_none() || is_compared && needs_before && effect.before.is_none();
        effects.resources.push(effect);
    }
    // What is left was deleted outside Terraform, and is not created again.
    let deleted = drift.into_values().filter_map(|entry| {
        Some(ResourceEffect {
            address: entry.address.clone(),
            previous_address: entry.previous_address.clone(),
            resource_type: entry.resource_type.clone(),
            saved: Some(decode(entry, &entry.change.before)?),
            before: decode(entry, &entry.change.after),
            sensitive: sensitive_attributes(entry),
            ..ResourceEffect::default()
        })
    });
    effects.resources.extend(deleted);
    effects
}

fn effect(
    plan: &Plan,
    entry: &Entry,
    resource: &PlannedResource,
    action: Action,
    drifted: Option<&Entry>,
) -> ResourceEffect {
    let values = resource.values.as_ref();
    let moved_from = entry
        .previous_address
        .as_ref()
        .or_else(|| drifted?.previous_address.as_ref());
    ResourceEffect {
        address: entry.address.clone(),
        previous_address: moved_from.cloned(),
        resource_type: entry.resource_type.clone(),
        action,
        is_imported: entry.is_imported,
        saved: drifted.and_then(|drifted| decode(entry, &drifted.change.before)),
        before: decode(entry, &entry.change.before),
        after: values
            .filter(|_| action.writes())
            .and_then(|values| planned(plan, entry, resource, values)),
        unknown: values
            .iter()
            .flat_map(|values| &values.unknown)
            .cloned()
            .collect(),
        sensitive: [entry]
            .into_iter()
            .chain(drifted)
            .flat_map(sensitive_attributes)
            .collect(),
    }
}

fn sensitive_attributes(entry: &Entry) -> Vec<String> {
    let is_unmarked = |mask: &Value| marked(mask).is_empty() && *mask != true;
    if entry.change.sensitive.iter().all(is_unmarked) {
        return Vec::new();
    }
    let values = values::read(&entry.resource_type, entry.change.clone(), None).unwrap_or_default();
    // A state marks only attributes that are set.
    let is_set = |name: &String| !values.before[name].is_null() || !values.after[name].is_null();
    values
        .sensitive
        .iter()
        .filter(|name| is_set(name))
        .cloned()
        .collect()
}

fn decode(entry: &Entry, attributes: &Value) -> Option<Declared> {
    let decode = resources::decoder(&entry.resource_type).filter(|_| attributes.is_object())?;
    decode(Attributes::new(Tree::from(attributes).root())).ok()
}

fn planned(
    plan: &Plan,
    entry: &Entry,
    resource: &PlannedResource,
    values: &Values,
) -> Option<Planned> {
    let (provider, resource_type) = resources::find(&entry.resource_type)?;
    let records = &provider.provider.dialect().records;
    let mut after = Some(entry.change.after.clone()).filter(Value::is_object)?;
    for (name, _) in resource_type.defaulted {
        after[name] = values.after[name].clone();
    }
    let is_wholly_unknown = |name: &&str| resource.is_unknown(name) && after[name].is_null();
    let key: &[&str] = if resource.is(ResourceKind::Record) {
        &RECORD_KEY
    } else {
        &[]
    };
    if resource_type
        .must_be_known
        .iter()
        .chain(key)
        .any(is_wholly_unknown)
    {
        return None;
    }

    if let Some((attribute, placeholder)) = resource_type.placeholder_id
        && after[attribute].is_null()
    {
        let token = digest(&[entry.address.as_bytes(), after.to_string().as_bytes()]);
        after[attribute] = placeholder(&token[..8]).into();
    }
    let mut references = Vec::new();
    if resource.is_unknown(records.zone_field) {
        after[records.zone_field] = UNKNOWN.into();
        references.extend(
            plan.block_of(resource)
                .into_iter()
                .flat_map(|block| block.references.clone()),
        );
    }
    let name_servers = match &values.dns_after.name_server_set {
        None => NameServers::New,
        set if *set == values.dns_before.name_server_set => NameServers::Same,
        Some(_) => NameServers::Unknown,
    };
    Some(Planned {
        declared: decode(entry, &after)?,
        overwrites: (resource_type.overwrites)(&after),
        references,
        name_servers,
        certificate: (resource_type.requested_certificate)(&after).map(Box::new),
    })
}

/// The endpoints that the plan destroys, and does not create again under the same name or address.
fn released(entries: &[Entry]) -> Vec<Release> {
    let endpoints = |entry: &Entry, action: &str, side: &Value| {
        let does_it = entry.change.actions.iter().any(|own| own == action);
        let decode = resources::endpoints_decoder(&entry.resource_type).filter(|_| does_it);
        decode.map_or(Vec::new(), |decode| decode(side))
    };
    let created = entries
        .iter()
        .flat_map(|entry| endpoints(entry, "create", &entry.change.after));
    let created: HashSet<_> = created.collect();
    let release = |entry: &Entry| {
        let mut endpoints = endpoints(entry, "delete", &entry.change.before);
        endpoints.retain(|endpoint| !created.contains(endpoint));
        (!endpoints.is_empty()).then(|| Release {
            address: entry.address.clone(),
            endpoints,
        })
    };
    entries.iter().filter_map(release).collect()
}

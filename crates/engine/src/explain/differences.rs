//! Each argument that a plan changes, and whether its meaning changes too.

use std::collections::BTreeSet;

use serde_json::Value;
use zonedrift_model::dialect::Dialect;
use zonedrift_model::plan::{PlannedResource, SupportedType, Values};
use zonedrift_model::rule::Term;
use zonedrift_model::{DnsName, Provider, Records};

use super::FieldChange;
use super::plan_index::PlanIndex;
use crate::compare::{Fields, compare_listing, parse};
use crate::redact::redact;
use crate::rules::unset::is_unset;
use crate::rules::{Rule, RuleSet};

/// A rule that only `explain` needs, since a scan identifies records by their full names.
pub const RELATIVE_NAME: &str = "relative-name";
/// A rule that only `explain` needs, since a scan identifies zones by their bare ids.
const ZONE_PATH: &str = "zone-path";

pub struct Difference {
    /// Sensitive values are already redacted.
    pub change: FieldChange,
    pub rules: Vec<&'static str>,
    /// The host names in the value, as the cloud has them.
    pub live_hosts: Vec<String>,
}

pub fn differences(
    plan_index: &PlanIndex<'_>,
    resource: &PlannedResource,
    rules: &RuleSet,
) -> Vec<Difference> {
    let mut found = Vec::new();
    let has_both_sides = |values: &&Values| values.before.is_object() && values.after.is_object();
    let Some((values, supported)) = resource
        .values
        .as_ref()
        .filter(has_both_sides)
        .zip(resource.supported)
    else {
        return found;
    };
    for field in &values.changing {
        let start = found.len();
        match &values.record_sets {
            Some(sides) if supported.provider.dialect().exclusive_list_field() == Some(field) => {
                found.extend(of_record_sets(supported.provider, sides, rules));
            }
            _ => found.extend(of_argument(plan_index, resource, values, field, rules)),
        }
        if values.sensitive.contains(field) {
            for Difference { change, .. } in &mut found[start..] {
                field.clone_into(&mut change.field);
                redact(&mut change.before);
                redact(&mut change.after);
            }
        }
    }
    found
}

fn of_argument(
    plan_index: &PlanIndex<'_>,
    resource: &PlannedResource,
    values: &Values,
    field: &str,
    rules: &RuleSet,
) -> Option<Difference> {
    let SupportedType {
        provider,
        name_field,
        ..
    } = resource.supported?;
    let dialect = provider.dialect();
    let record_type = values.dns_before.record_type.as_deref().unwrap_or_default();
    let name_fields = resource.record_validation().map(|each| each.name_fields);
    let side = |attributes: &Value| {
        let mut fields = Fields::new(provider, record_type);
        fields.set(field, &comparable(dialect, attributes, field));
        // Some rules need another argument.
        if let Some([primary, others]) = name_fields
            && field == others
        {
            fields.set(primary, &values.before[primary]);
        }
        for (_, other) in dialect
            .attributes
            .depends_on
            .iter()
            .filter(|(own, _)| *own == field)
        {
            fields.set(other, &values.after[other]);
        }
        fields
    };
    let (before, after) = (side(&values.before), side(&values.after));
    let is_unknown = values.unknown.contains(field);
    let is_zone = field == dialect.records.zone_field;
    if !is_unknown && !is_zone && before.get(field) == after.get(field) {
        return None;
    }
    let mut difference = compare_field(field, &before, &after, rules);
    let change = &mut difference.change;
    // An alias's TTL is stored as 0, which is not valid in a configuration.
    if field != "ttl" {
        (change.before, change.after) = (shown(&values.before[field]), shown(&values.after[field]));
    }
    let is_same_name = || {
        let (before, after) = plan_index
            .before(resource)
            .zip(plan_index.after(resource))?;
        let names = [before.name.as_ref()?, after.name.as_ref()?];
        let is_same = match plan_index.zone(&before) {
            Some(_) => names[0] == names[1],
            None => differ_by_shortest_zone(names, dialect),
        };
        Some(dialect.records.accepts_relative_names && before.zone == after.zone && is_same)
    };
    if let Some(after) = values.partly_known.get(field) {
        (change.after, change.unknown) = (shown(after), true);
        (change.cosmetic, difference.rules) = (false, Vec::new());
    } else if field == "name" && name_field != Some("name") {
        // This is a resource name rather than a host name, so it is case-sensitive.
        (change.cosmetic, difference.rules) = (false, Vec::new());
    } else if is_zone && change.cosmetic {
        difference.rules = vec![ZONE_PATH];
    } else if field == "name" && !change.cosmetic && is_same_name() == Some(true) {
        (change.cosmetic, difference.rules) = (true, vec![RELATIVE_NAME]);
    }
    Some(difference)
}

/// Whether the refreshed name is the planned one, followed by so little that it can only be the zone's name.
fn differ_by_shortest_zone([full, short]: [&DnsName; 2], dialect: &Dialect) -> bool {
    let is_shortest =
        |zone: &DnsName| Some(zone.self_and_ancestors().count()) == dialect.zones.fewest_labels;
    full.self_and_ancestors()
        .find(is_shortest)
        .is_some_and(|zone| !short.is_within(&zone) && short.under(&zone) == *full)
}

/// An exclusive list is compared record by record.
fn of_record_sets(
    provider: Provider,
    [before, after]: &[Records; 2],
    rules: &RuleSet,
) -> Vec<Difference> {
    let keys: BTreeSet<_> = before
        .iter()
        .chain(after.iter())
        .map(|set| &set.key)
        .collect();
    let mut found = Vec::new();
    for key in keys {
        let [before, after] = [before, after].map(|records| match records.get(key) {
            Some(set) => Fields::of_record(provider, key, &set.data),
            None => Fields::new(provider, ""),
        });
        let suffix = if after.names().next().is_none() {
            " (deleted)"
        } else {
            ""
        };
        for field in before.differing(&after) {
            let difference = found.push_mut(compare_field(field, &before, &after, rules));
            difference.change.field = format!("{key}{suffix}: {field}");
        }
    }
    found
}

fn compare_field(
    field: &str,
    before: &Fields<'_>,
    after: &Fields<'_>,
    rules: &RuleSet,
) -> Difference {
    // The providers ignore the order of these fields, so it never causes a planned change.
    let values_field = before
        .context(field)
        .provider
        .dialect()
        .records
        .values_field;
    let is_set = field == values_field || field == "subject_alternative_names";
    let is_listed = |rule: &Rule| !(is_set && rule.id == "value-order");
    let comparison = compare_listing(before, after, rules, is_listed);
    let cosmetic = comparison
        .differences
        .iter()
        .all(|diff| diff.field != field);
    let cosmetic_diffs = comparison
        .cosmetic_diffs
        .iter()
        .filter(|(_, diff)| diff.field == field);
    let mut rules = Vec::from_iter(cosmetic_diffs.map(|(rule, _)| *rule));
    if cosmetic && rules.is_empty() {
        rules.push(if is_set { "value-order" } else { "unset" });
    }
    let mut live_hosts = Vec::new();
    parse(field, before.get(field), &before.context(field)).visit(&mut |term| {
        if let Term::Host(host) = term {
            live_hosts.push(host.clone());
        }
    });
    let (before, after) = (before.get(field).clone(), after.get(field).clone());
    Difference {
        change: FieldChange {
            field: field.to_owned(),
            before,
            after,
            cosmetic,
            unknown: false,
        },
        rules,
        live_hosts,
    }
}

/// A block that appears once is shown without its list, as in a finding.
fn shown(value: &Value) -> Value {
    match value.as_array().map(Vec::as_slice) {
        Some([block @ Value::Object(_)]) => block.clone(),
        _ if is_unset(value) && !value.is_boolean() => Value::Null,
        _ => value.clone(),
    }
}

/// The argument as a scan would read it from a state.
fn comparable(dialect: &Dialect, attributes: &Value, field: &str) -> Value {
    let is_text = attributes["type"] == "TXT" || attributes["type"] == "SPF";
    let gets_quotes =
        is_text && dialect.records.adds_txt_quotes && field == dialect.records.values_field;
    match &attributes[field] {
        Value::Array(values) if gets_quotes => values
            .iter()
            .map(|value| format!("\"{}\"", value.as_str().unwrap_or_default()))
            .collect(),
        ttl if field == "ttl" && is_unset(&attributes["alias"]) => ttl.clone(),
        value => normalized(dialect, field, value),
    }
}

fn normalized(dialect: &Dialect, name: &str, value: &Value) -> Value {
    match value {
        _ if name == dialect.attributes.tags.field || name == "weight" => value.clone(),
        Value::Number(number) if number.as_f64() == Some(0.0) => Value::Null,
        Value::String(text) => (dialect.attributes.reference)(name, text).into(),
        Value::Array(items) => shown(
            &items
                .iter()
                .map(|item| normalized(dialect, name, item))
                .collect(),
        ),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, nested)| (name.clone(), normalized(dialect, name, nested)))
            .collect(),
        _ => value.clone(),
    }
}

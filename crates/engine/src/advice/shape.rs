//! A finding's fields as the arguments that a configuration would give, where the two differ.

use serde_json::{Value, json};
use zonedrift_model::{FieldDiff, Finding, Provider, hcl_string};

use crate::compare::values_field;
use crate::hcl;
use crate::rules::reserved_tags::is_reserved;
use crate::secrecy::CONCEALED;

pub fn actual_values(finding: &Finding) -> String {
    if let [diff] = &finding.fields[..]
        && diff.field == "resource_record_set"
        && diff.actual != CONCEALED
    {
        return within_exclusive_list(finding, diff);
    }
    // Of an uploaded certificate only the serial number is known, which is no value to write.
    let (uploaded, arguments): (Vec<_>, Vec<_>) = actual_arguments(finding)
        .into_iter()
        .partition(|(name, _)| matches!(*name, "certificate" | "certificate_body"));
    let note = |(name, _): &(&str, Value)| {
        format!("# set {name}, and its key, to the certificate that is live\n")
    };
    String::from_iter(uploaded.iter().map(note))
        + &hcl::edit(arguments.iter().map(|(name, value)| (*name, value)))
}

pub fn actual_arguments(finding: &Finding) -> Vec<(&str, Value)> {
    let fields = finding.fields.iter();
    fields
        .map(|diff| {
            (
                diff.field.as_str(),
                argument(finding, &diff.field, &diff.actual),
            )
        })
        .collect()
}

/// The name servers of a delegation, in the argument of the child's own provider.
pub fn expected_values(finding: &Finding) -> Option<String> {
    let servers = finding
        .fields
        .first()?
        .expected
        .as_array()?
        .iter()
        .filter_map(Value::as_str);
    let servers: Value = servers.map(|server| format!("{server}.")).collect();
    Some(hcl::edit([(values_field(finding.provider), &servers)]))
}

fn argument(finding: &Finding, field: &str, value: &Value) -> Value {
    match field {
        _ if value == CONCEALED || value.is_null() => value.clone(),
        "records" => without_outer_quotes(finding, value),
        "vpc" => blocks(value, "vpc_id"),
        "private_visibility_config" => json!({
            "networks": blocks(&value["networks"], "network_url"),
            "gke_clusters": blocks(&value["gke_clusters"], "gke_cluster_name"),
        }),
        "peering_config" => json!({"target_network": value}),
        "tags" | "labels" => {
            let own = value
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| !is_reserved(field, key));
            own.map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        }
        _ => value.clone(),
    }
}

fn blocks(list: &Value, member: &str) -> Value {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| json!({member: item}))
        .collect()
}

/// `aws_route53_record` adds the outer quotes of a text itself.
fn without_outer_quotes(finding: &Finding, records: &Value) -> Value {
    let is_text = finding
        .record_type
        .as_ref()
        .is_some_and(|own| matches!(own.as_str(), "TXT" | "SPF"));
    let bare = |value: &Value| {
        let inner = value
            .as_str()
            .and_then(|text| text.strip_prefix('"')?.strip_suffix('"'));
        inner
            .filter(|_| is_text)
            .map_or_else(|| value.clone(), Value::from)
    };
    records.as_array().into_iter().flatten().map(bare).collect()
}

/// An unmanaged record as a block of an exclusive list.
pub fn listed_set(finding: &Finding) -> String {
    let fields = finding
        .fields
        .iter()
        .map(|diff| (diff.field.clone(), diff.actual.clone()));
    let mut set = exclusive(&fields.collect());
    set["name"] = json!(
        finding
            .name
            .as_ref()
            .map(|name| name.spelled_for(Provider::Aws))
    );
    set["type"] = json!(finding.record_type);
    set["set_identifier"] = json!(finding.set_identifier);
    hcl::body(&[("resource_record_set", &set)])
}

fn within_exclusive_list(finding: &Finding, diff: &FieldDiff) -> String {
    let (expected, actual) = (exclusive(&diff.expected), exclusive(&diff.actual));
    let members = actual.as_object().into_iter().flatten();
    let changed = members.filter(|(name, value)| expected[name] != **value);
    let edit = hcl::edit(changed.map(|(name, value)| (name.as_str(), value)));
    format!(
        "# In the resource_record_set for {}:\n{edit}",
        hcl_string(&finding.title())
    )
}

/// A record's fields under the names of an exclusive list, which follows the API.
fn exclusive(set: &Value) -> Value {
    let (alias, place) = (&set["alias"], &set["geolocation_routing_policy"]);
    json!({
        "ttl": set["ttl"],
        "health_check_id": set["health_check_id"],
        "resource_records": blocks(&set["records"], "value"),
        "alias_target": {
            "dns_name": alias["name"],
            "hosted_zone_id": alias["zone_id"],
            "evaluate_target_health": alias["evaluate_target_health"],
        },
        "weight": set["weighted_routing_policy"]["weight"],
        "failover": set["failover_routing_policy"]["type"],
        "region": set["latency_routing_policy"]["region"],
        "multi_value_answer": set["multivalue_answer_routing_policy"],
        "cidr_routing_config": set["cidr_routing_policy"],
        "geoproximity_location": set["geoproximity_routing_policy"],
        "geolocation": {
            "continent_code": place["continent"],
            "country_code": place["country"],
            "subdivision_code": place["subdivision"],
        },
    })
}

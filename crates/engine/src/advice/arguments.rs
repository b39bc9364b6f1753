//! Converts a finding's fields to Terraform arguments, whose shape sometimes differs.

use serde_json::{Value, json};
use zonedrift_model::dialect::ExclusiveList;
use zonedrift_model::{Address, FieldDiff, Finding, Provider, hcl_string};

use crate::hcl;
use crate::hcl::resources::argument;
use crate::redact::REDACTED;

/// The HCL edit that makes the configuration match the live values.
pub fn actual_values(finding: &Finding) -> String {
    let dialect = finding.provider.dialect();
    if let [diff] = &finding.fields[..]
        && let Some(list) = &dialect.records.exclusive_list
        && diff.field == list.field
        && diff.actual != REDACTED
    {
        return within_exclusive_list(list, finding, diff);
    }
    // Only the serial number of an uploaded certificate is known, so write a comment instead.
    let body_field = dialect.certificates.as_ref().map(|each| each.body_field);
    let (uploaded, arguments): (Vec<_>, Vec<_>) = actual_arguments(finding)
        .into_iter()
        .partition(|(name, _)| Some(*name) == body_field);
    let note = |(name, _): &(&str, Value)| {
        format!("# set {name}, and its key, to the certificate that is live\n")
    };
    String::from_iter(uploaded.iter().map(note))
        + &hcl::edit(arguments.iter().map(|(name, value)| (*name, value)))
}

fn actual_arguments(finding: &Finding) -> Vec<(&str, Value)> {
    let fields = finding.fields.iter();
    fields
        .map(|diff| {
            (
                diff.field.as_str(),
                argument(
                    finding.provider,
                    finding.record_type.as_ref(),
                    &diff.field,
                    &diff.actual,
                    finding.provider_version,
                ),
            )
        })
        .collect()
}

/// The expected name servers of a delegation, as the argument of the parent's record. `None` if that takes
/// a resource for each server.
pub fn expected_name_servers(finding: &Finding) -> Option<String> {
    let servers = finding
        .fields
        .first()?
        .expected
        .as_array()?
        .iter()
        .filter_map(Value::as_str);
    let servers: Value = servers.map(|server| format!("{server}.")).collect();
    let owner = finding
        .record_owner
        .as_ref()
        .and_then(|owner| owner.address.as_ref());
    let provider = owner
        .and_then(|address| Provider::of_record_resource(Address::parse(address).resource_type))
        .unwrap_or(finding.provider);
    (!provider.has_record_ids())
        .then(|| hcl::edit([(provider.dialect().records.values_field, &servers)]))
}

/// An unmanaged record as a block of an exclusive list.
pub fn exclusive_list_block(finding: &Finding) -> Option<String> {
    let list = finding.provider.dialect().records.exclusive_list.as_ref()?;
    let fields = finding
        .fields
        .iter()
        .map(|diff| (diff.field.clone(), diff.actual.clone()));
    let mut set = (list.block)(&fields.collect());
    set["name"] = json!(
        finding
            .name
            .as_ref()
            .map(|name| name.spelled_for(finding.provider))
    );
    set["type"] = json!(finding.record_type);
    set["set_identifier"] = json!(finding.set_identifier);
    Some(hcl::body(&[(list.field, &set)]))
}

fn within_exclusive_list(list: &ExclusiveList, finding: &Finding, diff: &FieldDiff) -> String {
    let (expected, actual) = ((list.block)(&diff.expected), (list.block)(&diff.actual));
    let fields = actual.as_object().into_iter().flatten();
    let changed = fields.filter(|(name, value)| expected[name] != **value);
    let edit = hcl::edit(changed.map(|(name, value)| (name.as_str(), value)));
    format!(
        "# In the {} for {}:\n{edit}",
        list.field,
        hcl_string(&finding.title())
    )
}

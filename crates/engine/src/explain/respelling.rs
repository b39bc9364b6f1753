//! Suggests the edit that removes a cosmetic difference: writing the value as the cloud has it.

use zonedrift_model::listed;

use super::differences::{Difference, RELATIVE_NAME};
use super::{Remedy, code};
use crate::hcl;
use crate::redact::REDACTED;

pub fn remedy(differences: &[Difference]) -> Remedy {
    if differences.is_empty() {
        return "No value changes, only Terraform's own bookkeeping. One apply ends it.".into();
    }
    let mut hints = Vec::new();
    for hint in differences
        .iter()
        .flat_map(|each| each.rules.iter().filter_map(|rule| hint(rule, each)))
    {
        if !hints.contains(&hint) {
            hints.push(hint);
        }
    }
    let fields = listed(differences.iter().map(|each| code(&each.change.field)));
    let text = format!(
        "Only the spelling of {fields} differs. Spell it as the cloud does, and the difference ends."
    );
    Remedy {
        text: [text]
            .into_iter()
            .chain(hints)
            .collect::<Vec<_>>()
            .join(" "),
        edit: edit_to_live_values(differences.iter()),
    }
}

/// HCL that sets the arguments to their live values, where that is possible.
pub fn edit_to_live_values<'a>(
    differences: impl Iterator<Item = &'a Difference>,
) -> Option<String> {
    let changes = differences.map(|each| &each.change);
    // Skip the records of an exclusive list, which are not top-level arguments.
    let arguments = changes.filter(|change| !change.field.contains(' '));
    let edit = hcl::edit(arguments.map(|change| (change.field.as_str(), &change.before)));
    Some(edit).filter(|edit| !edit.is_empty())
}

/// A hint for fixing a value that comes from an expression, and so cannot simply be retyped.
fn hint(
    rule: &str,
    Difference {
        change, live_hosts, ..
    }: &Difference,
) -> Option<String> {
    let all = |test: fn(&String) -> bool| live_hosts.iter().all(test);
    Some(match rule {
        "trailing-dot" if all(|host| !host.ends_with('.')) => {
            r#"`trimsuffix(NAME, ".")` drops the final dot."#.into()
        }
        "trailing-dot" if all(|host| host.ends_with('.')) => {
            r#"`"${trimsuffix(NAME, ".")}."` adds the final dot."#.into()
        }
        "name-case" if all(|host| *host == host.to_ascii_lowercase()) => {
            "`lower(NAME)` gives the cloud's case.".into()
        }
        "name-case" => "Keep the cloud's capitals.".into(),
        "alias-zone-id" if change.before != REDACTED => {
            format!(
                "The zone id to use is `{}`.",
                change.before["zone_id"].as_str()?
            )
        }
        "alias-dualstack" if all(|host| host.starts_with("dualstack.")) => {
            r#"`"dualstack.${NAME}"` adds the prefix."#.into()
        }
        "alias-dualstack" => r#"`trimprefix(NAME, "dualstack.")` drops the prefix."#.into(),
        "value-order" if change.field == "managed" => {
            "Keep the domains in the order that the certificate has: it is a list, so order counts."
                .into()
        }
        "value-order" => "Keep the items in the cloud's order.".into(),
        "proxied-ttl" | "traffic-manager-ttl" => {
            "The cloud sets this TTL, whatever is configured.".into()
        }
        "txt-chunks" => "Cut the text where the cloud's copy is cut.".into(),
        RELATIVE_NAME => {
            "Both names stand for one record, but the provider compares them as written.".into()
        }
        _ => return None,
    })
}

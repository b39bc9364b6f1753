//! Formatting of findings that reports, alerts and the dashboard share.

pub mod rows;

use std::collections::{HashMap, HashSet};

use zonedrift_model::{Discovered, Finding, counted, with_zone_name};

/// Where a finding comes from: `ADDRESS in STATE`, or else its zone.
pub fn origin(finding: &Finding) -> String {
    match (&finding.address, &finding.state, &finding.zone) {
        (Some(address), Some(state), _) => format!("{address} in {state}"),
        _ if let Some(Discovered { id, account, .. }) = finding.discovered.as_deref() => {
            format!("{id} in account {account}")
        }
        (.., Some(zone)) => format!("zone {}", with_zone_name(zone, finding.zone_name.as_ref())),
        (.., None) => String::new(),
    }
}

/// Each item with the items that it causes, in their given order. An item whose cause is not among
/// `items` stands alone.
pub fn group_by_cause<'a, T>(
    items: impl IntoIterator<Item = &'a T>,
    finding: impl Fn(&T) -> &Finding,
) -> Vec<(&'a T, Vec<&'a T>)> {
    let items = Vec::from_iter(items);
    let findings = items.iter().map(|item| finding(item));
    let possible_causes: HashSet<_> = findings
        .filter(|each| each.caused_by.is_none())
        .map(|each| &each.id)
        .collect();
    let mut effects: HashMap<_, Vec<_>> = HashMap::new();
    let mut leaders = Vec::new();
    for item in items {
        match &finding(item).caused_by {
            Some(cause) if possible_causes.contains(cause) => {
                effects.entry(cause).or_default().push(item);
            }
            _ => leaders.push(item),
        }
    }
    let with_effects = |item| (item, effects.remove(&finding(item).id).unwrap_or_default());
    leaders.into_iter().map(with_effects).collect()
}

/// Introduces the findings that are folded under their cause.
pub fn effects_heading(count: usize) -> String {
    let findings = counted(count, "more finding");
    if count == 1 {
        format!("{findings} has this cause")
    } else {
        format!("{findings} have this cause")
    }
}

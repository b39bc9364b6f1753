//! Formatting of findings that reports, alerts and the dashboard share.

pub mod rows;

use zonedrift_model::Finding;

/// Where a finding comes from: `ADDRESS in STATE`, or else its zone.
pub fn origin(finding: &Finding) -> String {
    match (&finding.address, &finding.state, &finding.zone) {
        (Some(address), Some(state), _) => format!("{address} in {state}"),
        (.., Some(zone)) => format!("zone {zone}"),
        (.., None) => String::new(),
    }
}

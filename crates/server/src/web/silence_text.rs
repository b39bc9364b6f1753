//! Says in words what a silence covers.

use zonedrift_model::{AnyOf, Matcher, with_zone_name};

/// Such as `findings in the zone example.com (Z123), of the type MX`. `name_of` gives the title of a
/// finding or the name of a zone, by id.
pub fn covered_by(matcher: &Matcher, name_of: impl Fn(&str) -> Option<String>) -> String {
    fn any<T: ToString>(words: &str, values: &AnyOf<T>) -> Option<String> {
        let values = Vec::from_iter(values.0.iter().map(ToString::to_string));
        (!values.is_empty()).then(|| format!("{words}{}", values.join(" or ")))
    }
    let named = |ids: &AnyOf<String>| {
        AnyOf(Vec::from_iter(
            ids.0.iter().map(|id| with_zone_name(id, name_of(id))),
        ))
    };
    let Matcher {
        id,
        address,
        name,
        any_type,
        kind,
        severity,
        zone,
        state,
        labels,
    } = matcher;
    let conditions = [
        any("in the zone ", &named(zone)),
        any("of the state ", state),
        any("about ", name),
        any("at the address ", address),
        any("of the type ", any_type),
        any("of the kind ", kind),
        any("of the severity ", severity),
    ];
    let labels = labels
        .iter()
        .map(|(key, values)| any(&format!("with {key}="), values));
    let conditions = Vec::from_iter(conditions.into_iter().chain(labels).flatten()).join(", ");
    match any("the finding ", &named(id)) {
        Some(finding) if conditions.is_empty() => format!("{finding} and any that it causes"),
        Some(finding) => format!("{finding} and any that it causes, {conditions}"),
        None => format!("every finding {conditions}"),
    }
}

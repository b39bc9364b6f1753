//! Checks that the rules comparing record data are symmetric, using a plan that changes one value
//! into another.

use serde_json::json;
use zonedrift_engine::explain::{Classification, explain};
use zonedrift_engine::rules::RuleSet;
use zonedrift_terraform::read_plans;

/// The text is a record type and two values, each on a line.
pub fn check(text: &str) {
    let [record_type, first, second] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else {
        return;
    };
    for resource in [
        ("aws_route53_record", "records"),
        ("google_dns_record_set", "rrdatas"),
    ] {
        let is_respelling = |before, after| is_respelling(resource, record_type, before, after);
        assert_eq!(
            is_respelling(first, second),
            is_respelling(second, first),
            "the order matters"
        );
    }
}

fn is_respelling(
    (resource_type, field): (&str, &str),
    record_type: &str,
    before: &str,
    after: &str,
) -> bool {
    let side = |value| {
        json!({
            "zone_id": "Z", "project": "p", "managed_zone": "z", "name": "a.example.com.",
            "type": record_type, "ttl": 60, field: [value],
        })
    };
    let change = json!({"actions": ["update"], "before": side(before), "after": side(after)});
    let resource =
        json!({"address": "a.b", "mode": "managed", "type": resource_type, "change": change});
    let plan =
        json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [resource]});
    let plans = read_plans(plan.to_string().as_bytes()).expect("a plan");
    explain(&plans, &RuleSet::default()).changes[0].verdict == Classification::Cosmetic
}

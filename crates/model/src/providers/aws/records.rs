//! Route 53's record sets.

use serde_json::{Value, json};

use crate::dialect::{ExclusiveList, RecordDialect, as_blocks};
use crate::{RecordData, RecordSet, Routing};

pub const DIALECT: RecordDialect = RecordDialect {
    is_resource_type: |name| name == "aws_route53_record",
    has_ids: false,
    attributes: None,
    zone_field: "zone_id",
    values_field: "records",
    answer_fields: &["records", "alias", "resource_record_set"],
    audited_fields: &[
        "records",
        "ttl",
        "alias",
        "health_check_id",
        "weighted_routing_policy",
    ],
    accepts_relative_names: true,
    adds_txt_quotes: true,
    overwrite_flag: Some("allow_overwrite"),
    exclusive_list: Some(ExclusiveList {
        resource_type: "aws_route53_records_exclusive",
        field: "resource_record_set",
        block: exclusive_block,
    }),
    conflicts_with_cname: |_| true,
    may_belong_to_service: may_belong_to_cloud_map,
    sibling_conflict,
};

/// Cloud Map creates its own zones, in which every record has weighted or multivalue routing.
fn may_belong_to_cloud_map(set: &RecordSet) -> bool {
    matches!(
        set.data.routing.as_deref(),
        Some(Routing::Weighted { .. } | Routing::Multivalue(_))
    )
}

fn sibling_conflict(existing: &RecordData, written: &RecordData) -> Option<&'static str> {
    let is_same = existing.routing == written.routing;
    // An alias has no TTL.
    let ttls_differ = existing.ttl.zip(written.ttl).is_some_and(|(a, b)| a != b);
    match written.routing.as_deref()? {
        Routing::Weighted { .. } if ttls_differ => Some("another TTL"),
        Routing::Latency { .. } if is_same => Some("the same region"),
        Routing::Geolocation { .. } | Routing::Cidr { .. } if is_same => Some("the same location"),
        Routing::Failover { .. } if is_same => Some("the same failover role"),
        _ => None,
    }
}

/// An exclusive list uses the API's field names rather than those of `aws_route53_record`.
fn exclusive_block(set: &Value) -> Value {
    let alias = &set["alias"];
    let geolocation = &set["geolocation_routing_policy"];
    json!({
        "ttl": set["ttl"],
        "health_check_id": set["health_check_id"],
        "resource_records": as_blocks(&set["records"], "value"),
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
            "continent_code": geolocation["continent"],
            "country_code": geolocation["country"],
            "subdivision_code": geolocation["subdivision"],
        },
    })
}

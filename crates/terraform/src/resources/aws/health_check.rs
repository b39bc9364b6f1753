//! `aws_route53_health_check`.

use zonedrift_model::plan::ResourceKind;
use zonedrift_model::providers::aws::{HealthCheck, HealthCheckId};
use zonedrift_model::{Declared, DeclaredObject, ObjectId, Settings};

use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::ResourceType;

pub const HEALTH_CHECK: ResourceType = ResourceType {
    decode: Some(health_check),
    ..ResourceType::new("aws_route53_health_check", ResourceKind::Other)
};

fn health_check(attributes: Attributes<'_>) -> Result<Declared> {
    let integer = |name| Ok(attributes.integer(name)?.unwrap_or(0));
    let check = HealthCheck {
        // The provider accepts any case and sends upper case.
        check_type: attributes.text("type")?.to_ascii_uppercase(),
        fqdn: attributes.text("fqdn")?,
        ip_address: attributes.text("ip_address")?,
        port: integer("port")?,
        resource_path: attributes.text("resource_path")?,
        search_string: attributes.text("search_string")?,
        request_interval: integer("request_interval")?,
        failure_threshold: integer("failure_threshold")?,
        measure_latency: attributes.flag("measure_latency")?,
        invert_healthcheck: attributes.flag("invert_healthcheck")?,
        disabled: attributes.flag("disabled")?,
        enable_sni: attributes.flag("enable_sni")?,
        regions: attributes.texts("regions")?,
        child_healthchecks: attributes.texts("child_healthchecks")?,
        child_health_threshold: integer("child_health_threshold")?,
        cloudwatch_alarm_name: attributes.text("cloudwatch_alarm_name")?,
        cloudwatch_alarm_region: attributes.text("cloudwatch_alarm_region")?,
        insufficient_data_health_status: attributes.text("insufficient_data_health_status")?,
        routing_control_arn: attributes.text("routing_control_arn")?,
    };
    let id = ObjectId::HealthCheck(HealthCheckId(attributes.required("id")?));
    Ok(Declared::from(DeclaredObject {
        tags: Some(attributes.tags("tags_all", "tags")?),
        ..DeclaredObject::new(id, Settings::HealthCheck(check))
    }))
}

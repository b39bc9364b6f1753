//! Converts a Route 53 health check into the model's type.

use aws_sdk_route53::types::HealthCheckConfig;
use zonedrift_model::providers::aws::HealthCheck;

use super::text;

pub fn convert(config: &HealthCheckConfig) -> HealthCheck {
    let integer = |value: Option<i32>| value.unwrap_or(0).into();
    let alarm = config.alarm_identifier();
    HealthCheck {
        check_type: config.r#type().as_str().to_owned(),
        fqdn: text(config.fully_qualified_domain_name()),
        ip_address: text(config.ip_address()),
        port: integer(config.port()),
        resource_path: text(config.resource_path()),
        search_string: text(config.search_string()),
        request_interval: integer(config.request_interval()),
        failure_threshold: integer(config.failure_threshold()),
        measure_latency: config.measure_latency().unwrap_or(false),
        invert_healthcheck: config.inverted().unwrap_or(false),
        disabled: config.disabled().unwrap_or(false),
        enable_sni: config.enable_sni().unwrap_or(false),
        regions: config
            .regions()
            .iter()
            .map(|region| region.as_str().to_owned())
            .collect(),
        child_healthchecks: config.child_health_checks().to_vec(),
        child_health_threshold: integer(config.health_threshold()),
        cloudwatch_alarm_name: text(alarm.map(|alarm| alarm.name())),
        cloudwatch_alarm_region: text(alarm.map(|alarm| alarm.region().as_str())),
        insufficient_data_health_status: text(
            config
                .insufficient_data_health_status()
                .map(|status| status.as_str()),
        ),
        routing_control_arn: text(config.routing_control_arn()),
    }
}

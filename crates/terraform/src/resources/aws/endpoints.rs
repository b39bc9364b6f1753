//! The resources that a record can point at, and whose name or address is lost with them.

use serde_json::Value;
use zonedrift_model::plan_effects::Endpoint;
use zonedrift_model::providers::aws::endpoints::{bucket, website};

use crate::resources::resource_type::{EndpointsDecoder, endpoints_in};

pub const TYPES: &[(&str, EndpointsDecoder)] = &[
    ("aws_alb", dns_name),
    ("aws_api_gateway_domain_name", |each| {
        endpoints_in(each, &["cloudfront_domain_name", "regional_domain_name"])
    }),
    ("aws_apigatewayv2_domain_name", |each| {
        endpoints_in(each, &["domain_name_configuration.target_domain_name"])
    }),
    ("aws_cloudfront_distribution", |each| {
        endpoints_in(each, &["domain_name"])
    }),
    ("aws_eip", |each| {
        endpoints_in(each, &["public_ip", "public_dns"])
    }),
    ("aws_elastic_beanstalk_environment", |each| {
        endpoints_in(each, &["cname"])
    }),
    ("aws_elb", dns_name),
    ("aws_globalaccelerator_accelerator", |each| {
        endpoints_in(
            each,
            &["dns_name", "dual_stack_dns_name", "ip_sets.ip_addresses"],
        )
    }),
    ("aws_lb", dns_name),
    ("aws_lightsail_static_ip", |each| {
        endpoints_in(each, &["ip_address"])
    }),
    ("aws_s3_bucket", |each| {
        Vec::from_iter(each["bucket"].as_str().map(bucket))
    }),
    ("aws_s3_bucket_website_configuration", |each| {
        Vec::from_iter(each["bucket"].as_str().map(website))
    }),
    ("aws_vpc_endpoint", |each| {
        endpoints_in(&each["dns_entry"][0], &["dns_name"])
    }),
];

fn dns_name(attributes: &Value) -> Vec<Endpoint> {
    endpoints_in(attributes, &["dns_name"])
}

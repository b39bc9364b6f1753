//! The resources of the AWS provider.

mod account;
mod amplify;
mod certificate;
mod endpoints;
mod exclusive_list;
mod health_check;
mod ignore_tags;
mod record;
mod zone;

use zonedrift_model::Provider;

use super::resource_type::ProviderResources;

pub static RESOURCES: ProviderResources = ProviderResources {
    provider: Provider::Aws,
    prefix: "aws_",
    types: &[
        record::RECORD,
        exclusive_list::EXCLUSIVE_LIST,
        zone::ZONE,
        zone::ASSOCIATION,
        health_check::HEALTH_CHECK,
        certificate::CERTIFICATE,
        certificate::VALIDATION,
    ],
    computed: &["arn", "id", "tags_all"],
    record_writers: &[("aws_amplify_domain_association", amplify::records)],
    generic_types: &[],
    unwatched: &[
        "aws_acmpca_certificate",
        "aws_iam_server_certificate",
        "aws_lightsail_certificate",
        "aws_lightsail_domain",
        "aws_lightsail_domain_entry",
        "aws_lightsail_lb_certificate",
        "aws_route53_hosted_zone_dnssec",
        "aws_route53_key_signing_key",
        "aws_route53_traffic_policy_instance",
    ],
    endpoints: endpoints::TYPES,
    hosts: &[
        ("aws_alb", "dns_name"),
        ("aws_cloudfront_distribution", "domain_name"),
        ("aws_elb", "dns_name"),
        ("aws_lb", "dns_name"),
    ],
    account_hints: Some(account::HINTS),
    ignored_tags: ignore_tags::read,
};

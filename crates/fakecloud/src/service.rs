//! Telling apart the services that share the one port.

use axum::http::Method;

use crate::aws::{accounts, acm, cloudtrail, route53, s3, sts};
use crate::request::Request;
use crate::{Estate, google, slack};

/// A service of the fake cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    Route53,
    Sts,
    S3,
    Acm,
    CloudTrail,
    Organizations,
    Ec2,
    LoadBalancing,
    CloudFront,
    Sqs,
    PubSub,
    CloudDns,
    Compute,
    CertificateManager,
    Logging,
    Cloudflare,
    Azure,
    EntraId,
    Slack,
    SlackBot,
    Webhook,
    Alertmanager,
    PagerDuty,
}

impl Service {
    /// AWS services go by the signature, because an S3 path can look like any other.
    pub(crate) fn addressed_by(request: &Request) -> Option<Self> {
        let signed_for = request.signing_scope().map(|scope| scope.service);
        match (signed_for, request.segments().as_slice()) {
            (Some("route53"), _) => Some(Self::Route53),
            (Some("sts"), _) => Some(Self::Sts),
            (Some("s3"), _) => Some(Self::S3),
            (Some("acm"), _) => Some(Self::Acm),
            (Some("cloudtrail"), _) => Some(Self::CloudTrail),
            (Some("organizations"), _) => Some(Self::Organizations),
            (Some("ec2"), _) => Some(Self::Ec2),
            (Some("elasticloadbalancing"), _) => Some(Self::LoadBalancing),
            (Some("cloudfront"), _) => Some(Self::CloudFront),
            (Some("sqs"), _) => Some(Self::Sqs),
            (None, ["v1", "projects", _, "subscriptions", _]) => Some(Self::PubSub),
            (None, ["v2", "entries:list"]) => Some(Self::Logging),
            (None, ["dns", "v1", ..]) => Some(Self::CloudDns),
            (None, ["compute", "v1", ..]) => Some(Self::Compute),
            (None, ["v1", ..]) => Some(Self::CertificateManager),
            (None, ["client", "v4", ..]) => Some(Self::Cloudflare),
            (None, ["subscriptions", ..]) => Some(Self::Azure),
            (None, [_, "oauth2", "v2.0", "token"]) => Some(Self::EntraId),
            (None, ["services", ..]) => Some(Self::Slack),
            (None, [slack::web_api::PATH, _]) => Some(Self::SlackBot),
            (None, ["v2", "enqueue"]) => Some(Self::PagerDuty),
            (None, ["hooks", ..]) => Some(Self::Webhook),
            (None, ["api", "v2", "alerts"]) => Some(Self::Alertmanager),
            _ => None,
        }
    }

    /// The AWS account or Google project whose quota the request draws on.
    pub(crate) fn account<'a>(self, estate: &'a Estate, request: &'a Request) -> Option<&'a str> {
        match self {
            Self::Route53
            | Self::Sts
            | Self::S3
            | Self::Acm
            | Self::CloudTrail
            | Self::Organizations
            | Self::Ec2
            | Self::LoadBalancing
            | Self::Sqs
            | Self::CloudFront => Some(accounts::caller(estate, request)),
            Self::CloudDns | Self::Compute | Self::PubSub | Self::CertificateManager => {
                google::project(request)
            }
            Self::Cloudflare
            | Self::Azure
            | Self::EntraId
            | Self::Logging
            | Self::Slack
            | Self::SlackBot
            | Self::PagerDuty
            | Self::Webhook
            | Self::Alertmanager => None,
        }
    }

    /// The name of the AWS operation, or else the HTTP method.
    pub(crate) fn action(self, request: &Request) -> String {
        let operation = match self {
            Self::Route53 => route53::action(request).map(str::to_owned),
            Self::S3 => s3::action(request).map(str::to_owned),
            Self::Acm => acm::action(request).map(str::to_owned),
            Self::CloudTrail => cloudtrail::action(request).map(str::to_owned),
            Self::Sts => sts::action(request),
            _ => None,
        };
        operation.unwrap_or_else(|| request.method.to_string())
    }

    /// Whether the real service would change no cloud resource for this request.
    pub(crate) fn only_reads(self, request: &Request) -> bool {
        let is_get = request.method == Method::GET;
        match self {
            Self::S3 => s3::is_read(request),
            // Tags are listed in bulk with a POST; one that also names an id changes them.
            Self::Route53 => is_get || matches!(request.segments()[..], [_, "tags", _]),
            Self::Ec2 | Self::LoadBalancing => request
                .form()
                .get("Action")
                .is_some_and(|action| action.starts_with("Describe")),
            Self::Acm | Self::Organizations => {
                let target = request.header("x-amz-target").unwrap_or_default();
                [".Describe", ".Get", ".List"]
                    .iter()
                    .any(|verb| target.contains(verb))
            }
            Self::CloudDns
            | Self::Compute
            | Self::CertificateManager
            | Self::CloudFront
            | Self::Cloudflare
            | Self::Azure => is_get,
            Self::CloudTrail => cloudtrail::action(request) == Some("LookupEvents"),
            Self::EntraId
            | Self::Sts
            | Self::Logging
            | Self::Sqs
            | Self::PubSub
            | Self::Slack
            | Self::SlackBot
            | Self::PagerDuty
            | Self::Webhook
            | Self::Alertmanager => true,
        }
    }
}

//! Telling apart the services that share the one port.

use crate::request::Request;

/// A service of the fake cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    Route53,
    Sts,
    S3,
    Acm,
    CloudDns,
    Compute,
    CertificateManager,
    Slack,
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
            (None, ["dns", "v1", ..]) => Some(Self::CloudDns),
            (None, ["compute", "v1", ..]) => Some(Self::Compute),
            (None, ["v1", ..]) => Some(Self::CertificateManager),
            (None, ["services", ..]) => Some(Self::Slack),
            _ => None,
        }
    }
}

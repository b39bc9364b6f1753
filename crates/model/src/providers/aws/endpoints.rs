//! What AWS's host names lead to.

use crate::DnsName;
use crate::plan_effects::Endpoint;

pub fn bucket(name: &str) -> Endpoint {
    Endpoint::Bucket("s3".into(), name.into())
}

/// A bucket's website can be turned off while the bucket stays.
pub fn website(name: &str) -> Endpoint {
    Endpoint::Bucket("s3-website".into(), name.into())
}

pub(super) fn behind(record: &DnsName, host: &DnsName) -> Vec<Endpoint> {
    if !host.is_below("amazonaws.com") && !host.is_below("amazonaws.com.cn") {
        return Vec::new();
    }
    let labels = Vec::from_iter(host.as_str().split('.'));
    let is_s3 = |label: &&str| *label == "s3" || label.starts_with("s3-");
    let Some(service) = labels
        .iter()
        .rposition(is_s3)
        .filter(|_| !labels.contains(&"elb"))
    else {
        let plain = host.as_str().strip_prefix("dualstack.");
        return Vec::from_iter(plain.and_then(|name| name.parse().ok()).map(Endpoint::Host));
    };
    // S3 picks the bucket by the `Host` header, which is the record's name unless a proxy sets it.
    let in_host = labels[..service].join(".");
    let mut endpoints = vec![bucket(record.as_str()), bucket(&in_host)];
    if labels[service].starts_with("s3-website") {
        endpoints.extend([website(record.as_str()), website(&in_host)]);
    }
    endpoints
}

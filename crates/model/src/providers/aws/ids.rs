use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::dialect::{ImportedObject, ObjectIdentifier, ObjectKind, ZoneIdentifier};
use crate::{
    DnsName, ObjectId, Provider, ProviderVersion, RecordKey, SourceId, SourceKind, ZoneId,
};

/// A hosted zone's id, without `/hostedzone/`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HostedZoneId(pub String);

/// Accepts the id with or without `/hostedzone/`.
pub fn zone_id(id: &str) -> ZoneId {
    ZoneId::Route53(HostedZoneId(
        id.strip_prefix("/hostedzone/").unwrap_or(id).to_owned(),
    ))
}

impl fmt::Display for HostedZoneId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl ObjectIdentifier for HostedZoneId {
    fn provider(&self) -> Provider {
        Provider::Aws
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::Zone
    }

    fn source(&self) -> SourceId {
        SourceId::new(SourceKind::Route53Zone, format!("route53://{self}"))
    }

    fn resource_type(&self) -> &'static str {
        "aws_route53_zone"
    }

    fn needs_account_hint(&self) -> bool {
        true
    }
}

impl ZoneIdentifier for HostedZoneId {
    fn is_well_formed(&self) -> bool {
        !self.0.is_empty() && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric())
    }

    /// driftctl omits the set identifier for records in a state, so a record that has one has two
    /// ids.
    fn driftctl_record_ids(&self, key: &RecordKey) -> Vec<String> {
        let short = format!("{self}_{}_{}", key.name, key.record_type);
        let full = key
            .set_identifier
            .as_ref()
            .map(|set| format!("{short}_{set}"));
        full.into_iter().chain([short]).collect()
    }

    fn record_import_id(&self, key: &RecordKey) -> String {
        let id = format!(
            "{self}_{}_{}",
            without_final_dot(&key.name),
            key.record_type
        );
        match &key.set_identifier {
            Some(set) => format!("{id}_{set}"),
            None => id,
        }
    }

    fn record_resource(&self, key: &RecordKey, _: ProviderVersion) -> Option<ImportedObject> {
        let mut arguments = vec![
            ("zone_id", json!(self.0)),
            ("name", json!(without_final_dot(&key.name))),
            ("type", json!(key.record_type)),
        ];
        arguments.extend(
            key.set_identifier
                .as_ref()
                .map(|id| ("set_identifier", json!(id))),
        );
        Some(ImportedObject {
            resource_type: "aws_route53_record",
            arguments,
        })
    }

    fn health_check(&self, id: &str) -> Option<ObjectId> {
        Some(ObjectId::HealthCheck(HealthCheckId(id.to_owned())))
    }

    fn vpc_association(&self, vpc: &str) -> Option<(&'static str, String)> {
        Some(("aws_route53_zone_association", format!("{self}:{vpc}")))
    }
}

fn without_final_dot(name: &DnsName) -> String {
    let mut spelled = name.spelled_for(Provider::Aws);
    spelled.pop();
    spelled
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HealthCheckId(pub String);

impl fmt::Display for HealthCheckId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl ObjectIdentifier for HealthCheckId {
    fn provider(&self) -> Provider {
        Provider::Aws
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::HealthCheck
    }

    fn source(&self) -> SourceId {
        SourceId::new(SourceKind::Route53HealthChecks, "route53://health-checks")
    }

    fn resource_type(&self) -> &'static str {
        "aws_route53_health_check"
    }

    fn needs_account_hint(&self) -> bool {
        true
    }
}

/// A certificate's ARN, with the region and the account that it names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AcmArn {
    pub arn: String,
    pub region: String,
    pub account: String,
}

impl AcmArn {
    pub fn parse(arn: &str) -> Option<Self> {
        // The region becomes part of a host name, so restrict its characters.
        let is_word = |text: &str| {
            !text.is_empty()
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", _, "acm", region, account, _] if is_word(region) && is_word(account) => {
                Some(Self {
                    arn: arn.into(),
                    region: region.into(),
                    account: account.into(),
                })
            }
            _ => None,
        }
    }
}

impl fmt::Display for AcmArn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.arn)
    }
}

impl ObjectIdentifier for AcmArn {
    fn provider(&self) -> Provider {
        Provider::Aws
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::Certificate
    }

    fn source(&self) -> SourceId {
        SourceId::new(
            SourceKind::AcmCertificates,
            format!("acm://{}/{}", self.account, self.region),
        )
    }

    fn resource_type(&self) -> &'static str {
        "aws_acm_certificate"
    }

    fn account(&self) -> Option<&str> {
        Some(&self.account)
    }
}

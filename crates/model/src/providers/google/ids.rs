use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::dialect::{ImportedObject, ObjectIdentifier, ObjectKind, ZoneIdentifier};
use crate::{Provider, ProviderVersion, RecordKey, SourceId, SourceKind, ZoneId};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ManagedZoneId {
    pub project: String,
    pub name: String,
}

pub fn zone_id(project: impl Into<String>, name: impl Into<String>) -> ZoneId {
    ZoneId::CloudDns(ManagedZoneId {
        project: project.into(),
        name: name.into(),
    })
}

impl fmt::Display for ManagedZoneId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.project, self.name)
    }
}

impl ObjectIdentifier for ManagedZoneId {
    fn provider(&self) -> Provider {
        Provider::Google
    }

    fn listed_in(&self) -> Option<&str> {
        Some(&self.project)
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::Zone
    }

    fn source(&self) -> SourceId {
        SourceId::new(SourceKind::CloudDnsZone, format!("clouddns://{self}"))
    }

    fn resource_type(&self) -> &'static str {
        "google_dns_managed_zone"
    }

    fn resource_id(&self) -> String {
        format!("projects/{}/managedZones/{}", self.project, self.name)
    }
}

impl ZoneIdentifier for ManagedZoneId {
    fn is_well_formed(&self) -> bool {
        let is_word = |word: &str, also: &str| {
            !word.is_empty()
                && word
                    .chars()
                    .all(|each| each.is_ascii_alphanumeric() || also.contains(each))
        };
        is_word(&self.project, "-.:") && is_word(&self.name, "-")
    }

    fn driftctl_record_ids(&self, key: &RecordKey) -> Vec<String> {
        vec![format!(
            "{}/rrsets/{}./{}",
            self.resource_id(),
            key.name,
            key.record_type
        )]
    }

    fn record_import_id(&self, key: &RecordKey) -> String {
        let name = key.name.spelled_for(Provider::Google);
        format!("{}/rrsets/{name}/{}", self.resource_id(), key.record_type)
    }

    fn record_resource(&self, key: &RecordKey, _: ProviderVersion) -> Option<ImportedObject> {
        let arguments = vec![
            ("project", json!(self.project)),
            ("managed_zone", json!(self.name)),
            ("name", json!(key.name.spelled_for(Provider::Google))),
            ("type", json!(key.record_type)),
        ];
        Some(ImportedObject {
            resource_type: "google_dns_record_set",
            arguments,
        })
    }

    /// Cloud DNS accepts a project's number for its id, and a zone's numeric id for its name.
    fn named_or_numbered_parts(&self) -> Option<[&str; 2]> {
        Some([&self.project, &self.name])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ComputeCertificateId {
    pub project: String,
    pub name: String,
    /// `None` for a global certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
}

impl fmt::Display for ComputeCertificateId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            project,
            name,
            region,
        } = self;
        match region {
            None => write!(
                formatter,
                "projects/{project}/global/sslCertificates/{name}"
            ),
            Some(region) => write!(
                formatter,
                "projects/{project}/regions/{region}/sslCertificates/{name}"
            ),
        }
    }
}

impl ObjectIdentifier for ComputeCertificateId {
    fn provider(&self) -> Provider {
        Provider::Google
    }

    fn listed_in(&self) -> Option<&str> {
        Some(&self.project)
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::Certificate
    }

    fn source(&self) -> SourceId {
        SourceId::new(
            SourceKind::ComputeCertificates,
            format!("compute://{}/ssl-certificates", self.project),
        )
    }

    fn resource_type(&self) -> &'static str {
        "google_compute_managed_ssl_certificate"
    }
}

/// The full name of a Certificate Manager resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LocatedName {
    pub project: String,
    pub location: String,
    pub name: String,
}

impl LocatedName {
    fn path(&self, collection: &str) -> String {
        let Self {
            project,
            location,
            name,
        } = self;
        format!("projects/{project}/locations/{location}/{collection}/{name}")
    }

    fn source(&self) -> SourceId {
        let name = format!("certificatemanager://{}/{}", self.project, self.location);
        SourceId::new(SourceKind::CertificateManager, name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ManagerCertificateId(pub LocatedName);

impl fmt::Display for ManagerCertificateId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.path("certificates"))
    }
}

impl ObjectIdentifier for ManagerCertificateId {
    fn provider(&self) -> Provider {
        Provider::Google
    }

    fn listed_in(&self) -> Option<&str> {
        Some(&self.0.project)
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::Certificate
    }

    fn source(&self) -> SourceId {
        self.0.source()
    }

    fn resource_type(&self) -> &'static str {
        "google_certificate_manager_certificate"
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DnsAuthorizationId(pub LocatedName);

impl fmt::Display for DnsAuthorizationId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.path("dnsAuthorizations"))
    }
}

impl ObjectIdentifier for DnsAuthorizationId {
    fn provider(&self) -> Provider {
        Provider::Google
    }

    fn listed_in(&self) -> Option<&str> {
        Some(&self.0.project)
    }

    fn kind(&self) -> ObjectKind {
        ObjectKind::DnsAuthorization
    }

    fn source(&self) -> SourceId {
        self.0.source()
    }

    fn resource_type(&self) -> &'static str {
        "google_certificate_manager_dns_authorization"
    }
}

//! The compared attributes of zones, health checks and certificates.

use serde::{Deserialize, Serialize};

use crate::SerialNumber;
use crate::dialect::{ComparedSettings, clear_unless_set};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route53Zone {
    pub comment: String,
    /// The ids of the attached VPCs.
    pub vpc: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HealthCheck {
    #[serde(rename = "type")]
    pub check_type: String,
    pub fqdn: String,
    pub ip_address: String,
    pub port: i64,
    pub resource_path: String,
    pub search_string: String,
    pub request_interval: i64,
    pub failure_threshold: i64,
    pub measure_latency: bool,
    pub invert_healthcheck: bool,
    pub disabled: bool,
    pub enable_sni: bool,
    pub regions: Vec<String>,
    pub child_healthchecks: Vec<String>,
    pub child_health_threshold: i64,
    pub cloudwatch_alarm_name: String,
    pub cloudwatch_alarm_region: String,
    pub insufficient_data_health_status: String,
    pub routing_control_arn: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AcmCertificate {
    pub domain_name: String,
    pub subject_alternative_names: Vec<String>,
    /// `None` in a state written before the provider recorded it; likewise `options`.
    pub key_algorithm: Option<String>,
    pub options: Option<AcmOptions>,
    /// Only set for an imported certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate_body: Option<SerialNumber>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AcmOptions {
    pub certificate_transparency_logging_preference: String,
}

impl ComparedSettings for Route53Zone {
    fn vpcs(&self) -> Option<&[String]> {
        Some(&self.vpc)
    }
}

impl ComparedSettings for HealthCheck {}

impl ComparedSettings for AcmCertificate {}

impl AcmCertificate {
    pub(crate) fn clear_fields_unset_in(&mut self, other: &Self) {
        clear_unless_set(&mut self.key_algorithm, &other.key_algorithm);
        clear_unless_set(&mut self.options, &other.options);
        clear_unless_set(&mut self.certificate_body, &other.certificate_body);
    }
}

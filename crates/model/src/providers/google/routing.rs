//! The `routing_policy` block of a Cloud DNS record set.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CloudDnsPolicy {
    pub wrr: Vec<PolicyItem>,
    pub geo: Vec<PolicyItem>,
    pub enable_geo_fencing: bool,
    pub health_check: String,
    pub primary_backup: Option<PrimaryBackup>,
}

impl CloudDnsPolicy {
    /// The record data of every item in the policy, including backups.
    pub fn values(&self) -> impl Iterator<Item = &String> {
        let backups = self
            .primary_backup
            .iter()
            .flat_map(|policy| &policy.backup_geo);
        self.wrr
            .iter()
            .chain(&self.geo)
            .chain(backups)
            .flat_map(|item| &item.rrdatas)
    }
}

/// A weighted item has a `weight`; a geographic one a `location`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PolicyItem {
    pub weight: Option<f64>,
    pub location: String,
    pub rrdatas: Vec<String>,
    pub health_checked_targets: Targets,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrimaryBackup {
    pub primary: Targets,
    pub trickle_ratio: f64,
    pub backup_geo: Vec<PolicyItem>,
    pub enable_geo_fencing_for_backups: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Targets {
    pub internal_load_balancers: Vec<LoadBalancer>,
    pub external_endpoints: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadBalancer {
    pub load_balancer_type: String,
    pub ip_address: String,
    pub port: String,
    pub ip_protocol: String,
    pub network_url: String,
    pub project: String,
    pub region: String,
}

//! Routing policies. Variants and members serialize under the names of their Terraform attributes,
//! which is how they appear in findings.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Routing {
    #[serde(rename = "weighted_routing_policy")]
    Weighted { weight: i64 },
    #[serde(rename = "failover_routing_policy")]
    Failover {
        #[serde(rename = "type")]
        role: String,
    },
    #[serde(rename = "latency_routing_policy")]
    Latency { region: String },
    #[serde(rename = "geolocation_routing_policy")]
    Geolocation {
        continent: String,
        country: String,
        subdivision: String,
    },
    #[serde(rename = "geoproximity_routing_policy")]
    Geoproximity {
        aws_region: String,
        local_zone_group: String,
        bias: i64,
        coordinates: Option<Coordinates>,
    },
    #[serde(rename = "cidr_routing_policy")]
    Cidr {
        collection_id: String,
        location_name: String,
    },
    #[serde(rename = "multivalue_answer_routing_policy")]
    Multivalue(bool),
    #[serde(rename = "routing_policy")]
    CloudDns(CloudDnsPolicy),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coordinates {
    pub latitude: String,
    pub longitude: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CloudDnsPolicy {
    pub wrr: Vec<PolicyItem>,
    pub geo: Vec<PolicyItem>,
    pub enable_geo_fencing: bool,
    pub health_check: String,
    pub primary_backup: Option<PrimaryBackup>,
}

impl CloudDnsPolicy {
    /// The record data of every item, whichever clients are given it.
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

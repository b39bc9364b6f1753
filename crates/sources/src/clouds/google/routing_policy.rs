//! Converts a Cloud DNS routing policy into the model's type.

use google_cloud_dns_v1::model::{
    RRSetRoutingPolicy, RRSetRoutingPolicyGeoPolicy, RRSetRoutingPolicyHealthCheckTargets,
};
use zonedrift_model::providers::google::{
    CloudDnsPolicy, LoadBalancer, PolicyItem, PrimaryBackup, Targets,
};

use super::enum_name;

pub fn convert(policy: RRSetRoutingPolicy) -> CloudDnsPolicy {
    let wrr = policy
        .wrr
        .unwrap_or_default()
        .items
        .into_iter()
        .map(|item| PolicyItem {
            weight: Some(item.weight.unwrap_or(0.0)),
            location: String::new(),
            rrdatas: item.rrdatas,
            health_checked_targets: targets(item.health_checked_targets),
        });
    let primary_backup = policy.primary_backup.map(|policy| {
        let (backup_geo, enable_geo_fencing_for_backups) = geo(policy.backup_geo_targets);
        PrimaryBackup {
            primary: targets(policy.primary_targets),
            trickle_ratio: policy.trickle_traffic.unwrap_or(0.0),
            backup_geo,
            enable_geo_fencing_for_backups,
        }
    });
    let (geo, enable_geo_fencing) = geo(policy.geo);
    let health_check = policy.health_check.unwrap_or_default();
    CloudDnsPolicy {
        wrr: wrr.collect(),
        geo,
        enable_geo_fencing,
        health_check,
        primary_backup,
    }
}

/// Returns the policy's items, and whether geo fencing is enabled.
fn geo(policy: Option<RRSetRoutingPolicyGeoPolicy>) -> (Vec<PolicyItem>, bool) {
    let policy = policy.unwrap_or_default();
    let items = policy.items.into_iter().map(|item| PolicyItem {
        weight: None,
        location: item.location.unwrap_or_default(),
        rrdatas: item.rrdatas,
        health_checked_targets: targets(item.health_checked_targets),
    });
    (items.collect(), policy.enable_fencing.unwrap_or(false))
}

fn targets(targets: Option<RRSetRoutingPolicyHealthCheckTargets>) -> Targets {
    let targets = targets.unwrap_or_default();
    let balancers = targets
        .internal_load_balancers
        .into_iter()
        .map(|balancer| LoadBalancer {
            load_balancer_type: enum_name(balancer.load_balancer_type),
            ip_address: balancer.ip_address.unwrap_or_default(),
            port: balancer.port.unwrap_or_default(),
            ip_protocol: enum_name(balancer.ip_protocol),
            network_url: balancer.network_url.unwrap_or_default(),
            project: balancer.project.unwrap_or_default(),
            region: balancer.region.unwrap_or_default(),
        });
    Targets {
        internal_load_balancers: balancers.collect(),
        external_endpoints: targets.external_endpoints,
    }
}

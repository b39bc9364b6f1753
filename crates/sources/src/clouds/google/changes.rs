//! `changes.create`. A deletion must match exactly, so it is the comparison.

use google_cloud_dns_v1::model::Change;
use serde_json::{Value, json};
use zonedrift_model::providers::google::{PolicyItem, Targets};
use zonedrift_model::{Provider, RecordData, RecordKey, Routing, Swap};

use super::Project;
use crate::cloud::WriteError;
use crate::failure::Failure;

impl Project<'_> {
    pub(crate) async fn swap(&self, zone: &str, swaps: &[Swap]) -> Result<(), WriteError> {
        let side = |pick: fn(&Swap) -> &Option<RecordData>| -> Value {
            swaps
                .iter()
                .filter_map(|swap| Some(record_set(&swap.key, pick(swap).as_ref()?)))
                .collect()
        };
        let change =
            json!({"deletions": side(|swap| &swap.before), "additions": side(|swap| &swap.after)});
        let change: Change = serde_json::from_value(change).map_err(|_| {
            Failure::Refused("cannot make the request: a number is out of range".into())
        })?;
        let clients = self.clients().await.map_err(WriteError::unsent)?;
        let request = clients
            .changes
            .create()
            .set_project(self.id)
            .set_managed_zone(zone)
            .set_body(change);
        let send = || async {
            match request.clone().send().await {
                Ok(_) => Ok(Ok(())),
                Err(error) => match (error.http_status_code(), error.status()) {
                    (Some(400 | 404 | 409 | 412), Some(status)) => {
                        Ok(Err(WriteError::rejected(status.message.clone())))
                    }
                    _ => Err(self.classify("dns.changes.create")(error)),
                },
            }
        };
        self.pacer.outlast_throttling(&send).await?
    }
}

/// In the API's JSON, where null stands for a member that is left out.
fn record_set(key: &RecordKey, data: &RecordData) -> Value {
    let policy = match data.routing.as_deref() {
        Some(Routing::CloudDns(policy)) => json!({
            "wrr": items(&policy.wrr).map(|items| json!({"items": items})),
            "geo": geo(&policy.geo, policy.enable_geo_fencing),
            "healthCheck": given(&policy.health_check),
            "primaryBackup": policy.primary_backup.as_ref().map(|policy| json!({
                "primaryTargets": targets(&policy.primary),
                "backupGeoTargets": geo(&policy.backup_geo, policy.enable_geo_fencing_for_backups),
                "trickleTraffic": policy.trickle_ratio,
            })),
        }),
        _ => Value::Null,
    };
    json!({
        "name": key.name.spelled_for(Provider::Google),
        "type": key.record_type,
        "ttl": data.ttl,
        "rrdatas": data.values,
        "routingPolicy": policy,
    })
}

fn geo(list: &[PolicyItem], is_fenced: bool) -> Option<Value> {
    items(list).map(|items| json!({"items": items, "enableFencing": is_fenced.then_some(true)}))
}

fn items(list: &[PolicyItem]) -> Option<Vec<Value>> {
    let item = |item: &PolicyItem| {
        let mut written = json!({"rrdatas": item.rrdatas, "healthCheckedTargets": targets(&item.health_checked_targets)});
        match item.weight {
            Some(weight) => written["weight"] = weight.into(),
            None => written["location"] = item.location.clone().into(),
        }
        written
    };
    (!list.is_empty()).then(|| list.iter().map(item).collect())
}

fn targets(targets: &Targets) -> Option<Value> {
    let balancers = targets.internal_load_balancers.iter().map(|balancer| {
        json!({
            "loadBalancerType": given(&balancer.load_balancer_type),
            "ipAddress": balancer.ip_address,
            "port": balancer.port,
            "ipProtocol": given(&balancer.ip_protocol),
            "networkUrl": balancer.network_url,
            "project": balancer.project,
            "region": given(&balancer.region),
        })
    });
    let balancers = Vec::from_iter(balancers);
    (*targets != Targets::default())
        .then(|| json!({"internalLoadBalancers": balancers, "externalEndpoints": targets.external_endpoints}))
}

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

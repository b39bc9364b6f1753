//! Writes with `changes.create`. A deletion must match the current values exactly, which makes the
//! write a compare-and-swap.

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
        self.pacer.retry_if_throttled(&send).await?
    }
}

/// The record set in the API's JSON format, with null for each omitted field.
fn record_set(key: &RecordKey, data: &RecordData) -> Value {
    let policy = match data.routing.as_deref() {
        Some(Routing::CloudDns(policy)) => json!({
            "wrr": items(&policy.wrr).map(|items| json!({"items": items})),
            "geo": geo(&policy.geo, policy.enable_geo_fencing),
            "healthCheck": non_empty(&policy.health_check),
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
        let mut written = json!({
            "rrdatas": item.rrdatas,
            "healthCheckedTargets": targets(&item.health_checked_targets),
        });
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
            "loadBalancerType": non_empty(&balancer.load_balancer_type),
            "ipAddress": balancer.ip_address,
            "port": balancer.port,
            "ipProtocol": non_empty(&balancer.ip_protocol),
            "networkUrl": balancer.network_url,
            "project": balancer.project,
            "region": non_empty(&balancer.region),
        })
    });
    let balancers = Vec::from_iter(balancers);
    (*targets != Targets::default()).then(|| {
        json!({
            "internalLoadBalancers": balancers,
            "externalEndpoints": targets.external_endpoints,
        })
    })
}

fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

//! `google_dns_record_set`.

use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::google::{
    self, CloudDnsPolicy, LoadBalancer, PolicyItem, PrimaryBackup, Targets,
};
use zonedrift_model::{Declared, Escapes, RecordData, RecordKey, RecordSet, Routing};

use super::names::{DEFAULT_PROJECT, google_project, last_segment, planned_zone};
use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::{ResourceType, record_facts};

pub const RECORD_SET: ResourceType = ResourceType {
    decode: Some(record_set),
    name_field: Some("name"),
    defaulted: &[DEFAULT_PROJECT],
    dns_facts: |record| DnsFacts {
        zone: planned_zone(record, "managed_zone"),
        ..record_facts(record, &record["rrdatas"][0], Escapes::Decimal)
    },
    overwrites: |_| true,
    ..ResourceType::new("google_dns_record_set", ResourceKind::Record)
};

fn record_set(attributes: Attributes<'_>) -> Result<Declared> {
    let name = attributes.dns_name("name", Escapes::Decimal)?;
    let key = RecordKey::new(name, &attributes.required("type")?, None);
    let policy = attributes
        .block("routing_policy")?
        .map(policy)
        .transpose()?;
    let data = RecordData {
        // The API omits a TTL of 0 from its responses, so unset is treated as 0.
        ttl: Some(attributes.integer("ttl")?.unwrap_or(0)),
        values: attributes
            .texts("rrdatas")?
            .into_iter()
            .map(Into::into)
            .collect(),
        routing: policy.map(|policy| Box::new(Routing::CloudDns(policy))),
        ..RecordData::default()
    };
    let zone = google::zone_id(
        google_project(attributes)?,
        last_segment(&attributes.required("managed_zone")?),
    );
    Ok(Declared::Record {
        zone: zone.into(),
        set: RecordSet::new(key, data).into(),
        relative: false,
        zone_labels: None,
        provider_version: None,
    })
}

fn policy(block: Attributes<'_>) -> Result<CloudDnsPolicy> {
    let weighted = |block: Attributes<'_>| {
        Ok(PolicyItem {
            weight: Some(block.number("weight")?.unwrap_or(0.0)),
            ..item(block)?
        })
    };
    Ok(CloudDnsPolicy {
        wrr: block.blocks("wrr", weighted)?,
        geo: block.blocks("geo", item)?,
        enable_geo_fencing: block.flag("enable_geo_fencing")?,
        health_check: block.text("health_check")?,
        primary_backup: block
            .block("primary_backup")?
            .map(primary_backup)
            .transpose()?,
    })
}

fn primary_backup(block: Attributes<'_>) -> Result<PrimaryBackup> {
    Ok(PrimaryBackup {
        primary: targets(block.block_or_empty("primary")?)?,
        trickle_ratio: block.number("trickle_ratio")?.unwrap_or(0.0),
        backup_geo: block.blocks("backup_geo", item)?,
        enable_geo_fencing_for_backups: block.flag("enable_geo_fencing_for_backups")?,
    })
}

fn item(block: Attributes<'_>) -> Result<PolicyItem> {
    Ok(PolicyItem {
        weight: None,
        location: block.text("location")?,
        rrdatas: block.texts("rrdatas")?,
        health_checked_targets: targets(block.block_or_empty("health_checked_targets")?)?,
    })
}

fn targets(block: Attributes<'_>) -> Result<Targets> {
    let internal_load_balancers = block.blocks("internal_load_balancers", |balancer| {
        Ok(LoadBalancer {
            load_balancer_type: balancer.text("load_balancer_type")?,
            ip_address: balancer.text("ip_address")?,
            port: balancer.text("port")?,
            ip_protocol: balancer.text("ip_protocol")?,
            network_url: balancer.text("network_url")?,
            project: balancer.text("project")?,
            region: balancer.text("region")?,
        })
    })?;
    Ok(Targets {
        internal_load_balancers,
        external_endpoints: block.texts("external_endpoints")?,
    })
}

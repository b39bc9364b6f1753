//! Reads managed zones and their records from Cloud DNS.

use futures_util::TryFutureExt;
use google_cloud_dns_v1::model::{ManagedZone, ManagedZoneDnsSecConfig, ResourceRecordSet};
use zonedrift_model::providers::google::{
    CloudDnsZone, CloudLogging, Dnssec, Forwarding, ForwardingTarget, KeySpec, Peering,
    PrivateVisibility,
};
use zonedrift_model::{
    DnsName, Escapes, LiveObject, Provider, RecordData, RecordKey, RecordSet, Records, Role,
    Routing, Serving, Settings, Shared, Zone,
};

use super::{Project, enum_name, routing_policy};
use crate::failure::{Failure, dns_name, dns_names};
use crate::listing::all_pages;

impl Project<'_> {
    async fn managed_zone(&self, name: &str) -> Result<ManagedZone, Failure> {
        let request = self
            .clients()
            .await?
            .zones
            .get()
            .set_project(self.id)
            .set_managed_zone(name);
        self.pacer
            .call(|| {
                request
                    .clone()
                    .send()
                    .map_err(self.classify("dns.managedZones.get"))
            })
            .await
    }

    pub(crate) async fn zone(&self, name: &str) -> Result<LiveObject, Failure> {
        let zone = self.managed_zone(name).await?;
        let id_and_name = zone.id.map(|id| id.to_string()).zip(zone.name.clone());
        let name_servers = dns_names(&zone.name_servers, Escapes::Decimal)?;
        let owned_by_service = zone.service_directory_config.is_some();
        let settings = settings(zone);
        let zone = Zone {
            name: dns_name(&settings.dns_name, Escapes::Decimal)?,
            private: settings.visibility == "private",
            name_servers,
            owned_by_service,
            id_and_name,
            delegation_set: None,
            account: None,
            serving: Serving::default(),
        };
        Ok(LiveObject {
            settings: Settings::CloudDnsZone(settings),
            role: Role::Zone(zone),
        })
    }

    /// Lists the whole zone or fails.
    pub(crate) async fn records(&self, zone: &str) -> Result<Records, Failure> {
        let sets = self.record_sets(zone, None).await?;
        if sets.is_empty() && !may_be_empty(&self.managed_zone(zone).await?) {
            return Err(Failure::malformed("it lists no records at all"));
        }
        Ok(Records::new(sets))
    }

    /// The record sets of one name, or of the whole zone.
    pub(crate) async fn record_sets(
        &self,
        zone: &str,
        name: Option<&DnsName>,
    ) -> Result<Vec<Shared<RecordSet>>, Failure> {
        let first = self
            .clients()
            .await?
            .record_sets
            .list()
            .set_project(self.id)
            .set_managed_zone(zone);
        let first = &first.set_or_clear_name(name.map(|name| name.spelled_for(Provider::Google)));
        all_pages(|token| async move {
            let request = first.clone().set_or_clear_page_token(token);
            let list = || {
                request
                    .clone()
                    .send()
                    .map_err(self.classify("dns.resourceRecordSets.list"))
            };
            let page = self.pacer.call(list).await?;
            let sets = page
                .rrsets
                .into_iter()
                .map(|set| record_set(set).map(Shared::new));
            Ok((sets.collect::<Result<_, _>>()?, page.next_page_token))
        })
        .await
    }
}

/// Only these kinds of zone can have no records. Any other has an SOA record, so an empty listing
/// is an error.
fn may_be_empty(zone: &ManagedZone) -> bool {
    zone.forwarding_config.is_some()
        || zone.peering_config.is_some()
        || zone.service_directory_config.is_some()
        || zone.reverse_lookup_config.is_some()
}

fn record_set(set: ResourceRecordSet) -> Result<RecordSet, Failure> {
    let name = dns_name(&set.name.unwrap_or_default(), Escapes::Decimal)?;
    let data = RecordData {
        ttl: Some(set.ttl.unwrap_or(0).into()),
        values: set.rrdatas.into_iter().map(Into::into).collect(),
        routing: set
            .routing_policy
            .map(|policy| Box::new(Routing::CloudDns(routing_policy::convert(policy)))),
        ..RecordData::default()
    };
    Ok(RecordSet::new(
        RecordKey::new(name, &set.r#type.unwrap_or_default(), None),
        data,
    ))
}

fn settings(zone: ManagedZone) -> CloudDnsZone {
    let visibility = zone.private_visibility_config.unwrap_or_default();
    let targets = zone
        .forwarding_config
        .unwrap_or_default()
        .target_name_servers
        .into_iter();
    let targets = targets.map(|target| ForwardingTarget {
        ipv4_address: target.ipv_4_address.unwrap_or_default(),
        ipv6_address: target.ipv_6_address.unwrap_or_default(),
        domain_name: target.domain_name.unwrap_or_default(),
        forwarding_path: enum_name(target.forwarding_path),
    });
    let peer = zone
        .peering_config
        .and_then(|peering| peering.target_network?.network_url);
    CloudDnsZone {
        name_servers: zone.name_servers,
        dns_name: zone.dns_name.unwrap_or_default(),
        description: zone.description.unwrap_or_default(),
        visibility: zone
            .visibility
            .map_or_else(|| "public".into(), |visibility| visibility.to_string()),
        labels: zone.labels.into_iter().collect(),
        dnssec_config: dnssec(zone.dnssec_config.unwrap_or_default()),
        private_visibility_config: PrivateVisibility {
            networks: visibility
                .networks
                .into_iter()
                .filter_map(|network| network.network_url)
                .collect(),
            gke_clusters: visibility
                .gke_clusters
                .into_iter()
                .filter_map(|each| each.gke_cluster_name)
                .collect(),
        },
        cloud_logging_config: CloudLogging {
            enable_logging: zone
                .cloud_logging_config
                .and_then(|logging| logging.enable_logging)
                .unwrap_or(false),
        },
        forwarding_config: Forwarding {
            target_name_servers: targets.collect(),
        },
        peering_config: Peering {
            network_url: peer.unwrap_or_default(),
        },
    }
}

fn dnssec(config: ManagedZoneDnsSecConfig) -> Dnssec {
    let key_specs = config.default_key_specs.into_iter().map(|spec| KeySpec {
        key_type: enum_name(spec.key_type),
        algorithm: enum_name(spec.algorithm),
        key_length: spec.key_length.unwrap_or(0).into(),
    });
    Dnssec {
        state: config
            .state
            .map_or_else(|| "off".into(), |state| state.to_string()),
        non_existence: enum_name(config.non_existence),
        default_key_specs: key_specs.collect(),
    }
}

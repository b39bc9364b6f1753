//! Implements [`Cloud`] for Google by routing each read to the right service.

use std::sync::{Arc, PoisonError, Weak};

use async_trait::async_trait;
use zonedrift_model::providers::google::ManagedZoneId;
use zonedrift_model::{
    Content, DnsName, Memo, ObjectId, Part, PlacedZone, Placement, RecordSet, Shared, Swap, Wanted,
    ZoneId,
};

use super::audit_log::ActivityLog;
use super::pubsub::{Subscription, SubscriptionName};
use super::{Google, GoogleSecret};
use crate::EventQueue;
use crate::cloud::{AuditLog, Cloud, WriteCredentials, WriteError, ZoneWriter};
use crate::failure::Failure;

#[async_trait]
impl Cloud for Google {
    async fn read(&self, wanted: &Wanted, _: &mut Memo) -> Result<Content, Failure> {
        let object = match &wanted.part {
            Part::CloudListing(listing) => return self.list(listing).await.map(Content::Listed),
            Part::Records(ZoneId::CloudDns(zone)) => {
                let records = self.project(&zone.project).records(&zone.name).await;
                return records.map(Content::Records);
            }
            Part::Object(ObjectId::Zone(ZoneId::CloudDns(zone))) => {
                self.project(&zone.project).zone(&zone.name).await
            }
            Part::Object(ObjectId::ComputeCertificate(id)) => {
                self.project(&id.project)
                    .compute_certificate(&id.name, id.region.as_deref())
                    .await
            }
            Part::Object(ObjectId::ManagerCertificate(id)) => {
                self.project(&id.0.project).manager_certificate(id).await
            }
            Part::Object(ObjectId::DnsAuthorization(id)) => {
                self.project(&id.0.project).dns_authorization(id).await
            }
            _ => Err(Failure::unsupported_part()),
        };
        object.map(Content::from)
    }

    async fn records_named(
        &self,
        zone: &PlacedZone,
        name: &DnsName,
    ) -> Result<Vec<Shared<RecordSet>>, Failure> {
        let zone = managed_zone(&zone.id)?;
        self.project(&zone.project)
            .record_sets(&zone.name, Some(name))
            .await
    }

    fn event_queues(self: Arc<Self>) -> Vec<Arc<dyn EventQueue>> {
        let queue = |name: &SubscriptionName| -> Arc<dyn EventQueue> {
            Arc::new(Subscription {
                google: self.clone(),
                name: name.clone(),
            })
        };
        self.access.subscriptions.iter().map(queue).collect()
    }

    async fn audit_log(
        self: Arc<Self>,
        zone: &ZoneId,
        _: &Placement,
    ) -> Result<Arc<dyn AuditLog>, Failure> {
        let project = &managed_zone(zone)?.project;
        let mut logs = self.logs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(log) = logs.get(project).and_then(Weak::upgrade) {
            return Ok(log);
        }
        let log = Arc::new(ActivityLog::new(self.clone(), project));
        logs.insert(project.clone(), Arc::downgrade(&log));
        Ok(log)
    }

    async fn writer(
        self: Arc<Self>,
        zone: &ZoneId,
        _: &Placement,
        credentials: Option<&WriteCredentials>,
    ) -> Result<Arc<dyn ZoneWriter>, Failure> {
        let google = match credentials.and_then(GoogleSecret::from_write_credentials) {
            Some(secret) => Arc::new(self.with_secret(&secret)),
            None => self,
        };
        Ok(Arc::new(ManagedZone {
            google,
            id: managed_zone(zone)?.clone(),
        }))
    }
}

fn managed_zone(zone: &ZoneId) -> Result<&ManagedZoneId, Failure> {
    let ZoneId::CloudDns(id) = zone else {
        return Err(Failure::unsupported_part());
    };
    Ok(id)
}

struct ManagedZone {
    google: Arc<Google>,
    id: ManagedZoneId,
}

#[async_trait]
impl ZoneWriter for ManagedZone {
    async fn swap(&self, swaps: &[Swap]) -> Result<(), WriteError> {
        self.google
            .project(&self.id.project)
            .swap(&self.id.name, swaps)
            .await
    }
}

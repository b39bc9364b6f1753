//! The Azure provider: public and private zones, network links, and the activity log.

mod activity_log;
mod api;
mod changes;
mod config;
mod records;
mod sign_in;
mod tokens;
mod zones;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use async_trait::async_trait;
use zonedrift_model::providers::azure::AzureZoneId;
use zonedrift_model::{Content, Memo, ObjectId, Part, Placement, Signing, Wanted, ZoneId};

use self::activity_log::GroupLog;
use self::changes::ZoneEditor;
pub(super) use self::config::write_credentials;
pub use self::config::{AzureAccess, AzureTable};
pub(crate) use self::sign_in::SignIn;
pub(crate) use self::tokens::Tokens;
use crate::budget::{Budget, Gate, Rate};
use crate::cloud::{AuditLog, Cloud, WriteCredentials, ZoneWriter};
use crate::failure::Failure;
use crate::pacer::Pacer;

pub struct Azure {
    access: AzureAccess,
    tokens: Tokens,
    gate: Arc<dyn Gate>,
    /// By subscription.
    pacers: Mutex<BTreeMap<String, Arc<Pacer>>>,
    /// By subscription and resource group. The references are weak, since each log holds this struct.
    logs: Mutex<BTreeMap<(String, String), Weak<GroupLog>>>,
}

impl Azure {
    pub fn new(access: AzureAccess, gate: Arc<dyn Gate>) -> Self {
        Self {
            tokens: Tokens::new(access.sign_in.clone()),
            access,
            gate,
            pacers: Mutex::default(),
            logs: Mutex::default(),
        }
    }

    fn pacer(&self, subscription: &str) -> Arc<Pacer> {
        let new_pacer = || {
            let rate = Rate::configured_or(self.access.rate, Rate::new(5, 20));
            Arc::new(Pacer::new(
                self.gate.clone(),
                Budget {
                    service: "azure",
                    owner: subscription.to_owned(),
                    rate,
                },
            ))
        };
        let mut pacers = self.pacers.lock().unwrap_or_else(PoisonError::into_inner);
        pacers
            .entry(subscription.to_owned())
            .or_insert_with(new_pacer)
            .clone()
    }
}

#[async_trait]
impl Cloud for Azure {
    async fn read(&self, wanted: &Wanted, _: &mut Memo) -> Result<Content, Failure> {
        match &wanted.part {
            Part::Records(zone) => self.records(id_of(zone)?).await.map(Content::Records),
            Part::Object(ObjectId::Zone(zone)) => self.zone(id_of(zone)?).await.map(Content::from),
            Part::Signing(_) => Ok(Content::Signing(Signing::Refused(
                "only a preview of Azure's API shows it".into(),
            ))),
            Part::CloudListing(listing) => self.list(listing).await.map(Content::Listed),
            _ => Err(Failure::unsupported_part()),
        }
    }

    async fn read_together(&self, wanted: &[Wanted]) -> BTreeMap<Part, Result<Content, Failure>> {
        let link_of = |wanted: &Wanted| match &wanted.part {
            Part::Object(ObjectId::NetworkLink(link)) => Some(link.clone()),
            _ => None,
        };
        let links = Vec::from_iter(wanted.iter().filter_map(link_of));
        let Some(first) = links.first() else {
            return BTreeMap::new();
        };
        let listed = self.links(&first.zone).await;
        let result = |name: &String| match &listed {
            Ok(listed) => listed
                .get(name)
                .cloned()
                .map(Content::from)
                .ok_or(Failure::NotFound),
            Err(failure) => Err(failure.clone()),
        };
        links
            .iter()
            .map(|link| {
                (
                    Part::Object(ObjectId::NetworkLink(link.clone())),
                    result(&link.name),
                )
            })
            .collect()
    }

    async fn audit_log(
        self: Arc<Self>,
        zone: &ZoneId,
        _: &Placement,
    ) -> Result<Arc<dyn AuditLog>, Failure> {
        let AzureZoneId {
            subscription,
            group,
            ..
        } = id_of(zone)?.clone();
        let key = (subscription.clone(), group.clone());
        let mut logs = self.logs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(log) = logs.get(&key).and_then(Weak::upgrade) {
            return Ok(log);
        }
        let log = Arc::new(GroupLog {
            azure: self.clone(),
            subscription,
            group,
        });
        logs.insert(key, Arc::downgrade(&log));
        Ok(log)
    }

    async fn writer(
        self: Arc<Self>,
        zone: &ZoneId,
        _: &Placement,
        credentials: Option<&WriteCredentials>,
    ) -> Result<Arc<dyn ZoneWriter>, Failure> {
        let azure = match credentials.and_then(|given| given.credentials.as_ref()) {
            Some(json) => Arc::new(Self::new(
                self.access.with_service_principal(json)?,
                self.gate.clone(),
            )),
            None => self,
        };
        Ok(Arc::new(ZoneEditor {
            azure,
            zone: id_of(zone)?.clone(),
        }))
    }
}

fn id_of(zone: &ZoneId) -> Result<&AzureZoneId, Failure> {
    match zone {
        ZoneId::Azure(id) => Ok(id),
        _ => Err(Failure::unsupported_part()),
    }
}

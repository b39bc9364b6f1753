//! The AWS provider: Route 53, ACM, CloudTrail, events and listings, in any number of accounts.

mod account;
mod acm;
mod api;
mod bulk;
mod ca_bundle;
mod changes;
mod cloudtrail;
mod config;
mod credentials;
mod error;
mod events;
mod health_check;
mod identity;
mod listings;
mod partition;
mod record_set;
mod route53;
mod search;
pub(crate) mod signed;
mod sqs;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use zonedrift_model::{
    Content, DnsName, Memo, Part, PlacedZone, Placement, RecordSet, Shared, Signing, Swap, Tags,
    Wanted, ZoneId, ZoneSummary,
};

pub(crate) use self::account::Account;
pub(crate) use self::ca_bundle::CA_BUNDLE;
pub use self::config::{AccountId, AwsAccess, AwsTable, account_of_role};
pub(super) use self::config::{ignored_tags, write_credentials};
pub(crate) use self::credentials::CredentialsCache;
pub(crate) use self::error::SKEWED_CLOCK;
use self::error::classify;
pub use self::identity::Identity;
pub(crate) use self::partition::Partition;
use self::sqs::{Queue, QueueUrl};
use crate::EventQueue;
use crate::budget::{Gate, Rate, Usage};
use crate::cloud::{AuditLog, Cloud, WriteCredentials, WriteError, ZoneWriter};
use crate::failure::Failure;

pub struct Aws {
    access: AwsAccess,
    gate: Arc<dyn Gate>,
    route53_rate: Rate,
    accounts: Mutex<Vec<Arc<Account>>>,
}

impl Aws {
    pub fn new(access: AwsAccess, gate: Arc<dyn Gate>, usage: Usage) -> Self {
        let default_rate = match usage {
            Usage::OneOff => Rate::new(10, 20),
            Usage::Continuous => Rate::new(2, 1),
        };
        let route53_rate = Rate::configured_or(access.route53_rate, default_rate);
        Self {
            access,
            gate,
            route53_rate,
            accounts: Mutex::default(),
        }
    }

    /// Each identity is set up once, so that its credentials are cached and refreshed in one place.
    pub(crate) fn account(&self, identity: &Identity) -> Arc<Account> {
        let mut accounts = self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(account) = accounts
            .iter()
            .find(|account| account.identity == *identity)
        {
            return account.clone();
        }
        let simulated_at = self.access.simulated_at.as_deref();
        let account = Account::new(
            identity.clone(),
            simulated_at,
            self.gate.clone(),
            self.route53_rate,
        );
        accounts.push_mut(Arc::new(account)).clone()
    }
}

#[async_trait]
impl Cloud for Aws {
    async fn read(&self, wanted: &Wanted, memo: &mut Memo) -> Result<Content, Failure> {
        match &wanted.part {
            Part::CloudListing(listing) => {
                return self
                    .list(listing, &wanted.placement, memo)
                    .await
                    .map(Content::Listed);
            }
            Part::Bucket(_, name) => return self.find_bucket(name).await.map(|()| Content::Exists),
            _ => {}
        }
        match (self.find(wanted, memo).await, &wanted.part) {
            // route53:GetDNSSEC is optional, so a role without it must not make the read
            // incomplete.
            (Err(Failure::Refused(cause)), Part::Signing(_)) => {
                Ok(Content::Signing(Signing::Refused(cause)))
            }
            (outcome, _) => outcome,
        }
    }

    async fn records_named(
        &self,
        zone: &PlacedZone,
        name: &DnsName,
    ) -> Result<Vec<Shared<RecordSet>>, Failure> {
        let account = self.known_account(zone.account.as_deref()).await;
        let account =
            account.ok_or_else(|| Failure::Refused("the zone's account is not known".into()))?;
        account
            .route53()
            .await
            .record_sets(&zone.id.to_string(), Some(name))
            .await
    }

    async fn zone_summaries(
        &self,
        zones: &[PlacedZone],
    ) -> Result<BTreeMap<ZoneId, ZoneSummary>, Failure> {
        self.summaries(zones).await
    }

    async fn zone_tags(&self, zones: &[PlacedZone]) -> BTreeMap<ZoneId, Tags> {
        self.tags(zones).await
    }

    fn event_queues(self: Arc<Self>) -> Vec<Arc<dyn EventQueue>> {
        let queue = |url: &QueueUrl| -> Arc<dyn EventQueue> {
            Arc::new(Queue {
                account: self.account(&Identity::default()),
                url: url.clone(),
            })
        };
        self.access.queues.iter().map(queue).collect()
    }

    async fn audit_log(
        self: Arc<Self>,
        zone: &ZoneId,
        placement: &Placement,
    ) -> Result<Arc<dyn AuditLog>, Failure> {
        match self.account_of(zone, placement).await {
            Ok(account) => Ok(account),
            Err(cause) => Err(Failure::Refused(format!(
                "cannot tell which account has the zone: {cause}"
            ))),
        }
    }

    async fn writer(
        self: Arc<Self>,
        zone: &ZoneId,
        placement: &Placement,
        credentials: Option<&WriteCredentials>,
    ) -> Result<Arc<dyn ZoneWriter>, Failure> {
        let account = match credentials {
            Some(own) => self.account(&Identity {
                role_arn: own.role_arn.clone(),
                profile: own.profile.clone(),
                external_id: own.external_id.clone(),
                ..Identity::default()
            }),
            None => self.account_of(zone, placement).await?,
        };
        Ok(Arc::new(HostedZone {
            account,
            id: zone.to_string(),
        }))
    }
}

struct HostedZone {
    account: Arc<Account>,
    id: String,
}

#[async_trait]
impl ZoneWriter for HostedZone {
    async fn swap(&self, swaps: &[Swap]) -> Result<(), WriteError> {
        self.account.swap(&self.id, swaps).await
    }
}

fn text(value: Option<&str>) -> String {
    value.unwrap_or_default().to_owned()
}

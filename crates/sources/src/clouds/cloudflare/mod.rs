//! The Cloudflare provider: zones, their records, and the audit log.

mod api;
mod audit_log;
mod changes;
mod config;
mod records;
mod zones;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use async_trait::async_trait;
use tokio::sync::OnceCell;
use zonedrift_model::{Content, Memo, ObjectId, Part, Placement, Wanted, ZoneId};

use self::audit_log::AccountLog;
use self::changes::ZoneEditor;
use self::config::Credentials;
pub(super) use self::config::write_credentials;
pub use self::config::{CloudflareAccess, CloudflareTable};
use crate::api_client::ApiClient;
use crate::budget::{Budget, Gate, Rate, Usage};
use crate::cloud::{AuditLog, Cloud, WriteCredentials, ZoneWriter};
use crate::failure::Failure;
use crate::pacer::Pacer;

pub struct Cloudflare {
    access: CloudflareAccess,
    client: OnceCell<ApiClient>,
    pacer: Pacer,
    /// By account. The references are weak, since each log holds this struct.
    logs: Mutex<BTreeMap<String, Weak<AccountLog>>>,
    /// The account of each zone whose log was asked for. A zone that moves gets a new id.
    accounts: Mutex<BTreeMap<String, String>>,
}

impl Cloudflare {
    pub fn new(access: CloudflareAccess, gate: Arc<dyn Gate>, usage: Usage) -> Self {
        // A user who exceeds four requests a second over five minutes is locked out of the dashboard too.
        let default = match usage {
            Usage::OneOff => Rate::new(1, 60),
            Usage::Continuous => Rate::new(1, 10),
        };
        let budget = Budget {
            service: "cloudflare",
            owner: String::new(),
            rate: Rate::configured_or(access.rate, default),
        };
        Self {
            access,
            client: OnceCell::new(),
            pacer: Pacer::new(gate, budget),
            logs: Mutex::default(),
            accounts: Mutex::default(),
        }
    }

    async fn account_of(&self, zone: &str) -> Result<String, Failure> {
        let accounts = || self.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        let known = accounts().get(zone).cloned();
        if let Some(account) = known {
            return Ok(account);
        }
        let account = zones::account(&self.zone_details(zone).await?)
            .ok_or_else(|| Failure::malformed("the zone has no account"))?;
        accounts().insert(zone.to_owned(), account.clone());
        Ok(account)
    }
}

#[async_trait]
impl Cloud for Cloudflare {
    async fn read(&self, wanted: &Wanted, _: &mut Memo) -> Result<Content, Failure> {
        match &wanted.part {
            Part::Records(zone) => self.records(id_of(zone)?).await.map(Content::Records),
            Part::Object(ObjectId::Zone(zone)) => {
                zones::zone(&self.zone_details(id_of(zone)?).await?).map(Content::from)
            }
            Part::ZoneSetting(zone, setting) => self
                .setting(id_of(zone)?, *setting)
                .await
                .map(Content::Flag),
            Part::Signing(zone) => self.signing(id_of(zone)?).await.map(Content::Signing),
            Part::CloudListing(listing) => self.list(listing).await.map(Content::Listed),
            _ => Err(Failure::unsupported_part()),
        }
    }

    async fn audit_log(
        self: Arc<Self>,
        zone: &ZoneId,
        _: &Placement,
    ) -> Result<Arc<dyn AuditLog>, Failure> {
        let account = self.account_of(id_of(zone)?).await?;
        let mut logs = self.logs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(log) = logs.get(&account).and_then(Weak::upgrade) {
            return Ok(log);
        }
        let log = Arc::new(AccountLog {
            cloudflare: self.clone(),
            account: account.clone(),
        });
        logs.insert(account, Arc::downgrade(&log));
        Ok(log)
    }

    async fn writer(
        self: Arc<Self>,
        zone: &ZoneId,
        _: &Placement,
        credentials: Option<&WriteCredentials>,
    ) -> Result<Arc<dyn ZoneWriter>, Failure> {
        let credentials = credentials
            .and_then(|given| given.access_token.clone())
            .map(Credentials::Token);
        Ok(Arc::new(ZoneEditor {
            zone: id_of(zone)?.to_owned(),
            cloudflare: self,
            credentials,
        }))
    }
}

fn id_of(zone: &ZoneId) -> Result<&str, Failure> {
    match zone {
        ZoneId::Cloudflare(id) => Ok(&id.0),
        _ => Err(Failure::unsupported_part()),
    }
}

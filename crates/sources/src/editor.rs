//! The only writing that zonedrift does: swapping record sets.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tokio::sync::Mutex;
use zonedrift_model::{Repair, ZoneId};

use crate::Clouds;
use crate::aws::{Account, Aws, Identity};
use crate::failure::Failure;
use crate::google::{Google, Secret};

#[derive(Clone, Debug)]
pub enum WriteAccess {
    Aws(Identity),
    Google(Secret),
}

pub struct WriteError {
    pub cause: String,
    /// The service's own words, which may quote the records.
    pub detail: Option<String>,
    pub kind: WriteErrorKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WriteErrorKind {
    /// Nothing was changed, and the records are not why.
    Refused,
    /// Nothing was changed. The services answer a lost race and a bad value alike.
    Rejected,
    /// It may or may not have been made.
    InDoubt,
}

impl From<Failure> for WriteError {
    fn from(failure: Failure) -> Self {
        let kind = match failure {
            Failure::Transient(_) | Failure::Unreachable(_) => WriteErrorKind::InDoubt,
            _ => WriteErrorKind::Refused,
        };
        Self {
            cause: failure.to_string(),
            detail: None,
            kind,
        }
    }
}

impl WriteError {
    pub(crate) fn rejected(detail: String) -> Self {
        let cause = "the cloud rejected the change".into();
        Self {
            cause,
            detail: Some(detail),
            kind: WriteErrorKind::Rejected,
        }
    }

    /// For a failure that came before anything was sent.
    pub(crate) fn unsent(failure: Failure) -> Self {
        Self {
            kind: WriteErrorKind::Refused,
            ..failure.into()
        }
    }
}

pub struct Editor {
    aws: Arc<Aws>,
    google: Arc<Google>,
    accounts: Mutex<HashMap<ZoneId, Arc<Account>>>,
    projects: HashMap<ZoneId, Google>,
}

impl Editor {
    /// A zone with no access of its own is written with the credentials that read it.
    pub fn new(clouds: &Clouds, access: &BTreeMap<ZoneId, WriteAccess>) -> Self {
        let (mut accounts, mut projects) = (HashMap::new(), HashMap::new());
        for (zone, access) in access {
            match access {
                WriteAccess::Aws(identity) => {
                    accounts.insert(zone.clone(), clouds.aws.account(identity));
                }
                WriteAccess::Google(secret) => {
                    projects.insert(zone.clone(), clouds.google.acting_with(secret));
                }
            }
        }
        Self {
            aws: clouds.aws.clone(),
            google: clouds.google.clone(),
            accounts: Mutex::new(accounts),
            projects,
        }
    }

    /// One atomic request that deletes each set exactly as it was listed and creates the new one,
    /// so it fails whole if any has changed. It is never sent again unless it was throttled.
    pub async fn swap(
        &self,
        Repair {
            zone,
            placement,
            swaps,
        }: &Repair,
    ) -> Result<(), WriteError> {
        match zone {
            ZoneId::CloudDns { project, name } => {
                let google = self.projects.get(zone).unwrap_or(&self.google);
                google.project(project).swap(name, swaps).await
            }
            ZoneId::Route53(id) => {
                let mut accounts = self.accounts.lock().await;
                let account = match accounts.get(zone) {
                    Some(account) => account.clone(),
                    None => self
                        .aws
                        .account_of(zone, placement)
                        .await
                        .map_err(WriteError::unsent)?,
                };
                accounts.insert(zone.clone(), account.clone());
                drop(accounts);
                account.swap(id, swaps).await
            }
        }
    }
}

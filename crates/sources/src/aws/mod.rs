//! The AWS accounts that there are credentials for.

mod account;
mod acm;
mod ca_bundle;
mod changes;
mod cloudtrail;
mod error;
mod health_check;
mod identity;
mod partition;
mod record_set;
mod route53;
mod search;

use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use self::account::Account;
pub(crate) use self::ca_bundle::CA_BUNDLE;
use self::error::classify;
pub(crate) use self::error::{SKEWED_CLOCK, no_credentials};
pub use self::identity::Identity;
pub(crate) use self::partition::Partition;
use crate::{Gate, Rate};

#[derive(Clone, Debug, Default)]
pub struct AwsAccess {
    /// Besides these there are always the credentials that every AWS tool would find.
    pub accounts: Vec<Identity>,
    /// A role to assume in any other account that a state names, and in any that has only an id.
    pub role_name: Option<String>,
    pub external_id: Option<String>,
    /// A stand-in for AWS. With one, nothing is taken from the environment.
    pub simulated_at: Option<String>,
}

pub struct Aws {
    access: AwsAccess,
    gate: Arc<dyn Gate>,
    route53_rate: Rate,
    accounts: Mutex<Vec<Arc<Account>>>,
}

impl Aws {
    pub fn new(access: AwsAccess, gate: Arc<dyn Gate>, route53_rate: Rate) -> Self {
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

fn text(value: Option<&str>) -> String {
    value.unwrap_or_default().to_owned()
}

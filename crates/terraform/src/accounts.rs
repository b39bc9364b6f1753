//! Which AWS account a resource lives in.
//!
//! Route 53's ARNs name no account, yet "no such zone" from the wrong one must not read as
//! "deleted". So the account is taken from whatever else the same provider configuration made.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

/// The `identity` that newer providers record beside an instance's attributes.
#[derive(Deserialize)]
pub struct Identity {
    #[serde(default)]
    account_id: Value,
}

impl Identity {
    pub fn account(identity: Option<&Self>, arn: &Value) -> Option<String> {
        let recorded = identity.and_then(|identity| identity.account_id.as_str());
        let in_arn = arn.as_str().and_then(|arn| arn.split(':').nth(4));
        recorded.into_iter().chain(in_arn).find(|id| is_account_id(id)).map(str::to_owned)
    }
}

fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The little that is read of an unsupported AWS resource.
#[derive(Deserialize)]
pub struct Hint {
    pub provider: Option<String>,
    attributes: Option<HintAttributes>,
    identity: Option<Identity>,
}

#[derive(Deserialize)]
struct HintAttributes {
    #[serde(default)]
    arn: Value,
}

impl Hint {
    pub fn account(&self) -> Option<String> {
        let arn = self.attributes.as_ref().map_or(&Value::Null, |attributes| &attributes.arn);
        Identity::account(self.identity.as_ref(), arn)
    }
}

/// How often each account was seen under each provider configuration.
#[derive(Default)]
pub struct Accounts(BTreeMap<Option<String>, BTreeMap<String, usize>>);

impl Accounts {
    pub fn note(&mut self, provider: Option<String>, account: String) {
        *self.0.entry(provider).or_default().entry(account).or_default() += 1;
    }

    pub fn knows(&self, provider: &Option<String>) -> bool {
        self.0.contains_key(provider)
    }

    /// The provider's usual account, or else that of every provider in the state.
    pub fn of(&self, provider: &Option<String>) -> Vec<String> {
        // A few resources, such as accepted shares, carry another account's ARN.
        let usual = |counts: &BTreeMap<String, usize>| {
            counts.iter().max_by_key(|(_, count)| **count).map(|(account, _)| account.clone())
        };
        match self.0.get(provider) {
            Some(counts) => usual(counts).into_iter().collect(),
            None => {
                self.0.values().filter_map(usual).collect::<BTreeSet<_>>().into_iter().collect()
            }
        }
    }
}

//! Which instances count, and what is kept of them.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use zonedrift_model::{Declared, Resource, State};

use crate::accounts::{Accounts, Hint, Identity};
use crate::attributes::{AttributeError, Attributes};
use crate::resources::{self, Decoder};
use crate::{StateError, address};

#[derive(Default)]
pub struct Header {
    pub module: Option<String>,
    pub mode: String,
    pub resource_type: String,
    pub name: String,
    pub provider: Option<String>,
}

impl Header {
    pub fn is_typed(&self) -> bool {
        !self.mode.is_empty() && !self.resource_type.is_empty()
    }

    /// `None` for a data source, which owns nothing, and for a type that is not supported.
    pub fn decoder(&self) -> Option<Decoder> {
        resources::decoder(&self.resource_type).filter(|_| self.mode == "managed")
    }

    /// Other data sources can describe things in anybody's account.
    pub fn hints_at_account(&self) -> bool {
        (self.mode == "managed" && self.resource_type.starts_with("aws_"))
            || self.resource_type == "aws_caller_identity"
    }
}

#[derive(Deserialize)]
pub struct Instance {
    #[serde(default)]
    index_key: Value,
    deposed: Option<IgnoredAny>,
    /// OpenTofu puts the provider here when it differs between instances.
    provider: Option<String>,
    #[serde(default)]
    attributes: Value,
    #[serde(default)]
    sensitive_attributes: Value,
    identity: Option<Identity>,
}

impl Instance {
    /// Each sensitive path is a list of steps, of which the first names the attribute.
    fn sensitive(&self) -> Vec<String> {
        let paths = self.sensitive_attributes.as_array().into_iter().flatten();
        paths.filter_map(|path| Some(path[0]["value"].as_str()?.to_owned())).collect()
    }
}

struct Decoded {
    index_key: Value,
    provider: Option<String>,
    account: Option<String>,
    sensitive: Vec<String>,
    declared: Result<Declared, AttributeError>,
}

/// What is kept of one resource's instances while the rest of it is read.
#[derive(Default)]
pub struct Instances {
    decoded: Vec<Decoded>,
    hints: Vec<(Option<String>, String)>,
}

impl Instances {
    pub fn add(&mut self, instance: Instance, decode: Decoder) {
        // A deposed object is the old half of a replacement, and shares the new one's address.
        if instance.deposed.is_some() {
            return;
        }
        let account = Identity::account(instance.identity.as_ref(), &instance.attributes["arn"]);
        self.decoded.push(Decoded {
            declared: decode(Attributes::new(&instance.attributes)),
            sensitive: instance.sensitive(),
            index_key: instance.index_key,
            provider: instance.provider,
            account,
        });
    }

    pub fn add_hint(&mut self, hint: Hint) {
        if let Some(account) = hint.account() {
            self.hints.push((hint.provider, account));
        }
    }
}

#[derive(Default)]
pub struct Collector {
    /// Each resource with its provider configuration, by which its account is settled at the end.
    resources: Vec<(Resource, Option<String>)>,
    accounts: Accounts,
    first_error: Option<StateError>,
}

impl Collector {
    pub fn add(&mut self, header: &Header, instances: Instances) {
        let provider_of = |own: Option<String>| own.or_else(|| header.provider.clone());
        for (provider, account) in instances.hints {
            self.accounts.note(provider_of(provider), account);
        }
        for instance in instances.decoded {
            let address = address::spell(header, &instance.index_key);
            let provider = provider_of(instance.provider);
            if let Some(account) = &instance.account {
                self.accounts.note(provider.clone(), account.clone());
            }
            match instance.declared {
                Ok(declared) => {
                    let resource = Resource {
                        address,
                        resource_type: header.resource_type.clone(),
                        accounts: instance.account.into_iter().collect(),
                        accounts_guessed: false,
                        sensitive: instance.sensitive,
                        declared,
                    };
                    self.resources.push((resource, provider));
                }
                Err(cause) => {
                    self.first_error.get_or_insert(StateError::Resource { address, cause });
                }
            }
        }
    }

    /// One unreadable resource fails the state: skipping it would make its record look unmanaged.
    pub fn finish(self, lineage: String) -> Result<State, StateError> {
        if let Some(error) = self.first_error {
            return Err(error);
        }
        let resources = self.resources.into_iter().map(|(mut resource, provider)| {
            if resource.accounts.is_empty() && resource.resource_type.starts_with("aws_") {
                resource.accounts = self.accounts.of(&provider);
                resource.accounts_guessed =
                    !resource.accounts.is_empty() && !self.accounts.knows(&provider);
            }
            resource
        });
        Ok(State { lineage, resources: resources.collect() })
    }
}

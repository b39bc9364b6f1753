//! Collects a state's resource instances as they are parsed, keeping only what is compared.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use zonedrift_model::{
    Declared, DeclaredHost, Provider, Resource, ResourceMetadata, ServiceRecord, Shared, State,
};

use crate::accounts::Accounts;
use crate::attributes::{AttributeError, Attributes};
use crate::instance::{Header, Instance, ReadScope};
use crate::{StateError, address, resources, unrecorded};

struct Decoded {
    index_key: Value,
    provider: Option<String>,
    account: Option<String>,
    sensitive: Vec<String>,
    declared: Result<Declared, AttributeError>,
}

struct Undecodable {
    address: String,
    resource_type: String,
    cause: AttributeError,
}

/// The instances of one resource, kept until the rest of the resource has been parsed.
#[derive(Default)]
pub struct Instances {
    count: usize,
    decoded: Vec<Decoded>,
    service_records: Vec<ServiceRecord>,
    hosts: Vec<DeclaredHost>,
    accounts: Accounts,
}

impl Instances {
    pub fn add(&mut self, instance: Instance, scope: ReadScope) {
        if instance.deposed {
            return;
        }
        self.count += 1;
        let account = instance.account();
        if let Some(account) = &account {
            self.accounts
                .note(instance.provider.clone(), account.clone());
        }
        if let (ReadScope::Host(attribute), Some(account)) = (scope, &account) {
            let name = instance
                .attributes
                .root()
                .field(attribute)
                .and_then(|host| host.text().parse().ok());
            self.hosts.extend(name.map(|name| DeclaredHost {
                name,
                account: account.clone(),
            }));
        }
        if let ReadScope::Id(record_of) = scope {
            self.service_records.extend(
                instance
                    .attributes
                    .root()
                    .field("id")
                    .and_then(|id| record_of(id.text())),
            );
        }
        if let ReadScope::ServiceRecords(decode) = scope {
            // These only exempt records from being reported as `unmanaged`, so an error does not
            // fail the state.
            let records = decode(Attributes::new(instance.attributes.root()));
            self.service_records.extend(records.unwrap_or_default());
        }
        if let ReadScope::Attributes(decode) = scope {
            let mut declared = decode(Attributes::new(instance.attributes.root()));
            if let (true, Ok(declared)) = (instance.flat, &mut declared) {
                unrecorded::note(declared, instance.attributes.root());
            }
            self.decoded.push(Decoded {
                declared,
                sensitive: instance.sensitive,
                index_key: instance.index_key,
                provider: instance.provider,
                account,
            });
        }
    }
}

/// Accumulates the resources of a state or a module.
#[derive(Default)]
pub struct Collector {
    /// Each resource with its provider configuration, from which `finish` infers its account.
    resources: Vec<(Resource, Option<String>)>,
    service_records: Vec<ServiceRecord>,
    hosts: Vec<DeclaredHost>,
    unwatched: BTreeMap<String, usize>,
    accounts: Accounts,
    undecodable: Vec<Undecodable>,
    /// Whether there is any resource at all, supported or not.
    has_resources: bool,
}

impl Collector {
    pub fn add(&mut self, header: &Header, instances: Instances) {
        self.has_resources = true;
        let provider_of = |own: Option<String>| own.or_else(|| header.provider.clone());
        self.accounts.merge(instances.accounts, provider_of);
        self.service_records.extend(instances.service_records);
        self.hosts.extend(instances.hosts);
        if instances.count > 0 && header.is_unwatched() {
            *self
                .unwatched
                .entry(header.resource_type.clone())
                .or_default() += instances.count;
        }

        for instance in instances.decoded {
            let address = address::format(header, &instance.index_key);
            match instance.declared {
                Ok(declared) => {
                    let metadata = ResourceMetadata {
                        resource_type: header.resource_type.clone(),
                        accounts: Vec::from_iter(instance.account),
                        accounts_guessed: false,
                        sensitive: instance.sensitive,
                    };
                    let resource = Resource {
                        address: address.into(),
                        metadata: metadata.into(),
                        declared,
                    };
                    self.resources
                        .push((resource, provider_of(instance.provider)));
                }
                Err(cause) => self.undecodable.push(Undecodable {
                    address,
                    resource_type: header.resource_type.clone(),
                    cause,
                }),
            }
        }
    }

    /// Adds a module's resources, for formats that group them by module and may give the module's
    /// address last.
    pub fn add_module(&mut self, module: &str, contents: Self) {
        // Since Terraform 0.11 a provider's address is absolute. Before that it was relative to the
        // module.
        let provider_of = |provider: Option<String>| match provider {
            Some(absolute) if absolute.contains("provider.") => Some(absolute),
            local => Some(address::within(module, &local.unwrap_or_default())),
        };
        self.has_resources |= contents.has_resources;
        self.accounts.merge(contents.accounts, provider_of);
        self.service_records.extend(contents.service_records);
        self.hosts.extend(contents.hosts);
        for (resource_type, count) in contents.unwatched {
            *self.unwatched.entry(resource_type).or_default() += count;
        }
        for (mut resource, provider) in contents.resources {
            resource.address = address::within(module, &resource.address).into();
            self.resources.push((resource, provider_of(provider)));
        }
        for each in contents.undecodable {
            self.undecodable.push(Undecodable {
                address: address::within(module, &each.address),
                ..each
            });
        }
    }

    pub fn has_resources(&self) -> bool {
        self.has_resources
    }

    /// Counts the resources of these providers as unwatched. Returns the providers that had any.
    fn leave_out(&mut self, providers: &[Provider]) -> BTreeSet<Provider> {
        let mut left_out = BTreeSet::new();
        let mut is_kept = |resource_type: &String| {
            let provider = resources::provider_of(resource_type).map(|each| each.provider);
            let Some(provider) = provider.filter(|own| providers.contains(own)) else {
                return true;
            };
            left_out.insert(provider);
            *self.unwatched.entry(resource_type.clone()).or_default() += 1;
            false
        };
        self.resources
            .retain(|(each, _)| is_kept(&each.metadata.resource_type));
        self.undecodable.retain(|each| is_kept(&each.resource_type));
        left_out
    }

    /// One unreadable resource fails the state: skipping it would make its record look unmanaged.
    pub fn finish(
        mut self,
        lineage: String,
        providers_off: &[Provider],
    ) -> Result<State, StateError> {
        let providers_off = self.leave_out(providers_off);
        if let Some(Undecodable { address, cause, .. }) = self.undecodable.into_iter().next() {
            return Err(StateError::Resource { address, cause });
        }
        let hinted = self
            .resources
            .iter()
            .filter(|(each, _)| needs_account_hint(each));
        let mut providers = hinted.map(|(_, provider)| provider);
        let first = providers.next();
        // Each configuration may use a different account, so finding one's zones proves nothing
        // about another's.
        let has_several_providers = providers.any(|other| Some(other) != first);
        let resources = self.resources.into_iter().map(|(mut resource, provider)| {
            if resource.metadata.accounts.is_empty() && needs_account_hint(&resource) {
                let accounts = self.accounts.of(&provider);
                resource.metadata = Shared::new(ResourceMetadata {
                    accounts_guessed: (has_several_providers || !accounts.is_empty())
                        && !self.accounts.knows(&provider),
                    accounts,
                    ..(*resource.metadata).clone()
                });
            }
            resource
        });
        let mut resources: Vec<_> = resources.collect();
        resources.shrink_to_fit();
        let service_records = self.service_records;
        let unwatched = self.unwatched;
        let state = State {
            lineage,
            serial: None,
            resources,
            service_records,
            unwatched,
            hosts: self.hosts,
            providers_off,
        };
        match state.resource_with_oversized_id() {
            Some(resource) => Err(StateError::Resource {
                address: resource.address.to_string(),
                cause: AttributeError::OversizedId,
            }),
            None => Ok(state),
        }
    }
}

fn needs_account_hint(resource: &Resource) -> bool {
    resources::provider_of(&resource.metadata.resource_type)
        .is_some_and(|provider| provider.account_hints.is_some())
}

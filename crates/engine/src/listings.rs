//! Works out which accounts and regions to list.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{CloudListing, Listable, Listed, ObjectId, Part, Placement, Provider};

use crate::estate::{Estate, listings};
use crate::evaluation::Scope;
use crate::options::Discovery;

/// Adds listings to a scope. What they have returned so far leads to further ones.
pub struct Lister<'e, 'a> {
    estate: &'e Estate<'a>,
    known: BTreeMap<&'a CloudListing, &'a Listed>,
    pub scope: &'e mut Scope,
}

impl<'e, 'a> Lister<'e, 'a> {
    pub fn new(estate: &'e Estate<'a>, scope: &'e mut Scope) -> Self {
        Self {
            estate,
            known: listings(estate.inventory).collect(),
            scope,
        }
    }

    /// Asks for the zones and certificates of every account, and for the details of those that no state mentions.
    pub fn discover(&mut self, options: &Discovery) {
        for provider in Provider::all() {
            let dialect = &provider.dialect().discovery;
            for account in self.accounts(provider, options) {
                for of in dialect.per_account {
                    self.add(CloudListing::new(provider, Some(&account), None, *of));
                }
                for of in dialect.per_region {
                    for region in self.regions(provider, &account) {
                        self.add(CloudListing::new(
                            provider,
                            Some(&account),
                            Some(&region),
                            *of,
                        ));
                    }
                }
            }
        }
        let estate = self.estate;
        let zones = estate
            .zones
            .iter()
            .filter(|(_, scope)| scope.is_discovered());
        let zones = zones.map(|(&id, _)| ObjectId::Zone(id.clone()));
        for id in zones.chain(estate.discovered_certificates().cloned()) {
            let placement = estate.discovered_placement(&id);
            if id.provider().dialect().attributes.tags.is_read_separately {
                self.scope.insert(Part::Tags(id.clone()), placement.clone());
            }
            self.scope.insert(Part::Object(id), placement);
        }
    }

    /// The accounts that the config or the states name.
    pub fn accounts(&mut self, provider: Provider, options: &Discovery) -> BTreeSet<String> {
        let named = self.estate.accounts_in_states(provider);
        let configured = options
            .configured
            .iter()
            .filter(|listing| listing.provider == provider);
        let own = named
            .is_some()
            .then(|| CloudListing::new(provider, None, None, Listable::Accounts));
        let mut accounts = named.unwrap_or_default();
        for listing in configured.cloned().chain(own) {
            accounts.extend(self.names(listing));
        }
        accounts
    }

    pub fn regions(&mut self, provider: Provider, account: &str) -> BTreeSet<String> {
        self.names(CloudListing::new(
            provider,
            Some(account),
            None,
            Listable::Regions,
        ))
    }

    fn names(&mut self, listing: CloudListing) -> BTreeSet<String> {
        let names = match self.known.get(&listing) {
            Some(Listed::Names(names)) => names.clone(),
            _ => BTreeSet::new(),
        };
        self.add(listing);
        names
    }

    fn add(&mut self, listing: CloudListing) {
        self.scope.entry(Part::CloudListing(listing)).or_default();
    }
}

impl Estate<'_> {
    /// `None` if no state has a zone, a record or a certificate at this provider.
    fn accounts_in_states(&self, provider: Provider) -> Option<BTreeSet<String>> {
        let mut accounts: Option<BTreeSet<String>> = None;
        for (id, scope) in self
            .zones
            .iter()
            .filter(|(id, scope)| id.provider() == provider && !scope.is_discovered())
        {
            let hinted = scope
                .references
                .accounts()
                .iter()
                .filter(|_| id.needs_account_hint());
            let own = hinted.map(|account| account.as_str()).chain(id.listed_in());
            accounts
                .get_or_insert_default()
                .extend(own.map(str::to_owned));
        }
        for id in self.objects.keys().filter(|id| id.provider() == provider) {
            accounts
                .get_or_insert_default()
                .extend(id.listed_in().map(str::to_owned));
        }
        accounts
    }

    pub(crate) fn discovered_placement(&self, id: &ObjectId) -> Placement {
        let is_needed = id.needs_account_hint() || id.account().is_some();
        match self.sightings.get(id).filter(|_| is_needed) {
            Some(sighting) => Placement::Accounts([sighting.account.to_owned()].into()),
            None => Placement::default(),
        }
    }

    /// Says where discovery has looked at nothing without that being an error.
    pub(crate) fn unlisted(&self, scope: &Scope) -> Vec<String> {
        let in_scope = listings(self.inventory)
            .filter(|(listing, _)| scope.contains_key(&Part::CloudListing((*listing).clone())));
        let has_account = |provider| {
            scope.keys().any(|part| match part {
                Part::CloudListing(each) => each.provider == provider && each.account.is_some(),
                _ => false,
            })
        };
        let note = |(listing, listed): (&CloudListing, &Listed)| match listed {
            Listed::ServiceOff(cause) => {
                Some(format!("{} was not listed: {cause}.", listing.source()))
            }
            Listed::Names(_)
                if listing.of == Listable::Accounts && !has_account(listing.provider) =>
            {
                Some(format!(
                    "No account in {} was listed, since neither the config nor a state names one.",
                    listing.provider.dialect().label
                ))
            }
            _ => None,
        };
        in_scope.filter_map(note).collect()
    }
}

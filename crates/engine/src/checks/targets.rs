//! Asks the clouds whether the resource behind a record's target is gone, for `dangling`.
//!
//! A target that is absent from our accounts may be a vendor's. So it counts as gone only if its name
//! is global and free, or if one of our accounts used to have it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zonedrift_model::{
    CloudListing, CloudTarget, Content, DnsName, Listable, Listed, Need, Part, Placement, Provider,
    Reading, RecordSet, Severity,
};

use super::Problem;
use crate::estate::{Estate, Sensitivity, listings};
use crate::listings::Lister;
use crate::lookup::{CheckResult, Needs, PublicDns, Reach};
use crate::options::Discovery;

/// The hosts that an account used to have, each with the listing that lacks it now.
pub struct DeletedHosts<'a>(HashMap<&'a DnsName, &'a CloudListing>);

impl<'a> DeletedHosts<'a> {
    pub fn new(estate: &Estate<'a>) -> Self {
        let mut deleted = HashMap::new();
        for (listing, listed) in listings(estate.inventory) {
            if let Listed::DeletedHosts(hosts) = listed {
                deleted.extend(hosts.iter().map(|host| (host, listing)));
            }
        }
        Self(deleted)
    }

    pub fn check(
        &self,
        estate: &Estate<'_>,
        set: &RecordSet,
        host: &DnsName,
        needs: &mut Needs,
    ) -> CheckResult<Problem> {
        let (part, problem) = match target_of(estate, set, host) {
            Some((provider, CloudTarget::Bucket(name))) => {
                let message = format!(
                    "The record points at the website of the bucket {name}, which nobody owns, so anybody can create it and serve their own content. Delete the record, or create the bucket."
                );
                (
                    Part::Bucket(provider, name),
                    Problem::new(Severity::Critical, message),
                )
            }
            Some((_, CloudTarget::Listed { of, host, .. }))
                if let Some(&listing) = self.0.get(&host) =>
            {
                let what = if of == Listable::LoadBalancers {
                    "load balancer"
                } else {
                    "distribution"
                };
                let account = listing.account.as_deref().unwrap_or_default();
                let message = format!(
                    "The record points at the {what} {host}, which was in account {account} and has been deleted. Delete the record, or point it at another."
                );
                (
                    Part::CloudListing(listing.clone()),
                    Problem::new(Severity::Warning, message),
                )
            }
            _ => return CheckResult::Inconclusive,
        };
        let result = match estate.current(&part, Some) {
            Reading::Found(Content::Exists) => return CheckResult::Pass,
            Reading::Found(_) | Reading::Gone => CheckResult::Fail(problem),
            Reading::Unreadable(()) => CheckResult::Unreadable,
        };
        needs.insert(Need::Part(part));
        result
    }
}

/// A sensitive target is never asked about, since its name would be stored and logged.
fn target_of(
    estate: &Estate<'_>,
    set: &RecordSet,
    host: &DnsName,
) -> Option<(Provider, CloudTarget)> {
    let target = Provider::all().find_map(|provider| {
        Some((
            provider,
            (provider.dialect().discovery.target)(&set.key.name, host)?,
        ))
    });
    target.filter(|_| {
        estate.sensitivity(&set.key.name, set.key.record_type.as_str()) == Sensitivity::Plain
    })
}

/// Adds the buckets and the listings that the check needs.
pub fn add_reads(
    lister: &mut Lister<'_, '_>,
    estate: &Estate<'_>,
    dns: &PublicDns<'_>,
    options: &Discovery,
) {
    let states = estate
        .inventory
        .states()
        .filter_map(|(_, state)| state.declared());
    let declared: HashMap<_, _> = states
        .flat_map(|state| &state.hosts)
        .map(|each| (&each.name, each.account.as_str()))
        .collect();
    // A listing remembers what its account had, so it is kept even while no record leads to it.
    let mut wanted: BTreeMap<_, BTreeMap<&str, BTreeSet<DnsName>>> = BTreeMap::new();
    for (listing, listed) in listings(estate.inventory) {
        if let (Some(account), Listed::DeletedHosts(deleted)) = (&listing.account, listed) {
            let accounts = wanted
                .entry((listing.provider, listing.of, listing.region.clone()))
                .or_default();
            accounts.extend((!deleted.is_empty()).then(|| (account.as_str(), BTreeSet::new())));
        }
    }
    for (zone, _) in dns.zones().filter(|(_, reach)| *reach != Reach::Bypassed) {
        for set in zone
            .records
            .iter()
            .filter(|set| set.key.is("CNAME") || set.data.alias.is_some())
        {
            for (provider, target) in zone
                .hosts(set)
                .filter_map(|host| target_of(estate, set, &host))
            {
                match target {
                    CloudTarget::Bucket(name) => drop(
                        lister
                            .scope
                            .insert(Part::Bucket(provider, name), Placement::default()),
                    ),
                    CloudTarget::Listed { of, region, host } => {
                        let accounts = wanted.entry((provider, of, region)).or_default();
                        if let Some(account) = declared.get(&host) {
                            accounts.entry(account).or_default().insert(host);
                        }
                    }
                }
            }
        }
    }
    for ((provider, of, region), mut hosts) in wanted {
        let mut accounts = lister.accounts(provider, options);
        // A region that an account has not enabled cannot be listed.
        accounts.retain(|account| {
            region
                .as_ref()
                .is_none_or(|region| lister.regions(provider, account).contains(region))
        });
        accounts.extend(hosts.keys().map(|account| (*account).to_owned()));
        for account in accounts {
            let listing = CloudListing::new(provider, Some(&account), region.as_deref(), of);
            let placement = Placement::Hosts(hosts.remove(account.as_str()).unwrap_or_default());
            lister.scope.insert(Part::CloudListing(listing), placement);
        }
    }
}

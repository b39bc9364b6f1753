//! The public zones that some parent should delegate to.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{DnsName, Reading, ZoneId, ZoneStatus};

use crate::estate::Estate;
use crate::lookup::{CheckResult, Needs, PublicDns, is_private_use};
use crate::options::Options;

pub type Servers = BTreeSet<DnsName>;

/// A public zone. Several can have the same name.
pub struct Child<'a> {
    pub id: &'a ZoneId,
    /// The name servers that the cloud assigned. `None` if the zone's details could not be read.
    pub assigned: Option<&'a Servers>,
    /// Its own NS set, if that is not among its records.
    pub unlisted_servers: Option<&'a Servers>,
    /// Its cloud has seen its delegation go.
    pub has_moved: bool,
}

/// Whether to query live DNS for the delegation of `name`, because its parent zone is not watched.
pub fn uses_live_dns(dns: &PublicDns<'_>, name: &DnsName, options: &Options) -> bool {
    options.resolve
        && !is_private_use(name)
        && dns.in_mentioned_parent_of(name, &mut Needs::new(), |_, _| CheckResult::Fail(()))
            == CheckResult::Inconclusive
}

pub fn children_by_name<'a>(estate: &Estate<'a>) -> BTreeMap<&'a DnsName, Vec<Child<'a>>> {
    let mut children: BTreeMap<_, Vec<_>> = BTreeMap::new();
    // A discovered zone may be an unused copy, which nobody should delegate to.
    let mentioned = estate
        .zones
        .iter()
        .filter(|(_, scope)| !scope.is_discovered());
    for (&id, scope) in mentioned.clone() {
        let (zone, assigned) = match (estate.zone(id), scope.declared) {
            (Reading::Found(zone), _) if !zone.name_servers.is_empty() => {
                (zone, Some(&zone.name_servers))
            }
            (Reading::Unreadable(()), Some(declared)) => (declared, None),
            _ => continue,
        };
        if !zone.private && zone.serving.status != ZoneStatus::Undelegated {
            children.entry(&zone.name).or_default().push(Child {
                id,
                assigned,
                unlisted_servers: zone.serving.apex_name_servers.as_ref(),
                has_moved: zone.serving.status == ZoneStatus::Moved,
            });
        }
    }
    // An unreadable zone with the same name might be public, and might be the one delegated to.
    for (&id, scope) in mentioned {
        if let (Reading::Unreadable(()), None, Some(name)) =
            (estate.zone(id), scope.declared, &scope.name)
            && let Some(same_name) = children.get_mut(name)
        {
            same_name.push(Child {
                id,
                assigned: None,
                unlisted_servers: None,
                has_moved: false,
            });
        }
    }
    children
}

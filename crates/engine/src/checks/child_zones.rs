//! The public zones that some parent should delegate to.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{DnsName, Reading, ZoneId};

use crate::estate::Estate;
use crate::lookup::{CheckResult, Needs, PublicDns, is_private_use};
use crate::options::Options;

pub type Servers = BTreeSet<DnsName>;

/// One of the public zones of a name.
pub struct Child<'a> {
    pub id: &'a ZoneId,
    /// `None` if the zone's details could not be read.
    pub assigned: Option<&'a Servers>,
}

/// Whether no watched zone is the parent of `name`, and live DNS may be asked instead.
pub fn is_asked_live(dns: &PublicDns<'_>, name: &DnsName, options: &Options) -> bool {
    options.resolve
        && !is_private_use(name)
        && dns.in_parent_of(name, &mut Needs::new(), |_, _| CheckResult::Fail(()))
            == CheckResult::Elsewhere
}

pub fn children_by_name<'a>(estate: &Estate<'a>) -> BTreeMap<&'a DnsName, Vec<Child<'a>>> {
    let mut children: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (&id, scope) in &estate.zones {
        let (zone, assigned) = match (estate.zone(id), scope.declared) {
            (Reading::Found(zone), _) if !zone.name_servers.is_empty() => {
                (zone, Some(&zone.name_servers))
            }
            (Reading::Unreadable(()), Some(declared)) => (declared, None),
            _ => continue,
        };
        if !zone.private {
            children
                .entry(&zone.name)
                .or_default()
                .push(Child { id, assigned });
        }
    }
    // A namesake that may or may not be public could account for the servers that look wrong.
    for (&id, scope) in &estate.zones {
        if let (Reading::Unreadable(()), None, Some(name)) =
            (estate.zone(id), scope.declared, &scope.name)
            && let Some(namesakes) = children.get_mut(name)
        {
            namesakes.push(Child { id, assigned: None });
        }
    }
    children
}

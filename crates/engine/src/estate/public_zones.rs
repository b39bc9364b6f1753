//! Collects the watched zones that are or may be public, for DNS lookups.

use std::collections::BTreeSet;

use zonedrift_model::{
    Answer, Content, DnsName, Part, Probe, Reading, ZoneId, ZoneSetting, ZoneStatus,
};

use super::{Current, Estate, ZoneScope};
use crate::lookup::Proxy;
use crate::lookup::{ListedZone, PublicDns, PublicZone};

impl<'a> Estate<'a> {
    pub(crate) fn public_dns(&self) -> PublicDns<'a> {
        let zones = self
            .zones
            .iter()
            .flat_map(|(id, scope)| self.public_zones(id, scope));
        PublicDns::new(zones.collect())
    }

    /// `None` if live DNS has not been asked.
    fn referral(&self, name: &DnsName) -> Option<Current<&'a BTreeSet<DnsName>>> {
        let part = Part::Probe(Probe::Referral(name.clone()));
        (!self.inventory.awaits_first_read(&part)).then(|| {
            self.current(&part, |content| match content {
                Content::Answer(Answer::Servers(servers)) => Some(servers),
                _ => None,
            })
        })
    }

    /// One entry for each name that the zone might have. Empty if it is private, gone or not in use.
    fn public_zones(&self, id: &'a ZoneId, scope: &ZoneScope<'a>) -> Vec<PublicZone<'a>> {
        let (described, assigned) = match self.zone(id) {
            Reading::Found(zone) => (Some(zone), Some(&zone.name_servers)),
            Reading::Unreadable(()) => (scope.declared, None),
            Reading::Gone => return Vec::new(),
        };
        let is_name_guessed = scope.name.is_none();
        let is_discovered = scope.is_discovered();
        let named = |name, listed| PublicZone {
            referral: is_discovered.then(|| self.referral(&name)).flatten(),
            name,
            listed,
            assigned,
            is_name_guessed,
            is_discovered,
        };
        let has_proxy = id.provider().dialect().zones.proxy.is_some();
        match (described, self.records(id)) {
            (Some(zone), _) if zone.private || zone.serving.status != ZoneStatus::Active => {
                Vec::new()
            }
            // A state does not show how such a zone is served today.
            (Some(zone), Reading::Found(records)) if assigned.is_some() || !has_proxy => {
                let mut listed = ListedZone::new(id, zone.name.clone(), records);
                listed.proxy = has_proxy.then(|| Proxy {
                    is_paused: zone.serving.is_proxy_paused,
                    flattens_cnames: self.setting(id, ZoneSetting::FlattensCnames),
                    adds_caa: self.setting(id, ZoneSetting::AddsCaa),
                });
                listed.unlisted_name_servers = zone.serving.apex_name_servers.as_ref();
                vec![named(zone.name.clone(), Some(listed))]
            }
            _ => possible_names(scope)
                .map(|name| named(name, None))
                .collect(),
        }
    }
}

/// The zone's name or, if that is unknown, every suffix that all its declared records share.
fn possible_names<'s>(scope: &'s ZoneScope<'_>) -> impl Iterator<Item = DnsName> + 's {
    let first = scope
        .name
        .is_none()
        .then(|| scope.claims.keys().next())
        .flatten();
    let suffixes = first
        .into_iter()
        .flat_map(|key| key.name.self_and_ancestors());
    let shared =
        suffixes.filter(|suffix| scope.claims.keys().all(|key| key.name.is_within(suffix)));
    scope.name.clone().into_iter().chain(shared)
}

//! Which of the watched public zones a resolver is sent to.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{DnsName, Need, Part, Reading, ZoneId};

use super::{CheckResult, ListedZone, Needs};

/// The watched public zones, arranged by delegation.
pub struct PublicDns<'a> {
    /// Several zones may share a name.
    zones: BTreeMap<DnsName, Vec<Candidate<'a>>>,
    unproven: BTreeSet<&'a ZoneId>,
}

/// A watched zone that is, or may be, public.
pub struct PublicZone<'a> {
    pub name: DnsName,
    /// `None` if its records cannot be read, or if it is not known to be public.
    pub listed: Option<ListedZone<'a>>,
    /// The servers that its cloud assigned, if they could be read.
    pub assigned: Option<&'a BTreeSet<DnsName>>,
    /// Its name could not be read, and this is one of several that it may have.
    pub is_name_guessed: bool,
    /// No state mentions it.
    pub is_discovered: bool,
    /// The servers that live DNS delegates its name to, if that was asked.
    pub referral: Option<Reading<&'a BTreeSet<DnsName>, ()>>,
}

/// A zone, and whether resolvers reach it.
struct Candidate<'a> {
    listed: Option<ListedZone<'a>>,
    is_name_guessed: bool,
    is_discovered: bool,
    reach: Reach,
    /// It was discovered, and no zone that a state mentions delegates to it.
    lacks_parent: bool,

    /// The records of parent zones that were read to determine `reach`.
    needs: Needs,
}

/// Whether resolvers are sent to a zone.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// It is delegated to, or has no watched parent.
    Reached,
    /// Its parent does not send resolvers to it, so its records have no effect.
    Bypassed,
    Unknown,
}

impl<'a> PublicDns<'a> {
    pub fn new(mut zones: Vec<PublicZone<'a>>) -> Self {
        // From the top down, since a zone's reach depends on that of the zones above it.
        zones.sort_by_key(|zone| (zone.name.as_str().len(), zone.is_discovered));
        let mut dns = Self {
            zones: BTreeMap::new(),
            unproven: BTreeSet::new(),
        };
        for zone in zones {
            let (reach, needs) = dns.reach_of(&zone);
            let lacks_parent = zone.is_discovered && !dns.has_mentioned_parent(&zone.name);
            let reach = if lacks_parent && reach == Reach::Reached {
                dns.reach_of_discovered(&zone)
            } else {
                reach
            };
            if lacks_parent && zone.referral.is_none() {
                dns.unproven.extend(zone.listed.as_ref().map(|own| own.id));
            }
            let candidate = Candidate {
                is_discovered: zone.is_discovered,
                lacks_parent,
                listed: zone.listed,
                is_name_guessed: zone.is_name_guessed,
                reach,
                needs,
            };
            dns.zones.entry(zone.name).or_default().push(candidate);
        }
        dns
    }

    /// Every public zone whose records were read.
    pub fn zones(&self) -> impl Iterator<Item = (&ListedZone<'a>, Reach)> {
        self.zones
            .values()
            .flatten()
            .filter_map(|zone| Some((zone.listed.as_ref()?, zone.reach)))
    }

    /// Whether a zone that some state mentions, and that is or may be public, has exactly this name.
    pub fn has_mentioned_zone(&self, name: &DnsName) -> bool {
        self.zones
            .get(name)
            .is_some_and(|same_name| same_name.iter().any(|zone| !zone.is_discovered))
    }

    fn has_mentioned_parent(&self, name: &DnsName) -> bool {
        self.in_mentioned_parent_of(name, &mut Needs::new(), |_, _| CheckResult::Fail(()))
            != CheckResult::Inconclusive
    }

    /// The names of the discovered zones of which only live DNS can tell whether resolvers use them.
    pub fn unproven_zones(&self) -> impl Iterator<Item = &DnsName> {
        self.zones
            .iter()
            .filter(|(_, same_name)| same_name.iter().any(|zone| zone.lacks_parent))
            .map(|(name, _)| name)
    }

    /// Whether it was discovered, and might be an unused copy.
    pub fn is_unproven(&self, id: &ZoneId) -> bool {
        self.unproven.contains(id)
    }

    /// A discovered zone gives way to one of the same name that a state mentions.
    fn reach_of_discovered(&self, zone: &PublicZone<'a>) -> Reach {
        let at_apex = zone.listed.as_ref().map(ListedZone::apex_servers);
        match zone.referral {
            _ if self.has_mentioned_zone(&zone.name) => Reach::Bypassed,
            Some(Reading::Found(servers))
                if [zone.assigned, at_apex.as_ref()]
                    .iter()
                    .flatten()
                    .all(|own| own.is_disjoint(servers)) =>
            {
                Reach::Bypassed
            }
            Some(Reading::Found(_)) | None => Reach::Reached,
            Some(Reading::Gone | Reading::Unreadable(())) => Reach::Unknown,
        }
    }

    /// The zone `id` of this name, if its records were read.
    pub fn listed(&self, name: &DnsName, id: &ZoneId) -> Option<(&ListedZone<'a>, Reach)> {
        let mut same_name = self.zones.get(name)?.iter();
        same_name
            .find_map(|zone| Some((zone.listed.as_ref().filter(|own| own.id == id)?, zone.reach)))
    }

    /// Applies `test` to the authoritative zone for `name`: the closest one that is not bypassed.
    pub fn in_zone_of<'d, P>(
        &'d self,
        name: &DnsName,
        needs: &mut Needs,
        test: impl FnMut(&'d ListedZone<'a>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        self.in_closest_zone(|_| true, name, needs, test)
    }

    /// Applies `test` to the parent of the zones called `name`.
    pub fn in_parent_of<'d, P>(
        &'d self,
        name: &DnsName,
        needs: &mut Needs,
        test: impl FnMut(&'d ListedZone<'a>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        name.parent().map_or(CheckResult::Inconclusive, |above| {
            self.in_zone_of(&above, needs, test)
        })
    }

    /// The same, but a discovered zone does not count as a parent, since it may be an unused copy.
    pub fn in_mentioned_parent_of<'d, P>(
        &'d self,
        name: &DnsName,
        needs: &mut Needs,
        test: impl FnMut(&'d ListedZone<'a>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        name.parent().map_or(CheckResult::Inconclusive, |above| {
            self.in_closest_zone(|zone| !zone.is_discovered, &above, needs, test)
        })
    }

    fn in_closest_zone<'d, P>(
        &'d self,
        is_eligible: impl Fn(&Candidate<'a>) -> bool,
        name: &DnsName,
        needs: &mut Needs,
        mut test: impl FnMut(&'d ListedZone<'a>, &mut Needs) -> CheckResult<P>,
    ) -> CheckResult<P> {
        let mut results = Vec::new();
        for same_name in name
            .self_and_ancestors()
            .filter_map(|suffix| self.zones.get(&suffix))
        {
            for candidate in same_name.iter().filter(|each| is_eligible(each)) {
                needs.extend(candidate.needs.iter().cloned());
                results.push(match (candidate.reach, &candidate.listed) {
                    (Reach::Bypassed, _) => continue,
                    (Reach::Reached, Some(zone)) => {
                        needs.insert(Need::Part(Part::Records(zone.id.clone())));
                        if zone.delegates(name) {
                            CheckResult::Inconclusive
                        } else {
                            test(zone, needs)
                        }
                    }
                    _ => CheckResult::Unreadable,
                });
            }
            if !results.is_empty() {
                break;
            }
        }
        CheckResult::best_of(results)
    }

    fn reach_of(&self, child: &PublicZone<'a>) -> (Reach, Needs) {
        let name = &child.name;
        let mut needs = Needs::new();
        let Some(above) = name.parent().filter(|_| !child.is_name_guessed) else {
            return (Reach::Reached, needs);
        };
        // A guessed name can be as short as `com`, and must not make every zone below it unknown.
        let is_known = |zone: &Candidate<'a>| {
            !zone.is_name_guessed && (child.is_discovered || !zone.is_discovered)
        };
        let parent =
            self.in_closest_zone(is_known, &above, &mut needs, |_, _| CheckResult::Fail(()));
        if parent == CheckResult::Inconclusive {
            return (Reach::Reached, needs);
        }
        // Some resolvers follow a grandparent's NS set, so that counts too.
        let higher = above
            .self_and_ancestors()
            .filter_map(|suffix| self.zones.get(&suffix))
            .flatten();
        let reached = higher.filter(|zone| zone.reach == Reach::Reached);
        let delegated_to: BTreeSet<DnsName> = reached
            .filter_map(|zone| zone.listed.as_ref())
            .flat_map(|zone| zone.at(name).hosts("NS"))
            .collect();
        let at_apex = child.listed.as_ref().map(ListedZone::apex_servers);
        let servers = [child.assigned, at_apex.as_ref()];
        let reach = if servers
            .iter()
            .flatten()
            .any(|own| !own.is_disjoint(&delegated_to))
        {
            Reach::Reached
        } else if parent == CheckResult::Unreadable
            || servers.contains(&None) && !delegated_to.is_empty()
        {
            Reach::Unknown
        } else {
            Reach::Bypassed
        };
        (reach, needs)
    }
}

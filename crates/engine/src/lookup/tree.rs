//! Which of the watched public zones a resolver is sent to.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{DnsName, Need, Part, ZoneId};

use super::{CheckResult, ListedZone, Needs};

/// The watched public zones, arranged by delegation.
pub struct PublicDns<'a> {
    /// Several zones may share a name.
    zones: BTreeMap<DnsName, Vec<Candidate<'a>>>,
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
}

/// A zone, and whether resolvers reach it.
struct Candidate<'a> {
    listed: Option<ListedZone<'a>>,
    is_name_guessed: bool,
    reach: Reach,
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
        zones.sort_by_key(|zone| zone.name.as_str().len());
        let mut dns = Self {
            zones: BTreeMap::new(),
        };
        for zone in zones {
            let (reach, needs) = dns.reach_of(&zone);
            let candidate = Candidate {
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

    /// Whether a watched zone that is or may be public has exactly this name.
    pub fn has_zone(&self, name: &DnsName) -> bool {
        self.zones.contains_key(name)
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
        let is_known = |zone: &Candidate<'a>| !zone.is_name_guessed;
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
        let at_apex = child.listed.as_ref().map(|zone| zone.at(name).hosts("NS"));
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

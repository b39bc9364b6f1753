//! What has to be read besides the states. All of it follows from them.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{
    Inventory, Module, ObjectId, Part, Placement, SourceId, Target, Wanted, ZoneId,
};

use crate::estate::{Owner, ZoneScope};
use crate::lookup::PublicDns;
use crate::{Estate, Options, checks};

/// Enough to make it unlikely that all were deleted together with the one in question.
const NEIGHBOURS_ASKED: usize = 3;

pub type Scope = BTreeMap<Part, Placement>;

/// What the resources that touch one thing say of where it is.
#[derive(Clone, Default)]
pub struct Whereabouts<'a> {
    pub states: BTreeSet<&'a str>,
    accounts: BTreeSet<&'a String>,
    /// Those that the config states, which outweigh any that are worked out.
    pinned: BTreeSet<&'a String>,
    guessed: bool,
}

impl<'a> Whereabouts<'a> {
    pub fn note(
        &mut self,
        inventory: &'a Inventory,
        Owner {
            state, resource, ..
        }: Owner<'a>,
    ) {
        if self.states.insert(state) {
            self.pinned.extend(
                inventory
                    .settings(state)
                    .and_then(|each| each.aws_account.as_ref()),
            );
        }
        if resource.accounts_guessed {
            self.guessed = true;
        } else {
            self.accounts.extend(resource.accounts.iter());
        }
    }

    fn placement(&self, neighbours: impl FnOnce() -> Vec<String>) -> Placement {
        match [&self.pinned, &self.accounts]
            .into_iter()
            .find(|accounts| !accounts.is_empty())
        {
            Some(accounts) => Placement::Accounts(accounts.iter().copied().cloned().collect()),
            None if self.guessed => Placement::Unclear,
            None => Placement::Unstated {
                neighbours: neighbours(),
            },
        }
    }
}

impl Estate<'_> {
    /// Reading these can bring more into scope: a certificate names its authorizations, and a zone
    /// the names to look up.
    pub fn targets(&self, options: &Options) -> Vec<Target> {
        targets(&self.scope(&PublicDns::new(self), options))
    }

    pub(crate) fn scope(&self, dns: &PublicDns<'_>, options: &Options) -> Scope {
        let zones_by_state = self.route53_zones_by_state();
        let place = |id: &ObjectId, whereabouts: &Whereabouts<'_>| match id {
            ObjectId::AcmCertificate(arn) => Placement::Accounts([arn.account.clone()].into()),
            ObjectId::Zone(ZoneId::Route53(own)) | ObjectId::HealthCheck(own) => whereabouts
                .placement(|| {
                    let zones = whereabouts
                        .states
                        .iter()
                        .filter_map(|state| zones_by_state.get(state));
                    let mut named = BTreeSet::from([own]);
                    let others = zones.flatten().filter(|zone| named.insert(zone));
                    others.take(NEIGHBOURS_ASKED).copied().cloned().collect()
                }),
            _ => Placement::default(),
        };

        let mut scope = Scope::new();
        for (
            &zone,
            ZoneScope {
                whereabouts,
                other_spellings,
                ..
            },
        ) in &self.zones
        {
            let id = ObjectId::Zone(zone.clone());
            let placement = place(&id, whereabouts);
            scope.insert(Part::Object(id), placement.clone());
            scope.insert(Part::Records(zone.clone()), placement);
            for &other in other_spellings {
                scope.insert(
                    Part::Object(ObjectId::Zone(other.clone())),
                    Placement::default(),
                );
            }
        }
        for (&id, claims) in &self.objects {
            let placement = scope.entry(Part::Object(id.clone())).or_insert_with(|| {
                let mut whereabouts = Whereabouts::default();
                claims
                    .iter()
                    .for_each(|claim| whereabouts.note(self.inventory, claim.owner));
                place(id, &whereabouts)
            });
            if claims.iter().any(|claim| claim.value.tags.is_some()) {
                let placement = placement.clone();
                scope.insert(Part::Tags(id.clone()), placement);
            }
        }
        for part in self
            .modules()
            .chain(checks::further_parts(self, dns, options))
        {
            let beside = match &part {
                Part::Signing(zone) => scope.get(&Part::Records(zone.clone())).cloned(),
                _ => None,
            };
            scope.entry(part).or_insert(beside.unwrap_or_default());
        }
        scope
    }

    fn route53_zones_by_state(&self) -> BTreeMap<&str, Vec<&String>> {
        let mut by_state: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for (zone, scope) in &self.zones {
            let ZoneId::Route53(id) = zone else { continue };
            for state in &scope.whereabouts.states {
                by_state.entry(state).or_default().push(id);
            }
        }
        by_state
    }

    fn modules(&self) -> impl Iterator<Item = Part> {
        let states = self.inventory.states().filter_map(|(name, state)| {
            self.inventory
                .settings(name)?
                .terraform_dir
                .as_ref()
                .zip(state.declared())
        });
        states.flat_map(|(root, state)| {
            let modules = state.modules().into_iter().map(|calls| {
                let calls = calls.into_iter().map(str::to_owned).collect();
                Part::Module(Module {
                    root: root.clone(),
                    calls,
                })
            });
            modules.chain((!state.resources.is_empty()).then(|| Part::Tool(root.clone())))
        })
    }
}

pub fn targets(scope: &Scope) -> Vec<Target> {
    let mut sources: BTreeMap<SourceId, Vec<Wanted>> = BTreeMap::new();
    for (part, placement) in scope {
        let wanted = Wanted {
            part: part.clone(),
            placement: placement.clone(),
        };
        sources.entry(part.source()).or_default().push(wanted);
    }
    sources
        .into_iter()
        .map(|(source, wanted)| Target { source, wanted })
        .collect()
}

//! Works out from the states what else has to be read.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{Module, ObjectId, Part, Placement, Target, ZoneId};

use crate::checks;
use crate::estate::{Estate, References, ZoneScope};
use crate::evaluation::{Scope, targets};
use crate::listings::Lister;
use crate::lookup::PublicDns;
use crate::options::Options;

/// How many other zones to try when checking credentials. It is unlikely that all were deleted too.
const MAX_NEIGHBOURS: usize = 3;

type ZonesByState<'a> = BTreeMap<&'a str, Vec<&'a ZoneId>>;

impl Estate<'_> {
    /// What to read next. The results can add more targets: a certificate refers to its
    /// authorizations, and a zone contains names to look up.
    pub fn targets(&self, options: &Options) -> Vec<Target> {
        targets(&self.scope(&self.public_dns(), options))
    }

    pub(crate) fn scope(&self, dns: &PublicDns<'_>, options: &Options) -> Scope {
        let zones_by_state = self.zones_needing_hints_by_state();
        let place = |id: &ObjectId, references: &References<'_>| match id.account() {
            Some(account) => Placement::Accounts([account.to_owned()].into()),
            None if id.needs_account_hint() => {
                references.placement(|| neighbours(id, references, &zones_by_state))
            }
            None => Placement::default(),
        };
        let mut scope = Scope::new();
        for (
            &zone,
            ZoneScope {
                references,
                other_ids,
                ..
            },
        ) in &self.zones
        {
            let id = ObjectId::Zone(zone.clone());
            let placement = if references.states.is_empty() {
                self.discovered_placement(&id)
            } else {
                place(&id, references)
            };
            scope.insert(Part::Object(id), placement.clone());
            scope.insert(Part::Records(zone.clone()), placement);
            for &other in other_ids {
                scope.insert(
                    Part::Object(ObjectId::Zone(other.clone())),
                    Placement::default(),
                );
            }
        }
        for (&id, claims) in &self.objects {
            let placement = scope.entry(Part::Object(id.clone())).or_insert_with(|| {
                let mut references = References::default();
                claims
                    .iter()
                    .for_each(|claim| references.note(self.inventory, claim.owner));
                place(id, &references)
            });
            if claims.iter().any(|claim| claim.value.tags.is_some()) {
                let placement = placement.clone();
                scope.insert(Part::Tags(id.clone()), placement);
            }
        }
        let mut lister = Lister::new(self, &mut scope);
        if options.discovery.finds_unmanaged {
            lister.discover(&options.discovery);
        }
        if options.discovery.checks_targets {
            checks::targets::add_reads(&mut lister, self, dns, &options.discovery);
        }
        for part in self
            .modules()
            .chain(checks::extra_parts(self, dns, options))
        {
            let zone_placement = match &part {
                Part::Signing(zone) => scope.get(&Part::Records(zone.clone())).cloned(),
                _ => None,
            };
            scope
                .entry(part)
                .or_insert(zone_placement.unwrap_or_default());
        }
        scope
    }

    fn zones_needing_hints_by_state(&self) -> ZonesByState<'_> {
        let mut by_state = ZonesByState::new();
        for (&id, scope) in self.zones.iter().filter(|(id, _)| id.needs_account_hint()) {
            for state in &scope.references.states {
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

/// A few other zones at the same provider, from the states that refer to `id`.
fn neighbours(id: &ObjectId, references: &References<'_>, zones: &ZonesByState<'_>) -> Vec<String> {
    let of_its_states = references
        .states
        .iter()
        .filter_map(|state| zones.get(state))
        .flatten();
    let of_its_provider = of_its_states.filter(|zone| zone.provider() == id.provider());
    let mut seen = BTreeSet::from([id.to_string()]);
    let others = of_its_provider
        .map(ToString::to_string)
        .filter(|zone| seen.insert(zone.clone()));
    others.take(MAX_NEIGHBOURS).collect()
}

//! Which states and zones depend on each source. That decides who is told when it cannot be read, and
//! who may see it.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::dialect::ObjectKind;
use zonedrift_model::{
    Content, DnsName, Inventory, LabelSets, Matcher, Part, Reading, SourceId, SourceKind, ZoneId,
};

use super::Estate;

/// What depends on one source.
#[derive(Default)]
pub struct SourceUsers<'a> {
    states: BTreeSet<&'a str>,
    zones: BTreeMap<&'a ZoneId, Option<&'a DnsName>>,
    /// Set if the source is a zone.
    pub zone_name: Option<&'a DnsName>,
}

impl SourceUsers<'_> {
    pub fn label_sets(&self, inventory: &Inventory) -> LabelSets {
        self.states
            .iter()
            .map(|state| inventory.labels(state))
            .collect()
    }

    /// Whether findings that depend on the source could match. Only a matcher's `state`, `labels` and
    /// `zone` can rule that out.
    pub(crate) fn may_match(&self, matcher: &Matcher, inventory: &Inventory) -> bool {
        let is_for_any_state = matcher.state.is_unset() && matcher.labels.is_empty();
        let matches_state = |state: &&str| {
            matcher.matches_state(Some(state)) && matcher.matches_labels(&inventory.labels(state))
        };
        let matches_zone =
            |(id, name): (&&ZoneId, &Option<&DnsName>)| matcher.matches_zone(Some(id), *name);
        (is_for_any_state || self.states.iter().any(matches_state))
            && (matcher.zone.is_unset() || self.zones.iter().any(matches_zone))
    }
}

impl Estate<'_> {
    /// Public DNS is left out, since every state may depend on it.
    pub fn source_users(&self) -> BTreeMap<SourceId, SourceUsers<'_>> {
        let mut users: BTreeMap<SourceId, SourceUsers<'_>> = BTreeMap::new();
        let mut zones_by_state: BTreeMap<&str, BTreeMap<_, _>> = BTreeMap::new();
        for (&id, scope) in &self.zones {
            let name = scope.name.as_ref();
            for source in scope
                .other_ids
                .iter()
                .copied()
                .chain([id])
                .map(|id| id.source())
            {
                let zone = users.entry(source).or_default();
                zone.states.extend(&scope.references.states);
                zone.zones.insert(id, name);
                zone.zone_name = name;
            }
            for state in &scope.references.states {
                zones_by_state.entry(state).or_default().insert(id, name);
            }
        }
        for (id, claims) in self
            .objects
            .iter()
            .filter(|(id, _)| id.kind() != ObjectKind::Zone)
        {
            let source = users.entry(id.source()).or_default();
            source
                .states
                .extend(claims.iter().map(|claim| claim.owner.state));
            let names = claims.iter().filter_map(|claim| claim.value.name.as_ref());
            let zones = names.flat_map(|name| self.zones_containing(name));
            source
                .zones
                .extend(zones.map(|(id, scope)| (id, scope.name.as_ref())));
        }
        for (source, state) in self.sources_of_states() {
            let source = users.entry(source).or_default();
            source.states.insert(state);
            source
                .zones
                .extend(zones_by_state.get(state).into_iter().flatten());
        }
        users
    }

    /// Each state, listing and Terraform folder, once for each state that needs it.
    fn sources_of_states(&self) -> Vec<(SourceId, &str)> {
        let mut pairs = Vec::new();
        for (source, observation) in self
            .inventory
            .sources()
            .filter(|(source, _)| source.kind.holds_states())
        {
            let name = source.name.as_str();
            pairs.push((source.clone(), name));
            if source.kind == SourceKind::State {
                let folder = self
                    .inventory
                    .settings(name)
                    .and_then(|settings| settings.terraform_dir.clone());
                pairs.extend(folder.map(|folder| (Part::Tool(folder).source(), name)));
            }
            for reading in observation
                .snapshot
                .iter()
                .flat_map(|snapshot| snapshot.readings())
            {
                if let Reading::Found(Content::States(listed)) = reading {
                    pairs.extend(listed.iter().map(|state| (source.clone(), state.as_str())));
                }
            }
        }
        pairs
    }
}

//! Finds the state that is responsible for a finding, with its labels and working directory.

use zonedrift_model::{
    Content, Labels, ObjectId, Part, ProviderVersion, Reading, RecordKey, RecordOwner,
    WorkingDirectory, ZoneId,
};

use super::{Estate, Owner};

impl<'a> Estate<'a> {
    /// The labels of `state` or, without one, of the state that is responsible for the zone.
    pub(crate) fn labels(&self, state: Option<&str>, zone: Option<&ZoneId>) -> Labels {
        let state = state.or_else(|| self.responsible_for(zone?));
        state
            .map(|state| self.inventory.labels(state))
            .unwrap_or_default()
    }

    /// The state that manages the zone, or else the first state with a record in it.
    pub(crate) fn responsible_for(&self, zone: &ZoneId) -> Option<&'a str> {
        self.manager_of(zone)
            .or_else(|| self.zones.get(zone)?.references.states.first().copied())
    }

    pub(crate) fn working_directory(&self, state: &str) -> WorkingDirectory {
        let Some(settings) = self.inventory.settings(state) else {
            return WorkingDirectory::default();
        };
        let tool = |root: &String| match self.inventory.current(&Part::Tool(root.clone()))? {
            Reading::Found(Content::Tool(tool)) => Some(*tool),
            _ => None,
        };
        WorkingDirectory {
            tool: settings
                .terraform_dir
                .as_ref()
                .and_then(tool)
                .unwrap_or_default(),
            path: settings.terraform_dir.clone(),
            workspace: settings.workspace.clone(),
            data_dir: settings.data_dir.clone(),
            backend_matches: settings.backend_matches,
            shared: settings.shares_folder
                || settings
                    .workspace
                    .as_ref()
                    .is_some_and(|name| name != "default"),
        }
    }

    /// Where a record is declared or, if it is not, where it should be added.
    pub(crate) fn record_owner(&self, zone: &ZoneId, key: &RecordKey) -> Option<RecordOwner> {
        let declarer = self.claims(zone, key).first().map(|claim| claim.owner);
        let list = || self.zones.get(zone)?.exclusive_lists.first().copied();
        if let Some(owner) = declarer.or_else(list) {
            return Some(self.resource_owner(owner));
        }
        let state = self.manager_of(zone)?;
        let working_directory = self.working_directory(state);
        Some(RecordOwner {
            state: state.to_owned(),
            address: None,
            working_directory,
        })
    }

    pub(crate) fn resource_owner(&self, owner: Owner<'_>) -> RecordOwner {
        RecordOwner {
            state: owner.state.to_owned(),
            address: Some(owner.resource.address.to_string()),
            working_directory: self.working_directory(owner.state),
        }
    }

    /// The version of the provider that `state` uses in the zone or, without one, the responsible state.
    pub(crate) fn provider_version(&self, zone: &ZoneId, state: Option<&str>) -> ProviderVersion {
        let state = state.or_else(|| self.responsible_for(zone))?;
        let records = self
            .zones
            .get(zone)?
            .claims
            .groups
            .iter()
            .find(|(own, _)| *own == state);
        let manager = || {
            Some(
                self.objects
                    .get(&ObjectId::Zone(zone.clone()))?
                    .first()?
                    .owner
                    .resource,
            )
        };
        records
            .and_then(|(_, resources)| resources.first())
            .or_else(manager)?
            .declared
            .provider_version()
    }

    /// The state that declares the zone itself.
    pub(crate) fn manager_of(&self, zone: &ZoneId) -> Option<&'a str> {
        Some(
            self.objects
                .get(&ObjectId::Zone(zone.clone()))?
                .first()?
                .owner
                .state,
        )
    }
}

//! One planned change, as it is simulated.
//!
//! A value that is unknown until the apply must raise no finding. So whatever is unknown is assumed
//! to stay as it is today, and the change says what was assumed.

use zonedrift_model::dialect::Dialect;
use zonedrift_model::plan_effects::{Action, NameServers, ResourceEffect};
use zonedrift_model::{
    Certificate, Declared, Provider, RecordKey, RecordSet, Zone, ZoneId, listed,
};

use super::result::Cause;
use crate::explain::code;

/// One planned resource, ready to be applied to its state and to the cloud.
pub struct Change<'p> {
    /// Which of the plans it is in, counted from 1.
    pub plan: usize,
    pub state: &'p str,
    pub effect: &'p ResourceEffect,
    /// The action to simulate. It is `Keep` if the planned one cannot be judged.
    pub action: Action,
    pub old: Option<Declared>,
    /// What the state will declare.
    pub new: Option<Declared>,
    pub assumption: Option<Assumption>,
    /// The records whose values are unknown, and are taken to be those of today.
    pub assumed_values: Vec<RecordKey>,
    /// Its zone id is unknown, and is taken to be that of an existing zone.
    pub is_zone_guessed: bool,
}

/// What is assumed in place of an unknown value.
#[derive(Clone, Copy, PartialEq)]
pub enum Assumption {
    /// The whole resource stays as it is.
    Unchanged,
    /// Its records are written, but some with the values that they have today, if any.
    SameValues,
    /// The record is written with its planned values, but something like its TTL is unknown.
    SameSettings,
    /// A deleted validation record is one of those that the plan creates under unknown names.
    Recreated,
}

impl Change<'_> {
    pub fn cause(&self) -> Cause {
        let effect = self.effect;
        let action = match effect.action {
            Action::Keep | Action::Update if effect.is_imported => "import".into(),
            Action::Keep if effect.previous_address.is_some() => "move".into(),
            Action::Keep => "refresh".into(),
            action => action.to_string(),
        };
        Cause {
            plan: self.plan,
            address: effect.address.clone(),
            action,
        }
    }

    /// What is not known about the change, if that could matter.
    pub fn why_unjudged(&self) -> Option<String> {
        let ResourceEffect { unknown, after, .. } = self.effect;
        let has_unknown_servers = self.action.creates()
            && after
                .as_ref()
                .is_some_and(|after| after.name_servers == NameServers::Unknown);
        Some(match self.assumption {
            None if self.requested_certificate().is_some() => "Its validation records are not known until the apply.".into(),
            None if has_unknown_servers => "Its name servers are not known until the apply.".into(),
            None => return None,
            Some(Assumption::Recreated) => "The plan may create this validation record again, under a name that is not known until the apply.".into(),
            Some(_) if unknown.is_empty() => "zonedrift cannot predict what this resource does.".into(),
            Some(_) => format!("Not known until the apply: {}.", listed(unknown.iter().map(|name| code(name)))),
        })
    }

    pub fn old_record(&self) -> Option<(&ZoneId, &RecordSet)> {
        self.old.as_ref()?.record()
    }

    pub fn new_record(&self) -> Option<(&ZoneId, &RecordSet)> {
        self.new.as_ref()?.record()
    }

    /// Whether it is a record that keeps its zone, name, type and set identifier.
    pub fn keeps_its_key(&self) -> bool {
        let both = self.old_record().zip(self.new_record());
        both.is_some_and(|((a, old), (b, new))| a == b && old.key == new.key)
    }

    /// The zone that it deletes, if any.
    pub fn deleted_zone(&self) -> Option<(&ZoneId, &Zone)> {
        zone_of(self.old.as_ref().filter(|_| self.action.deletes())?)
    }

    pub fn created_zone(&self) -> Option<(&ZoneId, &Zone)> {
        zone_of(self.new.as_ref().filter(|_| self.action.creates())?)
    }

    /// Whether it writes records, and the zone or the names that it writes to are unknown.
    pub fn is_unplaced_record(&self) -> bool {
        let is_its_type = |dialect: &Dialect| {
            let list = dialect.records.exclusive_list.as_ref();
            let own = self.effect.resource_type.as_str();
            (dialect.records.is_resource_type)(own)
                || list.is_some_and(|list| own == list.resource_type)
        };
        self.is_zone_guessed
            || self.assumption == Some(Assumption::Unchanged)
                && Provider::dialects().any(is_its_type)
    }

    pub fn requested_certificate(&self) -> Option<&Certificate> {
        self.effect
            .after
            .as_ref()?
            .certificate
            .as_deref()
            .filter(|_| self.action.creates())
    }

    pub fn leave_unchanged(&mut self) {
        self.action = Action::Keep;
        self.new.clone_from(&self.old);
        self.assumption = Some(Assumption::Unchanged);
    }
}

pub fn zone_of(declared: &Declared) -> Option<(&ZoneId, &Zone)> {
    declared.zone().zip(declared.object()?.zone.as_ref())
}

//! The parts of a Terraform plan, or of a run's log, that `explain` uses.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::dialect::{Dialect, RecordValidation};
use crate::plan_effects::PlanEffects;
use crate::{Address, Cname, DnsName, Provider, Records, ZoneId};

/// Shown in place of a value that is not known yet.
pub const UNKNOWN: &str = "(known after apply)";

#[derive(Debug, Default)]
pub struct Plan {
    /// Changed and unchanged resources, and the zones that data sources found.
    pub resources: Vec<PlannedResource>,
    /// Changes made outside Terraform. `before` is the old state, and `after` is the cloud.
    pub drift: Vec<PlannedResource>,
    /// The `resource` blocks by [`Address::block`]; empty if the plan has no configuration.
    pub blocks: BTreeMap<String, ResourceBlock>,
    pub errors: Vec<RunError>,
    /// The input was a run's log, which contains no attribute values.
    pub is_log: bool,
    /// Terraform failed while it was planning.
    pub errored: bool,
    /// The output is truncated, or Terraform deferred some resources to a later plan.
    pub unfinished: bool,
    pub effects: PlanEffects,
}

impl Plan {
    /// Takes the plan's effects out of it.
    pub fn into_effects(self) -> PlanEffects {
        PlanEffects {
            is_partial: self.effects.is_partial || self.is_log || !self.errors.is_empty(),
            ..self.effects
        }
    }

    /// The `resource` block that declares `resource`.
    pub fn block_of(&self, resource: &PlannedResource) -> Option<&ResourceBlock> {
        self.blocks.get(&Address::parse(&resource.address).block())
    }
}

#[derive(Debug, Default)]
pub struct PlannedResource {
    pub address: String,
    pub resource_type: String,
    /// `None` for a type that is not supported.
    pub supported: Option<SupportedType>,
    /// Its key under `for_each`.
    pub key: Option<String>,
    /// Terraform's action names. Empty for a no-op.
    pub actions: Vec<String>,
    /// It is replaced regardless of its values: by request, by a trigger or because it is tainted.
    pub forced: bool,
    /// `None` for a type that is not supported, and in a log.
    pub values: Option<Values>,
    /// Set for a record at an unsupported DNS provider that could be a certificate's validation
    /// record.
    pub foreign_validation: Option<ForeignValidation>,
}

/// What `explain` knows about a type of resource.
#[derive(Clone, Copy, Debug)]
pub struct SupportedType {
    pub provider: Provider,
    pub kind: ResourceKind,
    /// The attribute that holds its DNS name, or a certificate's first domain.
    pub name_field: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResourceKind {
    Record,
    /// It lists every record that a zone may hold.
    ExclusiveList,
    Zone,
    Certificate,
    /// It only waits until a certificate is validated.
    ValidationWaiter,
    Other,
}

/// The known DNS facts on one side of a change.
#[derive(Debug, Default)]
pub struct DnsFacts {
    /// The zone that the resource is, or is in.
    pub zone: Option<ZoneId>,
    pub zone_name: Option<DnsName>,
    pub is_private: bool,
    /// For a record, its type, its name as it is written (the root for the apex), and a CNAME's target.
    pub record_type: Option<String>,
    pub record_name: Option<DnsName>,
    pub target: Option<DnsName>,
    /// For a zone, the reusable set of name servers that it asks for.
    pub name_server_set: Option<String>,
    /// The CNAMEs that a certificate or a DNS authorization needs.
    pub validation_records: Vec<Cname>,
}

/// The domain that a validation record at an unsupported DNS provider is for.
#[derive(Debug)]
pub enum ForeignValidation {
    /// The record's name is not known until apply.
    AnyDomain,
    /// The record's name without its first label. Some providers omit the zone's name from the end.
    Domain(String),
}

impl PlannedResource {
    pub fn is(&self, kind: ResourceKind) -> bool {
        self.supported
            .is_some_and(|supported| supported.kind == kind)
    }

    pub fn dialect(&self) -> Option<&'static Dialect> {
        Some(self.supported?.provider.dialect())
    }

    /// How the provider validates certificates with DNS records, if it does.
    pub fn record_validation(&self) -> Option<&'static RecordValidation> {
        self.dialect()?
            .certificates
            .as_ref()?
            .record_validation
            .as_ref()
    }

    /// For a record, its type today or, if it is new, its planned one.
    pub fn record_type(&self) -> Option<&str> {
        let values = self.values.as_ref()?;
        let side = if values.before.is_object() {
            &values.dns_before
        } else {
            &values.dns_after
        };
        side.record_type.as_deref()
    }

    /// Whether it will be a CNAME record.
    pub fn plans_cname(&self) -> bool {
        self.values.as_ref().is_some_and(|values| {
            values.after.is_object() && values.dns_after.record_type.as_deref() == Some("CNAME")
        })
    }

    /// Whether the planned actions include `action`.
    pub fn does(&self, action: &str) -> bool {
        self.actions.iter().any(|own| own == action)
    }

    /// The attribute's value before the change.
    pub fn before(&self, attribute: &str) -> &Value {
        self.values
            .as_ref()
            .map_or(&Value::Null, |values| &values.before[attribute])
    }

    /// The attribute's planned value, or null if that is not known yet.
    pub fn after(&self, attribute: &str) -> &Value {
        self.values
            .as_ref()
            .map_or(&Value::Null, |values| &values.after[attribute])
    }

    pub fn is_unknown(&self, attribute: &str) -> bool {
        self.values
            .as_ref()
            .is_some_and(|values| values.unknown.contains(attribute))
    }

    pub fn is_sensitive(&self, attribute: &str) -> bool {
        self.values
            .as_ref()
            .is_some_and(|values| values.sensitive.contains(attribute))
    }
}

/// A resource's attributes on both sides of a change. A side on which it does not exist is null.
#[derive(Debug, Default)]
pub struct Values {
    pub before: Value,
    pub after: Value,
    pub dns_before: DnsFacts,
    pub dns_after: DnsFacts,
    /// The arguments whose raw values differ, or are not known until apply.
    pub changing: BTreeSet<String>,
    /// The subset of `changing` that is not known until apply.
    pub unknown: BTreeSet<String>,
    /// For each unknown argument, its `after` value with [`UNKNOWN`] in the unknown places.
    pub partly_known: BTreeMap<String, Value>,
    pub sensitive: BTreeSet<String>,
    /// For an exclusive list whose records are all known, the records before and after.
    pub record_sets: Option<[Records; 2]>,
}

/// The argument names and references of a `resource` block. Values are not kept.
#[derive(Debug, Default)]
pub struct ResourceBlock {
    pub arguments: BTreeSet<String>,
    /// The resources that it refers to directly, by [`Address::block`].
    pub references: BTreeSet<String>,
    /// The certificate whose validation options its `for_each` or `count` iterates over.
    pub repeats_over: Option<String>,
}

/// An error that Terraform reported. Its text is not kept, since it may quote a secret.
#[derive(Debug, PartialEq)]
pub struct RunError {
    pub kind: RunErrorKind,
    pub address: Option<String>,
    /// Such as `main.tf line 27`.
    pub place: Option<String>,
    /// The certificate whose validation options it mentions.
    pub certificate: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunErrorKind {
    /// `for_each` or `count` iterates over validation options that are not known yet.
    ForEachUnknown,
    /// The validation options are a set, and were indexed as a list.
    IndexedOptions,
    DiffsMismatch,
    InconsistentFinalPlan,
    Other,
}

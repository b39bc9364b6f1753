//! What is kept of a Terraform plan, or of the output of a run.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::dialect::{Dialect, RecordValidation};
use crate::{Address, Cname, DnsName, Provider, Records, ZoneId};

/// Shown in place of a value that is not known yet.
pub const UNKNOWN: &str = "(known after apply)";

#[derive(Debug, Default)]
pub struct Plan {
    /// Those that change, those that do not, and the zones that data sources have found.
    pub resources: Vec<PlannedResource>,
    /// What the refresh found changed or deleted: from the old state to the cloud.
    pub drift: Vec<PlannedResource>,
    /// The `resource` blocks by [`Address::block`]; empty if the plan has no configuration.
    pub blocks: BTreeMap<String, ResourceBlock>,
    pub errors: Vec<RunError>,
    /// It is the output of a run, which holds no values.
    pub is_log: bool,
    /// Terraform failed while it was planning.
    pub errored: bool,
    /// The output ends early, or Terraform put some resources off until a later plan.
    pub unfinished: bool,
}

impl Plan {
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
    /// As Terraform spells them; empty if nothing happens to it.
    pub actions: Vec<String>,
    /// It is replaced by request, by a trigger or because it is tainted, whatever its values.
    pub forced: bool,
    /// `None` for a type that is not supported, and in a log.
    pub values: Option<Values>,
    /// It is a record at a DNS host that is not supported, and could validate a certificate.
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

/// What one side of a change says about DNS, as far as that is known.
#[derive(Debug, Default)]
pub struct DnsFacts {
    /// The zone that the resource is, or is in.
    pub zone: Option<ZoneId>,
    pub zone_name: Option<DnsName>,
    pub is_private: bool,
    /// The CNAMEs that a certificate or a DNS authorization needs.
    pub validation_records: Vec<Cname>,
}

/// Which domain a validation record at another DNS host is for.
#[derive(Debug)]
pub enum ForeignValidation {
    /// Its name is not known until the apply.
    AnyDomain,
    /// Its name without the first label. Some providers leave the zone's name off the end.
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

    /// How its provider's certificates are validated by records, if they are.
    pub fn record_validation(&self) -> Option<&'static RecordValidation> {
        self.dialect()?
            .certificates
            .as_ref()?
            .record_validation
            .as_ref()
    }

    pub fn does(&self, action: &str) -> bool {
        self.actions.iter().any(|own| own == action)
    }

    /// The attribute as the refresh found it.
    pub fn before(&self, attribute: &str) -> &Value {
        self.values
            .as_ref()
            .map_or(&Value::Null, |values| &values.before[attribute])
    }

    /// The attribute as it will be, or null if that is not known yet.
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
    /// The arguments that are spelled differently, or that are not known until the apply.
    pub changing: BTreeSet<String>,
    /// Of those, the ones that are not known.
    pub unknown: BTreeSet<String>,
    /// `after` with [`UNKNOWN`] in each place that is not known, for those arguments only.
    pub partly_known: BTreeMap<String, Value>,
    pub sensitive: BTreeSet<String>,
    /// For an exclusive list whose records are all known, those before and after.
    pub record_sets: Option<[Records; 2]>,
}

/// What a block's expressions mention, but never their values.
#[derive(Debug, Default)]
pub struct ResourceBlock {
    pub arguments: BTreeSet<String>,
    /// The resources that it refers to directly, by [`Address::block`].
    pub references: BTreeSet<String>,
    /// The certificate over whose validation options its `for_each` or `count` goes.
    pub repeats_over: Option<String>,
}

/// An error of Terraform's. Its text is not kept, since a provider may quote any value.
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
    /// `for_each` or `count` goes over validation options that are not known yet.
    ForEachUnknown,
    /// The validation options are a set, and were indexed as a list.
    IndexedOptions,
    DiffsMismatch,
    InconsistentFinalPlan,
    Other,
}

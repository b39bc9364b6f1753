//! The traits that each provider's id types implement.

use std::fmt::Display;

use crate::dialect::ImportedObject;
use crate::{ObjectId, Provider, ProviderVersion, RecordKey, SourceId, ZoneId};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum ObjectKind {
    #[strum(to_string = "zone")]
    Zone,
    #[strum(to_string = "health check")]
    HealthCheck,
    #[strum(to_string = "certificate")]
    Certificate,
    #[strum(to_string = "DNS authorization")]
    DnsAuthorization,
    #[strum(to_string = "network link")]
    NetworkLink,
}

/// Implemented by each variant of [`ObjectId`].
///
/// Finding ids are derived from the `Display` output, so it must never change, and must not collide
/// with another provider's ids.
pub trait ObjectIdentifier: Display + Send + Sync {
    fn provider(&self) -> Provider;

    fn kind(&self) -> ObjectKind;

    /// The source that the object is read from. Source names are stored, so they must never change.
    fn source(&self) -> SourceId;

    /// The type of the Terraform resource that manages it.
    fn resource_type(&self) -> &'static str;

    /// The `id` of that resource.
    fn resource_id(&self) -> String {
        self.to_string()
    }

    /// The account named in the id, if requests must use that account's credentials.
    fn account(&self) -> Option<&str> {
        None
    }

    /// The account or project whose listing has it, if the id names that.
    fn listed_in(&self) -> Option<&str> {
        self.account()
    }

    /// Whether the account must be inferred from the states, because the id does not include it.
    fn needs_account_hint(&self) -> bool {
        false
    }
}

/// Implemented by each variant of [`ZoneId`].
pub trait ZoneIdentifier: ObjectIdentifier {
    /// Whether the id has a format that the cloud uses.
    fn is_well_formed(&self) -> bool;

    /// The ids that driftctl uses for a record in the zone, most specific first.
    fn driftctl_record_ids(&self, key: &RecordKey) -> Vec<String>;

    /// The `id` of an `import` block for a record in the zone.
    fn record_import_id(&self, key: &RecordKey) -> String;

    /// The resource that would declare a record, with the arguments that identify it. `None` if the
    /// provider has no resource for its type.
    fn record_resource(&self, key: &RecordKey, version: ProviderVersion) -> Option<ImportedObject>;

    /// Whether a plan gave only a part of the id.
    fn is_partial(&self) -> bool {
        false
    }

    /// Whether this partial id may stand for `other`.
    fn may_be(&self, _other: &ZoneId) -> bool {
        false
    }

    /// The parts of the id, if the cloud accepts each one either as a name or as a number.
    fn named_or_numbered_parts(&self) -> Option<[&str; 2]> {
        None
    }

    /// The health check that a record in this zone refers to by `id`.
    fn health_check(&self, _id: &str) -> Option<ObjectId> {
        None
    }

    /// The type and id of the resource that attaches a VPC to the zone, if the provider has one.
    fn vpc_association(&self, _vpc: &str) -> Option<(&'static str, String)> {
        None
    }
}

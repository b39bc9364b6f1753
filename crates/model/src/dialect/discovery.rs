//! How a provider's resources are found without a state, and brought into one.

use serde_json::Value;

use crate::{CloudTarget, DnsName, Listable, LiveObject, ObjectId, ProviderVersion};

pub struct DiscoveryDialect {
    /// The listings of zones and certificates that cover a whole account.
    pub per_account: &'static [Listable],
    /// Those that cover one region.
    pub per_region: &'static [Listable],
    /// Describes a live zone or certificate as a Terraform resource.
    pub import: fn(&ObjectId, &LiveObject, ProviderVersion) -> ImportedObject,
    /// Given a record's name and its target, the resource that the cloud can be asked about.
    pub target: fn(&DnsName, &DnsName) -> Option<CloudTarget>,
}

/// The Terraform resource that would manage a live object.
pub struct ImportedObject {
    pub resource_type: &'static str,
    /// Without tags that are read separately. Empty if they cannot all be read, as with a private key.
    pub arguments: Vec<(&'static str, Value)>,
}

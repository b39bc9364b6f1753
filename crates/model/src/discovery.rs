//! Listings of what an account holds, whether or not a state mentions it.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{DnsName, ObjectId, Provider, SourceId, SourceKind};

/// One listing of one account, or of one of its regions. Each is a source of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CloudListing {
    pub provider: Provider,
    /// An account or a project. `None` for a listing of accounts.
    pub account: Option<String>,
    pub region: Option<String>,
    pub of: Listable,
}

/// What a listing holds. The names are part of source ids, so they must never change.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "kebab-case")]
pub enum Listable {
    /// The accounts that there are credentials for.
    Accounts,
    /// The accounts of the whole organization.
    Organization,
    Regions,
    Zones,
    Certificates,
    /// Certificates that belong to the load balancing service, where that has its own.
    SslCertificates,
    LoadBalancers,
    Distributions,
}

impl CloudListing {
    pub fn new(
        provider: Provider,
        account: Option<&str>,
        region: Option<&str>,
        of: Listable,
    ) -> Self {
        Self {
            provider,
            account: account.map(str::to_owned),
            region: region.map(str::to_owned),
            of,
        }
    }

    pub fn source(&self) -> SourceId {
        let place = self.account.iter().chain(&self.region);
        let path = String::from_iter(place.flat_map(|each| [each, "/"]));
        let name = format!("{}://{path}{}", <&str>::from(self.provider), self.of);
        SourceId::new(SourceKind::CloudListing, name)
    }
}

impl fmt::Display for CloudListing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the list of {}", self.of)
    }
}

/// The result of a [`CloudListing`]. It is never built from only some of the pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Listed {
    /// Accounts or regions.
    Names(BTreeSet<String>),
    /// Zones or certificates.
    Objects(Vec<ListedObject>),
    /// The host names that the account used to have, and that it lacks now.
    DeletedHosts(BTreeSet<DnsName>),
    /// The service is turned off, as this says. Most projects use few services, so that is no error.
    ServiceOff(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListedObject {
    pub id: ObjectId,
    /// Another service creates and deletes it, so it does not belong in Terraform.
    pub owned_by_service: bool,
}

/// The resource behind a record's target, if its cloud can prove that it is gone.
pub enum CloudTarget {
    /// A bucket, whose name is unique across all accounts.
    Bucket(String),
    /// A resource that shows only in a listing of its own account.
    Listed {
        of: Listable,
        region: Option<String>,
        host: DnsName,
    },
}

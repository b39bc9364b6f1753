//! How much of the estate is under Terraform. All of this is public JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::overview::{CertificateOverview, ZoneOverview};
use crate::{Presence, Provider};

/// Counts of live resources. Those that another service owns are in neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Managed {
    /// Those that a state declares.
    pub managed: usize,
    pub unmanaged: usize,
}

impl Managed {
    pub fn total(self) -> usize {
        self.managed + self.unmanaged
    }

    /// Rounded down to a tenth, so that 100 means everything. `None` if there is nothing to count.
    pub fn percent(self) -> Option<f64> {
        Some((self.managed * 1000).checked_div(self.total())? as f64 / 10.0)
    }

    fn one(is_managed: bool) -> Self {
        Self {
            managed: is_managed.into(),
            unmanaged: (!is_managed).into(),
        }
    }
}

impl AddAssign for Managed {
    fn add_assign(&mut self, other: Self) {
        self.managed += other.managed;
        self.unmanaged += other.unmanaged;
    }
}

/// Such as `3 of 4`.
impl fmt::Display for Managed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {}", self.managed, self.total())
    }
}

/// The counts for one account, or for all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ManagedResources {
    /// Of zones, record sets and certificates together. Null if there are none.
    pub percent: Option<f64>,
    pub zones: Managed,
    pub records: Managed,
    pub certificates: Managed,
}

impl ManagedResources {
    fn add(&mut self, other: &Self) {
        self.zones += other.zones;
        self.records += other.records;
        self.certificates += other.certificates;
        let mut all = self.zones;
        all += self.records;
        all += self.certificates;
        self.percent = all.percent();
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccountCoverage {
    pub provider: Provider,
    /// An account or a project. Null for the zones whose account is not known.
    pub account: Option<String>,
    #[serde(flatten)]
    pub resources: ManagedResources,
}

/// How much of what could be read is under Terraform.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TerraformCoverage {
    /// Whether discovery is on. If not, only what some state mentions is counted.
    pub discovery: bool,
    #[serde(flatten)]
    pub resources: ManagedResources,
    pub accounts: Vec<AccountCoverage>,
}

impl TerraformCoverage {
    pub fn of(
        zones: &[ZoneOverview],
        certificates: &[CertificateOverview],
        discovery: bool,
    ) -> Self {
        let zones = zones.iter().filter_map(|zone| {
            let counts = ManagedResources {
                zones: Managed::one(!zone.owners.is_empty()),
                records: zone.coverage?,
                ..Default::default()
            };
            Some(((zone.provider, &zone.account), counts))
        });
        let certificates = certificates
            .iter()
            .filter(|each| each.presence == Presence::Found && !each.owned_by_service);
        let certificates = certificates.map(|each| {
            let counts = ManagedResources {
                certificates: Managed::one(!each.owners.is_empty()),
                ..Default::default()
            };
            ((each.provider, &each.account), counts)
        });
        let mut resources = ManagedResources::default();
        let mut by_account: BTreeMap<_, ManagedResources> = BTreeMap::new();
        for (account, counts) in zones.chain(certificates) {
            resources.add(&counts);
            by_account.entry(account).or_default().add(&counts);
        }
        let accounts = by_account
            .into_iter()
            .map(|((provider, account), resources)| AccountCoverage {
                provider,
                account: account.clone(),
                resources,
            });
        Self {
            discovery,
            resources,
            accounts: accounts.collect(),
        }
    }
}

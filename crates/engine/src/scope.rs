//! What has to be read from the clouds. All of it follows from the states.

use std::collections::{BTreeMap, BTreeSet};

use zonedrift_model::{ObjectId, Part, Resource, SourceId, Target, Wanted};

use crate::public_dns::PublicDns;
use crate::{Estate, Options, checks};

/// Each part to read, with the accounts that the states place it in.
pub type Scope = BTreeMap<Part, BTreeSet<String>>;

impl Estate<'_> {
    /// Reading these can bring more into scope: a certificate names its authorizations, and a zone
    /// the names to look up.
    pub fn targets(&self, options: &Options) -> Vec<Target> {
        targets(&self.scope(&PublicDns::new(self), options))
    }

    pub(crate) fn scope(&self, dns: &PublicDns<'_>, options: &Options) -> Scope {
        let mut scope = Scope::new();
        for (&id, zone) in &self.zones {
            let accounts = accounts(zone.resources.iter().copied());
            scope.insert(Part::Object(ObjectId::Zone(id.clone())), accounts.clone());
            scope.insert(Part::Records(id.clone()), accounts);
        }
        for (&id, claims) in &self.objects {
            let accounts = match id {
                ObjectId::AcmCertificate(arn) => BTreeSet::from([arn.account.clone()]),
                _ => accounts(claims.iter().map(|claim| claim.owner.resource)),
            };
            if claims.iter().any(|claim| claim.value.tags.is_some()) {
                scope.insert(Part::Tags(id.clone()), accounts.clone());
            }
            scope.insert(Part::Object(id.clone()), accounts);
        }
        for part in checks::further_parts(self, dns, options) {
            scope.entry(part).or_default();
        }
        scope
    }
}

fn accounts<'a>(resources: impl Iterator<Item = &'a Resource>) -> BTreeSet<String> {
    let distinct: BTreeSet<&String> = resources.flat_map(|resource| &resource.accounts).collect();
    distinct.into_iter().cloned().collect()
}

pub fn targets(scope: &Scope) -> Vec<Target> {
    let mut sources: BTreeMap<SourceId, Vec<Wanted>> = BTreeMap::new();
    for (part, accounts) in scope {
        let wanted = Wanted { part: part.clone(), accounts: accounts.clone() };
        sources.entry(part.source()).or_default().push(wanted);
    }
    sources.into_iter().map(|(source, wanted)| Target { source, wanted }).collect()
}

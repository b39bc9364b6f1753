//! What every provider's listings of an account have in common.

use std::collections::{BTreeSet, HashSet};

use zonedrift_model::{DnsName, Listed, ListedObject, Memo, Placement};

use crate::Failure;

/// Clusters create and delete load balancers all day, so only the latest deletions are remembered.
const MAX_DELETED_HOSTS: usize = 5000;

/// Reads every page or fails, since a partial listing would look like deletions. `page` is given the
/// token that the page before returned.
pub async fn all_pages<T, F>(page: impl Fn(Option<String>) -> F) -> Result<Vec<T>, Failure>
where
    F: Future<Output = Result<(Vec<T>, Option<String>), Failure>>,
{
    let (mut all, mut tokens, mut token) = (Vec::new(), HashSet::new(), None);
    loop {
        let (items, next) = page(token).await?;
        all.extend(items);
        token = next.filter(|next| !next.is_empty());
        match &token {
            None => return Ok(all),
            Some(next) if tokens.insert(next.clone()) => {}
            Some(_) => return Err(Failure::malformed("its next-page marker repeats")),
        }
    }
}

/// Sorted, so that the snapshot does not change with the order of the answer.
pub fn objects(objects: impl IntoIterator<Item = ListedObject>) -> Listed {
    Listed::Objects(BTreeSet::from_iter(objects).into_iter().collect())
}

/// The hosts that an earlier listing or a state had, and that `live` lacks. `memo` remembers them.
pub fn deleted_hosts(live: Vec<DnsName>, placement: &Placement, memo: &mut Memo) -> Listed {
    let mut seen = HashSet::<DnsName>::from_iter(live.iter().cloned());
    let declared = match placement {
        Placement::Hosts(hosts) => Vec::from_iter(hosts.iter().cloned()),
        _ => Vec::new(),
    };
    let newest_first = declared.into_iter().chain(memo.hosts.drain(..).rev());
    let mut deleted = Vec::from_iter(
        newest_first
            .filter(|host| seen.insert(host.clone()))
            .take(MAX_DELETED_HOSTS),
    );
    deleted.reverse();
    memo.hosts = [&deleted[..], &live].concat();
    Listed::DeletedHosts(deleted.into_iter().collect())
}

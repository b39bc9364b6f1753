//! What the record sets at one name allow beside each other.

use std::mem::discriminant;

use zonedrift_model::{Finding, Provider, RecordData, RecordSet, Shared, Swap};

use super::Refusal;

/// Takes out the swaps at one name that cannot be made, or not alone.
pub fn remove_blocked<'e>(
    swaps: &mut Vec<(&'e Finding, Swap)>,
    neighbours: &[Shared<RecordSet>],
    is_unrestored: bool,
) -> Vec<(&'e Finding, Refusal)> {
    let mut refusals = Vec::new();
    // A set whose swap is refused stays as it is, and may then block another swap.
    while let Some((index, refusal)) = first_blocked(swaps, neighbours) {
        refusals.push((swaps.remove(index).0, refusal));
    }
    if is_unrestored || !refusals.is_empty() {
        let deletions = swaps.extract_if(.., |(_, swap)| swap.after.is_none());
        refusals.extend(deletions.map(|(finding, _)| (finding, Refusal::Irreplaceable)));
        while let Some((index, refusal)) = first_blocked(swaps, neighbours) {
            refusals.push((swaps.remove(index).0, refusal));
        }
    }
    refusals
}

fn first_blocked(
    swaps: &[(&Finding, Swap)],
    neighbours: &[Shared<RecordSet>],
) -> Option<(usize, Refusal)> {
    let is_touched = |set: &RecordSet| swaps.iter().any(|(_, swap)| swap.key == set.key);
    let staying = Vec::from_iter(neighbours.iter().filter(|set| !is_touched(set)));
    swaps
        .iter()
        .enumerate()
        .find_map(|(index, (finding, swap))| {
            Some((
                index,
                staying
                    .iter()
                    .find_map(|set| obstacle(finding.provider, set, swap))?,
            ))
        })
}

/// Why a cloud refuses what a swap writes, for as long as it holds this set at the name.
fn obstacle(provider: Provider, set: &RecordSet, swap: &Swap) -> Option<Refusal> {
    let after = swap.after.as_ref()?;
    let displaced = || Refusal::Displaced(set.key.clone());
    if set.key.record_type != swap.key.record_type {
        let shares_with_cname =
            swap.before.is_none() && (set.key.is("CNAME") || swap.key.is("CNAME"));
        return shares_with_cname.then(displaced);
    }
    let policy = |data: &RecordData| data.routing.as_deref().map(discriminant);
    if policy(&set.data) != policy(after) {
        return Some(displaced());
    }
    (provider.dialect().records.sibling_conflict)(&set.data, after).map(|clash| Refusal::Sibling {
        sibling: set.key.clone(),
        clash,
    })
}

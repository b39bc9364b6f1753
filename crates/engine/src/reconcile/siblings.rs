//! Checks which record sets can coexist at one name.

use std::mem::discriminant;

use zonedrift_model::{Finding, Provider, RecordData, RecordSet, Shared, Swap};

use super::Refusal;

/// Removes the swaps that the cloud would reject. If anything at the name is refused, also removes
/// the deletions, which could leave the name without a record.
pub fn remove_blocked<'e>(
    swaps: &mut Vec<(&'e Finding, Swap)>,
    live_sets: &[Shared<RecordSet>],
    has_refused_restore: bool,
) -> Vec<(&'e Finding, Refusal)> {
    let mut refusals = Vec::new();
    // A set whose swap is refused stays as it is, and may then block another swap.
    while let Some((index, refusal)) = first_blocked(swaps, live_sets) {
        refusals.push((swaps.remove(index).0, refusal));
    }
    if has_refused_restore || !refusals.is_empty() {
        let deletions = swaps.extract_if(.., |(_, swap)| swap.after.is_none());
        refusals.extend(deletions.map(|(finding, _)| (finding, Refusal::Irreplaceable)));
        while let Some((index, refusal)) = first_blocked(swaps, live_sets) {
            refusals.push((swaps.remove(index).0, refusal));
        }
    }
    refusals
}

fn first_blocked(
    swaps: &[(&Finding, Swap)],
    live_sets: &[Shared<RecordSet>],
) -> Option<(usize, Refusal)> {
    let is_touched = |set: &RecordSet| swaps.iter().any(|(_, swap)| swap.key == set.key);
    let unchanged = Vec::from_iter(live_sets.iter().filter(|set| !is_touched(set)));
    swaps
        .iter()
        .enumerate()
        .find_map(|(index, (finding, swap))| {
            Some((
                index,
                unchanged
                    .iter()
                    .find_map(|set| conflict_with(finding.provider, set, swap))?,
            ))
        })
}

/// Why the cloud would reject `swap` while `set` exists at the same name.
fn conflict_with(provider: Provider, set: &RecordSet, swap: &Swap) -> Option<Refusal> {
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

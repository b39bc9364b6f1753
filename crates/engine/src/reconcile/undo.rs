//! Checks whether a repair is still in effect, and builds the repair that undoes it.

use zonedrift_model::{RecordData, RecordKey, Records, Repair, Swap};

use super::swap::{is_apex, is_unwritable};
use crate::compare::records_agree;
use crate::rules::RuleSet;

/// Whether the live records match a repair's `before` values, its `after` values, or neither.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RepairStatus {
    Before,
    After,
    /// Someone else has changed a record.
    Other,
}

/// Compares a repair with the live records. The equivalence rules apply, since a cloud may
/// normalize what was written.
pub fn repair_status(repair: &Repair, records: &Records) -> RepairStatus {
    let live = |swap: &Swap| {
        // A deleted record with an id is back if an equal one is, since undoing the deletion gives it a new id.
        let deleted = swap
            .before
            .as_ref()
            .filter(|_| swap.after.is_none() && repair.zone.provider().has_record_ids());
        let equal = || {
            records
                .of_type(&swap.key)
                .find(|set| deleted.is_some_and(|old| old.values == set.data.values))
        };
        records.get(&swap.key).or_else(equal).map(|set| &set.data)
    };
    let is_live = |swap: &Swap, data: &Option<RecordData>| match (live(swap), data) {
        (Some(live), Some(data)) => records_agree(
            repair.zone.provider(),
            &swap.key,
            [data, live],
            &RuleSet::default(),
        ),
        (live, data) => live.is_none() && data.is_none(),
    };
    if repair
        .swaps
        .iter()
        .all(|swap| live(swap) == swap.before.as_ref())
    {
        RepairStatus::Before
    } else if repair.swaps.iter().all(|swap| is_live(swap, &swap.after)) {
        RepairStatus::After
    } else if repair.swaps.iter().all(|swap| is_live(swap, &swap.before)) {
        RepairStatus::Before
    } else {
        RepairStatus::Other
    }
}

/// The repair that undoes this one. `None` if it is no longer in effect, or touches a record that
/// must not be written: it comes from a file that could have been edited.
pub fn reverse(repair: &Repair, records: &Records) -> Option<Repair> {
    let swaps = repair.swaps.iter().map(|swap| {
        let live = records.get(&swap.key);
        let is_allowed = is_canonical(&swap.key)
            && !is_apex(&repair.zone, &swap.key, records)
            && !live.is_some_and(|set| is_unwritable(&repair.zone, set));
        is_allowed.then(|| Swap {
            before: live.map(|set| set.data.clone()),
            after: swap.before.clone(),
            ..swap.clone()
        })
    });
    let swaps = swaps
        .collect::<Option<_>>()
        .filter(|_| repair_status(repair, records) == RepairStatus::After)?;
    Some(Repair {
        swaps,
        ..repair.clone()
    })
}

/// A non-canonical key could bypass the check for the apex.
fn is_canonical(key: &RecordKey) -> bool {
    let (record_type, id) = (key.record_type.as_str(), key.set_identifier.as_deref());
    key.name
        .as_str()
        .parse()
        .is_ok_and(|name| RecordKey::new(name, record_type, id) == *key)
}

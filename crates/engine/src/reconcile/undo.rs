//! Whether a repair still stands, and how to take it back.

use zonedrift_model::{RecordData, RecordKey, Records, Repair, Swap};

use super::{is_apex, is_foreign};
use crate::compare::{Fields, agree};
use crate::rules::RuleSet;

/// What a zone holds at the keys of a repair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Before,
    After,
    /// Somebody else has changed a record.
    Other,
}

/// A cloud may respell what it was given, so that side is compared by meaning.
pub fn standing(repair: &Repair, records: &Records) -> Standing {
    let live = |swap: &Swap| records.get(&swap.key).map(|set| &set.data);
    let means = |swap: &Swap, data: &Option<RecordData>| match (live(swap), data) {
        (Some(live), Some(data)) => {
            let fields = |data| Fields::of_record(repair.zone.provider(), &swap.key, data);
            agree(&fields(live), &fields(data), &RuleSet::default())
        }
        (live, data) => live.is_none() && data.is_none(),
    };
    if repair
        .swaps
        .iter()
        .all(|swap| live(swap) == swap.before.as_ref())
    {
        Standing::Before
    } else if repair.swaps.iter().all(|swap| means(swap, &swap.after)) {
        Standing::After
    } else if repair.swaps.iter().all(|swap| means(swap, &swap.before)) {
        Standing::Before
    } else {
        Standing::Other
    }
}

/// The repair that puts back what this one replaced. `None` unless it still stands, and touches
/// only what a repair may: it comes from a file, which anybody could have edited.
pub fn reverse(repair: &Repair, records: &Records) -> Option<Repair> {
    let swaps = repair.swaps.iter().map(|swap| {
        let live = records.get(&swap.key);
        let is_allowed = is_canonical(&swap.key)
            && !is_apex(&swap.key, records)
            && !live.is_some_and(is_foreign);
        is_allowed.then(|| Swap {
            before: live.map(|set| set.data.clone()),
            after: swap.before.clone(),
            ..swap.clone()
        })
    });
    let swaps = swaps
        .collect::<Option<_>>()
        .filter(|_| standing(repair, records) == Standing::After)?;
    Some(Repair {
        swaps,
        ..repair.clone()
    })
}

/// A key in another spelling would not be known for the apex.
fn is_canonical(key: &RecordKey) -> bool {
    let (record_type, id) = (key.record_type.as_str(), key.set_identifier.as_deref());
    key.name
        .as_str()
        .parse()
        .is_ok_and(|name| RecordKey::new(name, record_type, id) == *key)
}

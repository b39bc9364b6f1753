//! What a flatmap leaves out. It has no nulls, so an attribute that its provider did not know of
//! is simply absent, and the cloud's default for it would read as a change.

use serde_json::Value;
use zonedrift_model::Declared;
use zonedrift_model::settings::MERGED_MAPS;

use crate::json::Branch;

/// Fields that providers have recorded under another name too.
const OTHER_NAMES: [(&str, &str); 3] = [MERGED_MAPS[0], MERGED_MAPS[1], ("vpc", "vpc_id")];

/// Records are left alone: the cloud adds nothing to one, so absent there does mean unset.
pub fn note(declared: &mut Declared, attributes: Branch<'_>) {
    let Declared::Object(object) = declared else {
        return;
    };
    let is_recorded = |field: &str| {
        let other = OTHER_NAMES
            .iter()
            .find(|(own, _)| *own == field)
            .map(|(_, other)| *other);
        [field]
            .into_iter()
            .chain(other)
            .any(|name| attributes.member(name).is_some())
    };
    object.tags.take_if(|_| !is_recorded("tags"));
    // Settings serialize as their kind, holding the fields under their attributes' names.
    let settings = serde_json::to_value(&object.settings).unwrap_or_default();
    let kinds = settings
        .as_object()
        .into_iter()
        .flat_map(|kinds| kinds.values());
    let fields = kinds
        .filter_map(Value::as_object)
        .flat_map(|fields| fields.keys());
    object.unrecorded = fields
        .filter(|field| !is_recorded(field))
        .cloned()
        .collect();
}

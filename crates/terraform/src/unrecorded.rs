//! Tracks the attributes that a flatmap did not record. A flatmap has no nulls, so an attribute
//! that an old provider did not know is absent, and the cloud's default for it would look like
//! drift.

use zonedrift_model::Declared;

use crate::json::ValueRef;

/// Marks an object's absent attributes as unrecorded. Records are skipped: the cloud adds no
/// defaults to them, so absent does mean unset.
pub fn note(declared: &mut Declared, attributes: ValueRef<'_>) {
    let Declared::Object(object) = declared else {
        return;
    };
    let dialect = object.id.provider().dialect();
    let is_recorded = |field: &str| {
        let other_names = dialect.other_names().filter(|(own, _)| *own == field);
        let mut names = other_names.map(|(_, other)| other);
        attributes.field(field).is_some() || names.any(|name| attributes.field(name).is_some())
    };
    object
        .tags
        .take_if(|_| !is_recorded(dialect.attributes.tags.field));
    let fields = object
        .settings
        .attributes()
        .into_iter()
        .map(|(field, _)| field);
    object.unrecorded = fields.filter(|field| !is_recorded(field)).collect();
}

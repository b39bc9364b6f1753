//! What a flatmap leaves out. It has no nulls, so an attribute that its provider did not know of
//! is simply absent, and the cloud's default for it would read as a change.

use zonedrift_model::Declared;

use crate::json::Branch;

/// Records are left alone: the cloud adds nothing to one, so absent there does mean unset.
pub fn note(declared: &mut Declared, attributes: Branch<'_>) {
    let Declared::Object(object) = declared else {
        return;
    };
    let dialect = object.id.provider().dialect();
    let is_recorded = |field: &str| {
        let other_names = dialect.other_names().filter(|(own, _)| *own == field);
        let mut names = other_names.map(|(_, other)| other);
        attributes.member(field).is_some() || names.any(|name| attributes.member(name).is_some())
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

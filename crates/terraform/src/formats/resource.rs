//! Reads a resource object that has its own `type` field, as in version 4 and `show -json`.

use std::collections::BTreeMap;

use crate::instance::{Header, ReadScope};
use crate::json::{Json, JsonError, Result};

/// Reads the header, and calls `read_field` for each `wanted` key if the resource's type needs it.
pub fn read(
    json: &mut Json<'_>,
    wanted: &[&str],
    mut read_field: impl FnMut(&mut Json<'_>, &str, ReadScope) -> Result<()>,
) -> Result<Header> {
    let mut header = Header::default();
    let mut early = BTreeMap::new();
    json.object(|json, key| {
        match key {
            "module" => header.module = json.parse()?,
            "mode" => header.mode = json.parse()?,
            "type" => header.resource_type = json.parse()?,
            "name" => header.name = json.parse()?,
            "provider" => header.provider = json.parse()?,
            _ if !wanted.contains(&key) => json.skip()?,
            // Terraform writes the type first, but a tool that sorts keys does not.
            _ if !header.is_typed() => {
                early.insert(key.to_owned(), json.buffer_value()?);
            }
            _ => match header.scope() {
                ReadScope::Nothing => json.skip()?,
                scope => read_field(json, key, scope)?,
            },
        }
        Ok(())
    })?;
    if !header.is_typed() || header.has_unknown_mode() {
        return Err(JsonError::Unexpected(json.position()));
    }
    for (key, buffered) in early {
        match header.scope() {
            ReadScope::Nothing => {}
            scope => match (scope, buffered.replay(|json| read_field(json, &key, scope))) {
                // Only the account is needed, and the instances that fit in the buffer are enough
                // for that.
                (
                    ReadScope::Account | ReadScope::Host(_) | ReadScope::Id(_),
                    Err(JsonError::TooLarge(_)),
                ) => {}
                (_, outcome) => outcome?,
            },
        }
    }
    Ok(header)
}

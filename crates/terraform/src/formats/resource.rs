//! A resource that names its type among its own members, as in version 4 and `show -json`.

use std::collections::BTreeMap;

use crate::instance::{Header, Interest};
use crate::json::{Json, JsonError, Result};

/// Reads the header, and calls `member` for each of `wanted` once the type shows it to be of use.
pub fn read(
    json: &mut Json<'_>,
    wanted: &[&str],
    mut member: impl FnMut(&mut Json<'_>, &str, Interest) -> Result<()>,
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
                early.insert(key.to_owned(), json.hold()?);
            }
            _ => match header.interest() {
                Interest::Nothing => json.skip()?,
                interest => member(json, key, interest)?,
            },
        }
        Ok(())
    })?;
    if !header.is_typed() || header.has_unknown_mode() {
        return Err(JsonError::Unexpected(json.position()));
    }
    for (key, held) in early {
        match header.interest() {
            Interest::Nothing => {}
            interest => match (interest, held.replay(|json| member(json, &key, interest))) {
                // The instances that there was room for are hint enough.
                (Interest::Account, Err(JsonError::TooLarge(_))) => {}
                (_, outcome) => outcome?,
            },
        }
    }
    Ok(header)
}

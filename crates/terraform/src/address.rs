use std::fmt::Write;

use serde_json::Value;

use crate::instance::Header;

/// An instance's address, as `terraform state list` spells it.
pub fn spell(header: &Header, index_key: &Value) -> String {
    let module = header.module.as_deref().unwrap_or_default();
    let mut address = within(module, &format!("{}.{}", header.resource_type, header.name));
    let _ = match index_key {
        Value::Null => Ok(()),
        Value::String(key) => write!(address, "[\"{}\"]", hcl_escaped(key)),
        index => write!(address, "[{index}]"),
    };
    address
}

/// The root module's address is empty.
pub fn within(module: &str, address: &str) -> String {
    if module.is_empty() { address.to_owned() } else { format!("{module}.{address}") }
}

fn hcl_escaped(key: &str) -> String {
    let mut escaped = String::with_capacity(key.len());
    for character in key.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ if character.is_control() => {
                let _ = write!(escaped, "\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped.replace("${", "$${").replace("%{", "%%{")
}

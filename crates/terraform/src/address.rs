use std::fmt::Write;

use serde_json::Value;
use zonedrift_model::hcl_string;

use crate::instance::Header;

/// An instance's address, as `terraform state list` spells it.
pub fn spell(header: &Header, index_key: &Value) -> String {
    let module = header.module.as_deref().unwrap_or_default();
    let mut address = within(module, &format!("{}.{}", header.resource_type, header.name));
    let _ = match index_key {
        Value::Null => Ok(()),
        Value::String(key) => write!(address, "[{}]", hcl_string(key)),
        index => write!(address, "[{index}]"),
    };
    address
}

/// The root module's address is empty.
pub fn within(module: &str, address: &str) -> String {
    if module.is_empty() { address.to_owned() } else { format!("{module}.{address}") }
}

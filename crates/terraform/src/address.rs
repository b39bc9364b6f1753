//! Builds resource addresses.

use serde_json::Value;
use zonedrift_model::hcl_string;

use crate::instance::Header;

/// An instance's address, as `terraform state list` prints it.
pub fn format(header: &Header, index_key: &Value) -> String {
    let module = header.module.as_deref().unwrap_or_default();
    let dot = if module.is_empty() { "" } else { "." };
    let key = match index_key {
        Value::Null => String::new(),
        Value::String(key) => ["[", &hcl_string(key), "]"].concat(),
        index => format!("[{index}]"),
    };
    [module, dot, &header.resource_type, ".", &header.name, &key].concat()
}

/// Prefixes an address with its module's, which is empty for the root module.
pub fn within(module: &str, address: &str) -> String {
    if module.is_empty() {
        address.to_owned()
    } else {
        format!("{module}.{address}")
    }
}

use serde_json::Value;
use zonedrift_model::hcl_string;

use crate::instance::Header;

/// An instance's address, as `terraform state list` spells it.
pub fn spell(header: &Header, index_key: &Value) -> String {
    let module = header.module.as_deref().unwrap_or_default();
    let dot = if module.is_empty() { "" } else { "." };
    let key = match index_key {
        Value::Null => String::new(),
        Value::String(key) => ["[", &hcl_string(key), "]"].concat(),
        index => format!("[{index}]"),
    };
    [module, dot, &header.resource_type, ".", &header.name, &key].concat()
}

/// The root module's address is empty.
pub fn within(module: &str, address: &str) -> String {
    if module.is_empty() {
        address.to_owned()
    } else {
        format!("{module}.{address}")
    }
}

//! The AWS services.

pub(crate) mod accounts;
pub(crate) mod acm;
pub(crate) mod cloudtrail;
pub(crate) mod listings;
mod role;
pub(crate) mod route53;
pub(crate) mod s3;
pub(crate) mod sts;
mod xml;

use serde_json::{Value, json};

pub use self::role::Role;

/// A resource's map of `Tags` as the list of pairs that the APIs return.
fn tag_list(resource: &Value) -> Value {
    let tags = resource["Tags"].as_object().into_iter().flatten();
    tags.map(|(key, value)| json!({"Key": key, "Value": value}))
        .collect()
}

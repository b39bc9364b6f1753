use std::collections::BTreeMap;

use serde_json::{Value, json};
use zonedrift_model::{Declared, DeclaredObject, RecordSet, Resource, State};
use zonedrift_terraform::StateError;

/// Both were written by Terraform 1.15, against stand-ins for the clouds.
pub const AWS: &str = include_str!("../../../../tests/fixtures/aws/terraform.tfstate");
pub const GOOGLE: &str = include_str!("../../../../tests/fixtures/google/terraform.tfstate");

pub fn try_read(bytes: impl AsRef<[u8]>) -> Result<State, StateError> {
    zonedrift_terraform::read_state(bytes.as_ref())
}

pub fn read(bytes: impl AsRef<[u8]>) -> State {
    try_read(bytes).expect("a readable state")
}

pub fn state_of(resources: &[Value]) -> String {
    json!({ "version": 4, "lineage": "test", "resources": resources }).to_string()
}

pub fn managed(resource_type: &str, name: &str, instances: &[Value]) -> Value {
    json!({ "mode": "managed", "type": resource_type, "name": name, "instances": instances })
}

/// The resource `aws_route53_record.www`.
pub fn records(instances: &[Value]) -> Value {
    managed("aws_route53_record", "www", instances)
}

/// An instance of `aws_route53_record`.
pub fn record() -> Value {
    json!({ "attributes": {
        "zone_id": "Z1", "fqdn": "www.example.com", "type": "A", "ttl": 300,
        "records": ["192.0.2.1"],
    }})
}

pub fn with(mut object: Value, member: &str, value: impl Into<Value>) -> Value {
    object[member] = value.into();
    object
}

pub fn addresses(state: &State) -> Vec<&str> {
    state
        .resources
        .iter()
        .map(|resource| &*resource.address)
        .collect()
}

pub fn counts(state: &State) -> Vec<(&str, usize)> {
    let mut counts = BTreeMap::new();
    for resource in &state.resources {
        *counts
            .entry(resource.metadata.resource_type.as_str())
            .or_default() += 1;
    }
    counts.into_iter().collect()
}

pub fn resource<'a>(state: &'a State, address: &str) -> &'a Resource {
    state
        .resources
        .iter()
        .find(|resource| *resource.address == *address)
        .expect(address)
}

pub fn set<'a>(state: &'a State, address: &str) -> &'a RecordSet {
    match &resource(state, address).declared {
        Declared::Record { set, .. } => set,
        other => panic!("not a record: {other:?}"),
    }
}

pub fn object<'a>(state: &'a State, address: &str) -> &'a DeclaredObject {
    match &resource(state, address).declared {
        Declared::Object(object) => object,
        other => panic!("not an object: {other:?}"),
    }
}

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use zonedrift_model::{Declared, State};
use zonedrift_terraform::{StateError, read_state};

pub fn read(text: impl ToString) -> State {
    read_state(text.to_string().as_bytes()).expect("a readable state")
}

pub fn error(text: impl ToString) -> StateError {
    read_state(text.to_string().as_bytes()).expect_err("not a readable state")
}

pub fn addresses(state: &State) -> Vec<&str> {
    state
        .resources
        .iter()
        .map(|resource| &*resource.address)
        .collect()
}

/// A record's attributes as version 4 has them.
pub fn record() -> Value {
    json!({ "zone_id": "Z1", "fqdn": "www.example.com", "type": "A", "ttl": 60, "records": ["192.0.2.1"] })
}

/// The same record as the earlier versions have it.
pub fn flat_record() -> Value {
    json!({
        "zone_id": "Z1", "fqdn": "www.example.com", "type": "A", "ttl": "60",
        "records.#": "1", "records.2717": "192.0.2.1",
    })
}

pub fn merged(mut object: Value, more: Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten() {
        object[key] = value.clone();
    }
    object
}

pub fn v4(resource_type: &str, instance: Value) -> Value {
    let resource =
        json!({ "mode": "managed", "type": resource_type, "name": "it", "instances": [instance] });
    json!({ "version": 4, "resources": [resource] })
}

pub fn v3(resources: Value) -> Value {
    json!({ "version": 3, "modules": [{ "path": ["root"], "resources": resources }] })
}

pub fn primary(attributes: Value) -> Value {
    json!({ "primary": { "id": "ID1", "attributes": attributes } })
}

pub fn declared(resource_type: &str, attributes: Value) -> Declared {
    read(v4(resource_type, json!({ "attributes": attributes })))
        .resources
        .remove(0)
        .declared
}

pub fn declared_flat(resource_type: &str, attributes: Value) -> Declared {
    let state = v3(json!({ format!("{resource_type}.it"): primary(attributes) }));
    read(state).resources.remove(0).declared
}

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

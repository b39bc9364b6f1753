//! Reads a plan's `configuration`: the arguments that each block sets, and the blocks that it
//! refers to.

use std::collections::BTreeMap;

use serde_json::Value;
use zonedrift_model::Address;
use zonedrift_model::dialect::RecordValidation;
use zonedrift_model::plan::ResourceBlock;

use crate::address::within;
use crate::json::{Json, Result};

pub fn read(
    json: &mut Json<'_>,
    module: &str,
    blocks: &mut BTreeMap<String, ResourceBlock>,
) -> Result<()> {
    json.object(|json, key| match key {
        "root_module" | "module" => read(json, module, blocks),
        "module_calls" => {
            json.object(|json, name| read(json, &within(module, &format!("module.{name}")), blocks))
        }
        "resources" => {
            json.list(|json| read_block(json, module).map(|block| blocks.extend([block])))
        }
        _ => json.skip(),
    })
}

fn read_block(json: &mut Json<'_>, module: &str) -> Result<(String, ResourceBlock)> {
    let mut address = String::new();
    let mut block = ResourceBlock::default();
    let mut references = Vec::new();
    let mut repeated = Vec::new();
    json.object(|json, key| match key {
        "address" => json.parse().map(|value| address = value),
        "expressions" => json.object(|json, argument| {
            block.arguments.insert(argument.to_owned());
            read_references(json, &mut references)
        }),
        "for_each_expression" | "count_expression" => read_references(json, &mut repeated),
        _ => json.skip(),
    })?;
    let resource = |reference: &String| within(module, &Address::parse(reference).block());
    block.repeats_over = repeated
        .iter()
        .find(|reference| mentions_validation_options(reference))
        .map(resource);
    block.references = references.iter().chain(&repeated).map(resource).collect();
    Ok((within(module, &address), block))
}

fn mentions_validation_options(reference: &str) -> bool {
    RecordValidation::all().any(|(_, each)| reference.contains(&format!(".{}", each.options_field)))
}

fn read_references(json: &mut Json<'_>, found: &mut Vec<String>) -> Result<()> {
    match json.peek()? {
        Some(b'[') => json.list(|json| read_references(json, found)),
        Some(b'{') => json.object(|json, key| match key {
            "constant_value" => json.skip(),
            // A nested block may have an argument of this name too.
            "references" if json.peek()? == Some(b'[') => {
                let references: Vec<Value> = json.parse()?;
                found.extend(
                    references
                        .iter()
                        .filter_map(Value::as_str)
                        .map(str::to_owned),
                );
                Ok(())
            }
            _ => read_references(json, found),
        }),
        _ => json.skip(),
    }
}

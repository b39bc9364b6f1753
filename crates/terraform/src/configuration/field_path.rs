//! One item of `ignore_changes` that is written as a string, as in JSON and before Terraform 0.12.

use zonedrift_model::FieldPath;

/// The map attributes whose keys may contain dots, which the old syntax does not escape.
const MAPS: [&str; 3] = ["tags", "tags_all", "labels"];

pub fn parse(text: &str) -> Option<FieldPath> {
    let mut steps = match text.split_once('.') {
        _ if text == "*" => Vec::new(),
        Some((map, key)) if MAPS.contains(&map) => vec![map.to_owned(), key.to_owned()],
        _ => traversal(text)?,
    };
    // In the old syntax, `tags.%` or `records.#` meant the whole collection.
    steps.pop_if(|last| text.ends_with(['%', '#']) && (last == "%" || last == "#"));
    Some(FieldPath(steps))
}

fn traversal(text: &str) -> Option<Vec<String>> {
    let (first, mut rest) = name(text).filter(|(first, _)| first != "%" && first != "#")?;
    let mut steps = vec![first];
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('.') {
            Some(rest) => name(rest)?,
            None => index(rest.strip_prefix('[')?)?,
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

fn name(text: &str) -> Option<(String, &str)> {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (name.to_owned(), rest))
}

/// Parses a number or a quoted key, and its closing bracket.
fn index(text: &str) -> Option<(String, &str)> {
    if !text.starts_with('"') {
        let (digits, rest) = text.split_once(']')?;
        return Some((digits.parse::<u64>().ok()?.to_string(), rest));
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter();
    let key = strings.next()?.ok()?;
    Some((key, text.get(strings.byte_offset()..)?.strip_prefix(']')?))
}

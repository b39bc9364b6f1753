//! Block Kit's limits. One excess makes Slack reject the whole message.

use serde_json::Value;

const BLOCKS: usize = 50;
const HEADER_CHARACTERS: usize = 150;
const TEXT_CHARACTERS: usize = 3_000;
const SECTION_FIELDS: usize = 10;
const FIELD_CHARACTERS: usize = 2_000;
const CONTEXT_ELEMENTS: usize = 10;
const ACTION_ELEMENTS: usize = 25;
const BUTTON_CHARACTERS: usize = 75;

/// Kinds of block and element that are not checked here are rejected.
pub(super) fn is_valid(blocks: &Value) -> bool {
    blocks
        .as_array()
        .is_some_and(|blocks| blocks.len() <= BLOCKS && blocks.iter().all(is_block))
}

fn is_block(block: &Value) -> bool {
    match block["type"].as_str() {
        Some("divider") => true,
        Some("header") => is_plain_text(&block["text"], HEADER_CHARACTERS),
        Some("section") => is_section(block),
        Some("context") => is_list(&block["elements"], CONTEXT_ELEMENTS, |text| {
            is_text(text, TEXT_CHARACTERS)
        }),
        Some("actions") => is_list(&block["elements"], ACTION_ELEMENTS, is_button),
        _ => false,
    }
}

fn is_section(section: &Value) -> bool {
    let (text, fields) = (section.get("text"), section.get("fields"));
    let is_field = |field: &Value| is_text(field, FIELD_CHARACTERS);
    (text.is_some() || fields.is_some())
        && text.is_none_or(|text| is_text(text, TEXT_CHARACTERS))
        && fields.is_none_or(|fields| is_list(fields, SECTION_FIELDS, is_field))
        && section.get("accessory").is_none_or(is_button)
}

fn is_button(element: &Value) -> bool {
    element["type"] == "button" && is_plain_text(&element["text"], BUTTON_CHARACTERS)
}

fn is_list(list: &Value, most: usize, is_item: impl Fn(&Value) -> bool) -> bool {
    list.as_array()
        .is_some_and(|list| (1..=most).contains(&list.len()) && list.iter().all(is_item))
}

fn is_plain_text(object: &Value, longest: usize) -> bool {
    object["type"] == "plain_text" && is_text(object, longest)
}

fn is_text(object: &Value, longest: usize) -> bool {
    matches!(object["type"].as_str(), Some("plain_text" | "mrkdwn"))
        && object["text"]
            .as_str()
            .is_some_and(|text| (1..=longest).contains(&text.chars().count()))
}

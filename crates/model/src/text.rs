//! Helpers for putting untrusted text into messages and HCL.

use std::fmt::{Display, Write};

/// Whether the character could control a terminal, start a new line or reorder the text around it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A quoted HCL string, escaped so that Terraform does not interpolate anything in it.
pub fn hcl_string(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + 2);
    escaped.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            '{' if escaped.ends_with('$') => escaped.push_str("${"),
            '{' if escaped.ends_with('%') => escaped.push_str("%{"),
            _ if is_unprintable(character) => {
                let _ = write!(escaped, "\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped + "\""
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// Like [`listed`], but shows at most five items: `a, b, c, d, e and 7 more`.
pub fn listed_briefly<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut shown = Vec::from_iter(items.by_ref().take(5).map(|item| item.to_string()));
    match items.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    listed(shown)
}

/// `1 zone`, `2 zones`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escapes control characters, so that a record's value cannot control a terminal or start a new
/// line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `example.com (Z123)`, or only the id if the zone's name is not known.
pub fn with_zone_name(id: impl Display, name: Option<impl Display>) -> String {
    match name {
        Some(name) => format!("{name} ({id})"),
        None => id.to_string(),
    }
}

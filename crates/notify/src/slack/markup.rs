//! Escapes untrusted text for Slack messages.

use serde_json::{Value, json};
use zonedrift_model::printable;

pub const NAME_LIMIT: usize = 200;

/// A plain text object. Slack cannot escape `*` and `_`, so untrusted values go here and not in
/// `mrkdwn`.
pub fn plain(text: &str, limit: usize) -> Value {
    json!({"type": "plain_text", "text": escaped(text, limit), "emoji": false})
}

/// A `mrkdwn` text object. `verbatim` turns off Slack's automatic links and mentions.
pub fn formatted(markup: &str) -> Value {
    json!({"type": "mrkdwn", "text": markup, "verbatim": true})
}

/// An inline code span. Backticks cannot be escaped, so they are replaced.
pub fn code(text: &str) -> String {
    format!(
        "`{}`",
        escaped(&printable(text).replace('`', "'"), NAME_LIMIT)
    )
}

/// Returns `None` if the code contains a backtick, which cannot be escaped.
pub fn code_block(code: &str) -> Option<String> {
    (!code.contains('`')).then(|| format!("```{}```\n", escaped(code.trim_end(), usize::MAX)))
}

/// Escapes text, so that a TXT value of `<!channel>` does not ping everyone. `limit` applies to the
/// escaped bytes.
pub fn escaped(text: &str, limit: usize) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if escaped.len() + "&amp;…".len() > limit {
            escaped.push('…');
            break;
        }
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            _ => escaped.push(character),
        }
    }
    escaped
}

pub fn link(url: &str, label: &str) -> String {
    format!(
        "<{}|{label}>",
        escaped(&url.replace('|', "%7C"), 4 * NAME_LIMIT)
    )
}

/// A context block, which Slack shows in small print.
pub fn context(element: Value) -> Value {
    json!({"type": "context", "elements": [element]})
}

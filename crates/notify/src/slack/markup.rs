//! Users' text as text in a Slack message.

use serde_json::{Value, json};
use zonedrift_model::printable;

pub const NAME_LIMIT: usize = 200;

/// `*` and `_` have no escape, so users' values go where nothing is formatted.
pub fn plain(text: &str, limit: usize) -> Value {
    json!({"type": "plain_text", "text": escaped(text, limit), "emoji": false})
}

/// `verbatim` stops Slack from making links and mentions of its own accord.
pub fn formatted(markup: &str) -> Value {
    json!({"type": "mrkdwn", "text": markup, "verbatim": true})
}

/// Nor has a backtick an escape, and it would end the span.
pub fn code(text: &str) -> String {
    format!(
        "`{}`",
        escaped(&printable(text).replace('`', "'"), NAME_LIMIT)
    )
}

/// `None` if it would not come out as it is.
pub fn code_block(code: &str) -> Option<String> {
    (!code.contains('`')).then(|| format!("```{}```\n", escaped(code.trim_end(), usize::MAX)))
}

/// Without this a TXT value of `<!channel>` pings everyone. The limit counts what is sent.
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

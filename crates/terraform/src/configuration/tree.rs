//! One tree for both HCL and `.tf.json`. As in JSON, a block's labels are nested keys.

use serde_json::Value;

use super::error::ParseError;
use crate::json::{self, Json, JsonError};

/// Deeper than anything that is read, even if every level of a block is wrapped in a list.
const MAX_JSON_DEPTH: usize = 16;

pub struct Node {
    pub line: usize,
    pub kind: ExpressionKind,
}

pub enum ExpressionKind {
    Null,
    /// A string, a number or a boolean.
    Text(String),
    /// A name and the literal steps after it, as in `tags["team"]`.
    Reference {
        steps: Vec<String>,
        /// The whole reference, with keys formatted as by `terraform state list`.
        address: String,
    },
    List(Vec<Node>),
    /// An object or a block. A key may repeat.
    Map(Vec<(String, Node)>),
    /// Any expression that would have to be evaluated.
    Computed,
}

/// What `${` means in a JSON string.
#[derive(Clone, Copy)]
pub enum Strings {
    Literal,
    Templates,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        if let ExpressionKind::Text(text) = &self.kind {
            Some(text)
        } else {
            None
        }
    }

    /// A list's items, or else the node itself: JSON may give one block, or a list of them.
    pub fn items(&self) -> &[Node] {
        if let ExpressionKind::List(items) = &self.kind {
            items
        } else {
            std::slice::from_ref(self)
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Node)> {
        let entries = self.items().iter().flat_map(|item| match &item.kind {
            ExpressionKind::Map(entries) => entries.as_slice(),
            _ => &[],
        });
        // The key `//` is how JSON holds a comment.
        entries
            .map(|(key, node)| (key.as_str(), node))
            .filter(|(key, _)| *key != "//")
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &Node> {
        self.entries()
            .filter(move |(found, _)| *found == key)
            .map(|(_, node)| node)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.all(key).next()
    }

    pub fn from_json(text: &str, strings: Strings) -> Result<Self, ParseError> {
        let mut json = Json::new(text.as_bytes());
        let node = read_node(&mut json, strings, 0).and_then(|node| json.end().map(|()| node));
        match node {
            Ok(
                node @ Self {
                    kind: ExpressionKind::Map(_) | ExpressionKind::List(_),
                    ..
                },
            ) => Ok(node),
            Err(JsonError::TooDeep(position)) => Err(ParseError::TooDeep(position.line)),
            _ => Err(ParseError::Syntax(json.position().line)),
        }
    }
}

fn read_node(json: &mut Json<'_>, strings: Strings, depth: usize) -> json::Result<Node> {
    let first = json.peek()?;
    let line = json.position().line;
    let child = |json: &mut Json<'_>| read_node(json, strings, depth + 1);
    let kind = match first {
        _ if depth == MAX_JSON_DEPTH => json.skip().map(|()| ExpressionKind::Computed)?,
        Some(b'{') => {
            let mut entries = Vec::new();
            json.object(|json, key| child(json).map(|node| entries.push((key.to_owned(), node))))?;
            ExpressionKind::Map(entries)
        }
        Some(b'[') => {
            let mut items = Vec::new();
            json.list(|json| child(json).map(|node| items.push(node)))?;
            ExpressionKind::List(items)
        }
        _ => match (json.parse()?, strings) {
            (Value::Null, _) => ExpressionKind::Null,
            (Value::String(text), Strings::Literal) => ExpressionKind::Text(text),
            (Value::String(text), Strings::Templates) => template(&text),
            (other, _) => ExpressionKind::Text(other.to_string()),
        },
    };
    Ok(Node { line, kind })
}

fn template(text: &str) -> ExpressionKind {
    let unescaped = text.replace("$${", "").replace("%%{", "");
    if unescaped.contains("${") || unescaped.contains("%{") {
        return ExpressionKind::Computed;
    }
    ExpressionKind::Text(text.replace("$${", "${").replace("%%{", "%{"))
}

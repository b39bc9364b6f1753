//! A JSON value stored in two allocations. A state can have a million instances, and
//! `serde_json::Value` would need about forty allocations for each.

use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Json, JsonError, MAX_BUFFERED_BYTES, Result};

/// The minimum size of a value in JSON: a digit and a comma.
const MIN_VALUE_BYTES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum JsonKind {
    Null,
    /// A string, or a number or boolean as it was written.
    Text,
    List,
    Map,
}

/// The default is null.
#[derive(Default)]
pub struct Tree {
    /// All keys and scalar values, concatenated.
    text: String,
    /// In depth-first order: each node is followed by its descendants.
    nodes: Vec<Node>,
}

struct Node {
    kind: JsonKind,
    key: Range<u32>,
    /// The text begins where the key ends.
    text_end: u32,
    descendants: u32,
}

/// One value in a tree. The default is null.
#[derive(Clone, Copy, Default)]
pub struct ValueRef<'a> {
    text: &'a str,
    nodes: &'a [Node],
}

impl Tree {
    /// Reads an object, omitting top-level fields that are null or an empty list, as most
    /// attributes are.
    pub fn read(json: &mut Json<'_>) -> Result<Self> {
        json.peek()?;
        let start = json.position();
        let mut builder = Builder {
            text: Vec::with_capacity(512),
            nodes: Vec::with_capacity(32),
        };
        builder.read(json, 0).map_err(|error| match error {
            JsonError::TooLarge(_) => JsonError::TooLarge(start),
            error => error,
        })?;
        let tree = builder.finish().ok_or(JsonError::Invalid(start))?;
        match tree.root().kind() {
            JsonKind::Map | JsonKind::Null => Ok(tree),
            JsonKind::Text | JsonKind::List => Err(JsonError::Unexpected(start)),
        }
    }

    pub fn root(&self) -> ValueRef<'_> {
        ValueRef {
            text: &self.text,
            nodes: &self.nodes,
        }
    }
}

impl From<&Value> for Tree {
    fn from(value: &Value) -> Self {
        let mut builder = Builder::default();
        builder.add(value, 0);
        builder.finish().unwrap_or_default()
    }
}

impl<'a> ValueRef<'a> {
    pub fn kind(self) -> JsonKind {
        self.nodes.first().map_or(JsonKind::Null, |node| node.kind)
    }

    pub fn key(self) -> &'a str {
        self.nodes
            .first()
            .map_or("", |node| self.slice(node.key.clone()))
    }

    /// The value of a scalar. Empty for null, a list or a map.
    pub fn text(self) -> &'a str {
        self.nodes
            .first()
            .map_or("", |node| self.slice(node.key.end..node.text_end))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = self.nodes.get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let nodes = rest.split_off(..=rest.first()?.descendants as usize)?;
            Some(Self { nodes, ..self })
        })
    }

    /// The field with this key. If the key is repeated, the last one wins.
    pub fn field(self, key: &str) -> Option<Self> {
        let has_key = |child: &Self| child.nodes[0].key.len() == key.len() && child.key() == key;
        self.children().filter(has_key).last()
    }

    fn slice(self, range: Range<u32>) -> &'a str {
        self.text
            .get(range.start as usize..range.end as usize)
            .unwrap_or_default()
    }
}

/// Builds a [`Tree`]. In its methods, `key_start` is the offset of the value's key in `text`.
#[derive(Default)]
struct Builder {
    text: Vec<u8>,
    nodes: Vec<Node>,
}

impl Builder {
    #[inline]
    fn read(&mut self, json: &mut Json<'_>, key_start: usize) -> Result<()> {
        if self.text.len() + MIN_VALUE_BYTES * self.nodes.len() > MAX_BUFFERED_BYTES {
            return Err(JsonError::TooLarge(json.position()));
        }
        let index = self.open(key_start);
        let kind = match json.peek()? {
            Some(b'"') => json.append_string(&mut self.text).map(|()| JsonKind::Text),
            Some(b'{') => self.read_fields(json, index == 0).map(|()| JsonKind::Map),
            Some(b'[') => self.read_items(json).map(|()| JsonKind::List),
            Some(b'n') => json.skip_word(b"null").map(|()| JsonKind::Null),
            _ => self.read_number_or_bool(json).map(|()| JsonKind::Text),
        };
        self.close(index, kind?);
        Ok(())
    }

    fn read_number_or_bool(&mut self, json: &mut Json<'_>) -> Result<()> {
        let buffered = json.buffer_value()?;
        buffered.parse::<IgnoredAny>()?;
        self.text.extend(buffered.bytes);
        Ok(())
    }

    fn read_items(&mut self, json: &mut Json<'_>) -> Result<()> {
        json.sequence(b']', |json| self.read(json, self.text.len()))
    }

    fn read_fields(&mut self, json: &mut Json<'_>, is_top: bool) -> Result<()> {
        json.sequence(b'}', |json| {
            let index = self.nodes.len();
            let key_start = self.text.len();
            json.append_string(&mut self.text)?;
            json.expect(b':')?;
            self.read(json, key_start)?;
            if is_top
                && let [
                    Node {
                        kind: JsonKind::Null | JsonKind::List,
                        ..
                    },
                ] = self.nodes[index..]
            {
                self.nodes.truncate(index);
                self.text.truncate(key_start);
            }
            Ok(())
        })
    }

    fn add(&mut self, value: &Value, key_start: usize) {
        let index = self.open(key_start);
        let kind = match value {
            Value::Null => JsonKind::Null,
            Value::Object(fields) => {
                for (key, field) in fields {
                    let key_start = self.text.len();
                    self.text.extend(key.bytes());
                    self.add(field, key_start);
                }
                JsonKind::Map
            }
            Value::Array(items) => {
                items
                    .iter()
                    .for_each(|item| self.add(item, self.text.len()));
                JsonKind::List
            }
            Value::String(text) => {
                self.text.extend(text.bytes());
                JsonKind::Text
            }
            Value::Number(_) | Value::Bool(_) => {
                self.text.extend(value.to_string().bytes());
                JsonKind::Text
            }
        };
        self.close(index, kind);
    }

    fn open(&mut self, key_start: usize) -> usize {
        let key = key_start as u32..self.text.len() as u32;
        self.nodes.push(Node {
            kind: JsonKind::Null,
            text_end: key.end,
            key,
            descendants: 0,
        });
        self.nodes.len() - 1
    }

    fn close(&mut self, index: usize, kind: JsonKind) {
        let descendants = (self.nodes.len() - index - 1) as u32;
        let node = &mut self.nodes[index];
        node.kind = kind;
        node.descendants = descendants;
        if kind == JsonKind::Text {
            node.text_end = self.text.len() as u32;
        }
    }

    /// `None` unless every key and every value is valid UTF-8 on its own.
    fn finish(self) -> Option<Tree> {
        let text = String::from_utf8(self.text).ok()?;
        let mut edges = self
            .nodes
            .iter()
            .flat_map(|node| [node.key.end, node.text_end]);
        let is_whole = text.is_ascii() || edges.all(|edge| text.is_char_boundary(edge as usize));
        is_whole.then_some(Tree {
            text,
            nodes: self.nodes,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        const TEXT: &str = r#"[a-z é"\\\n]{0,40}"#;
        let scalar = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            TEXT.prop_map(Value::from),
        ];
        scalar.prop_recursive(4, 32, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((TEXT, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    fn assert_holds(value_ref: ValueRef<'_>, value: &Value) {
        let (kind, text, children) = match value {
            Value::Null => (JsonKind::Null, String::new(), Vec::new()),
            Value::Array(items) => (
                JsonKind::List,
                String::new(),
                items.iter().map(|item| ("", item)).collect(),
            ),
            Value::Object(fields) => (
                JsonKind::Map,
                String::new(),
                fields.iter().map(|(key, field)| (&**key, field)).collect(),
            ),
            Value::String(text) => (JsonKind::Text, text.clone(), Vec::new()),
            scalar => (JsonKind::Text, scalar.to_string(), Vec::new()),
        };
        assert!(value_ref.kind() == kind);
        assert_eq!(
            (value_ref.text(), value_ref.children().count()),
            (&*text, children.len())
        );
        for (child, (key, value)) in value_ref.children().zip(children) {
            assert_eq!(child.key(), key);
            assert_holds(child, value);
        }
    }

    #[test]
    fn what_is_not_json_is_refused() {
        let values: [&[u8]; 4] = [b"192.0.2.1", b"0300", b"-", b"\"a\xc3\", \"\xa9b\""];
        for value in values {
            let text = [b"{\"records\": [", value, b"]}"].concat();
            assert!(matches!(
                Tree::read(&mut Json::new(&*text)),
                Err(JsonError::Invalid(_))
            ));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn it_holds_what_serde_does_wherever_a_chunk_ends(value in values(), shift in 0..200usize) {
            let value = json!({ "top": [value] });
            let text = format!("{}{value:#}", "\n".repeat(64 * 1024 - shift));
            assert_holds(Tree::read(&mut Json::new(text.as_bytes())).unwrap().root(), &value);
            assert_holds(Tree::from(&value).root(), &value);
        }
    }
}

//! Typed access to an instance's attributes, with null, absent and empty all meaning unset.

use serde_json::Value;
use zonedrift_model::{DnsName, Escapes, NameError, Tags};

/// Names the attribute, and never its value.
#[derive(Debug, thiserror::Error)]
pub enum AttributeError {
    #[error("attribute `{0}` is not set")]
    Unset(&'static str),
    #[error("attribute `{0}` is not {1}")]
    Shape(&'static str, &'static str),
    #[error("attribute `{0}` is not a DNS name: {1}")]
    Name(&'static str, NameError),
}

pub type Result<T> = std::result::Result<T, AttributeError>;

#[derive(Clone, Copy)]
pub struct Attributes<'a>(&'a Value);

impl<'a> Attributes<'a> {
    pub fn new(attributes: &'a Value) -> Self {
        Self(attributes)
    }

    pub fn has(self, name: &str) -> bool {
        !self.get(name).is_null()
    }

    /// Empty when unset. It may become the name of a source, in which Postgres takes no NUL.
    pub fn text(self, name: &'static str) -> Result<String> {
        let text = text_of(self.get(name)).filter(|text| !text.contains('\0'));
        text.ok_or(AttributeError::Shape(name, "text"))
    }

    pub fn optional(self, name: &'static str) -> Result<Option<String>> {
        Ok(Some(self.text(name)?).filter(|text| !text.is_empty()))
    }

    pub fn required(self, name: &'static str) -> Result<String> {
        self.optional(name)?.ok_or(AttributeError::Unset(name))
    }

    pub fn dns_name(self, name: &'static str, escapes: Escapes) -> Result<DnsName> {
        DnsName::parse(&self.required(name)?, escapes)
            .map_err(|why| AttributeError::Name(name, why))
    }

    /// Old provider schemas keep some numbers as text.
    pub fn number(self, name: &'static str) -> Result<Option<f64>> {
        if let Some(number) = self.get(name).as_f64() {
            return Ok(Some(number));
        }
        let parse = |text: String| text.parse::<f64>().ok().filter(|number| number.is_finite());
        let number = |text| parse(text).ok_or(AttributeError::Shape(name, "a number"));
        self.optional(name)?.map(number).transpose()
    }

    pub fn integer(self, name: &'static str) -> Result<Option<i64>> {
        match self.number(name)? {
            Some(number) if number.fract() != 0.0 => {
                Err(AttributeError::Shape(name, "a whole number"))
            }
            number => Ok(number.map(|number| number as i64)),
        }
    }

    /// Terraform before 0.12 could write a flag as a digit.
    pub fn flag(self, name: &'static str) -> Result<bool> {
        match self.text(name)?.as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" | "" => Ok(false),
            _ => Err(AttributeError::Shape(name, "true or false")),
        }
    }

    pub fn texts(self, name: &'static str) -> Result<Vec<String>> {
        let texts = self.items(name)?.iter().map(text_of).collect::<Option<_>>();
        texts.ok_or(AttributeError::Shape(name, "a list of text"))
    }

    /// The first of these maps that is not null: providers record the merged one under its own name.
    pub fn tags(self, merged: &'static str, own: &'static str) -> Result<Tags> {
        let name = if self.has(merged) { merged } else { own };
        let tags = match self.get(name) {
            Value::Null => Some(Tags::new()),
            Value::Object(map) => {
                map.iter().map(|(key, value)| Some((key.clone(), text_of(value)?))).collect()
            }
            _ => None,
        };
        tags.ok_or(AttributeError::Shape(name, "a map of text"))
    }

    pub fn blocks<T>(
        self,
        name: &'static str,
        decode: impl Fn(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let block = |item: &'a Value| match item {
            Value::Object(_) | Value::Null => decode(Self(item)),
            _ => Err(AttributeError::Shape(name, "a list of blocks")),
        };
        self.items(name)?.iter().map(block).collect()
    }

    /// A block that may appear once, which a state keeps as a list of one.
    pub fn block(self, name: &'static str) -> Result<Option<Self>> {
        Ok(self.blocks(name, Ok)?.into_iter().next())
    }

    /// The same, where an absent block means the same as one with nothing set.
    pub fn block_or_empty(self, name: &'static str) -> Result<Self> {
        Ok(self.block(name)?.unwrap_or(Self(&Value::Null)))
    }

    /// Among so few, comparing lengths first is quicker than the map's own search.
    fn get(self, name: &str) -> &'a Value {
        let member =
            self.0.as_object().and_then(|members| members.iter().find(|(key, _)| *key == name));
        member.map_or(&Value::Null, |(_, value)| value)
    }

    fn items(self, name: &'static str) -> Result<&'a [Value]> {
        match self.get(name) {
            Value::Null => Ok(&[]),
            Value::Array(items) => Ok(items),
            _ => Err(AttributeError::Shape(name, "a list")),
        }
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Array(_) | Value::Object(_) => None,
    }
}

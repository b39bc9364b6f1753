//! Typed access to an instance's attributes, with null, absent and empty all meaning unset.

use zonedrift_model::{DnsName, Escapes, NameError, Tags};

use crate::json::{Branch, JsonKind};

/// Names the attribute, and never its value.
#[derive(Debug, thiserror::Error)]
pub enum AttributeError {
    #[error("attribute `{0}` is not set")]
    Unset(&'static str),
    #[error("attribute `{0}` is not {1}")]
    Shape(&'static str, &'static str),
    #[error("attribute `{0}` is not a DNS name: {1}")]
    Name(&'static str, NameError),
    #[error(
        "its id, or its zone's, is longer than {} bytes",
        zonedrift_model::LONGEST_ID
    )]
    OversizedId,
}

pub type Result<T> = std::result::Result<T, AttributeError>;

#[derive(Clone, Copy)]
pub struct Attributes<'a>(Branch<'a>);

impl<'a> Attributes<'a> {
    pub fn new(attributes: Branch<'a>) -> Self {
        Self(attributes)
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).kind() != JsonKind::Null
    }

    /// Empty when unset. It may become the name of a source, in which Postgres takes no NUL.
    pub fn spelling(self, name: &'static str) -> Result<&'a str> {
        match text_of(self.get(name)) {
            Some(text) if text.bytes().all(|byte| byte != 0) => Ok(text),
            Some(_) => Err(AttributeError::Shape(name, "text without a NUL")),
            None => Err(AttributeError::Shape(name, "text")),
        }
    }

    pub fn text(self, name: &'static str) -> Result<String> {
        self.spelling(name).map(str::to_owned)
    }

    pub fn optional(self, name: &'static str) -> Result<Option<String>> {
        Ok(Some(self.text(name)?).filter(|text| !text.is_empty()))
    }

    pub fn required(self, name: &'static str) -> Result<String> {
        self.optional(name)?.ok_or(AttributeError::Unset(name))
    }

    pub fn dns_name(self, name: &'static str, escapes: Escapes) -> Result<DnsName> {
        match self.spelling(name)? {
            "" => Err(AttributeError::Unset(name)),
            text => DnsName::parse(text, escapes).map_err(|why| AttributeError::Name(name, why)),
        }
    }

    pub fn number(self, name: &'static str) -> Result<Option<f64>> {
        let parse = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
        let number = |text| parse(text).ok_or(AttributeError::Shape(name, "a number"));
        Some(self.spelling(name)?)
            .filter(|text| !text.is_empty())
            .map(number)
            .transpose()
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
        match self.spelling(name)? {
            "true" | "1" => Ok(true),
            "false" | "0" | "" => Ok(false),
            _ => Err(AttributeError::Shape(name, "true or false")),
        }
    }

    pub fn texts(self, name: &'static str) -> Result<Vec<String>> {
        let texts = self
            .items(name)?
            .map(|item| text_of(item).map(str::to_owned))
            .collect::<Option<_>>();
        texts.ok_or(AttributeError::Shape(name, "a list of text"))
    }

    /// The first of these maps that is not null: providers record the merged one under its own name.
    pub fn tags(self, merged: &'static str, own: &'static str) -> Result<Tags> {
        let name = if self.has(merged) { merged } else { own };
        let map =
            Some(self.get(name)).filter(|map| matches!(map.kind(), JsonKind::Map | JsonKind::Null));
        let tag = |tag: Branch<'_>| Some((tag.key().to_owned(), text_of(tag)?.to_owned()));
        let tags = map.and_then(|map| map.children().map(tag).collect());
        tags.ok_or(AttributeError::Shape(name, "a map of text"))
    }

    pub fn blocks<T>(
        self,
        name: &'static str,
        decode: impl Fn(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let block = |item: Branch<'a>| match item.kind() {
            JsonKind::Map | JsonKind::Null => decode(Self(item)),
            _ => Err(AttributeError::Shape(name, "a list of blocks")),
        };
        self.items(name)?.map(block).collect()
    }

    /// A block that may appear once, which a state keeps as a list of one.
    pub fn block(self, name: &'static str) -> Result<Option<Self>> {
        Ok(self.blocks(name, Ok)?.into_iter().next())
    }

    /// The same, where an absent block means the same as one with nothing set.
    pub fn block_or_empty(self, name: &'static str) -> Result<Self> {
        Ok(self.block(name)?.unwrap_or(Self(Branch::default())))
    }

    fn get(self, name: &str) -> Branch<'a> {
        self.0.member(name).unwrap_or_default()
    }

    fn items(self, name: &'static str) -> Result<impl Iterator<Item = Branch<'a>>> {
        let list = self.get(name);
        match list.kind() {
            JsonKind::Null | JsonKind::List => Ok(list.children()),
            JsonKind::Text | JsonKind::Map => Err(AttributeError::Shape(name, "a list")),
        }
    }
}

fn text_of(value: Branch<'_>) -> Option<&str> {
    matches!(value.kind(), JsonKind::Text | JsonKind::Null).then(|| value.text())
}

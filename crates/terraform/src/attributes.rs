//! Typed access to an instance's attributes, with null, absent and empty all meaning unset.

use zonedrift_model::{DnsName, Escapes, NameError, Tags};

use crate::json::{JsonKind, ValueRef};

/// Names the attribute but never its value, which may be a secret.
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

/// The attributes of a resource instance or of a nested block.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(ValueRef<'a>);

impl<'a> Attributes<'a> {
    pub fn new(attributes: ValueRef<'a>) -> Self {
        Self(attributes)
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).kind() != JsonKind::Null
    }

    /// Whether the resource has the attribute at all, even as null.
    pub fn mentions(self, name: &str) -> bool {
        self.0.field(name).is_some()
    }

    /// An attribute that is an object or, in other versions of its provider, a block.
    pub fn object(self, name: &'static str) -> Result<Self> {
        match self.get(name) {
            object if object.kind() == JsonKind::Map => Ok(Self(object)),
            _ => self.block_or_empty(name),
        }
    }

    /// The names and the texts of its attributes. A state wraps one of dynamic type in an object.
    pub fn members(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let unwrapped = |member: ValueRef<'a>| member.field("value").unwrap_or(member);
        self.0
            .children()
            .filter_map(move |member| Some((member.key(), text_of(unwrapped(member))?)))
    }

    /// The attribute as a string, empty when unset. A NUL is rejected, since the value may become a
    /// source's name in Postgres.
    pub fn text_ref(self, name: &'static str) -> Result<&'a str> {
        match text_of(self.get(name)) {
            Some(text) if text.bytes().all(|byte| byte != 0) => Ok(text),
            Some(_) => Err(AttributeError::Shape(name, "text without a NUL")),
            None => Err(AttributeError::Shape(name, "text")),
        }
    }

    pub fn text(self, name: &'static str) -> Result<String> {
        self.text_ref(name).map(str::to_owned)
    }

    pub fn optional(self, name: &'static str) -> Result<Option<String>> {
        Ok(Some(self.text(name)?).filter(|text| !text.is_empty()))
    }

    pub fn required(self, name: &'static str) -> Result<String> {
        self.optional(name)?.ok_or(AttributeError::Unset(name))
    }

    pub fn dns_name(self, name: &'static str, escapes: Escapes) -> Result<DnsName> {
        match self.text_ref(name)? {
            "" => Err(AttributeError::Unset(name)),
            text => DnsName::parse(text, escapes).map_err(|why| AttributeError::Name(name, why)),
        }
    }

    pub fn number(self, name: &'static str) -> Result<Option<f64>> {
        let parse = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
        let number = |text| parse(text).ok_or(AttributeError::Shape(name, "a number"));
        Some(self.text_ref(name)?)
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

    /// Terraform before 0.12 could write a boolean as a digit.
    pub fn flag(self, name: &'static str) -> Result<bool> {
        match self.text_ref(name)? {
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

    /// Reads `merged`, the map that includes the provider's default tags, or `own` if that is null.
    pub fn tags(self, merged: &'static str, own: &'static str) -> Result<Tags> {
        let name = if self.has(merged) { merged } else { own };
        let map =
            Some(self.get(name)).filter(|map| matches!(map.kind(), JsonKind::Map | JsonKind::Null));
        let tag = |tag: ValueRef<'_>| Some((tag.key().to_owned(), text_of(tag)?.to_owned()));
        let tags = map.and_then(|map| map.children().map(tag).collect());
        tags.ok_or(AttributeError::Shape(name, "a map of text"))
    }

    pub fn blocks<T>(
        self,
        name: &'static str,
        decode: impl Fn(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let block = |item: ValueRef<'a>| match item.kind() {
            JsonKind::Map | JsonKind::Null => decode(Self(item)),
            _ => Err(AttributeError::Shape(name, "a list of blocks")),
        };
        self.items(name)?.map(block).collect()
    }

    /// A block that may appear once, which a state stores as a list of one.
    pub fn block(self, name: &'static str) -> Result<Option<Self>> {
        Ok(self.blocks(name, Ok)?.into_iter().next())
    }

    /// Like [`Self::block`], but an absent block is treated as an empty one.
    pub fn block_or_empty(self, name: &'static str) -> Result<Self> {
        Ok(self.block(name)?.unwrap_or(Self(ValueRef::default())))
    }

    fn get(self, name: &str) -> ValueRef<'a> {
        self.0.field(name).unwrap_or_default()
    }

    fn items(self, name: &'static str) -> Result<impl Iterator<Item = ValueRef<'a>>> {
        let list = self.get(name);
        match list.kind() {
            JsonKind::Null | JsonKind::List => Ok(list.children()),
            JsonKind::Text | JsonKind::Map => Err(AttributeError::Shape(name, "a list")),
        }
    }
}

fn text_of(value: ValueRef<'_>) -> Option<&str> {
    matches!(value.kind(), JsonKind::Text | JsonKind::Null).then(|| value.text())
}

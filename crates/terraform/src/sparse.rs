//! An object without its members that are null or an empty list. Most attributes in a state are,
//! and keeping them would take longer than all the rest of reading it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

pub struct Sparse(pub Map<String, Value>);

impl<'de> Deserialize<'de> for Sparse {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Map::new()))
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Sparse {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((Key(key), value)) = members.next_entry::<_, Value>()? {
            if !value.is_null() && !value.as_array().is_some_and(Vec::is_empty) {
                self.0.insert(key.into_owned(), value);
            }
        }
        Ok(self)
    }
}

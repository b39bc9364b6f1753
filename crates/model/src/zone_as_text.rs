//! Serializes a zone's id as it is displayed, which is its form in public JSON.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

use crate::{Provider, ZoneId};

impl ZoneId {
    /// Parses the `Display` form of a zone id.
    pub fn parse(text: &str) -> Option<Self> {
        Provider::dialects()
            .rev()
            .find_map(|dialect| (dialect.zones.parse_id)(text))
    }
}

pub fn serialize<S: Serializer>(zone: &ZoneId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(zone)
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<ZoneId, D::Error> {
    parse(&String::deserialize(input)?)
}

fn parse<E: Error>(text: &str) -> Result<ZoneId, E> {
    ZoneId::parse(text).ok_or_else(|| E::custom("not the id of a zone"))
}

/// The same format for an optional id.
pub mod optional {
    use super::{Deserialize, Deserializer, Serializer, ZoneId, parse};

    pub fn serialize<S: Serializer>(
        zone: &Option<ZoneId>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match zone {
            Some(zone) => serializer.collect_str(zone),
            None => serializer.serialize_none(),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<ZoneId>, D::Error> {
        Option::<String>::deserialize(input)?
            .as_deref()
            .map(parse)
            .transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_id_of_each_provider_is_parsed_as_its_own() {
        for provider in Provider::all() {
            let example = provider.dialect().zones.id_example;
            let zone = ZoneId::parse(example).expect("a zone id");
            assert_eq!(
                (zone.provider(), zone.to_string()),
                (provider, example.into())
            );
        }
    }
}

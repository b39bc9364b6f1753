//! The outer shape of a version 4 state, visited one instance at a time.

use std::fmt;
use std::io::BufRead;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use zonedrift_model::State;

use crate::StateError;
use crate::collect::{Collector, Header, Instances};

pub fn read(mut text: impl BufRead) -> Result<State, StateError> {
    let mut json = serde_json::Deserializer::from_reader(&mut text);
    let mut document = Document::default();
    let parsed = json.deserialize_map(&mut document).and_then(|()| json.end());

    // A version that is not ours explains any surprise in the shape, so it is judged first.
    match (document.version, parsed) {
        (Some(version @ 5..), _) => Err(StateError::NewerVersion(version)),
        (Some(version @ 1..4), Ok(())) if document.has_modules => {
            Err(StateError::OlderVersion(version))
        }
        (_, Err(error)) if error.is_eof() && !document.begun => Err(StateError::Empty),
        (_, Err(error)) => Err(error.into()),
        _ if document.encrypted => Err(StateError::Encrypted),
        (Some(4), _) if document.has_resources => document.collector.finish(document.lineage),
        (Some(_), _) => Err(StateError::NotState("it has no `resources`".into())),
        (None, _) => Err(StateError::NotState("it has no `version`".into())),
    }
}

#[derive(Default)]
struct Document {
    begun: bool,
    version: Option<u64>,
    lineage: String,
    encrypted: bool,
    has_modules: bool,
    has_resources: bool,
    collector: Collector,
}

impl<'de> Visitor<'de> for &mut Document {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a state")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.begun = true;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "version" => self.version = map.next_value()?,
                "lineage" => self.lineage = map.next_value::<Option<_>>()?.unwrap_or_default(),
                "resources" => {
                    self.has_resources = true;
                    map.next_value_seed(Resources(&mut self.collector))?;
                }
                other => {
                    self.encrypted |= other == "encrypted_data";
                    self.has_modules |= other == "modules";
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }
}

struct Resources<'a>(&'a mut Collector);

impl<'de> DeserializeSeed<'de> for Resources<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        for_each(json, |block: Block| self.0.add(&block.header, block.instances))
    }
}

/// One entry of `resources`.
struct Block {
    header: Header,
    instances: Instances,
}

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(BlockVisitor)
    }
}

struct BlockVisitor;

impl<'de> Visitor<'de> for BlockVisitor {
    type Value = Block;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a resource")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Block, A::Error> {
        let mut header = Header::default();
        let mut instances = Instances::default();
        let mut unread: Option<Box<RawValue>> = None;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "module" => header.module = map.next_value()?,
                "mode" => header.mode = map.next_value()?,
                "type" => header.resource_type = map.next_value()?,
                "name" => header.name = map.next_value()?,
                "provider" => header.provider = map.next_value()?,
                "instances" if header.is_typed() => {
                    instances = map.next_value_seed(InstancesOf(&header))?;
                }
                // Terraform writes the type first, but a tool that sorts keys does not.
                "instances" => unread = Some(map.next_value()?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        if !header.is_typed() {
            return Err(A::Error::missing_field("type"));
        }
        if let Some(raw) = unread {
            instances = InstancesOf(&header).deserialize(&*raw).map_err(A::Error::custom)?;
        }
        Ok(Block { header, instances })
    }
}

struct InstancesOf<'a>(&'a Header);

impl<'de> DeserializeSeed<'de> for InstancesOf<'_> {
    type Value = Instances;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Instances, D::Error> {
        let mut instances = Instances::default();
        match self.0.decoder() {
            Some(decode) => for_each(json, |instance| instances.add(instance, decode))?,
            None if self.0.hints_at_account() => for_each(json, |hint| instances.add_hint(hint))?,
            None => drop(IgnoredAny::deserialize(json)?),
        }
        Ok(instances)
    }
}

/// Hands over the items of a list, or of `null`, without holding more than one.
fn for_each<'de, D, T>(json: D, each: impl FnMut(T)) -> Result<(), D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    struct Items<T, F>(F, PhantomData<T>);

    impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for Items<T, F> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list")
        }

        fn visit_unit<E>(self) -> Result<(), E> {
            Ok(())
        }

        fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
            while let Some(item) = items.next_element()? {
                (self.0)(item);
            }
            Ok(())
        }
    }

    json.deserialize_any(Items(each, PhantomData))
}

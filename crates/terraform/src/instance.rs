//! A resource and its instances, independent of the state's format.

use serde_json::{Map, Value};

use crate::json::{Json, Result, Tree, ValueRef};
use crate::resources::RecordOfId;
use crate::resources::{self, Decoder, ServiceRecordsDecoder};

/// What a resource's instances have in common.
#[derive(Default)]
pub struct Header {
    pub module: Option<String>,
    pub mode: String,
    pub resource_type: String,
    pub name: String,
    pub provider: Option<String>,
}

/// How much of a resource needs to be parsed.
#[derive(Clone, Copy)]
pub enum ReadScope {
    /// All attributes, for a type that is compared.
    Attributes(Decoder),
    /// The names of the records that its service writes.
    ServiceRecords(ServiceRecordsDecoder),
    /// Its account, and the host name in this attribute.
    Host(&'static str),
    /// Its `id`, which may be that of a record.
    Id(RecordOfId),
    /// Its account, and how many instances it has.
    Account,
    Nothing,
}

impl Header {
    pub fn is_typed(&self) -> bool {
        !self.mode.is_empty() && !self.resource_type.is_empty()
    }

    /// An unknown mode on a supported type is an error, since skipping the resource would make it
    /// look unmanaged.
    pub fn has_unknown_mode(&self) -> bool {
        !matches!(self.mode.as_str(), "managed" | "data" | "ephemeral")
            && resources::decoder(&self.resource_type).is_some()
    }

    pub fn is_unwatched(&self) -> bool {
        self.mode == "managed" && resources::is_unwatched(&self.resource_type)
    }

    /// Most data sources are skipped: they manage nothing, and can describe objects in any account.
    pub fn scope(&self) -> ReadScope {
        let managed = self.mode == "managed";
        if let Some(decode) = resources::decoder(&self.resource_type).filter(|_| managed) {
            return ReadScope::Attributes(decode);
        }
        let mut generic_types = resources::all().flat_map(|provider| provider.generic_types);
        if let Some((_, record_of)) =
            generic_types.find(|(name, _)| managed && *name == self.resource_type)
        {
            return ReadScope::Id(*record_of);
        }
        let provider = resources::provider_of(&self.resource_type);
        let mut writers = provider.iter().flat_map(|provider| provider.record_writers);
        if let Some((_, decode)) = writers.find(|(name, _)| managed && *name == self.resource_type)
        {
            return ReadScope::ServiceRecords(*decode);
        }
        let mut hosts = provider.iter().flat_map(|provider| provider.hosts);
        if let Some((_, attribute)) = hosts.find(|(name, _)| managed && *name == self.resource_type)
        {
            return ReadScope::Host(attribute);
        }
        let hints = provider.and_then(|provider| provider.account_hints.as_ref());
        let may_name_account =
            hints.is_some_and(|hints| managed || hints.data_source == self.resource_type);
        if may_name_account || self.is_unwatched() {
            ReadScope::Account
        } else {
            ReadScope::Nothing
        }
    }
}

impl ReadScope {
    /// Reads as much of an instance's attributes as is needed.
    pub fn read_attributes(self, json: &mut Json<'_>) -> Result<Tree> {
        match self {
            Self::Attributes(_) | Self::ServiceRecords(_) => Tree::read(json),
            Self::Host(_) | Self::Id(_) | Self::Account | Self::Nothing => {
                Ok(Tree::from(&self.read_flatmap(json)?))
            }
        }
    }

    pub fn read_flatmap(self, json: &mut Json<'_>) -> Result<Value> {
        if let Self::Attributes(_) | Self::ServiceRecords(_) = self {
            let fields = json.parse::<Option<Map<_, _>>>()?;
            let is_set = |(_, value): &(String, Value)| !value.is_null();
            return Ok(fields
                .map(|all| Map::from_iter(all.into_iter().filter(is_set)))
                .into());
        }
        let mut kept = Map::new();
        json.object(|json, key| {
            let is_wanted = match self {
                Self::Host(attribute) => key == attribute,
                Self::Id(_) => key == "id",
                _ => false,
            };
            if !is_wanted && !resources::account_hints().any(|hints| hints.attribute == key) {
                return json.skip();
            }
            kept.insert(key.to_owned(), json.parse()?);
            Ok(())
        })?;
        Ok(kept.into())
    }
}

#[derive(Default)]
pub struct Instance {
    pub index_key: Value,
    /// The old object of a `create_before_destroy` replacement, which has the same address as the
    /// new one.
    pub deposed: bool,
    /// The instance's own provider configuration, which OpenTofu allows to differ from the
    /// resource's.
    pub provider: Option<String>,
    pub attributes: Tree,
    /// The attributes were a flatmap, as before Terraform 0.12.
    pub flat: bool,
    pub account_id: Value,
    /// The names of the top-level attributes that are marked sensitive.
    pub sensitive: Vec<String>,
}

impl Instance {
    /// Reads the resource identity that newer providers record next to the attributes.
    pub fn read_identity(&mut self, json: &mut Json<'_>) -> Result<()> {
        if json.peek()? != Some(b'{') {
            return json.skip();
        }
        json.object(|json, key| match key {
            "account_id" => json.parse().map(|id| self.account_id = id),
            _ => json.skip(),
        })
    }

    pub fn account(&self) -> Option<String> {
        resources::account_hints().find_map(|hints| {
            let attribute = self
                .attributes
                .root()
                .field(hints.attribute)
                .map(ValueRef::text);
            (hints.parse)(self.account_id.as_str(), attribute)
        })
    }
}

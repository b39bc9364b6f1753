//! A resource and its instances, in terms that all formats share.

use serde_json::{Map, Value};

use crate::json::{Branch, Json, Result, Tree};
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

/// How much of a resource is read.
#[derive(Clone, Copy)]
pub enum Interest {
    Attributes(Decoder),
    /// The names of the records that its service writes.
    ServiceRecords(ServiceRecordsDecoder),
    /// Its account, and how many instances it has.
    Account,
    Nothing,
}

impl Header {
    pub fn is_typed(&self) -> bool {
        !self.mode.is_empty() && !self.resource_type.is_empty()
    }

    /// To skip a supported resource over its mode would make it look unmanaged.
    pub fn has_unknown_mode(&self) -> bool {
        !matches!(self.mode.as_str(), "managed" | "data" | "ephemeral")
            && resources::decoder(&self.resource_type).is_some()
    }

    pub fn is_unwatched(&self) -> bool {
        self.mode == "managed" && resources::is_unwatched(&self.resource_type)
    }

    /// A data source owns nothing, and most can describe things in anybody's account.
    pub fn interest(&self) -> Interest {
        let managed = self.mode == "managed";
        if let Some(decode) = resources::decoder(&self.resource_type).filter(|_| managed) {
            return Interest::Attributes(decode);
        }
        let provider = resources::provider_of(&self.resource_type);
        let mut writers = provider.iter().flat_map(|provider| provider.record_writers);
        if let Some((_, decode)) = writers.find(|(name, _)| managed && *name == self.resource_type)
        {
            return Interest::ServiceRecords(*decode);
        }
        let hints = provider.and_then(|provider| provider.account_hints.as_ref());
        let may_name_account =
            hints.is_some_and(|hints| managed || hints.data_source == self.resource_type);
        if may_name_account || self.is_unwatched() {
            Interest::Account
        } else {
            Interest::Nothing
        }
    }
}

impl Interest {
    /// As much of an instance's attributes as is needed.
    pub fn read_attributes(self, json: &mut Json<'_>) -> Result<Tree> {
        match self {
            Self::Attributes(_) | Self::ServiceRecords(_) => Tree::read(json),
            Self::Account | Self::Nothing => Ok(Tree::from(&self.read_flatmap(json)?)),
        }
    }

    pub fn read_flatmap(self, json: &mut Json<'_>) -> Result<Value> {
        if let Self::Attributes(_) | Self::ServiceRecords(_) = self {
            let members = json.parse::<Option<Map<_, _>>>()?;
            let is_set = |(_, value): &(String, Value)| !value.is_null();
            return Ok(members
                .map(|all| Map::from_iter(all.into_iter().filter(is_set)))
                .into());
        }
        let mut kept = Map::new();
        json.object(|json, key| {
            if !resources::account_hints().any(|hints| hints.attribute == key) {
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
    /// The old half of a replacement, which shares the new one's address.
    pub deposed: bool,
    /// Where it differs from the resource's, as OpenTofu allows.
    pub provider: Option<String>,
    pub attributes: Tree,
    /// The attributes were a flatmap, as before Terraform 0.12.
    pub flat: bool,
    pub account_id: Value,
    /// The names of top-level attributes.
    pub sensitive: Vec<String>,
}

impl Instance {
    /// What newer providers record beside the attributes.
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
                .member(hints.attribute)
                .map(Branch::text);
            (hints.parse)(self.account_id.as_str(), attribute)
        })
    }
}

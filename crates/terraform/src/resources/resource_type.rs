//! Describes a provider's resource types, for reading both states and plans.

use std::collections::BTreeSet;

use serde_json::Value;
use zonedrift_model::plan::{DnsFacts, ResourceKind, SupportedType};
use zonedrift_model::plan_effects::Endpoint;
use zonedrift_model::{
    Certificate, Cname, Declared, DnsName, Escapes, IgnoredTags, Provider, ServiceRecord,
};

use crate::attributes::{Attributes, Result};
use crate::configuration::Module;

pub type Decoder = fn(Attributes<'_>) -> Result<Declared>;
pub type ServiceRecordsDecoder = fn(Attributes<'_>) -> Result<Vec<ServiceRecord>>;
pub type RecordOfId = fn(&str) -> Option<ServiceRecord>;
pub type EndpointsDecoder = fn(&Value) -> Vec<Endpoint>;
/// Makes a well-formed id from a token that is unique to one new object.
pub type PlaceholderId = fn(&str) -> String;

pub struct ProviderResources {
    pub provider: Provider,
    /// The name of each of its resource types starts with this.
    pub prefix: &'static str,
    pub types: &'static [ResourceType],
    /// Computed attributes that are common to its resource types.
    pub computed: &'static [&'static str],
    /// Types whose service creates DNS records itself, each with a function that lists those
    /// records.
    pub record_writers: &'static [(&'static str, ServiceRecordsDecoder)],
    /// Types that can manage anything, each with a function that finds the record in a resource's `id`.
    pub generic_types: &'static [(&'static str, RecordOfId)],
    /// Its DNS and certificate types that are not compared, other than those matched by a common
    /// suffix.
    pub unwatched: &'static [&'static str],
    /// Types other than DNS that a record can point at, each with a function that lists its
    /// endpoints.
    pub endpoints: &'static [(&'static str, EndpointsDecoder)],
    /// Types that a listing of their account can prove gone, each with the attribute that holds its host name.
    pub hosts: &'static [(&'static str, &'static str)],
    /// `None` if its resource ids already include the account or project.
    pub account_hints: Option<AccountHints>,
    /// The tag keys that a module's `provider` blocks ignore.
    pub ignored_tags: fn(&Module) -> IgnoredTags,
}

/// How to infer from a state which account a provider configuration uses.
pub struct AccountHints {
    /// The attribute that may name the account, in a resource of any type.
    pub attribute: &'static str,
    /// The data source that describes the provider's own account.
    pub data_source: &'static str,
    /// The account, from an instance's recorded identity or else from that attribute.
    pub parse: fn(Option<&str>, Option<&str>) -> Option<String>,
}

pub struct ResourceType {
    pub name: &'static str,
    pub kind: ResourceKind,
    /// `None` for a type that only matters in a plan.
    pub decode: Option<Decoder>,
    /// The attribute that holds its DNS name, or a certificate's first domain.
    pub name_field: Option<&'static str>,
    /// The computed attributes, in addition to those common to the provider.
    pub computed: &'static [&'static str],
    /// Nested blocks, each with its computed attributes.
    pub computed_within: &'static [(&'static str, &'static [&'static str])],
    /// Optional arguments for which the provider computes a default.
    pub defaulted: &'static [(&'static str, DefaultValue)],
    /// Pairs of an argument and a list into which the provider copies it.
    pub copied_into: &'static [(&'static str, &'static str)],
    /// Secret attributes. For these, only whether they change is kept from a plan.
    pub secret: &'static [&'static str],
    /// Extracts the DNS facts from the `before` or `after` value of a planned change.
    pub dns_facts: fn(&Value) -> DnsFacts,
    /// The attribute that holds an id which the cloud assigns, and a stand-in for it.
    pub placeholder_id: Option<(&'static str, PlaceholderId)>,
    /// Whether creating it with these arguments replaces an existing record, and does not fail.
    pub overwrites: fn(&Value) -> bool,
    /// If one of these arguments is wholly unknown, nothing is predicted about the resource.
    pub must_be_known: &'static [&'static str],
    /// How the cloud will first describe the certificate that a plan requests.
    pub requested_certificate: fn(&Value) -> Option<Certificate>,
}

/// What an argument will be after the apply, if the configuration leaves it out.
pub enum DefaultValue {
    /// It keeps its previous value.
    Unchanged,
    /// The same, but since many configurations set it, only if the plan includes the resource's block.
    Derived,
    /// Its default is computed from its previous value.
    Reset(fn(&Value) -> Value),
    /// It becomes null. Most configurations do set it, so this applies only if the plan includes
    /// the resource's block.
    Unset,
}

impl ResourceType {
    /// A type with all other fields empty, for use with struct update syntax.
    pub const fn new(name: &'static str, kind: ResourceKind) -> Self {
        Self {
            name,
            kind,
            decode: None,
            name_field: None,
            computed: &[],
            computed_within: &[],
            defaulted: &[],
            copied_into: &[],
            secret: &["private_key", "private_key_wo"],
            dns_facts: |_| DnsFacts::default(),
            placeholder_id: None,
            overwrites: |_| false,
            must_be_known: &[],
            requested_certificate: |_| None,
        }
    }

    pub fn summary(&self, provider: Provider) -> SupportedType {
        SupportedType {
            provider,
            kind: self.kind,
            name_field: self.name_field,
        }
    }
}

/// Parses names and drops invalid ones. For names that only add context, and so should not fail the
/// state.
pub fn parseable_names<C: FromIterator<DnsName>>(names: &[String], escapes: Escapes) -> C {
    names
        .iter()
        .filter_map(|name| DnsName::parse(name, escapes).ok())
        .collect()
}

pub fn name_in(value: &Value, escapes: Escapes) -> Option<DnsName> {
    DnsName::parse(value.as_str()?, escapes).ok()
}

/// The CNAMEs in a list of blocks, which have their names and targets under these two keys.
pub fn cnames_in(list: &Value, [name, target]: [&str; 2], escapes: Escapes) -> Vec<Cname> {
    let cname = |record: &Value| {
        Some(Cname {
            name: name_in(&record[name], escapes)?,
            target: name_in(&record[target], escapes)?,
        })
    };
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(cname)
        .collect()
}

/// The host names and IP addresses in these attributes. Each dot in a path enters a list of blocks.
pub fn endpoints_in(attributes: &Value, paths: &[&str]) -> Vec<Endpoint> {
    let parse = |text: &str| match text.parse() {
        Ok(address) => Some(Endpoint::Address(address)),
        Err(_) => text.parse().ok().map(Endpoint::Host),
    };
    let texts = paths.iter().flat_map(|path| texts_at(attributes, path));
    texts.filter_map(parse).collect()
}

/// The strings at `path` that are not empty, with lists flattened.
pub fn texts_at<'a>(value: &'a Value, path: &str) -> Vec<&'a str> {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Value::Array(items) => items.iter().flat_map(|item| texts_at(item, path)).collect(),
        Value::Object(_) => texts_at(&value[step], rest),
        Value::String(text) if path.is_empty() && !text.is_empty() => vec![text],
        _ => Vec::new(),
    }
}

/// A certificate that a public authority has yet to issue for the domains at `paths`.
pub fn pending_certificate(attributes: &Value, paths: &[&str], status: &str) -> Certificate {
    let texts = paths.iter().flat_map(|path| texts_at(attributes, path));
    let domains = BTreeSet::from_iter(texts.filter_map(|text| text.parse().ok()));
    Certificate {
        domains: Vec::from_iter(domains),
        publicly_issued: true,
        status: status.into(),
        ..Certificate::default()
    }
}

/// The facts of a record resource with a `name` and a `type`. `value` is its first value.
pub fn record_facts(record: &Value, value: &Value, escapes: Escapes) -> DnsFacts {
    DnsFacts {
        record_type: record["type"].as_str().map(str::to_owned),
        record_name: name_in(&record["name"], escapes)
            .or((record["name"] == "").then(DnsName::root)),
        target: name_in(value, escapes).filter(|_| record["type"] == "CNAME"),
        ..DnsFacts::default()
    }
}

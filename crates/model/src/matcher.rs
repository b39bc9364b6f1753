//! Selects findings for ignore rules, silences and alert routes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, IntoDeserializer, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;
use wildmatch::WildMatch;

use crate::{Address, DnsName, Finding, Kind, LabelSelector, Labels, Severity, ZoneId};

/// A finding matches when every key that is set does. In text, `*` stands for any characters and
/// `?` for one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Matcher {
    /// The finding's id. In a silence or a route, it also matches the findings that it causes.
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<String>)]
    pub id: AnyOf<String>,
    /// A Terraform address. A resource or module address also matches everything inside it.
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<String>)]
    pub address: AnyOf<String>,
    /// A record's or zone's name, or a certificate's domain.
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<String>)]
    pub name: AnyOf<String>,
    /// A record type, or a Terraform resource type.
    #[serde(default, rename = "type", skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<String>)]
    pub any_type: AnyOf<String>,
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<Kind>)]
    pub kind: AnyOf<Kind>,
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<Severity>)]
    pub severity: AnyOf<Severity>,
    /// A zone's name or id.
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<String>)]
    pub zone: AnyOf<String>,
    /// A state's name.
    #[serde(default, skip_serializing_if = "AnyOf::is_unset")]
    #[schema(value_type = OneOrMany<String>)]
    pub state: AnyOf<String>,
    /// The labels that the config gives to a state.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = BTreeMap<String, OneOrMany<String>>)]
    pub labels: BTreeMap<String, AnyOf<String>>,
}

impl Matcher {
    pub fn is_unset(&self) -> bool {
        *self == Self::default()
    }

    pub fn matches(&self, finding: &Finding) -> bool {
        let address = finding.address.as_deref();
        let has_id = |id: &String| {
            [Some(&finding.id), finding.caused_by.as_ref()]
                .into_iter()
                .flatten()
                .any(|own| own.as_str() == id)
        };
        self.kind.allows(|kind| *kind == finding.kind)
            && self
                .severity
                .allows(|severity| *severity == finding.severity)
            && self.id.allows(has_id)
            && self.matches_state(finding.state.as_deref())
            && self.address.allows(|outer| {
                glob_matches(outer, address)
                    || glob_matches(&format!("{outer}[*"), address)
                    || glob_matches(&format!("{outer}.*"), address)
            })
            && self.name.allows(|name| {
                matches_name(name, finding.name.as_ref())
                    || matches_name(name, finding.domain.as_ref())
            })
            && self.any_type.allows(|name| {
                let record_type = finding.record_type.as_ref().map(|own| own.as_str());
                glob_matches(&name.to_ascii_uppercase(), record_type)
                    || glob_matches(
                        name,
                        address.map(|address| Address::parse(address).resource_type),
                    )
            })
            && self.matches_zone(finding.zone.as_ref(), finding.zone_name.as_ref())
            && finding
                .all_labels()
                .any(|labels| self.matches_labels(labels))
    }

    pub fn matches_zone(&self, id: Option<&ZoneId>, name: Option<&DnsName>) -> bool {
        self.zone.allows(|zone| {
            glob_matches(zone, id.map(ToString::to_string).as_deref()) || matches_name(zone, name)
        })
    }

    pub fn matches_state(&self, name: Option<&str>) -> bool {
        self.state.allows(|state| glob_matches(state, name))
    }

    /// Whether it can only match findings that `selector` selects.
    pub fn is_within(&self, selector: &LabelSelector) -> bool {
        selector.0.iter().all(|(key, allowed)| {
            self.labels
                .get(key)
                .is_some_and(|values| values.0.iter().all(|value| allowed.contains(value)))
        })
    }

    pub fn matches_labels(&self, labels: &Labels) -> bool {
        self.labels.iter().all(|(key, values)| {
            values.allows(|value| glob_matches(value, labels.get(key).map(String::as_str)))
        })
    }
}

/// Whether `text` is present and matches the `*` and `?` pattern.
pub fn glob_matches(pattern: &str, text: Option<&str>) -> bool {
    text.is_some_and(|text| WildMatch::new(pattern).matches(text))
}

fn matches_name(pattern: &str, name: Option<&DnsName>) -> bool {
    let pattern = pattern
        .strip_suffix('.')
        .unwrap_or(pattern)
        .to_ascii_lowercase();
    glob_matches(&pattern, name.map(DnsName::as_str))
}

/// One value, or a list of alternatives.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct AnyOf<T>(pub Vec<T>);

/// One value, or a list in which any value may match.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes `AnyOf` in the API's document")]
enum OneOrMany<T> {
    One(T),
    Many(#[schema(inline)] NonEmpty<T>),
}

#[derive(Serialize, ToSchema)]
#[schema(min_items = 1)]
struct NonEmpty<T>(Vec<T>);

impl<T> AnyOf<T> {
    pub fn is_unset(&self) -> bool {
        self.0.is_empty()
    }

    fn allows(&self, test: impl Fn(&T) -> bool) -> bool {
        self.is_unset() || self.0.iter().any(test)
    }
}

impl<T> Default for AnyOf<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// Hand-written because an untagged enum's errors do not say which value is wrong.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for AnyOf<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string, or a list of strings")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
                T::deserialize(text.into_deserializer()).map(|one| vec![one])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                let many = Vec::deserialize(SeqAccessDeserializer::new(items))?;
                // An empty list looks as if it matches nothing, but would match everything.
                if many.is_empty() {
                    Err(A::Error::custom("the list is empty"))
                } else {
                    Ok(many)
                }
            }
        }

        input.deserialize_any(Either(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for AnyOf<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("AnyOf{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        json_schema!({"anyOf": [one, {"type": "array", "items": one, "minItems": 1}]})
    }
}

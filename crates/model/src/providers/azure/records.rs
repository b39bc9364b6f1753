//! Record sets. A state and the API give each value as separate members, and it is kept as a zone file has it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Escapes, RecordData, RecordDetails, RecordKey, Tags};

/// What a record set has besides its TTL and its values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SetDetails {
    /// The API calls them metadata.
    pub tags: Tags,
    /// Set for an alias.
    pub target_resource_id: String,
    pub owned_by_service: bool,
}

impl SetDetails {
    pub fn of(data: &RecordData) -> Option<&Self> {
        match data.details.as_deref()? {
            RecordDetails::Azure(details) => Some(details),
            _ => None,
        }
    }

    pub fn into_data(self, ttl: i64, values: Vec<String>) -> RecordData {
        RecordData {
            ttl: Some(ttl),
            values: values.into_iter().map(Into::into).collect(),
            details: Some(Box::new(RecordDetails::Azure(self))),
            ..RecordData::default()
        }
    }
}

/// How the values of one type of record are made up.
pub struct RecordFormat {
    pub record_type: &'static str,
    /// In the order of a zone file.
    pub members: &'static [Member],
    /// For a public zone, and for a private one.
    resource_types: [Option<&'static str>; 2],
}

/// One part of a value.
pub struct Member {
    /// Its name in a `record` block. Empty if the resource has no blocks.
    pub argument: &'static str,
    pub api_name: &'static str,
    kind: MemberKind,
}

#[derive(PartialEq)]
enum MemberKind {
    Number,
    Word,
    /// Served as it is written, with any quotes and backslashes.
    Text,
}

const FORMATS: &[RecordFormat] = &[
    RecordFormat {
        record_type: "A",
        members: &[Member::word("", "ipv4Address")],
        resource_types: [
            Some("azurerm_dns_a_record"),
            Some("azurerm_private_dns_a_record"),
        ],
    },
    RecordFormat {
        record_type: "AAAA",
        members: &[Member::word("", "ipv6Address")],
        resource_types: [
            Some("azurerm_dns_aaaa_record"),
            Some("azurerm_private_dns_aaaa_record"),
        ],
    },
    RecordFormat {
        record_type: "CAA",
        members: &[
            Member::number("flags", "flags"),
            Member::word("tag", "tag"),
            Member::text("value", "value"),
        ],
        resource_types: [Some("azurerm_dns_caa_record"), None],
    },
    RecordFormat {
        record_type: "CNAME",
        members: &[Member::word("", "cname")],
        resource_types: [
            Some("azurerm_dns_cname_record"),
            Some("azurerm_private_dns_cname_record"),
        ],
    },
    RecordFormat {
        record_type: "MX",
        members: &[
            Member::number("preference", "preference"),
            Member::word("exchange", "exchange"),
        ],
        resource_types: [
            Some("azurerm_dns_mx_record"),
            Some("azurerm_private_dns_mx_record"),
        ],
    },
    RecordFormat {
        record_type: "NS",
        members: &[Member::word("", "nsdname")],
        resource_types: [Some("azurerm_dns_ns_record"), None],
    },
    RecordFormat {
        record_type: "PTR",
        members: &[Member::word("", "ptrdname")],
        resource_types: [
            Some("azurerm_dns_ptr_record"),
            Some("azurerm_private_dns_ptr_record"),
        ],
    },
    RecordFormat {
        record_type: "SOA",
        members: &[
            Member::word("", "host"),
            Member::word("", "email"),
            Member::number("", "serialNumber"),
            Member::number("", "refreshTime"),
            Member::number("", "retryTime"),
            Member::number("", "expireTime"),
            Member::number("", "minimumTTL"),
        ],
        resource_types: [None, None],
    },
    RecordFormat {
        record_type: "SRV",
        members: &[
            Member::number("priority", "priority"),
            Member::number("weight", "weight"),
            Member::number("port", "port"),
            Member::word("target", "target"),
        ],
        resource_types: [
            Some("azurerm_dns_srv_record"),
            Some("azurerm_private_dns_srv_record"),
        ],
    },
    RecordFormat {
        record_type: "TXT",
        members: &[Member::text("value", "value")],
        resource_types: [
            Some("azurerm_dns_txt_record"),
            Some("azurerm_private_dns_txt_record"),
        ],
    },
];

impl Member {
    const fn number(argument: &'static str, api_name: &'static str) -> Self {
        Self {
            argument,
            api_name,
            kind: MemberKind::Number,
        }
    }

    const fn word(argument: &'static str, api_name: &'static str) -> Self {
        Self {
            argument,
            api_name,
            kind: MemberKind::Word,
        }
    }

    const fn text(argument: &'static str, api_name: &'static str) -> Self {
        Self {
            argument,
            api_name,
            kind: MemberKind::Text,
        }
    }
}

impl RecordFormat {
    /// `None` for a type that the provider has no resource for, and whose values are not read.
    pub fn of(key: &RecordKey) -> Option<&'static Self> {
        FORMATS.iter().find(|format| key.is(format.record_type))
    }

    pub(super) fn of_resource_type(name: &str) -> Option<&'static Self> {
        FORMATS
            .iter()
            .find(|format| format.resource_types.contains(&Some(name)))
    }

    pub(super) fn resource_type(&self, private: bool) -> Option<&'static str> {
        self.resource_types[usize::from(private)]
    }

    /// Whether its resource has a `record` block for each value.
    pub fn has_blocks(&self) -> bool {
        self.members
            .iter()
            .all(|member| !member.argument.is_empty())
    }

    /// Makes a value from the text of each member.
    pub fn join<E>(&self, text_of: impl Fn(&Member) -> Result<String, E>) -> Result<String, E> {
        let word = |member: &Member| {
            let text = text_of(member)?;
            Ok(match member.kind {
                MemberKind::Number => text.parse::<i64>().unwrap_or_default().to_string(),
                MemberKind::Word => text,
                MemberKind::Text => Escapes::Decimal.quote(&text),
            })
        };
        Ok(self
            .members
            .iter()
            .map(word)
            .collect::<Result<Vec<_>, E>>()?
            .join(" "))
    }

    /// The reverse of [`Self::join`].
    pub fn split(&self, value: &str) -> impl Iterator<Item = (&'static Member, Value)> {
        let words = value.splitn(self.members.len(), ' ');
        self.members.iter().zip(words).map(|(member, word)| {
            let value = match member.kind {
                MemberKind::Number => json!(word.parse::<i64>().ok()),
                MemberKind::Word => json!(word),
                MemberKind::Text => json!(unquoted(word)),
            };
            (member, value)
        })
    }
}

fn unquoted(word: &str) -> Option<String> {
    let bytes = Escapes::Decimal.decode(word.strip_prefix('"')?.strip_suffix('"')?)?;
    String::from_utf8(bytes).ok()
}

pub(super) fn attributes(
    key: &RecordKey,
    data: &RecordData,
    _: Option<&RecordData>,
) -> Map<String, Value> {
    let values = match RecordFormat::of(key) {
        _ if key.is("CNAME") => ("record", json!(data.values.first())),
        Some(format) if format.has_blocks() => {
            let block = |value: &str| {
                Value::from_iter(
                    format
                        .split(value)
                        .map(|(member, value)| (member.argument, value)),
                )
            };
            (
                "record",
                data.values.iter().map(|value| block(value)).collect(),
            )
        }
        _ => ("records", json!(data.values)),
    };
    let tags = SetDetails::of(data).map(|details| &details.tags);
    let attributes = [
        values,
        ("ttl", json!(data.ttl)),
        ("tags", json!(tags)),
        ("target_resource_id", json!(data.target_resource())),
    ];
    attributes
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_survives_being_kept_as_a_zone_file_value(text in r#"[ "\\0-9;é\PC]{0,40}"#) {
            let format = RecordFormat::of_resource_type("azurerm_dns_txt_record").unwrap();
            let value = format.join(|_| Ok::<_, ()>(text.clone())).unwrap();
            prop_assert_eq!(Vec::from_iter(format.split(&value).map(|(_, member)| member)), [json!(text)]);
        }
    }
}

//! `cloudflare_record`, up to version 4, and `cloudflare_dns_record`.

use serde_json::{Map, Number, Value};
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::cloudflare::{
    self, Record, RecordSettings, StateShape, VERSION_4, ValueAttribute, is_text_member,
};
use zonedrift_model::{Declared, DnsName, Escapes, ProviderVersion, RecordKey, RecordSet};

use super::placeholder_id;
use crate::attributes::{Attributes, Result};
use crate::resources::resource_type::{DefaultValue, ResourceType, name_in, record_facts};

pub const DNS_RECORD: ResourceType = ResourceType {
    decode: Some(|attributes| record(attributes, None)),
    name_field: Some("name"),
    computed: &[
        "comment_modified_on",
        "hostname",
        "metadata",
        "proxiable",
        "tags_modified_on",
    ],
    defaulted: &[
        ("content", DefaultValue::Derived),
        ("data", DefaultValue::Derived),
        ("priority", DefaultValue::Derived),
        ("proxied", DefaultValue::Derived),
        ("settings", DefaultValue::Derived),
        ("tags", DefaultValue::Derived),
        ("ttl", DefaultValue::Derived),
        ("value", DefaultValue::Derived),
    ],
    dns_facts,
    placeholder_id: Some(("id", placeholder_id)),
    ..ResourceType::new("cloudflare_dns_record", ResourceKind::Record)
};

pub const RECORD: ResourceType = ResourceType {
    name: "cloudflare_record",
    decode: Some(|attributes| record(attributes, VERSION_4)),
    overwrites: |record| record["allow_overwrite"] == true,
    ..DNS_RECORD
};

const OPTIONAL_ATTRIBUTES: [&str; 6] = [
    "comment",
    "priority",
    "private_routing",
    "proxied",
    "settings",
    "tags",
];

fn dns_facts(record: &Value) -> DnsFacts {
    let value = if record["content"]
        .as_str()
        .is_some_and(|text| !text.is_empty())
    {
        "content"
    } else {
        "value"
    };
    let mut facts = record_facts(record, &record[value], Escapes::Decimal);
    facts.zone = record["zone_id"].as_str().map(cloudflare::zone_id);
    if record["name"] == "@" {
        facts.record_name = Some(DnsName::root());
    }
    if let Some(full) = name_in(&record["hostname"], Escapes::Decimal) {
        facts.zone_name = facts
            .record_name
            .as_ref()
            .and_then(|written| appended(written, &full));
        facts.record_name = Some(full);
    }
    facts
}

/// The zone's name, if `written` is the relative form of `full`.
fn appended(written: &DnsName, full: &DnsName) -> Option<DnsName> {
    full.self_and_ancestors()
        .find(|zone| written.under(zone) == *full)
}

fn record(attributes: Attributes<'_>, provider_version: ProviderVersion) -> Result<Declared> {
    // Where there is a `hostname`, only that is refreshed.
    let relative = attributes.optional("hostname")?.is_none();
    let name = match attributes.text_ref("name")? {
        _ if !relative => attributes.dns_name("hostname", Escapes::Decimal)?,
        "@" => DnsName::root(),
        _ => attributes.dns_name("name", Escapes::Decimal)?,
    };
    let key = RecordKey::new(
        name,
        &attributes.required("type")?,
        Some(&attributes.required("id")?),
    );
    let data = details(attributes)?.into_data(key.record_type.as_str());
    Ok(Declared::Record {
        zone: cloudflare::zone_id(&attributes.required("zone_id")?).into(),
        set: RecordSet::new(key, data).into(),
        relative,
        zone_labels: None,
        provider_version,
    })
}

fn details(attributes: Attributes<'_>) -> Result<Record> {
    let data = Map::from_iter(attributes.object("data")?.members().filter_map(member));
    let (content, old_value) = (
        attributes.optional("content")?,
        attributes.optional("value")?,
    );
    let value = match (&content, &old_value) {
        _ if !data.is_empty() => ValueAttribute::Data,
        (Some(_), _) => ValueAttribute::Content,
        (None, Some(_)) => ValueAttribute::Value,
        (None, None) => ValueAttribute::Absent,
    };
    let ttl = attributes.integer("ttl")?;
    let lacks = OPTIONAL_ATTRIBUTES
        .into_iter()
        .filter(|name| !attributes.mentions(name))
        .chain(ttl.is_none().then_some("ttl"));
    let settings = attributes.object("settings")?;
    Ok(Record {
        content: content.or(old_value).unwrap_or_default(),
        data,
        priority: attributes.integer("priority")?.unwrap_or(0),
        ttl: ttl.unwrap_or(1),
        proxied: attributes.flag("proxied")?,
        private_routing: attributes.flag("private_routing")?,
        settings: RecordSettings {
            flatten_cname: settings.flag("flatten_cname")?,
            ipv4_only: settings.flag("ipv4_only")?,
            ipv6_only: settings.flag("ipv6_only")?,
        },
        comment: attributes.text("comment")?,
        tags: attributes.texts("tags")?,
        owned_by_service: false,
        shape: Some(StateShape {
            value,
            lacks: lacks.map(str::to_owned).collect(),
        }),
    })
}

/// `None` for an unused member, which is null, 0 or empty. Some versions write numbers as strings.
fn member((name, text): (&str, &str)) -> Option<(String, Value)> {
    let value = match text
        .parse::<Number>()
        .ok()
        .filter(|_| !is_text_member(name))
    {
        Some(number) if number.as_f64() == Some(0.0) => return None,
        Some(number) => number.into(),
        None if text.is_empty() => return None,
        None => text.into(),
    };
    Some((name.to_owned(), value))
}

//! A zone as a zone file (RFC 1035). Every name in it is absolute.

use std::net::IpAddr;

use zonedrift_model::history::PastRecord;
use zonedrift_model::rule::Term;
use zonedrift_model::{DnsName, Escapes, Role};

use super::{Omitted, SENSITIVE, ZoneContents};
use crate::record_data;

/// The bytes that mean something to a zone file's parser.
const SPECIAL: &[u8] = b" \"();@$";
const LONGEST_STRING: usize = 255;

pub fn write(zone: &ZoneContents) -> (String, Omitted<'_>) {
    let mut records = Vec::from_iter(&zone.records);
    records.sort_by_key(|record| {
        (
            !record.key.is("SOA"),
            record.key.name != zone.name,
            &record.key,
        )
    });
    let (mut text, mut omitted) = (
        format!("$ORIGIN {}\n", absolute(&zone.name)),
        Omitted::new(),
    );
    text += &unlisted_records(zone).unwrap_or_default();
    for record in records {
        match lines(record, zone) {
            Ok(lines) => text += &lines,
            Err(why) => omitted.push((&record.key, why)),
        }
    }
    (text, omitted)
}

/// A zone file needs an SOA and an NS set, which some clouds do not list.
fn unlisted_records(zone: &ZoneContents) -> Option<String> {
    let Role::Zone(details) = &zone.details.object.as_ref()?.role else {
        return None;
    };
    let servers = details.serving.apex_name_servers.as_ref()?;
    let (apex, primary) = (absolute(&zone.name), absolute(servers.first()?));
    let soa = format!(
        "; The cloud does not list the SOA record, so this one is a placeholder.\n{apex} 3600 IN SOA {primary} hostmaster.{apex} 1 7200 3600 1209600 3600\n"
    );
    Some(servers.iter().fold(soa, |text, server| {
        text + &format!("{apex} 86400 IN NS {}\n", absolute(server))
    }))
}

fn lines(
    PastRecord { key, version, .. }: &PastRecord,
    zone: &ZoneContents,
) -> Result<String, &'static str> {
    let (data, provider) = (&version.data, zone.id.provider());
    let escapes = provider.escapes();
    if version.concealed {
        return Err(SENSITIVE);
    } else if data.is_alias() || key.is("ALIAS") || key.is("CNAME") && key.name == zone.name {
        return Err("a zone file cannot hold an alias");
    } else if data.routing.is_some() || key.set_identifier.is_some() && !provider.has_record_ids() {
        return Err("a zone file cannot hold a routing policy");
    } else if data.values.is_empty() {
        return Err("it has no values that can be read");
    }
    let start = format!(
        "{} {} IN {}",
        absolute(&key.name),
        data.ttl.unwrap_or_default(),
        plain(key.record_type.as_str()).unwrap_or_default()
    );
    let line = |value: &str| {
        let value = match record_data::parse(key.record_type.as_str(), value, escapes) {
            Term::Fields(fields) => words(&fields, escapes)?,
            _ => plain(value)?,
        };
        let note = if data.is_proxied() { " ; proxied" } else { "" };
        Some(format!("{start} {}{note}\n", value.trim_end()))
    };
    data.values
        .iter()
        .map(|value| line(value).ok_or("a value is not valid in a zone file"))
        .collect()
}

fn words(terms: &[Term], escapes: Escapes) -> Option<String> {
    let word = |term: &Term| match term {
        Term::Host(host) => Some(absolute(&DnsName::parse(host, escapes).ok()?)),
        Term::Address(address) => Some(address.parse::<IpAddr>().ok()?.to_string()),
        Term::String { text, .. } => Some(quoted(&escapes.decode(text)?)),
        Term::Chunks(strings) => words(strings, escapes),
        Term::Parameters(parameters) => {
            plain(&escapes.convert(&parameters.join(" "), Escapes::Decimal))
        }
        Term::Text(text) | Term::Hex(text) => plain(text),
        _ => None,
    };
    Some(
        terms
            .iter()
            .map(word)
            .collect::<Option<Vec<_>>>()?
            .join(" "),
    )
}

fn absolute(name: &DnsName) -> String {
    let label = |label| {
        Escapes::Decimal.encode(
            &Escapes::Octal.decode(label).unwrap_or_default(),
            &[SPECIAL, b"."].concat(),
        ) + "."
    };
    name.as_str().split('.').map(label).collect()
}

fn quoted(bytes: &[u8]) -> String {
    let strings = bytes
        .chunks(LONGEST_STRING)
        .map(|chunk| Escapes::Decimal.encode(chunk, b"\""));
    format!("\"{}\"", Vec::from_iter(strings).join("\" \""))
}

/// `None` if the text could start a comment, or run on into the next line.
fn plain(text: &str) -> Option<String> {
    let is_safe = text
        .bytes()
        .all(|byte| (b' '..=b'~').contains(&byte) && !b"();".contains(&byte));
    (is_safe && text.matches('"').count().is_multiple_of(2) && !text.ends_with('\\'))
        .then(|| text.to_owned())
}

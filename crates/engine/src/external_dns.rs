//! Recognizes records that external-dns owns, by the TXT ownership records (markers) that it
//! creates.

use std::collections::HashSet;

use zonedrift_model::{DnsName, Provider, RecordSet, Records};

use crate::options::ExternalDns;
use crate::record_data::txt_text;

const TYPE_TEMPLATE: &str = "%{record_type}";

pub struct Markers<'a> {
    /// The name and set identifier of each marker.
    markers: HashSet<(&'a DnsName, Option<&'a str>)>,
    naming: &'a ExternalDns,
    provider: Provider,
}

impl<'a> Markers<'a> {
    pub fn new(records: &'a Records, provider: Provider, naming: &'a ExternalDns) -> Self {
        let markers = records.iter().filter(|set| is_marker(provider, set));
        let markers = markers
            .map(|set| (&set.key.name, set_identifier(provider, set)))
            .collect();
        Self {
            markers,
            naming,
            provider,
        }
    }

    pub fn is_marker(&self, set: &RecordSet) -> bool {
        is_marker(self.provider, set)
    }

    /// Whether `set` is a marker, or has one.
    pub fn cover(&self, set: &RecordSet) -> bool {
        let marked = |name: &DnsName| {
            self.markers
                .contains(&(name, set_identifier(self.provider, set)))
        };
        !self.markers.is_empty()
            && ((set.key.is("TXT") && marked(&set.key.name))
                || self.marker_names(set).iter().any(marked))
    }

    /// Every name at which some version of external-dns would put this set's marker.
    fn marker_names(&self, set: &RecordSet) -> Vec<DnsName> {
        let Some((label, parent)) = set.key.name.split_first() else {
            return Vec::new();
        };
        let replacement = self
            .naming
            .txt_wildcard_replacement
            .as_deref()
            .filter(|_| label == "*");

        let own_type = set.key.record_type.as_str().to_ascii_lowercase();
        let mut types = vec![own_type.as_str()];
        if matches!(own_type.as_str(), "a" | "aaaa" | "cname") {
            // The old marker format does not include the record type.
            types.push("");
            // external-dns treats an alias as a CNAME, although the cloud lists it as A or AAAA.
            types.extend(set.data.alias.as_ref().map(|_| "cname"));
        }

        let prefixes = self
            .naming
            .txt_prefixes
            .iter()
            .map(|prefix| (prefix.as_str(), ""));
        let suffixes = self
            .naming
            .txt_suffixes
            .iter()
            .map(|suffix| ("", suffix.as_str()));
        let mut names = Vec::new();
        for (prefix, suffix) in prefixes.chain(suffixes).chain([("", "")]) {
            let templated = prefix.contains(TYPE_TEMPLATE) || suffix.contains(TYPE_TEMPLATE);
            for record_type in &types {
                let typed = if templated || record_type.is_empty() {
                    String::new()
                } else {
                    format!("{record_type}-")
                };
                for label in std::iter::once(label).chain(replacement) {
                    let name = format!("{prefix}{typed}{label}{suffix}.{parent}");
                    names.extend(name.replace(TYPE_TEMPLATE, record_type).parse());
                }
            }
        }
        names
    }
}

/// A marker has the set identifier of its record, but never its id.
fn set_identifier(provider: Provider, set: &RecordSet) -> Option<&str> {
    set.key
        .set_identifier
        .as_deref()
        .filter(|_| !provider.has_record_ids())
}

fn is_marker(provider: Provider, set: &RecordSet) -> bool {
    let is_heritage = |value: &str| {
        let text = txt_text(value, provider.escapes()).unwrap_or_default();
        // Where TXT values are plain text, it writes its quotes too.
        text.trim_matches('"')
            .split(',')
            .any(|part| part == "heritage=external-dns")
    };
    set.key.is("TXT") && set.all_values().any(is_heritage)
}

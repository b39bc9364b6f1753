//! The identity of a Route 53 record set, and the order that follows from it.

use serde_json::Value;

/// A record set's identity as it was spelt. A listing's cursor has the same three parts.
#[derive(Clone, Copy)]
pub(crate) struct RecordId<'a> {
    pub name: Option<&'a str>,
    pub record_type: Option<&'a str>,
    pub identifier: Option<&'a str>,
}

/// Sorts as Route 53 lists: by name with its labels reversed, then type, then set identifier.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SortKey {
    reversed_name: String,
    record_type: String,
    identifier: String,
}

impl<'a> RecordId<'a> {
    pub fn of(record: &'a Value) -> Self {
        Self {
            name: record["Name"].as_str(),
            record_type: record["Type"].as_str(),
            identifier: record["SetIdentifier"].as_str(),
        }
    }

    pub fn sort_key(self) -> SortKey {
        let name = self
            .name
            .unwrap_or_default()
            .to_ascii_lowercase()
            .replace('*', r"\052");
        // The final dot counts: it puts `a-b` before `a`.
        let labels = name
            .trim_end_matches('.')
            .rsplit('.')
            .flat_map(|label| [label, "."]);
        SortKey {
            reversed_name: labels.collect(),
            record_type: self.record_type.unwrap_or_default().to_owned(),
            identifier: self.identifier.unwrap_or_default().to_owned(),
        }
    }
}

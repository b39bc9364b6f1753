//! The wire form of record data whose fields are binary: keys and service parameters.

use domain::base::Name;
use domain::base::rdata::ComposeRecordData;
use domain::zonefile::inplace::{Entry, Zonefile};

/// `value` is in zone-file form, with decimal escapes.
pub fn encode(record_type: &str, value: &str) -> Option<Vec<u8>> {
    // In a zone file these would begin a comment or another record, and hide what follows.
    if value.contains([';', '\n', '\r', '(', ')']) {
        return None;
    }
    let mut zone = Zonefile::new();
    zone.set_origin(Name::root_bytes());
    zone.extend_from_slice(format!(". 0 IN {record_type} {value}\n").as_bytes());
    let Entry::Record(record) = zone.next_entry().ok()?? else {
        return None;
    };
    let mut wire = Vec::new();
    record.data().compose_canonical_rdata(&mut wire).ok()?;
    Some(wire)
}

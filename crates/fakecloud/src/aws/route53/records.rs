//! ListResourceRecordSets.

use serde_json::{Value, json};

use super::{listing, zones};
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::paging::Page;
use crate::record_id::RecordId;
use crate::request::Request;

const LARGEST_PAGE: usize = 300;

pub(super) fn list(catalog: &Catalog, request: &Request, zone_id: &str) -> Result<Value, Failure> {
    let faults = &catalog.estate.faults;
    zones::find(catalog, request, "route53:ListResourceRecordSets", zone_id)?;
    let cursor = cursor(request)?;
    let size = listing::page_size(request, LARGEST_PAGE)?;

    // The cursor is a position, not a filter: it need not name a record that exists.
    let start = cursor.map(RecordId::sort_key).unwrap_or_default();
    let rest = catalog
        .records_from(zone_id, start)
        .ok_or_else(|| zones::missing(zone_id))?;
    let page = Page::cut(
        faults,
        cursor,
        size,
        rest.map(|record| (RecordId::of(record), record)),
    )?;
    Ok(json!({
        "ResourceRecordSets": page.items,
        "MaxItems": size,
        "IsTruncated": page.next.is_some(),
        "NextRecordName": page.next.and_then(|next| next.name),
        "NextRecordType": page.next.and_then(|next| next.record_type),
        "NextRecordIdentifier": page.next.and_then(|next| next.identifier),
    }))
}

fn cursor(request: &Request) -> Result<Option<RecordId<'_>>, Failure> {
    match ["name", "type", "identifier"].map(|part| request.parameter(part)) {
        [None, None, None] => Ok(None),
        [None, Some(_), _] => Err(Failure::Invalid("A start type needs a start name")),
        [_, None, Some(_)] => Err(Failure::Invalid("A start identifier needs a start type")),
        [name, record_type, identifier] => Ok(Some(RecordId {
            name,
            record_type,
            identifier,
        })),
    }
}

//! Route 53's paging parameters.

use serde_json::{Value, json};

use crate::Estate;
use crate::aws::accounts;
use crate::estate::id_of;
use crate::failure::Failure;
use crate::paging::Page;
use crate::request::Request;

const DEFAULT_PAGE_SIZE: usize = 100;

pub(super) fn page_size(request: &Request, largest: usize) -> Result<usize, Failure> {
    match request.number("maxitems")? {
        Some(0) => Err(Failure::Invalid("MaxItems must be positive")),
        asked => Ok(asked.unwrap_or(DEFAULT_PAGE_SIZE).min(largest)),
    }
}

/// One page of the caller's `resources` in order of id, under the key `list_name`. The marker is an id.
pub(super) fn by_marker(
    estate: &Estate,
    request: &Request,
    list_name: &str,
    resources: &[Value],
    describe: fn(&Value) -> Value,
) -> Result<Value, Failure> {
    let marker = request.parameter("marker");
    let mut rest: Vec<_> = resources
        .iter()
        .map(|resource| (id_of(resource), resource))
        .collect();
    rest.retain(|&(id, resource)| Some(id) >= marker && accounts::owns(estate, request, resource));
    rest.sort_by_key(|&(id, _)| id);

    let size = page_size(request, DEFAULT_PAGE_SIZE)?;
    let page = Page::cut(&estate.faults, marker, size, rest.into_iter())?;
    Ok(json!({
        list_name: page.items.into_iter().map(describe).collect::<Value>(),
        "Marker": marker,
        "MaxItems": size,
        "IsTruncated": page.next.is_some(),
        "NextMarker": page.next,
    }))
}

//! ListTagsForResource and ListTagsForResources.

use serde_json::{Value, json};

use super::{health_checks, zones};
use crate::aws::tag_list;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::request::Request;

pub(super) fn of_one(catalog: &Catalog, request: &Request, id: &str) -> Result<Value, Failure> {
    let kind = request.path.split('/').nth(2).unwrap_or_default();
    Ok(
        json!({"ResourceTagSet": tag_set(catalog, request, "route53:ListTagsForResource", kind, id)?}),
    )
}

/// One resource that is denied or missing fails the whole call.
pub(super) fn of_many(catalog: &Catalog, request: &Request, kind: &str) -> Result<Value, Failure> {
    let body = String::from_utf8_lossy(&request.body);
    let elements = body.split("<ResourceId>").skip(1);
    let ids: Vec<_> = elements
        .filter_map(|rest| Some(rest.split_once('<')?.0))
        .collect();
    if !(1..=10).contains(&ids.len()) {
        return Err(Failure::Invalid(
            "ResourceIds must hold between 1 and 10 ids",
        ));
    }
    let sets = ids
        .iter()
        .map(|id| tag_set(catalog, request, "route53:ListTagsForResources", kind, id));
    Ok(json!({"ResourceTagSets": sets.collect::<Result<Value, _>>()?}))
}

fn tag_set(
    catalog: &Catalog,
    request: &Request,
    action: &str,
    kind: &str,
    id: &str,
) -> Result<Value, Failure> {
    let resource = match kind {
        "hostedzone" => zones::find(catalog, request, action, id)?,
        "healthcheck" => health_checks::find(catalog, request, id)?,
        _ => {
            return Err(Failure::Invalid(
                "ResourceType must be hostedzone or healthcheck",
            ));
        }
    };
    Ok(json!({"ResourceType": kind, "ResourceId": id, "Tags": tag_list(resource)}))
}

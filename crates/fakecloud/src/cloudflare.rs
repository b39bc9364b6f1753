//! Cloudflare: zones, their records and settings, batches of changes, and the audit log.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::catalog::Catalog;
use crate::estate::{items, without};
use crate::failure::Failure;
use crate::paging::Page;
use crate::request::Request;
use crate::{Estate, Faults};

const CHILDREN: &[&str] = &["dns_records", "dns_settings", "dnssec", "universal_ssl"];

pub(crate) fn answer(
    Catalog { estate, .. }: &Catalog,
    request: &Request,
) -> Result<Response, Failure> {
    let faults = &estate.faults;
    let child = |id, permission, name: &str, default: Value| {
        Ok(find_zone(estate, permission, id)?
            .get(name)
            .cloned()
            .unwrap_or(default))
    };
    let result = match request.segments()[2..] {
        ["zones"] => {
            faults.authorize("Zone Read")?;
            let visible = estate
                .cloudflare
                .iter()
                .filter(|zone| !faults.deny_zones.iter().any(|denied| zone["id"] == *denied));
            return numbered_page(
                faults,
                request,
                &Vec::from_iter(visible.map(|zone| without(zone, CHILDREN))),
            );
        }
        ["zones", id] => without(find_zone(estate, "DNS Read", id)?, CHILDREN),
        ["zones", id, "dns_records"] => {
            return numbered_page(
                faults,
                request,
                items(&find_zone(estate, "DNS Read", id)?["dns_records"]),
            );
        }
        ["zones", id, "dns_records", record] => {
            let mut records = items(&find_zone(estate, "DNS Read", id)?["dns_records"]).iter();
            records
                .find(|each| each["id"] == record)
                .cloned()
                .ok_or_else(|| Failure::not_found("record", record))?
        }
        ["zones", id, "dns_settings"] => child(
            id,
            "DNS Read",
            "dns_settings",
            json!({"flatten_all_cnames": false}),
        )?,
        ["zones", id, "dnssec"] => child(id, "DNS Read", "dnssec", json!({"status": "disabled"}))?,
        ["zones", id, "ssl", "universal", "settings"] => child(
            id,
            "SSL and Certificates Read",
            "universal_ssl",
            json!({"enabled": true}),
        )?,
        ["accounts", _, "logs", "audit"] => {
            faults.authorize("Account Settings Read")?;
            request
                .parameter("since")
                .and(request.parameter("before"))
                .ok_or(Failure::Invalid("since and before are required"))?;
            let page = Page::by_position(
                faults,
                request.parameter("cursor"),
                100,
                &estate.cloudflare_audit_log,
            )?;
            return Ok(success(json!(page.items), json!({"cursor": page.next})));
        }
        _ => return Err(Failure::Unsupported),
    };
    Ok(success(result, Value::Null))
}

fn find_zone<'e>(estate: &'e Estate, permission: &str, id: &str) -> Result<&'e Value, Failure> {
    estate.faults.authorize_zone(permission, id)?;
    estate
        .cloudflare
        .iter()
        .find(|zone| zone["id"] == id)
        .ok_or_else(|| Failure::not_found("zone", id))
}

fn numbered_page(faults: &Faults, request: &Request, all: &[Value]) -> Result<Response, Failure> {
    let number = request.number("page")?.unwrap_or(1).max(1);
    if number > 1 && faults.fail_later_pages {
        return Err(Failure::Internal);
    }
    let size = request
        .number("per_page")?
        .unwrap_or(100)
        .min(faults.page_size.unwrap_or(usize::MAX))
        .max(1);
    let shown = all.chunks(size).nth(number - 1).unwrap_or_default();
    Ok(success(
        json!(shown),
        json!({"page": number, "total_count": all.len(), "total_pages": all.len().div_ceil(size)}),
    ))
}

pub(crate) fn delete_between_pages(estate: &mut Estate) {
    for id in std::mem::take(&mut estate.faults.delete_after_first_page) {
        for records in estate
            .cloudflare
            .iter_mut()
            .filter_map(|zone| zone["dns_records"].as_array_mut())
        {
            records.retain(|record| record["id"] != id);
        }
    }
}

pub(crate) fn write(catalog: &mut Catalog, request: &Request) -> Option<Result<Response, Failure>> {
    let [_, _, "zones", id, "dns_records", "batch"] = request.segments()[..] else {
        return None;
    };
    Some(apply_batch(&mut catalog.estate, request, id))
}

/// All of it or nothing.
fn apply_batch(estate: &mut Estate, request: &Request, id: &str) -> Result<Response, Failure> {
    estate.authorize_write(request.bearer_token().unwrap_or_default(), "DNS Write")?;
    let batch: Value = serde_json::from_slice(&request.body)
        .map_err(|_| Failure::Invalid("The body is not JSON"))?;
    let mut records = items(&find_zone(estate, "DNS Write", id)?["dns_records"]).to_vec();
    let position = |records: &[Value], named: &Value| {
        records
            .iter()
            .position(|record| record["id"] == named["id"])
            .ok_or_else(|| Failure::not_found("record", "The record"))
    };
    for deleted in items(&batch["deletes"]) {
        records.remove(position(&records, deleted)?);
    }
    for patch in items(&batch["patches"]) {
        let position = position(&records, patch)?;
        for (name, value) in patch.as_object().into_iter().flatten() {
            records[position][name] = value.clone();
        }
    }
    for post in items(&batch["posts"]) {
        if records.iter().any(|record| {
            ["name", "type", "content", "data"]
                .iter()
                .all(|name| record[name] == post[name])
        }) {
            return Err(Failure::Conflict(
                "An identical record already exists.".into(),
            ));
        }
        let mut record = post.clone();
        record["id"] = format!(
            "{:032x}",
            jiff::Timestamp::now().as_nanosecond() + records.len() as i128
        )
        .into();
        records.push(record);
    }
    for zone in estate.cloudflare.iter_mut().filter(|zone| zone["id"] == id) {
        zone["dns_records"] = records.clone().into();
    }
    Ok(success(json!({}), Value::Null))
}

fn success(result: Value, result_info: Value) -> Response {
    Json(json!({"success": true, "errors": [], "result": result, "result_info": result_info}))
        .into_response()
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    let (status, code) = match failure {
        Failure::BadCredentials | Failure::Expired => (StatusCode::BAD_REQUEST, 6003),
        Failure::Denied { .. } => (StatusCode::FORBIDDEN, 10000),
        Failure::Throttled => (StatusCode::TOO_MANY_REQUESTS, 971),
        Failure::Internal => (StatusCode::INTERNAL_SERVER_ERROR, 10001),
        Failure::NotFound { code: "zone", .. } => (StatusCode::BAD_REQUEST, 1001),
        Failure::NotFound { .. } => (StatusCode::NOT_FOUND, 81044),
        Failure::Invalid(_) => (StatusCode::BAD_REQUEST, 1004),
        Failure::Conflict(_) => (StatusCode::BAD_REQUEST, 81058),
        Failure::Unsupported => (StatusCode::NOT_FOUND, 7003),
    };
    let errors = json!([{"code": code, "message": failure.to_string()}]);
    (
        status,
        Json(json!({"success": false, "result": null, "errors": errors})),
    )
        .into_response()
}

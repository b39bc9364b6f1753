//! ChangeResourceRecordSets, which is all or nothing.

use axum::response::Response;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::zones;
use crate::aws::{accounts, xml};
use crate::catalog::Catalog;
use crate::estate::items;
use crate::failure::Failure;
use crate::record_id::RecordId;
use crate::request::Request;

pub(super) const OPERATION: &str = "ChangeResourceRecordSets";

pub(super) fn zone_to_change(request: &Request) -> Option<&str> {
    match (request.method.as_str(), &request.segments()[..]) {
        ("POST", ["2013-04-01", "hostedzone", id, "rrset"]) => Some(id),
        _ => None,
    }
}

pub(super) fn change(
    catalog: &mut Catalog,
    request: &Request,
    id: &str,
) -> Result<Response, Failure> {
    let action = format!("route53:{OPERATION}");
    let mut sets = items(&zones::find(catalog, request, &action, id)?["RecordSets"]).to_vec();
    catalog
        .estate
        .authorize_write(accounts::principal(request), &action)?;
    let body = xml::read(&request.body).ok_or(Failure::Invalid("Invalid XML"))?;
    for change in items(&body["ChangeBatch"]["Changes"]) {
        apply(
            &mut sets,
            change["Action"].as_str(),
            stored(&change["ResourceRecordSet"]),
        )?;
    }
    for change in items(&body["ChangeBatch"]["Changes"]) {
        check_neighbours(&sets, &change["ResourceRecordSet"])?;
    }
    catalog.edit(|estate| *estate.record_sets(id) = sets);
    let info = json!({"Id": "/change/C0", "Status": "PENDING", "SubmittedAt": Timestamp::now().to_string()});
    Ok(xml::success(OPERATION, &json!({"ChangeInfo": info})))
}

fn apply(sets: &mut Vec<Value>, action: Option<&str>, set: Value) -> Result<(), Failure> {
    let key = RecordId::of(&set).sort_key();
    let existing = sets
        .iter()
        .position(|other| RecordId::of(other).sort_key() == key);
    let conflict = |why: &str| {
        Err(Failure::Conflict(format!(
            "Tried to change resource record set [name={}] but {why}",
            set["Name"]
        )))
    };
    match (action, existing) {
        (Some("CREATE" | "UPSERT"), None) => sets.push(set),
        (Some("UPSERT"), Some(position)) => sets[position] = set,
        (Some("CREATE"), Some(_)) => return conflict("it already exists"),
        (Some("DELETE"), None) => return conflict("it was not found"),
        (Some("DELETE"), Some(position))
            if unordered(stored(&sets[position])) == unordered(set.clone()) =>
        {
            sets.remove(position);
        }
        (Some("DELETE"), Some(_)) => {
            return conflict("the values provided do not match the current values");
        }
        _ => return Err(Failure::Invalid("Invalid action")),
    }
    Ok(())
}

fn check_neighbours(sets: &[Value], changed: &Value) -> Result<(), Failure> {
    let name = |set: &Value| {
        RecordId {
            record_type: None,
            identifier: None,
            ..RecordId::of(set)
        }
        .sort_key()
    };
    let neighbours = Vec::from_iter(sets.iter().filter(|set| name(set) == name(changed)));
    let clash = |a: &Value, b: &Value| {
        if a["Type"] == b["Type"] {
            a["Weight"].is_number()
                && a["TTL"].is_number()
                && b["TTL"].is_number()
                && a["TTL"] != b["TTL"]
        } else {
            a["Type"] == "CNAME"
        }
    };
    if neighbours
        .iter()
        .any(|a| neighbours.iter().any(|b| clash(a, b)))
    {
        Err(Failure::Conflict(
            "A record set conflicts with another of the same name".into(),
        ))
    } else {
        Ok(())
    }
}

/// Route 53 respells the names that it is given.
fn stored(set: &Value) -> Value {
    let mut set = set.clone();
    for pointer in ["/Name", "/AliasTarget/DNSName"] {
        if let Some(Value::String(name)) = set.pointer_mut(pointer) {
            *name = name
                .trim_end_matches('.')
                .to_ascii_lowercase()
                .replace('*', r"\052")
                + ".";
        }
    }
    set
}

fn unordered(mut set: Value) -> Value {
    if let Some(Value::Array(values)) = set.get_mut("ResourceRecords") {
        values.sort_by_key(ToString::to_string);
    }
    set
}

//! STS: GetCallerIdentity, which needs no permission.

use axum::response::Response;
use serde_json::json;

use super::xml;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::request::Request;

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let form = String::from_utf8_lossy(&request.body);
    if !form.split('&').any(|field| field == "Action=GetCallerIdentity") {
        return Err(Failure::Unsupported);
    }
    let account = &catalog.estate.account;
    let identity = json!({
        "Account": account,
        "Arn": format!("arn:aws:iam::{account}:user/test"),
        "UserId": "AIDATEST",
    });
    Ok(xml::success("GetCallerIdentity", &json!({"GetCallerIdentityResult": identity})))
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    xml::error(failure, "InvalidAction")
}

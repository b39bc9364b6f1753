//! STS: GetCallerIdentity, which needs no permission, and AssumeRole.

use axum::response::Response;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{accounts, xml};
use crate::Estate;
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::request::Request;

const USUAL_SESSION_SECONDS: u32 = 3_600;

pub(crate) fn action(request: &Request) -> Option<String> {
    request.form().remove("Action")
}

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let action = action(request).unwrap_or_default();
    let caller = accounts::caller(&catalog.estate, request);
    let result = match action.as_str() {
        "GetCallerIdentity" => json!({
            "Account": caller,
            "Arn": format!("arn:aws:iam::{caller}:user/test"),
            "UserId": "AIDATEST",
        }),
        "AssumeRole" => assume_role(&catalog.estate, caller, request)?,
        _ => return Err(Failure::Unsupported),
    };
    Ok(xml::success(
        &action,
        &json!({format!("{action}Result"): result}),
    ))
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    let code = match failure {
        Failure::Invalid(_) => "ValidationError",
        _ => "InvalidAction",
    };
    xml::error(failure, code)
}

/// A role that does not exist is refused in the same words as one that does not trust the caller.
fn assume_role(estate: &Estate, caller: &str, request: &Request) -> Result<Value, Failure> {
    let form = request.form();
    let (Some(arn), Some(session_name)) = (form.get("RoleArn"), form.get("RoleSessionName")) else {
        return Err(Failure::Invalid("RoleArn and RoleSessionName are required"));
    };
    let account = accounts::account_in(arn).ok_or(Failure::Invalid("RoleArn is not an ARN"))?;
    estate.faults.authorize("sts:AssumeRole")?;
    let external_id = form.get("ExternalId").map(String::as_str);
    let role = estate
        .roles
        .iter()
        .find(|role| role.arn == *arn && role.admits(caller, external_id));
    let role = role.ok_or_else(|| Failure::Denied {
        action: "sts:AssumeRole".to_owned(),
    })?;

    let lifetime = role.session_seconds.unwrap_or(USUAL_SESSION_SECONDS);
    let expires = Timestamp::from_second(Timestamp::now().as_second() + i64::from(lifetime))
        .map_err(|_| Failure::Internal)?;
    let name = arn.rsplit('/').next().unwrap_or_default();
    Ok(json!({
        "AssumedRoleUser": {
            "Arn": format!("arn:aws:sts::{account}:assumed-role/{name}/{session_name}"),
            "AssumedRoleId": format!("AROATEST:{session_name}"),
        },
        "Credentials": {
            "AccessKeyId": accounts::session_key(account, expires, name),
            "SecretAccessKey": "fake-session-secret",
            "SessionToken": "fake-session-token",
            "Expiration": expires.to_string(),
        },
    }))
}

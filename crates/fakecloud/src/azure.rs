//! Azure: Entra ID's tokens, public and private zones, and the activity log. Ids match in any case.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::Json;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::Estate;
use crate::catalog::Catalog;
use crate::estate::{items, without};
use crate::failure::Failure;
use crate::paging::Page;
use crate::request::Request;

const CHILDREN: &[&str] = &["recordSets", "virtualNetworkLinks"];
const RESOURCE_MANAGER: &str = "https://management.azure.com/.default";

/// A token for Resource Manager is the client's id. Any secret or assertion but `wrong` is accepted.
pub(crate) fn issue_token(request: &Request) -> Response {
    let form = request.form();
    let assertion = form
        .get("client_assertion")
        .filter(|_| form.contains_key("client_assertion_type"));
    let is_proven = form
        .get("client_secret")
        .or(assertion)
        .is_some_and(|proof| proof != "wrong");
    let (Some(client), Some(scope), true) = (form.get("client_id"), form.get("scope"), is_proven)
    else {
        let refusal =
            json!({"error": "invalid_client", "error_description": "AADSTS7000215: refused"});
        return (StatusCode::UNAUTHORIZED, Json(refusal)).into_response();
    };
    let token = if scope == RESOURCE_MANAGER {
        client
    } else {
        scope
    };
    Json(json!({"token_type": "Bearer", "expires_in": 3599, "access_token": token})).into_response()
}

pub(crate) fn answer(
    Catalog { estate, .. }: &Catalog,
    request: &Request,
) -> Result<Response, Failure> {
    if request
        .bearer_token()
        .is_none_or(|token| token.starts_with("https:"))
    {
        return Err(Failure::BadCredentials);
    }
    request
        .parameter("api-version")
        .ok_or(Failure::Invalid("The api-version is missing"))?;
    let path = request.path.to_lowercase();
    let segments = Vec::from_iter(path.split('/'));
    let listed = match segments[2..] {
        [
            "providers",
            "microsoft.insights",
            "eventtypes",
            "management",
            "values",
        ] => estate.activity_log.clone(),
        ["providers", "microsoft.network", kind] => {
            let is_listed = |id: &String| {
                id.split('/').nth(2) == Some(segments[1])
                    && id.split('/').nth(7) == Some(kind)
                    && !is_denied(estate, id)
            };
            estate
                .azure_dns
                .iter()
                .filter(|zone| is_listed(&id_of(zone)))
                .map(|zone| without(zone, CHILDREN))
                .collect()
        }
        [
            "resourcegroups",
            _,
            "providers",
            "microsoft.network",
            _,
            _,
            ref rest @ ..,
        ] => {
            let zone = &estate.azure_dns[find_zone(estate, &segments)?];
            match rest {
                [] => return Ok(Json(without(zone, CHILDREN)).into_response()),
                ["all" | "recordsets"] => items(&zone["recordSets"]).to_vec(),
                ["virtualnetworklinks"] => items(&zone["virtualNetworkLinks"]).to_vec(),
                [record_type, name] => {
                    let mut set = items(&zone["recordSets"])
                        .iter()
                        .find(|set| is_set(set, record_type, name))
                        .cloned()
                        .ok_or_else(|| Failure::not_found("NotFound", name))?;
                    set["etag"] = etag(&set).into();
                    return Ok(Json(set).into_response());
                }
                _ => return Err(Failure::Unsupported),
            }
        }
        _ => return Err(Failure::Unsupported),
    };
    let page = Page::by_position(
        &estate.faults,
        request.parameter("$skipToken"),
        request.number("$top")?.unwrap_or(100),
        listed,
    )?;
    let [host, version] =
        [request.header("host"), request.parameter("api-version")].map(Option::unwrap_or_default);
    let link = page.next.map(|next| {
        format!(
            "http://{host}/{}?api-version={version}&$skipToken={next}",
            request.path
        )
    });
    Ok(Json(json!({"value": page.items, "nextLink": link})).into_response())
}

fn id_of(zone: &Value) -> String {
    zone["id"].as_str().unwrap_or_default().to_lowercase()
}

fn is_denied(estate: &Estate, id: &str) -> bool {
    estate
        .faults
        .deny_zones
        .iter()
        .any(|denied| denied.eq_ignore_ascii_case(id))
}

/// The zone's position. A subscription is known if it has a zone, or if it is the first.
fn find_zone(estate: &Estate, segments: &[&str]) -> Result<usize, Failure> {
    let id = format!("/{}", segments[..8].join("/"));
    if is_denied(estate, &id) {
        return Err(Failure::Denied {
            action: "read".into(),
        });
    }
    let is_known = segments[1].ends_with("-000000000001")
        || estate
            .azure_dns
            .iter()
            .any(|zone| id_of(zone).contains(segments[1]));
    let code = match segments.len() {
        _ if !is_known => "SubscriptionNotFound",
        8 => "ResourceNotFound",
        _ => "ParentResourceNotFound",
    };
    estate
        .azure_dns
        .iter()
        .position(|zone| id_of(zone) == id)
        .ok_or_else(|| Failure::not_found(code, &id))
}

fn is_set(set: &Value, record_type: &str, name: &str) -> bool {
    let own = |member: &str| set[member].as_str().unwrap_or_default().to_lowercase();
    own("name") == name && own("type").rsplit('/').next() == Some(record_type)
}

fn etag(set: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    set["properties"].to_string().hash(&mut hasher);
    hasher.finish().to_string()
}

pub(crate) fn write(catalog: &mut Catalog, request: &Request) -> Option<Result<Response, Failure>> {
    let path = request.path.to_lowercase();
    let segments = Vec::from_iter(path.split('/'));
    (segments.len() == 10).then(|| write_set(&mut catalog.estate, request, &segments))
}

/// Unlike Azure, it refuses a write that has no condition.
fn write_set(
    estate: &mut Estate,
    request: &Request,
    segments: &[&str],
) -> Result<Response, Failure> {
    estate.authorize_write(request.bearer_token().unwrap_or_default(), "write")?;
    let zone = find_zone(estate, segments)?;
    let sets = estate.azure_dns[zone]["recordSets"]
        .as_array_mut()
        .ok_or(Failure::Unsupported)?;
    let (record_type, name) = (segments[8], segments[9]);
    let position = sets.iter().position(|set| is_set(set, record_type, name));
    let holds = match position {
        Some(position) => request.header("if-match") == Some(&etag(&sets[position])),
        None => request.header("if-none-match") == Some("*"),
    };
    if !holds {
        return Err(Failure::Conflict(
            "The condition in the request was not met".into(),
        ));
    }
    sets.retain(|set| !is_set(set, record_type, name));
    if request.method == Method::DELETE {
        return Ok(StatusCode::OK.into_response());
    }
    let body: Value = serde_json::from_slice(&request.body)
        .map_err(|_| Failure::Invalid("The body is not JSON"))?;
    let full_type = format!(
        "Microsoft.Network/{}/{}",
        segments[6],
        record_type.to_uppercase()
    );
    sets.push(json!({"name": name, "type": full_type, "properties": body["properties"]}));
    Ok(Json(body).into_response())
}

pub(crate) fn refuse(failure: &Failure) -> Response {
    let (status, code) = match failure {
        Failure::BadCredentials | Failure::Expired => {
            (StatusCode::UNAUTHORIZED, "InvalidAuthenticationToken")
        }
        Failure::Denied { .. } => (StatusCode::FORBIDDEN, "AuthorizationFailed"),
        Failure::Throttled => (StatusCode::TOO_MANY_REQUESTS, "Throttled"),
        Failure::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "InternalServerError"),
        Failure::NotFound { code, .. } => (StatusCode::NOT_FOUND, *code),
        Failure::Conflict(_) => (StatusCode::PRECONDITION_FAILED, "PreconditionFailed"),
        Failure::Invalid(_) | Failure::Unsupported => (StatusCode::BAD_REQUEST, "BadRequest"),
    };
    let error = json!({"code": code, "message": failure.to_string()});
    // The DNS service does not wrap its own errors.
    let is_own = matches!(code, "NotFound" | "PreconditionFailed" | "Throttled");
    (
        status,
        Json(if is_own {
            error
        } else {
            json!({"error": error})
        }),
    )
        .into_response()
}

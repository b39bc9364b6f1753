//! Adds what all routes share, such as authentication and error responses, to the generated OpenAPI
//! document.

use utoipa::OpenApi;
use utoipa::openapi::path::{HttpMethod, Operation, OperationBuilder};
use utoipa::openapi::schema::{ArrayItems, Schema, Type};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{self, Content, Ref, RefOr, Required, ResponseBuilder};

use crate::service::list::{Cursor, Limit};
use crate::service::problem::{self, Problem};

pub const BASE: &str = "/api/v1";

#[derive(OpenApi)]
#[openapi(
    info(title = "zonedrift", description = "Findings about live DNS and certificates, and the sources that they come from. \
        Fields and the values of enums may be added, but are never changed or removed."),
    paths(super::health::alive, super::health::ready, super::health::metrics, super::notifications::hcp_terraform),
    components(schemas(Problem, Cursor, Limit,  zonedrift_store::Sort, crate::service::events::Order)),
    security(("token" = []), ()),
)]
struct Common;

pub fn document(routes: openapi::OpenApi) -> openapi::OpenApi {
    let mut document = Common::openapi().nest(BASE, routes);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", bearer);
    let path = format!("{BASE}/openapi.json");
    document
        .paths
        .add_path_operation(path, vec![HttpMethod::Get], openapi_operation());
    for (path, item) in &mut document.paths.paths {
        for (method, operation) in [
            ("get", &mut item.get),
            ("post", &mut item.post),
            ("delete", &mut item.delete),
        ] {
            operation
                .iter_mut()
                .for_each(|operation| add_common_parts(operation, method, path));
        }
    }
    document
}

fn openapi_operation() -> Operation {
    let response = ResponseBuilder::new().content("application/json", Content::default());
    OperationBuilder::new()
        .tag("daemon")
        .summary(Some("This document"))
        .security(SecurityRequirement::default())
        .response("200", response)
        .build()
}

fn add_common_parts(operation: &mut Operation, method: &str, path: &str) {
    // Handler names are not unique, so derive the operation id from the method and the path.
    let words = path
        .trim_start_matches(BASE)
        .split(|each: char| !each.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    operation.operation_id = Some(Vec::from_iter([method].into_iter().chain(words)).join("_"));

    for parameter in operation.parameters.iter_mut().flatten() {
        if let RefOr::T(parameter) = parameter {
            parameter.schema.iter_mut().for_each(forbid_empty_text);
        }
    }
    if let Some(RefOr::T(body)) = &mut operation.request_body
        && path.ends_with("/acknowledge")
    {
        // Declaring the body as an `Option` would make the schema allow `null` too.
        body.required = Some(Required::False);
    }

    let is_public = operation.security.is_some();
    let has_body = operation.request_body.is_some();
    for (status, description, applies) in [
        ("400", "A parameter is wrong; `detail` names it", true),
        ("401", "A token is needed", true),
        (
            "403",
            "The token may only read, or the `Host` or `Origin` is not allowed",
            true,
        ),
        (
            "404",
            "The resource does not exist",
            method != "get" || path.contains('{'),
        ),
        ("413", "The body is larger than 64 KiB", has_body),
        ("415", "The body is not JSON", has_body),
        (
            "503",
            "The database is unavailable, or the request took longer than 30 seconds",
            true,
        ),
    ] {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response = ResponseBuilder::new()
            .description(description)
            .content(problem::MEDIA_TYPE, content);
        if applies && !is_public {
            operation
                .responses
                .responses
                .entry(status.into())
                .or_insert(response.into());
        }
    }
}

/// Documents that `Params` rejects empty values.
fn forbid_empty_text(schema: &mut RefOr<Schema>) {
    match schema {
        RefOr::T(Schema::Object(text)) if text.schema_type == Type::String.into() => {
            text.min_length = Some(1);
        }
        RefOr::T(Schema::Array(list)) => {
            if let ArrayItems::RefOrSchema(item) = &mut list.items {
                forbid_empty_text(item);
            }
        }
        _ => {}
    }
}

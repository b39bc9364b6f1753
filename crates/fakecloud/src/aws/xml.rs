//! JSON values written as the XML that Route 53, STS and S3 answer with, and read back from it.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use roxmltree::{Document, Node};
use serde_json::{Value, json};

use crate::failure::Failure;

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

pub(super) fn document(status: StatusCode, root: &str, content: &Value) -> Response {
    let mut xml = String::from(DECLARATION);
    write_element(&mut xml, root, content);
    (status, [(header::CONTENT_TYPE, "text/xml")], xml).into_response()
}

/// For S3, whose lists repeat an element with nothing around them.
pub(super) fn flat_document<'a>(
    status: StatusCode,
    root: &str,
    children: impl Iterator<Item = (&'a str, Value)>,
) -> Response {
    let mut xml = format!("{DECLARATION}<{root}>");
    children.for_each(|(name, content)| write_element(&mut xml, name, &content));
    xml.extend(["</", root, ">"]);
    (status, [(header::CONTENT_TYPE, "text/xml")], xml).into_response()
}

/// The response to a successful `operation`.
pub(super) fn success(operation: &str, content: &Value) -> Response {
    document(StatusCode::OK, &format!("{operation}Response"), content)
}

/// The error response of Route 53 and STS, which differ only in their code for bad input.
pub(super) fn error(failure: &Failure, bad_input_code: &str) -> Response {
    let (status, code) = match failure {
        Failure::BadCredentials => (StatusCode::FORBIDDEN, "InvalidClientTokenId"),
        Failure::Expired => (StatusCode::FORBIDDEN, "ExpiredToken"),
        Failure::Denied { .. } => (StatusCode::FORBIDDEN, "AccessDenied"),
        Failure::Throttled => (StatusCode::BAD_REQUEST, "Throttling"),
        Failure::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "InternalFailure"),
        Failure::NotFound { code, .. } => (StatusCode::NOT_FOUND, *code),
        Failure::Conflict(_) => (StatusCode::BAD_REQUEST, "InvalidChangeBatch"),
        Failure::Invalid(_) | Failure::Unsupported => (StatusCode::BAD_REQUEST, bad_input_code),
    };
    let at_fault = if status.is_server_error() {
        "Receiver"
    } else {
        "Sender"
    };
    let error = json!({"Type": at_fault, "Code": code, "Message": failure.to_string()});
    document(
        status,
        "ErrorResponse",
        &json!({"Error": error, "RequestId": "0"}),
    )
}

/// The content of a request's root element.
pub(super) fn read(body: &[u8]) -> Option<Value> {
    Some(read_element(
        Document::parse(str::from_utf8(body).ok()?)
            .ok()?
            .root_element(),
    ))
}

fn read_element(element: Node<'_, '_>) -> Value {
    let (text, children) = (
        element.text().unwrap_or_default(),
        element.children().filter(Node::is_element),
    );
    match element.tag_name().name() {
        "Changes" | "ResourceRecords" => children.map(read_element).collect(),
        "TTL" | "Weight" | "Bias" | "EvaluateTargetHealth" | "MultiValueAnswer" => {
            text.parse().unwrap_or_default()
        }
        _ if element.first_element_child().is_none() => text.into(),
        _ => children
            .map(|child| (child.tag_name().name(), read_element(child)))
            .collect(),
    }
}

fn write_element(xml: &mut String, name: &str, content: &Value) {
    if content.is_null() {
        return;
    }
    xml.extend(["<", name, ">"]);
    match content {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, field)| write_element(xml, key, field));
        }
        Value::Array(items) => {
            // Every list in these APIs is named for its items: `Tags` holds `Tag` elements.
            let singular = name.strip_suffix('s').unwrap_or(name);
            items
                .iter()
                .for_each(|item| write_element(xml, singular, item));
        }
        Value::String(text) => write_text(xml, text),
        scalar => xml.push_str(&scalar.to_string()),
    }
    xml.extend(["</", name, ">"]);
}

fn write_text(xml: &mut String, text: &str) {
    for character in text.chars() {
        match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            plain => xml.push(plain),
        }
    }
}

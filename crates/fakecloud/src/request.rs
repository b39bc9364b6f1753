//! An HTTP request, decoded as far as every service needs it.

use std::collections::HashMap;

use axum::RequestExt;
use axum::body::Bytes;
use axum::extract::{FromRequest, Path, Query};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};

use crate::failure::Failure;

pub(crate) struct Request {
    pub method: Method,
    /// Percent-decoded, without the leading slash.
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// What an AWS request was signed for. The signature itself is not checked.
pub(crate) struct SigningScope<'a> {
    pub access_key: &'a str,
    pub region: &'a str,
    pub service: &'a str,
}

impl Request {
    pub fn segments(&self) -> Vec<&str> {
        self.path.trim_end_matches('/').split('/').collect()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn bearer_token(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    /// A query parameter. Google's clients send unset ones as empty, so those count as absent.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>, Failure> {
        let parsed = self.parameter(name).map(str::parse).transpose();
        parsed.map_err(|_| Failure::Invalid("A numeric parameter is malformed"))
    }

    /// The body as form fields, which are spelt like a query.
    pub fn form(&self) -> HashMap<String, String> {
        let uri = Uri::try_from([b"/?", &self.body[..]].concat()).unwrap_or_default();
        Query::try_from_uri(&uri)
            .map(|Query(fields)| fields)
            .unwrap_or_default()
    }

    /// Reads `Credential=key/date/region/service/aws4_request`.
    pub fn signing_scope(&self) -> Option<SigningScope<'_>> {
        let (_, credential) = self.header("authorization")?.split_once("Credential=")?;
        let mut scope = credential.split('/');
        Some(SigningScope {
            access_key: scope.next()?,
            region: scope.nth(1)?,
            service: scope.next()?,
        })
    }
}

impl<S: Send + Sync> FromRequest<S> for Request {
    type Rejection = Response;

    async fn from_request(mut request: axum::extract::Request, _: &S) -> Result<Self, Response> {
        let (method, headers, path, Query(query)): (_, _, Option<Path<String>>, _) =
            request.extract_parts().await?;
        let body = request
            .extract::<Bytes, _>()
            .await
            .map_err(IntoResponse::into_response)?;
        Ok(Self {
            method,
            path: path.map(|path| path.0).unwrap_or_default(),
            query,
            headers,
            body,
        })
    }
}

//! Calls the Google APIs that are used without a client library.

use google_cloud_auth::credentials::CacheableResource;
use http::{HeaderValue, Method, header};
use reqwest::Request;
use serde_json::Value;

use super::Project;
use super::error::from_service;
use crate::failure::Failure;
use crate::json_request::{JsonClient, JsonResponse};

impl Project<'_> {
    /// One attempt at a call that needs `permission`.
    pub(super) async fn post(
        &self,
        permission: &str,
        url: &str,
        input: &Value,
    ) -> Result<Value, Failure> {
        let clients = self.clients().await?;
        let connect =
            async || JsonClient::new("Google", "the network and the custom endpoints", None);
        let client = clients.rest.get_or_try_init(connect).await?;
        let url = url
            .parse()
            .map_err(|_| Failure::Refused("a custom endpoint is not a URL; correct it".into()))?;
        let mut request = Request::new(Method::POST, url);
        let authorization = clients.credentials.headers(Default::default()).await;
        if let CacheableResource::New { data, .. } =
            authorization.map_err(|error| self.no_credentials(&error))?
        {
            *request.headers_mut() = data;
        }
        request.headers_mut().insert(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        );
        *request.body_mut() = Some(input.to_string().into());
        let JsonResponse { status, body } = client.send(permission, request).await?;
        if status == 200 {
            return Ok(body);
        }
        Err(from_service(
            permission,
            self.id,
            status,
            body.get("error").map(Value::to_string),
        ))
    }
}

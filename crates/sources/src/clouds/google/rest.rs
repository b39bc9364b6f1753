//! Calls the Google APIs that are used without a client library.

use std::time::Duration;

use google_cloud_auth::credentials::CacheableResource;
use http::{HeaderValue, Method, header};
use reqwest::{Request, Url};
use serde_json::Value;

use super::Project;
use super::error::from_service;
use crate::api_client::ApiClient;
use crate::failure::Failure;

/// Where a call goes, and what it needs.
pub(super) struct Route<'a> {
    pub permission: &'a str,
    /// The first label of the API's host name.
    pub service: &'a str,
    /// The custom endpoint, if one is set.
    pub origin: Option<&'a str>,
    pub path: &'a str,
    /// In place of the client's.
    pub timeout: Option<Duration>,
}

impl Project<'_> {
    /// Makes one attempt.
    pub(super) async fn post(&self, route: &Route<'_>, input: &Value) -> Result<Value, Failure> {
        let &Route {
            permission,
            service,
            origin,
            path,
            timeout,
        } = route;
        let clients = self.clients().await?;
        let connect =
            async || ApiClient::new("Google", "the network and the custom endpoints", None);
        let client = clients.rest.get_or_try_init(connect).await?;
        let universe = clients.credentials.universe_domain().await;
        let universe = universe.as_deref().unwrap_or("googleapis.com");
        let default_host = format!("{service}.{universe}");
        let default_origin = format!("https://{default_host}");
        let url: Url = format!("{}{path}", origin.unwrap_or(&default_origin))
            .parse()
            .map_err(|_| Failure::Refused("a custom endpoint is not a URL; correct it".into()))?;
        let is_shared = url
            .host_str()
            .is_some_and(|host| is_shared_endpoint(host, service, universe));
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
        if is_shared && let Ok(host) = HeaderValue::from_str(&default_host) {
            request.headers_mut().insert(header::HOST, host);
        }
        *request.timeout_mut() = timeout;
        *request.body_mut() = Some(input.to_string().into());
        let response = client.send(permission, request).await?;
        let (status, body) = (response.status, response.json(permission)?);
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

/// Whether `host` serves many APIs and routes by the `Host` header, as the endpoints of Private
/// Google Access and Private Service Connect do.
fn is_shared_endpoint(host: &str, service: &str, universe: &str) -> bool {
    let Some(prefix) = host.strip_suffix(&format!(".{universe}")) else {
        return false;
    };
    match prefix.split('.').collect::<Vec<_>>()[..] {
        [name, _region, "rep"] => name != service,
        [name] => name != service && !name.ends_with(&format!("-{service}")),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_private_endpoints_of_google_are_told_the_name_of_the_api() {
        for (host, is_shared) in [
            ("private.googleapis.com", true),
            ("logging-corp.p.googleapis.com", true),
            ("logging.googleapis.com", false),
            ("logging.europe-west1.rep.googleapis.com", false),
            ("europe-west1-logging.googleapis.com", false),
            ("proxy.example.com", false),
        ] {
            assert_eq!(
                is_shared_endpoint(host, "logging", "googleapis.com"),
                is_shared,
                "{host}"
            );
        }
    }
}

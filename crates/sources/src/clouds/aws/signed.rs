//! Signs requests to the AWS JSON APIs that are called without an SDK crate.

use std::time::SystemTime;

use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_types::service_config::ServiceConfigKey;
use reqwest::Request;
use serde_json::Value;

/// One operation of one service.
pub struct Operation {
    /// The service's name in a signature and in its host name.
    pub service: &'static str,
    pub content_type: &'static str,
    /// The value of `X-Amz-Target`.
    pub target: &'static str,
}

impl Operation {
    /// Builds a SigV4-signed request. `None` if the endpoint or the credentials are not valid in
    /// one.
    pub fn request(
        &self,
        endpoint: &str,
        region: &str,
        input: &Value,
        credentials: Credentials,
        now: SystemTime,
    ) -> Option<Request> {
        let headers = [
            ("content-type", self.content_type),
            ("x-amz-target", self.target),
        ];
        let identity = credentials.into();
        let body = input.to_string();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name(self.service)
            .time(now)
            .settings(SigningSettings::default());
        let content = SignableBody::Bytes(body.as_bytes());
        let signable = SignableRequest::new("POST", endpoint, headers.into_iter(), content).ok()?;
        let (signature, _) = sign(signable, &parameters.build().ok()?.into())
            .ok()?
            .into_parts();
        let mut request = http::Request::post(endpoint);
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let mut request = request.body(body).ok()?;
        signature.apply_to_request_http1x(&mut request);
        request.try_into().ok()
    }
}

/// The endpoint override from the environment or the profile: the service's own if set, else the
/// global one. `service_id` is spelled as in the SDKs, such as `DynamoDB`.
pub fn configured_endpoint(config: &SdkConfig, service_id: &str) -> Option<String> {
    let key = ServiceConfigKey::builder()
        .service_id(service_id)
        .env("AWS_ENDPOINT_URL")
        .profile("endpoint_url");
    let own = || config.service_config()?.load_config(key.build().ok()?);
    own().or_else(|| config.endpoint_url().map(str::to_owned))
}

/// The error code in an error response, without its namespace.
pub fn error_code(body: &Value) -> Option<&str> {
    body["__type"]
        .as_str()?
        .rsplit('#')
        .next()?
        .split(':')
        .next()
}

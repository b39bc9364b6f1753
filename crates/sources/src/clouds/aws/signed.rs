//! Signs requests to the AWS APIs that are called without an SDK crate.

use std::time::SystemTime;

use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, SignableBody, SignableRequest, SigningSettings, sign,
};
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
    pub fn call(&self, input: &Value) -> Call {
        Call {
            service: self.service,
            method: "POST",
            path: String::new(),
            headers: vec![
                ("content-type", self.content_type),
                ("x-amz-target", self.target),
            ],
            body: input.to_string(),
        }
    }
}

/// A request that has no endpoint or signature yet.
pub struct Call {
    /// The service's name in a signature and in its host name.
    pub service: &'static str,
    pub method: &'static str,
    /// With its query, already encoded.
    pub path: String,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: String,
}

impl Call {
    /// A call without a body.
    pub fn to(service: &'static str, method: &'static str, path: String) -> Self {
        Self {
            service,
            method,
            path,
            headers: Vec::new(),
            body: String::new(),
        }
    }

    /// A call in the Query protocol, which the oldest services speak.
    pub fn query<'a>(
        service: &'static str,
        parameters: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let body = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(parameters)
            .finish();
        Self {
            headers: vec![("content-type", "application/x-www-form-urlencoded")],
            body,
            ..Self::to(service, "POST", String::new())
        }
    }

    /// Builds a SigV4-signed request. `None` if the endpoint or the credentials are not valid in one.
    pub fn sign(
        &self,
        endpoint: &str,
        region: &str,
        credentials: Credentials,
        now: SystemTime,
    ) -> Option<Request> {
        let url = if self.path.is_empty() {
            endpoint.to_owned()
        } else {
            format!("{}{}", endpoint.trim_end_matches('/'), self.path)
        };
        let mut settings = SigningSettings::default();
        if self.service == "s3" {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        }
        let identity = credentials.into();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(region)
            .name(self.service)
            .time(now)
            .settings(settings);
        let content = SignableBody::Bytes(self.body.as_bytes());
        let signable =
            SignableRequest::new(self.method, &url, self.headers.iter().copied(), content).ok()?;
        let (signature, _) = sign(signable, &parameters.build().ok()?.into())
            .ok()?
            .into_parts();
        let mut request = http::Request::builder().method(self.method).uri(&url);
        for (name, value) in &self.headers {
            request = request.header(*name, *value);
        }
        let mut request = request.body(self.body.clone()).ok()?;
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

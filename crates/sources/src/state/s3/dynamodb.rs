//! The lock table. Its one `GetItem` is not worth another SDK crate.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::{Request, Url};
use serde_json::{Value, json};
use zonedrift_model::Lock;

use crate::state::web::Web;
use crate::state::{Result, error, lock_info};

const HEADERS: [(&str, &str); 2] = [
    ("content-type", "application/x-amz-json-1.0"),
    ("x-amz-target", "DynamoDB_20120810.GetItem"),
];

pub struct LockTable {
    pub web: Web,
    pub name: String,
    pub region: String,
    pub endpoint: Url,
}

impl LockTable {
    /// `id` is `BUCKET/KEY`.
    pub async fn lock(&self, id: &str, credentials: Credentials) -> Result<Option<Lock>> {
        let table = &self.name;
        let query =
            json!({"TableName": table, "Key": {"LockID": {"S": id}}, "ConsistentRead": true});
        let request = (self.signed(query.to_string(), credentials))
            .ok_or_else(|| error("cannot sign a request to DynamoDB; check the credentials"))?;
        let response = self.web.send(request).await?;
        let status = response.status();
        let answer = self.web.json::<Value>(response).await;
        if status.is_success() {
            let info =
                |item: &Value| lock_info(item["Info"]["S"].as_str().unwrap_or("").as_bytes());
            return Ok(answer?.get("Item").map(info));
        }
        let answer = answer.unwrap_or_default();
        Err(
            match answer["__type"]
                .as_str()
                .and_then(|name| name.rsplit('#').next())
            {
                Some("AccessDeniedException") => error(format!(
                    "access denied; grant dynamodb:GetItem on the table {table}"
                )),
                Some("ResourceNotFoundException") => error(format!(
                    "there is no lock table {table} in {}; check `dynamodb_table`",
                    self.region
                )),
                Some(
                    code @ ("UnrecognizedClientException"
                    | "InvalidSignatureException"
                    | "ExpiredTokenException"),
                ) => error(format!(
                    "AWS rejected the credentials ({code}); renew or correct them"
                )),
                Some("ProvisionedThroughputExceededException" | "ThrottlingException") => {
                    error("DynamoDB throttles reads of the lock table; raise its read capacity")
                }
                _ => self.web.refusal(status),
            },
        )
    }

    fn signed(&self, body: String, credentials: Credentials) -> Option<Request> {
        let (identity, url) = (credentials.into(), self.endpoint.as_str());
        let parameters = (SigningParams::builder().identity(&identity))
            .region(&self.region)
            .name("dynamodb")
            .time(SystemTime::now())
            .settings(SigningSettings::default());
        let content = SignableBody::Bytes(body.as_bytes());
        let signable = SignableRequest::new("POST", url, HEADERS.into_iter(), content).ok()?;
        let (signature, _) = sign(signable, &parameters.build().ok()?.into())
            .ok()?
            .into_parts();
        let request = (HEADERS.into_iter())
            .fold(http::Request::post(url), |request, (name, value)| {
                request.header(name, value)
            });
        let mut request = request.body(body).ok()?;
        signature.apply_to_request_http1x(&mut request);
        request.try_into().ok()
    }
}

//! Reads the DynamoDB lock table. One `GetItem` call does not justify another SDK crate.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use reqwest::Url;
use serde_json::{Value, json};
use zonedrift_model::Lock;

use crate::clouds::aws::signed::{Operation, error_code};
use crate::state::backend::lock_info;
use crate::state::error::{Result, error};
use crate::state::web::Web;

const GET_ITEM: Operation = Operation {
    service: "dynamodb",
    content_type: "application/x-amz-json-1.0",
    target: "DynamoDB_20120810.GetItem",
};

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
        let request = GET_ITEM
            .call(&query)
            .sign(
                self.endpoint.as_str(),
                &self.region,
                credentials,
                SystemTime::now(),
            )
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
        Err(match error_code(&answer) {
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
        })
    }
}

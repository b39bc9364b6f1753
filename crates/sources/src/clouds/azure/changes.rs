//! Writes record sets, each with a compare-and-swap on its ETag. The API has no batch.

use std::sync::Arc;

use async_trait::async_trait;
use reqwest::header::{HeaderName, HeaderValue, IF_MATCH, IF_NONE_MATCH};
use serde_json::{Value, json};
use zonedrift_model::Swap;
use zonedrift_model::providers::azure::AzureZoneId;

use super::Azure;
use super::api::{Call, Write, error_in, failure};
use super::records::{properties, record_data};
use super::zones::SET_IS_GONE;
use crate::api_client::text;
use crate::cloud::{WriteError, WriteErrorKind, ZoneWriter};
use crate::failure::Failure;

pub(super) struct ZoneEditor {
    pub azure: Arc<Azure>,
    pub zone: AzureZoneId,
}

/// A write that is ready to be sent.
struct Prepared<'z> {
    call: Call<'z>,
    body: Option<Value>,
    condition: (HeaderName, HeaderValue),
}

#[async_trait]
impl ZoneWriter for ZoneEditor {
    async fn swap(&self, swaps: &[Swap]) -> Result<(), WriteError> {
        // A set may be deleted to make room for a CNAME.
        let mut swaps = Vec::from_iter(swaps);
        swaps.sort_by_key(|swap| swap.after.is_some());
        let mut writes = Vec::new();
        for swap in &swaps {
            writes.push(self.prepare(swap).await?);
        }
        for (written, write) in writes.iter().enumerate() {
            if let Err(error) = self.write(write).await {
                if error.kind != WriteErrorKind::InDoubt && self.put_back(&swaps[..written]).await {
                    return Err(error);
                }
                let cause = format!(
                    "{}, after {written} of {} sets were written",
                    error.cause,
                    writes.len()
                );
                return Err(WriteError {
                    cause,
                    kind: WriteErrorKind::InDoubt,
                    ..error
                });
            }
        }
        Ok(())
    }
}

impl ZoneEditor {
    /// Undoes deletions, so that a failure does not leave the name without a record. Returns whether
    /// all is as it was.
    async fn put_back(&self, written: &[&Swap]) -> bool {
        if written.iter().any(|swap| swap.after.is_some()) {
            return false;
        }
        for &swap in written {
            let reverse = Swap {
                before: None,
                after: swap.before.clone(),
                ..swap.clone()
            };
            let Ok(write) = self.prepare(&reverse).await else {
                return false;
            };
            if self.write(&write).await.is_err() {
                return false;
            }
        }
        true
    }

    /// Reads the set again for its ETag, which stands for `swap.before` only if the values are still those.
    async fn prepare(
        &self,
        Swap {
            key, before, after, ..
        }: &Swap,
    ) -> Result<Prepared<'_>, WriteError> {
        let unwritable =
            || Failure::Refused("the change is not one to a record set of this Azure zone".into());
        let path = [
            key.record_type.as_str(),
            self.zone.relative_name(&key.name).ok_or_else(unwritable)?,
        ];
        let body = after
            .as_ref()
            .map(|after| properties(&self.zone, key, after).ok_or_else(unwritable))
            .transpose()?;
        let condition = match before {
            None => (IF_NONE_MATCH, HeaderValue::from_static("*")),
            Some(before) => match self
                .azure
                .get(&self.azure.call_in(&self.zone, &path, "read")?, SET_IS_GONE)
                .await
            {
                Ok(live) if record_data(&self.zone, key, &live["properties"]) == *before => {
                    let etag = live["etag"].as_str().and_then(|etag| etag.parse().ok());
                    (
                        IF_MATCH,
                        etag.ok_or_else(|| Failure::malformed("the record set has no ETag"))?,
                    )
                }
                Ok(_) | Err(Failure::NotFound) => return Err(WriteError::changed()),
                Err(failure) => return Err(WriteError::unsent(failure)),
            },
        };
        let verb = if body.is_some() { "write" } else { "delete" };
        Ok(Prepared {
            call: self.azure.call_in(&self.zone, &path, verb)?,
            body: body.map(|properties| json!({"properties": properties})),
            condition,
        })
    }

    async fn write(
        &self,
        Prepared {
            call,
            body,
            condition,
        }: &Prepared<'_>,
    ) -> Result<(), WriteError> {
        let write = Write {
            body: body.as_ref(),
            condition: condition.clone(),
        };
        let response = self
            .azure
            .pacer(call.subscription)
            .retry_if_throttled(&|| self.azure.send(call, Some(&write)))
            .await?;
        match failure(call, &response, &[]) {
            None => Ok(()),
            Some(_) if matches!(response.status, 400 | 404 | 409 | 412) => {
                Err(WriteError::rejected(text(&error_in(&response)["message"])))
            }
            Some(failure) => Err(failure.into()),
        }
    }
}

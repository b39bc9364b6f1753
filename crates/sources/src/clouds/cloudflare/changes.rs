//! Writes records in one batch. The API has no compare-and-swap, so each is read again just before,
//! and a change in between is overwritten.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use zonedrift_model::providers::cloudflare::Record;
use zonedrift_model::{RecordKey, Swap};

use super::Cloudflare;
use super::api::{Call, answer};
use super::config::Credentials;
use super::records::record;
use crate::api_client::{items, text};
use crate::cloud::{WriteError, ZoneWriter};
use crate::failure::Failure;

const DNS_WRITE: &str = "DNS Write";

pub(super) struct ZoneEditor {
    pub cloudflare: Arc<Cloudflare>,
    pub zone: String,
    /// In place of those that read.
    pub credentials: Option<Credentials>,
}

#[async_trait]
impl ZoneWriter for ZoneEditor {
    async fn swap(&self, swaps: &[Swap]) -> Result<(), WriteError> {
        let batch = batch(swaps).ok_or_else(|| {
            Failure::Refused("the change is not one to a Cloudflare record".into())
        })?;
        for swap in swaps {
            self.ensure_unchanged(swap).await?;
        }
        let path = ["zones", &self.zone, "dns_records", "batch"];
        let call = Call {
            body: Some(&batch),
            credentials: self.credentials.as_ref(),
            ..Call::new(DNS_WRITE, &path)
        };
        let response = self
            .cloudflare
            .pacer
            .retry_if_throttled(&|| self.cloudflare.send(call))
            .await?;
        match answer(call, &response) {
            Ok(_) => Ok(()),
            Err(Failure::NotFound | Failure::Refused(_))
                if matches!(response.status, 400 | 404 | 409) =>
            {
                let body = response.json(DNS_WRITE)?;
                let messages = items(&body["errors"])
                    .iter()
                    .map(|error| text(&error["message"]));
                Err(WriteError::rejected(Vec::from_iter(messages).join("; ")))
            }
            Err(failure) => Err(failure.into()),
        }
    }
}

impl ZoneEditor {
    async fn ensure_unchanged(&self, swap: &Swap) -> Result<(), WriteError> {
        let Some((before, id)) = swap.before.as_ref().zip(swap.key.set_identifier.as_deref())
        else {
            return Ok(());
        };
        let path = ["zones", &self.zone, "dns_records", id];
        let call = Call {
            credentials: self.credentials.as_ref(),
            ..Call::new(DNS_WRITE, &path)
        };
        match self
            .cloudflare
            .get(call)
            .await
            .and_then(|answer| record(&answer["result"]))
        {
            Ok(live) if (&live.key, &live.data) == (&swap.key, before) => Ok(()),
            Ok(_) | Err(Failure::NotFound) => Err(WriteError::changed()),
            Err(failure) => Err(WriteError::unsent(failure)),
        }
    }
}

/// A record is patched and never replaced, since its state would lose it with its id.
fn batch(swaps: &[Swap]) -> Option<Value> {
    let (mut deletes, mut patches, mut posts) = (Vec::new(), Vec::new(), Vec::new());
    for Swap {
        key, before, after, ..
    } in swaps
    {
        let id = json!(key.set_identifier.as_ref()?);
        match (before, after) {
            (_, None) => deletes.push(json!({"id": id})),
            (Some(before), Some(after)) => {
                let mut patch = changes(key, Record::of(before)?, Record::of(after)?);
                patch.insert("id".into(), id);
                patches.push(patch);
            }
            (None, Some(after)) => {
                let after = Record::of(after)?;
                let mut post = changes(key, &Record::default(), after);
                post.extend([
                    ("name".into(), json!(key.name)),
                    ("type".into(), json!(key.record_type)),
                ]);
                post.extend(
                    (key.is("MX") || key.is("URI"))
                        .then(|| ("priority".into(), json!(after.priority))),
                );
                posts.push(post);
            }
        }
    }
    Some(json!({"deletes": deletes, "patches": patches, "posts": posts}))
}

/// Only what differs is sent, since a plan may lack a feature such as tags.
fn changes(key: &RecordKey, before: &Record, after: &Record) -> Map<String, Value> {
    let old = before.written_attributes(key, Some(after));
    let mut new = after.written_attributes(key, Some(before));
    new.retain(|name, value| old.get(name) != Some(value) && !(name == "ttl" && after.proxied));
    if let Some(Value::Object(settings)) = new.get_mut("settings") {
        settings.retain(|name, value| old.get("settings").is_none_or(|old| old[name] != *value));
    }
    new
}

//! A dead man's switch: the daemon cannot report its own death, so it pings an external service
//! while it works.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use secrecy::SecretString;
use tracing::warn;

use crate::endpoint::{Endpoint, send_request};

const MAX_INTERVAL: Duration = Duration::from_secs(30);

/// Sends a GET request to the heartbeat URL, at a limited rate.
pub struct Heartbeat {
    endpoint: Endpoint,
    min_interval: Duration,
    last: Mutex<Option<Instant>>,
}

impl Heartbeat {
    pub fn new(url: SecretString, interval: Duration) -> anyhow::Result<Self> {
        let endpoint = Endpoint::new(url, HeaderMap::new())?;
        Ok(Self {
            endpoint,
            min_interval: interval.min(MAX_INTERVAL),
            last: Mutex::default(),
        })
    }

    /// Sends a ping in the background, unless one was sent recently.
    pub fn beat(&self) {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_some_and(|last| last.elapsed() < self.min_interval) {
            return;
        }
        *last = Some(Instant::now());
        let request = self.endpoint.get();
        tokio::spawn(async move {
            // A ping has no body that could be invalid.
            let is_message_invalid = false;
            let response = send_request(request).await;
            if let Err(error) =
                response.and_then(|response| response.into_result(is_message_invalid))
            {
                warn!(%error, "cannot send the heartbeat");
            }
        });
    }
}

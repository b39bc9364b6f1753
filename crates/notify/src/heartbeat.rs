//! Nothing inside the daemon can report its death, so another service is told that it lives.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use secrecy::SecretString;
use tracing::warn;

use crate::endpoint::{Endpoint, ask};

const LONGEST_GAP: Duration = Duration::from_secs(30);

pub struct Heartbeat {
    endpoint: Endpoint,
    gap: Duration,
    last: Mutex<Option<Instant>>,
}

impl Heartbeat {
    pub fn new(url: SecretString, interval: Duration) -> anyhow::Result<Self> {
        let endpoint = Endpoint::new(url, HeaderMap::new())?;
        Ok(Self {
            endpoint,
            gap: interval.min(LONGEST_GAP),
            last: Mutex::default(),
        })
    }

    /// Returns at once, and does nothing if the last beat was recent.
    pub fn beat(&self) {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.is_some_and(|last| last.elapsed() < self.gap) {
            return;
        }
        *last = Some(Instant::now());
        let request = self.endpoint.get();
        tokio::spawn(async move {
            if let Err(error) = ask(request).await.and_then(|answer| answer.judge(false)) {
                warn!(%error, "cannot send the heartbeat");
            }
        });
    }
}

//! Slows down and logs clients that offer a wrong token.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use tracing::warn;

/// Each consecutive wrong token adds this much delay, so that a single typo is barely slowed.
const DELAY_STEP: Duration = Duration::from_millis(100);
const MAX_DELAY: Duration = Duration::from_secs(1);
const RESET_AFTER: Duration = Duration::from_secs(60);

/// The number of consecutive wrong tokens, and the time of the last. The count is global, since all
/// clients behind an ingress share one address.
#[derive(Default)]
pub struct WrongTokens(Mutex<Option<(u32, Instant)>>);

impl WrongTokens {
    fn increment(&self) -> u32 {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let before = latest.filter(|(_, at)| at.elapsed() < RESET_AFTER);
        let count = before.map_or(1, |(count, _)| count.saturating_add(1));
        *latest = Some((count, Instant::now()));
        count
    }
}

/// Delays the response to a wrong token. Valid tokens are never delayed, so guessing cannot lock
/// anyone out.
pub async fn slow_down(
    State(wrong_tokens): State<Arc<WrongTokens>>,
    request: Request,
    next: Next,
) -> Response {
    let offers_token =
        request.headers().contains_key(header::AUTHORIZATION) || request.uri().path() == "/sign-in";
    let peer = request
        .extensions()
        .get::<ConnectInfo<SocketAddr>>()
        .map(|peer| peer.ip().to_string());
    let response = next.run(request).await;
    if offers_token && response.status() == StatusCode::UNAUTHORIZED {
        let in_a_row = wrong_tokens.increment();
        // Log only at powers of two, so that a flood cannot fill the log.
        if in_a_row.is_power_of_two() {
            warn!(peer, in_a_row, "a wrong API token was offered");
        }
        tokio::time::sleep(DELAY_STEP.saturating_mul(in_a_row).min(MAX_DELAY)).await;
    }
    response
}

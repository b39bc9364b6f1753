//! Slows down and logs clients that offer a wrong token.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use tracing::warn;

/// Each wrong token in a row adds this to the wait, so that one typing error costs next to nothing.
const DELAY_STEP: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(1);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(60);

/// How many there have been in a row, and when the last one came. They are not counted by client,
/// since behind an ingress all have one address.
#[derive(Default)]
pub struct WrongTokens(Mutex<Option<(u32, Instant)>>);

impl WrongTokens {
    fn count_one(&self) -> u32 {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let before = latest.filter(|(_, at)| at.elapsed() < FORGOTTEN_AFTER);
        let count = before.map_or(1, |(count, _)| count.saturating_add(1));
        *latest = Some((count, Instant::now()));
        count
    }
}

/// A right token is never slowed, so guessing cannot lock anybody out.
pub async fn slow_down(
    State(wrong_tokens): State<Arc<WrongTokens>>,
    request: Request,
    next: Next,
) -> Response {
    let offers_one =
        request.headers().contains_key(header::AUTHORIZATION) || request.uri().path() == "/sign-in";
    let peer = request
        .extensions()
        .get::<ConnectInfo<SocketAddr>>()
        .map(|peer| peer.ip().to_string());
    let response = next.run(request).await;
    if offers_one && response.status() == StatusCode::UNAUTHORIZED {
        let in_a_row = wrong_tokens.count_one();
        // The first, the second, the fourth and so on, so that a flood cannot fill the log.
        if in_a_row.is_power_of_two() {
            warn!(peer, in_a_row, "a wrong API token was offered");
        }
        tokio::time::sleep(DELAY_STEP.saturating_mul(in_a_row).min(LONGEST_DELAY)).await;
    }
    response
}

//! Accepts connections, with limits so that clients cannot exhaust the daemon's memory or file
//! descriptors.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::sys::resource::{Resource, getrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::warn;

const MAX_CONNECTIONS: u64 = 512;
/// How long a new connection may take to send its first request's headers.
const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// The same for later requests. Load balancers expect an idle connection to stay open for a minute.
const KEEP_ALIVE_TIMEOUT: Duration = Duration::from_secs(75);
/// A connection younger than this is not penalized for having sent no request yet.
const FIRST_REQUEST_GRACE: Duration = Duration::from_millis(500);
const MAX_HEADER_BYTES: usize = 64 << 10;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(200);
const WARN_EVERY: Duration = Duration::from_secs(60);

struct Connection {
    /// When it was accepted, or its latest request arrived.
    last_active: watch::Sender<Instant>,
    has_sent_request: AtomicBool,
    closed: CancellationToken,
}

impl Connection {
    /// The connection with the lowest key is evicted first: those that have sent no request within
    /// the grace period, then the longest idle.
    fn eviction_key(&self) -> (bool, Instant) {
        let last_active = *self.last_active.borrow();
        (
            self.has_sent_request.load(Relaxed) || last_active.elapsed() < FIRST_REQUEST_GRACE,
            last_active,
        )
    }
}

/// Returns after `stop`, once the requests under way are answered.
pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    // Build the routes once. Otherwise axum rebuilds them on each use.
    let router: Router = router.with_state(());
    let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(u64::MAX, |(soft, _)| soft);
    let limit = MAX_CONNECTIONS.min(descriptors / 4) as usize;
    let mut open: Vec<Arc<Connection>> = Vec::new();
    let tasks = TaskTracker::new();
    let mut warned: Option<Instant> = None;
    let mut warn_rate_limited = |problem: &str| {
        if warned.is_none_or(|at| at.elapsed() >= WARN_EVERY) {
            warn!(limit, "{problem}");
            warned = Some(Instant::now());
        }
    };
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                warn_rate_limited(&format!("cannot accept an HTTP connection: {error}"));
                sleep(ACCEPT_RETRY_DELAY).await;
                continue;
            }
        };
        open.retain(|each| !each.closed.is_cancelled());
        // Evict an idle connection. Refusing the new one would let idle clients lock out the health
        // probes.
        if open.len() >= limit
            && let Some(idlest) = open.iter().min_by_key(|each| each.eviction_key())
        {
            warn_rate_limited("too many HTTP connections, so the longest idle ones are closed");
            idlest.closed.cancel();
            tokio::task::yield_now().await;
        }
        let connection = Arc::new(Connection {
            last_active: watch::Sender::new(Instant::now()),
            has_sent_request: AtomicBool::new(false),
            closed: CancellationToken::new(),
        });
        open.push(connection.clone());
        tasks.spawn(handle_connection(
            stream,
            peer,
            connection,
            router.clone(),
            stop.clone(),
        ));
    }
    drop(listener);
    tasks.close();
    tasks.wait().await;
}

async fn handle_connection(
    stream: TcpStream,
    peer: SocketAddr,
    connection: Arc<Connection>,
    router: Router,
    stop: CancellationToken,
) {
    let _closed = connection.closed.drop_guard_ref();
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: hyper::Request<_>| {
        connection.last_active.send_replace(Instant::now());
        connection.has_sent_request.store(true, Relaxed);
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(KEEP_ALIVE_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES);
    let mut exchange = pin!(http.serve_connection(TokioIo::new(stream), service));
    let sent_no_request = async {
        sleep(FIRST_REQUEST_TIMEOUT).await;
        !connection.has_sent_request.load(Relaxed)
    };
    tokio::select! {
        _ = &mut exchange => {}
        true = sent_no_request => {}
        () = connection.closed.cancelled() => {}
        () = stop.cancelled() => if connection.has_sent_request.load(Relaxed) {
            exchange.as_mut().graceful_shutdown();
            let _ = exchange.await;
        }
    }
}

//! Accepts connections, so that no client can use up the memory or the file descriptors that the
//! rest of the daemon needs.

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

const MOST_CONNECTIONS: u64 = 512;
/// For the head of a connection's first request.
const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// For each later one. Load balancers expect an idle connection to stay open for a minute.
const KEEP_ALIVE_TIMEOUT: Duration = Duration::from_secs(75);
const TIME_TO_ASK: Duration = Duration::from_millis(500);
const LONGEST_HEAD: usize = 64 << 10;
const AFTER_AN_ERROR: Duration = Duration::from_millis(200);
const WARN_EVERY: Duration = Duration::from_secs(60);

struct Connection {
    /// When it was accepted, or its latest request arrived.
    last_active: watch::Sender<Instant>,
    has_asked: AtomicBool,
    closed: CancellationToken,
}

impl Connection {
    /// The least is closed first: one that has had time to ask and has not, and then the oldest.
    fn worth(&self) -> (bool, Instant) {
        let last_active = *self.last_active.borrow();
        (
            self.has_asked.load(Relaxed) || last_active.elapsed() < TIME_TO_ASK,
            last_active,
        )
    }
}

/// Returns after `stop`, once the requests under way are answered.
pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    // Otherwise the routes are built anew for each use.
    let router: Router = router.with_state(());
    let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(u64::MAX, |(soft, _)| soft);
    let limit = MOST_CONNECTIONS.min(descriptors / 4) as usize;
    let (mut open, tasks) = (Vec::<Arc<Connection>>::new(), TaskTracker::new());
    let mut warned: Option<Instant> = None;
    let mut warn_seldom = |problem: &str| {
        if warned.is_none_or(|at| at.elapsed() >= WARN_EVERY) {
            warn!(limit, "{problem}");
            warned = Some(Instant::now());
        }
    };
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                warn_seldom(&format!("cannot accept an HTTP connection: {error}"));
                sleep(AFTER_AN_ERROR).await;
                continue;
            }
        };
        open.retain(|each| !each.closed.is_cancelled());
        // Refusing the newcomer instead would let idle clients shut out the probes.
        if open.len() >= limit
            && let Some(idlest) = open.iter().min_by_key(|each| each.worth())
        {
            warn_seldom("too many HTTP connections, so the longest idle ones are closed");
            idlest.closed.cancel();
            tokio::task::yield_now().await;
        }
        let connection = Arc::new(Connection {
            last_active: watch::Sender::new(Instant::now()),
            has_asked: AtomicBool::new(false),
            closed: CancellationToken::new(),
        });
        open.push(connection.clone());
        tasks.spawn(answer(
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

async fn answer(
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
        connection.has_asked.store(true, Relaxed);
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(KEEP_ALIVE_TIMEOUT)
        .max_buf_size(LONGEST_HEAD);
    let mut exchange = pin!(http.serve_connection(TokioIo::new(stream), service));
    let silent = async {
        sleep(FIRST_REQUEST_TIMEOUT).await;
        !connection.has_asked.load(Relaxed)
    };
    tokio::select! {
        _ = &mut exchange => {}
        true = silent => {}
        () = connection.closed.cancelled() => {}
        () = stop.cancelled() => if connection.has_asked.load(Relaxed) {
            exchange.as_mut().graceful_shutdown();
            let _ = exchange.await;
        }
    }
}

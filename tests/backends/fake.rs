//! A loopback server of states, to which each backend adds its protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::write::GzEncoder;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use url::form_urlencoded;

use super::contract::Backend;
use crate::support::block_on;

pub const LOCK_INFO: &str = r#"{"ID": "5f1c", "Operation": "OperationTypeApply", "Who": "ana@ci"}"#;
pub const MODIFIED: &str = "Tue, 01 Dec 2026 10:00:00 GMT";

pub trait Protocol: 'static {
    const DENIED: &str;
    const ABSENT: &str;

    fn config(address: SocketAddr) -> String;
    fn name(address: SocketAddr, workspace: &str) -> String;
    fn answer(store: &mut Store, request: &Request) -> Response;
}

#[derive(Default)]
pub struct Store {
    /// By workspace.
    pub states: BTreeMap<String, State>,
    pub locked: BTreeSet<String>,
    pub denied: bool,
    /// So many requests are answered 429 first.
    pub throttled: usize,
    /// So many downloads lack a piece first, as in the middle of a write.
    pub torn: usize,
    pub downloads: usize,
    pub requests: Vec<Request>,
}

#[derive(Clone, Default)]
pub struct State {
    pub content: String,
    pub version: usize,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    /// Decoded.
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub struct Fake<P> {
    pub address: SocketAddr,
    store: Arc<Mutex<Store>>,
    server: JoinHandle<()>,
    protocol: PhantomData<P>,
}

impl<P: Protocol> Fake<P> {
    /// With one state, in the default workspace.
    pub fn holding(state: &str) -> Self {
        let fake = Self::start();
        fake.put("default", state);
        fake
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().expect("a fake that has not panicked")
    }

    /// The values that requests had for a header.
    pub fn seen(&self, header: &str) -> BTreeSet<String> {
        self.store()
            .requests
            .iter()
            .map(|request| request.header(header).to_owned())
            .collect()
    }
}

impl<P: Protocol> Backend for Fake<P> {
    const DENIED: &str = P::DENIED;
    const ABSENT: &str = P::ABSENT;

    fn start() -> Self {
        let store = Arc::new(Mutex::new(Store::default()));
        let shared = store.clone();
        let router = Router::new().fallback(async move |method, uri: Uri, headers, body| {
            let request = Request::new(method, &uri, headers, body);
            let mut store = shared.lock().expect("a fake that has not panicked");
            store.requests.push(request.clone());
            if store.throttled > 0 {
                store.throttled -= 1;
                return (
                    StatusCode::TOO_MANY_REQUESTS,
                    [("x-ratelimit-reset", "0.05")],
                )
                    .into_response();
            }
            P::answer(&mut store, &request)
        });
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
            let address = listener.local_addr().expect("an address");
            let server =
                tokio::spawn(async { axum::serve(listener, router).await.expect("a server") });
            Self {
                address,
                store,
                server,
                protocol: PhantomData,
            }
        })
    }

    fn config(&self) -> String {
        P::config(self.address)
    }

    fn name(&self, workspace: &str) -> String {
        P::name(self.address, workspace)
    }

    fn put(&self, workspace: &str, content: &str) {
        let mut store = self.store();
        let state = store.states.entry(workspace.into()).or_default();
        *state = State {
            content: content.into(),
            version: state.version + 1,
        };
    }

    fn lock(&mut self, workspace: &str) {
        self.store().locked.insert(workspace.into());
    }

    fn unlock(&mut self, workspace: &str) {
        self.store().locked.remove(workspace);
    }

    fn deny(&self) {
        self.store().denied = true;
    }

    fn downloads(&self) -> usize {
        self.store().downloads
    }

    fn writes(&self) -> Vec<String> {
        let reads = |request: &&Request| {
            matches!(request.method, Method::GET | Method::HEAD)
                || request.header("x-amz-target") == "DynamoDB_20120810.GetItem"
        };
        let line = |request: &Request| format!("{} {}", request.method, request.path);
        self.store()
            .requests
            .iter()
            .filter(|request| !reads(request))
            .map(line)
            .collect()
    }
}

impl<P> Drop for Fake<P> {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Request {
    fn new(method: Method, uri: &Uri, headers: HeaderMap, body: Bytes) -> Self {
        let path = percent_encoding::percent_decode_str(uri.path())
            .decode_utf8_lossy()
            .into();
        let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        Self {
            method,
            path,
            query: query.into_owned().collect(),
            headers,
            body,
        }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    /// As careless servers put it into their errors, secrets and all.
    pub fn quoted(&self) -> String {
        format!("{:?} {:?}", self.query, self.headers)
    }

    /// One item to a page, so that every listing is paged; and the cursor of the next.
    pub fn page<T>(&self, cursor: &str, mut all: Vec<T>) -> (Vec<T>, Option<usize>) {
        let number = self.parameter(cursor).parse().unwrap_or(1);
        let next = (number < all.len()).then_some(number + 1);
        (all.drain(..).skip(number - 1).take(1).collect(), next)
    }
}

impl Store {
    /// The state that `key_of` puts at `key`.
    pub fn find(&self, key: &str, key_of: impl Fn(&str) -> String) -> Option<State> {
        self.states
            .iter()
            .find(|(name, _)| key_of(name) == key)
            .map(|(_, state)| state.clone())
    }

    pub fn is_lock(&self, key: &str, key_of: impl Fn(&str) -> String) -> bool {
        self.locked.iter().any(|name| key_of(name) == key)
    }

    /// With an ETag, and nothing if the client has that one.
    pub fn send(&mut self, state: State, request: &Request) -> Response {
        let tag = format!("\"{}\"", state.version);
        if request.header("if-none-match") == tag {
            return StatusCode::NOT_MODIFIED.into_response();
        }
        self.downloads += 1;
        (
            [("etag", &*tag), ("last-modified", MODIFIED)],
            state.content,
        )
            .into_response()
    }
}

/// The keys that an object store lists for a request's `prefix` and `delimiter`.
pub fn listed(request: &Request, keys: impl Iterator<Item = String>) -> Vec<String> {
    let is_listed = |key: &String| {
        key.strip_prefix(request.parameter("prefix"))
            .is_some_and(|rest| request.parameter("delimiter").is_empty() || !rest.contains('/'))
    };
    keys.filter(is_listed).collect()
}

pub fn xml_error(status: StatusCode, code: &str, request: &Request) -> Response {
    let body = format!(
        "<Error><Code>{code}</Code><Message>{}</Message></Error>",
        request.quoted()
    );
    (status, [("x-ms-error-code", code)], body).into_response()
}

/// Gzipped, and cut into about `count` pieces.
pub fn gzipped_pieces(content: &str, count: usize) -> Vec<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content.as_bytes()).expect("memory");
    let whole = encoder.finish().expect("memory");
    whole
        .chunks(whole.len().div_ceil(count))
        .map(<[u8]>::to_vec)
        .collect()
}

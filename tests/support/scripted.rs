//! A server that gives every request the same answer, for what the fake clouds never say.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use super::block_on;

pub struct Scripted {
    pub url: String,
    requests: Arc<Mutex<Vec<(HeaderMap, String)>>>,
    server: JoinHandle<()>,
}

impl Scripted {
    pub fn answering(status: u16, body: impl ToString) -> Self {
        Self::with_headers(status, HeaderMap::new(), body)
    }

    pub fn with_headers(status: u16, answer_headers: HeaderMap, body: impl ToString) -> Self {
        let (status, body) = (
            StatusCode::from_u16(status).expect("a status"),
            body.to_string(),
        );
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let router = Router::new().fallback(async move |headers: HeaderMap, sent: Bytes| {
            log.lock()
                .expect("a lock")
                .push((headers, String::from_utf8_lossy(&sent).into_owned()));
            (status, answer_headers, body)
        });
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
            let url = format!("http://{}", listener.local_addr().expect("an address"));
            let serve = async { axum::serve(listener, router).await.expect("a server") };
            Self {
                url,
                requests,
                server: tokio::spawn(serve),
            }
        })
    }

    pub fn last_body(&self) -> String {
        let requests = self.requests.lock().expect("a lock");
        requests.last().expect("a request").1.clone()
    }

    /// The header's value in the latest request.
    pub fn last_header(&self, name: &str) -> Option<String> {
        let requests = self.requests.lock().expect("a lock");
        Some(
            requests
                .last()
                .expect("a request")
                .0
                .get(name)?
                .to_str()
                .ok()?
                .to_owned(),
        )
    }
}

impl Drop for Scripted {
    fn drop(&mut self) {
        self.server.abort();
    }
}

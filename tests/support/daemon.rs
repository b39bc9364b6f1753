//! A running `serve` or `demo`, seen through its API and its log.

use std::io::Write;
use std::net::TcpStream;
use std::sync::LazyLock;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use super::program::Process;
use super::{DEADLINE, Output, block_on, eventually, headings, items};

/// Dropping it stops it. If the test is failing, its log is printed.
pub struct Daemon<'w> {
    process: Process<'w>,
    url: String,
    token: Option<String>,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Response {
    pub fn to(request: RequestBuilder) -> Self {
        block_on(async {
            let response = request.send().await.expect("an answer from the daemon");
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Self {
                status,
                headers,
                body: response.text().await.expect("a body"),
            }
        })
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }
}

impl<'w> Daemon<'w> {
    #[track_caller]
    pub(super) fn attach(process: Process<'w>, token: Option<String>) -> Self {
        let port = eventually("the daemon to say where it listens", || {
            assert_eq!(process.exit_status(), None, "the daemon has exited");
            announced_port(&(process.stdout() + &process.stderr())).ok_or("no address".into())
        });
        Self {
            process,
            url: format!("http://127.0.0.1:{port}"),
            token,
        }
    }

    pub fn stdout(&self) -> String {
        self.process.stdout()
    }

    /// A sample, named with its labels and without `zonedrift_`.
    #[track_caller]
    pub fn metric(&self, sample: &str) -> f64 {
        let (metrics, name) = (self.get("/metrics").body, format!("zonedrift_{sample} "));
        metrics
            .lines()
            .find_map(|line| line.strip_prefix(&name)?.parse().ok())
            .expect(&name)
    }

    pub fn send(&self, signal: Signal) {
        self.process.signal(signal);
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }

    #[allow(dead_code, reason = "the benchmark uses it")]
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Sends the signal, and waits for the end.
    #[track_caller]
    pub fn signal(self, signal: Signal) -> Output {
        self.process.signal(signal);
        self.process.wait()
    }

    /// Ends it with SIGTERM, which must give exit status 0.
    #[track_caller]
    pub fn stop(self) -> Output {
        self.signal(Signal::SIGTERM).exits(0)
    }

    /// Connections on which a request has begun, and will never end.
    pub fn half_sent_requests(&self, count: usize) -> Vec<TcpStream> {
        let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).expect("a limit");
        setrlimit(Resource::RLIMIT_NOFILE, most.min(10_000), most)
            .expect("a lower limit than the hard one");
        let open = |_| {
            let mut stream =
                TcpStream::connect(self.url.trim_start_matches("http://")).expect("a connection");
            stream
                .write_all(b"GET /healthz HTTP/1.1\r\nHost: loc")
                .expect("an open connection");
            stream
        };
        (0..count).map(open).collect()
    }

    pub fn log(&self) -> String {
        self.process.stderr()
    }

    pub fn request(&self, method: Method, path: &str, token: Option<&str>) -> Response {
        Response::to(
            token
                .into_iter()
                .fold(self.prepare(method, path), RequestBuilder::bearer_auth),
        )
    }

    /// A request with no token, to be added to and given to [`Response::to`].
    pub fn prepare(&self, method: Method, path: &str) -> RequestBuilder {
        static CLIENT: LazyLock<Client> = LazyLock::new(|| {
            // A later daemon may be given the same port, so no connection is kept.
            let builder = Client::builder().no_proxy().pool_max_idle_per_host(0);
            builder.timeout(DEADLINE).build().expect("an HTTP client")
        });
        CLIENT.request(method, format!("{}{path}", self.url))
    }

    /// With the token that the daemon was started with.
    pub fn get(&self, path: &str) -> Response {
        self.request(Method::GET, path, self.token.as_deref())
    }

    /// The answer of a route under `/api/v1/`, once it gives one.
    #[track_caller]
    pub fn api(&self, route: &str) -> Value {
        self.wait_for("an answer", route, |_| true)
    }

    /// Returns the first answer of a route under `/api/v1/` that satisfies `condition`.
    #[track_caller]
    pub fn wait_for(&self, what: &str, route: &str, condition: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("{what} from {route}"), || {
            let response = self.get(&format!("/api/v1/{route}"));
            let answer = (response.status == 200).then(|| response.json());
            answer.filter(&condition).ok_or(response.body)
        })
    }

    /// Waits until the findings of a status are exactly these [`headings`], and returns the page.
    #[track_caller]
    pub fn wait_for_findings(&self, status: &str, wanted: &[&str]) -> Value {
        let route = format!("findings?status={status}");
        self.wait_for(&format!("{wanted:?}"), &route, |page| {
            headings(&page["items"]) == wanted
        })
    }

    /// Waits until every source has been read and judged, and returns the page of all findings.
    #[track_caller]
    pub fn wait_until_complete(&self) -> Value {
        self.wait_for("a complete view", "findings", |page| {
            page["complete"] == true
        })
    }

    #[track_caller]
    pub fn wait_for_status(&self, path: &str, status: u16) {
        eventually(&format!("{status} from {path}"), || {
            let response = self.get(path);
            (response.status == status)
                .then_some(())
                .ok_or(response.body)
        });
    }

    #[track_caller]
    pub fn wait_for_log(&self, wanted: &str) {
        eventually(&format!("{wanted:?} in the log"), || {
            self.process
                .stderr()
                .contains(wanted)
                .then_some(())
                .ok_or("no such line".into())
        });
    }

    /// Waits until reads of every healthy source that began after this call have been judged.
    ///
    /// That takes three rounds: the first read may already be under way, and the evaluation that
    /// ends the second round may have begun before its reads ended.
    #[track_caller]
    pub fn wait_for_polls(&self) {
        let mut before = self.api("sources");
        for _ in 0..3 {
            before = self.wait_for("another poll", "sources", |now| {
                let was_read = |source: &Value| {
                    let same = |old: &Value| {
                        ["id", "last_success"]
                            .iter()
                            .all(|member| old[member] == source[member])
                    };
                    source["healthy"] == false || !items(&before["items"]).iter().any(same)
                };
                now["as_of"] != before["as_of"] && items(&now["items"]).iter().all(was_read)
            });
        }
    }
}

/// `serve` logs its address, and `demo` prints commands to try.
fn announced_port(output: &str) -> Option<u16> {
    let line = output
        .lines()
        .find(|line| line.contains("listening") || line.contains("curl"))?;
    // Its last line may be half written.
    let (_, rest) = line
        .split_once("127.0.0.1:")
        .filter(|_| output.ends_with('\n'))?;
    rest.split(|character: char| !character.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

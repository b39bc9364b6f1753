//! Asks a daemon for the impact of plans.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};
use serde_json::Value;
use url::Url;
use zonedrift_config::variable;
use zonedrift_engine::impact::{Impact, ImpactRequest};
use zonedrift_model::printable;

const TOKEN: &str = "ZONEDRIFT_API_TOKEN";
/// Longer than the daemon's own limit, so that its explanation arrives.
const TIMEOUT: Duration = Duration::from_secs(45);

pub async fn ask(server: &Url, request: &ImpactRequest) -> anyhow::Result<Impact> {
    // The rest of the URL could hold a password.
    let origin = server.origin().ascii_serialization();
    post(server, request)
        .await
        .with_context(|| format!("the daemon at {origin}"))
}

async fn post(server: &Url, request: &ImpactRequest) -> anyhow::Result<Impact> {
    let body = serde_json::to_vec(request)?;
    let limit = ImpactRequest::MAX_MIB;
    ensure!(
        body.len() <= limit << 20,
        "it takes at most {limit} MiB of records; pass fewer plans at once, or use --from"
    );
    let mut url = server.clone();
    let base = server
        .path()
        .trim_end_matches('/')
        .trim_end_matches("/api/v1");
    url.set_path(&format!("{base}/api/v1/impact"));
    let client = Client::builder()
        .timeout(TIMEOUT)
        .redirect(Policy::none())
        .user_agent(concat!("zonedrift/", env!("CARGO_PKG_VERSION")))
        .build()
        .context("cannot set up HTTPS; install the system's CA certificates")?;
    let mut post = client
        .post(url)
        .header(CONTENT_TYPE, "application/json")
        .body(body);
    if let Some(token) = variable(TOKEN) {
        post = post.bearer_auth(token.trim());
    }
    let unreachable = "cannot be reached; check --server and the network";
    let response = post
        .send()
        .await
        .map_err(reqwest::Error::without_url)
        .context(unreachable)?;
    let status = response.status();
    let answer = response
        .bytes()
        .await
        .map_err(reqwest::Error::without_url)
        .context(unreachable)?;
    if status == StatusCode::OK {
        return serde_json::from_slice(&answer).ok().context("its answer is not an impact that this version knows; check --server, or upgrade zonedrift here");
    }
    let problem: Value = serde_json::from_slice(&answer).unwrap_or_default();
    match (status, problem["detail"].as_str()) {
        (StatusCode::UNAUTHORIZED, _) if variable(TOKEN).is_some() => {
            bail!("it does not accept the token in {TOKEN}; correct it")
        }
        (StatusCode::UNAUTHORIZED, _) => {
            bail!("it needs a valid token; set {TOKEN} to one that may read")
        }
        (StatusCode::NOT_FOUND, _) => {
            bail!("it has no route for plans; check --server, or upgrade the daemon")
        }
        (StatusCode::BAD_REQUEST, Some(detail)) => bail!(
            "{}; upgrade the daemon if it is older than this program",
            printable(detail)
        ),
        (_, Some(detail)) => bail!("{}", printable(detail)),
        (_, None) => bail!("it answered {status}; check --server, and any proxy in between"),
    }
}

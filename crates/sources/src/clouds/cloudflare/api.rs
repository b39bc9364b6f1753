//! Requests to Cloudflare's API, its errors and its pages.

use std::collections::HashSet;

use reqwest::Method;
use reqwest::header::HeaderName;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::Cloudflare;
use super::config::Credentials;
use crate::api_client::{
    ApiClient, ApiResponse, endpoint, items, json_request, set_bearer, set_secret_header,
};
use crate::failure::Failure;

const BASE_URL: &str = "https://api.cloudflare.com/client/v4";
const SIGN_IN: &str = "set CLOUDFLARE_API_TOKEN";
const MAX_LISTING_ATTEMPTS: usize = 3;
/// Ends a listing whose server keeps promising more.
const MAX_PAGES: u64 = 10_000;

const INVALID_ZONE: u64 = 1001;
const INVALID_HEADERS: u64 = 6003;
const NO_SUCH_RECORD: u64 = 81044;

/// One request, and the permission that it needs.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub needs: &'static str,
    pub path: &'a [&'a str],
    pub query: &'a [(&'a str, &'a str)],
    /// Makes it a POST.
    pub body: Option<&'a Value>,
    /// In place of those that read.
    pub credentials: Option<&'a Credentials>,
}

impl<'a> Call<'a> {
    pub fn new(needs: &'static str, path: &'a [&'a str]) -> Self {
        Self {
            needs,
            path,
            query: &[],
            body: None,
            credentials: None,
        }
    }
}

impl Cloudflare {
    /// The whole answer, with its `result` and its `result_info`.
    pub(super) async fn get(&self, call: Call<'_>) -> Result<Value, Failure> {
        self.pacer
            .call(|| async { answer(call, &self.send(call).await?) })
            .await
    }

    /// Lists everything or fails. Pages are cut by position, so a deletion between two makes another item
    /// slip past. The listing then starts again.
    pub(super) async fn get_all(
        &self,
        call: Call<'_>,
        page_size: &str,
    ) -> Result<Vec<Value>, Failure> {
        for _ in 0..MAX_LISTING_ATTEMPTS {
            if let Some(all) = self.consistent_pages(call, page_size).await? {
                return Ok(all);
            }
        }
        Err(Failure::Refused(
            "it changed during each of three listings; try again".into(),
        ))
    }

    /// `None` if the pages do not add up.
    async fn consistent_pages(
        &self,
        call: Call<'_>,
        page_size: &str,
    ) -> Result<Option<Vec<Value>>, Failure> {
        let (mut all, mut first_total) = (Vec::new(), None);
        for number in 1..=MAX_PAGES {
            let query = &[("page", &*number.to_string()), ("per_page", page_size)];
            let mut page = self.get(Call { query, ..call }).await?;
            let counts =
                ["total_count", "total_pages"].map(|name| page["result_info"][name].as_u64());
            let (Value::Array(found), [Some(total), Some(pages)]) = (page["result"].take(), counts)
            else {
                return Err(Failure::malformed("a page lacks its list or its counts"));
            };
            if total != *first_total.get_or_insert(total) {
                return Ok(None);
            }
            let is_last = number >= pages || found.is_empty();
            all.extend(found);
            if is_last {
                let distinct =
                    HashSet::<_>::from_iter(all.iter().filter_map(|item| item["id"].as_str()))
                        .len();
                return Ok((distinct as u64 == total && distinct == all.len()).then_some(all));
            }
        }
        Err(Failure::malformed("its pages do not end"))
    }

    /// Makes one attempt.
    pub(super) async fn send(&self, call: Call<'_>) -> Result<ApiResponse, Failure> {
        let base = self.access.base_url.as_deref().unwrap_or(BASE_URL);
        let mut url = endpoint("CLOUDFLARE_BASE_URL", base, call.path.iter().copied())?;
        if !call.query.is_empty() {
            url.query_pairs_mut().extend_pairs(call.query);
        }
        let method = if call.body.is_some() {
            Method::POST
        } else {
            Method::GET
        };
        let mut request = json_request(method, url, call.body);
        match call.credentials.or(self.access.credentials.as_ref()) {
            Some(Credentials::Token(token)) => set_bearer(&mut request, token)?,
            Some(Credentials::GlobalKey { key, email }) => {
                set_secret_header(
                    &mut request,
                    HeaderName::from_static("x-auth-key"),
                    key.expose_secret(),
                )?;
                set_secret_header(&mut request, HeaderName::from_static("x-auth-email"), email)?;
            }
            None => {
                return Err(Failure::Credentials(format!(
                    "no Cloudflare credentials; {SIGN_IN}"
                )));
            }
        }
        let connect =
            async || ApiClient::new("Cloudflare", "the network and CLOUDFLARE_BASE_URL", None);
        let response = self
            .client
            .get_or_try_init(connect)
            .await?
            .send(&action(call), request)
            .await?;
        if response.status == 429 {
            self.pacer.obey(&response).await;
            return Err(Failure::Throttled);
        }
        Ok(response)
    }
}

fn action(call: Call<'_>) -> String {
    format!("a request for {}", call.needs)
}

/// The body of a successful response. Only two errors prove that something is gone.
pub(super) fn answer(call: Call<'_>, response: &ApiResponse) -> Result<Value, Failure> {
    let body = response.json(&action(call))?;
    let codes = Vec::from_iter(
        items(&body["errors"])
            .iter()
            .filter_map(|error| error["code"].as_u64()),
    );
    let status = response.status;
    let failed = || {
        let code = codes
            .first()
            .map_or(String::new(), |code| format!(", code {code}"));
        format!("{} failed (HTTP {status}{code})", action(call))
    };
    Err(match status {
        _ if response.is_success() && body["success"] != false => return Ok(body),
        400 if codes.contains(&INVALID_ZONE) && call.path.len() > 1 && call.path[0] == "zones" => {
            Failure::NotFound
        }
        404 if codes.contains(&NO_SUCH_RECORD) && call.path.len() > 3 => Failure::NotFound,
        400 | 401 if status == 401 || codes.contains(&INVALID_HEADERS) => Failure::Credentials(
            format!("Cloudflare rejected the credentials; {SIGN_IN} to a valid token"),
        ),
        403 => Failure::Refused(format!(
            "access denied; check that the token is valid, and grant it {} here",
            call.needs
        )),
        500.. => Failure::Transient(failed()),
        _ => Failure::Refused(format!(
            "{}; check the zone's id and CLOUDFLARE_BASE_URL",
            failed()
        )),
    })
}

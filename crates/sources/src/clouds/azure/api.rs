//! Requests to Azure Resource Manager, its errors and its pages.

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Method, Url};
use serde_json::Value;
use zonedrift_model::Tags;
use zonedrift_model::providers::azure::AzureZoneId;

use super::Azure;
use crate::api_client::{ApiResponse, endpoint, json_request, set_bearer};
use crate::failure::Failure;
use crate::listing::all_pages;

const PAGE_SIZE: &str = "1000";

/// Where a request goes, and the action that it needs.
#[derive(Clone)]
pub(super) struct Call<'a> {
    pub subscription: &'a str,
    pub action: String,
    pub url: Url,
}

/// What a request other than a GET has.
pub(super) struct Write<'a> {
    /// Makes it a PUT, and not a DELETE.
    pub body: Option<&'a Value>,
    pub condition: (HeaderName, HeaderValue),
}

pub(super) fn api_version(private: bool) -> &'static str {
    if private { "2024-06-01" } else { "2018-05-01" }
}

impl Azure {
    pub(super) fn url<'a>(
        &self,
        path: impl IntoIterator<Item = &'a str>,
        version: &str,
    ) -> Result<Url, Failure> {
        let base = self
            .access
            .endpoint
            .as_deref()
            .unwrap_or(self.access.sign_in.environment()?.resource_manager);
        let mut url = endpoint("ARM_RESOURCE_MANAGER_ENDPOINT", base, path)?;
        url.query_pairs_mut().append_pair("api-version", version);
        Ok(url)
    }

    /// A call for the zone, or for what `rest` names in it. The first of those is part of the action's name.
    pub(super) fn call_in<'z>(
        &self,
        zone: &'z AzureZoneId,
        rest: &[&str],
        verb: &str,
    ) -> Result<Call<'z>, Failure> {
        let segments = zone.segments();
        let [.., namespace, kind, _] = segments;
        let action = Vec::from_iter(
            [namespace, kind]
                .into_iter()
                .chain(rest.first().copied())
                .chain([verb]),
        )
        .join("/");
        let url = self.url(
            segments.into_iter().chain(rest.iter().copied()),
            api_version(zone.private),
        )?;
        Ok(Call {
            subscription: &zone.subscription,
            action,
            url,
        })
    }

    /// Fails with `NotFound` only for a 404 with one of `codes_of_absence`.
    pub(super) async fn get(
        &self,
        call: &Call<'_>,
        codes_of_absence: &[&str],
    ) -> Result<Value, Failure> {
        let attempt = || async {
            let response = self.send(call, None).await?;
            match failure(call, &response, codes_of_absence) {
                Some(failure) => Err(failure),
                None => response.json(&call.action),
            }
        };
        self.pacer(call.subscription).call(attempt).await
    }

    /// The first page or the one at `link`, and the link to the next.
    pub(super) async fn page(
        &self,
        call: &Call<'_>,
        link: Option<String>,
        codes_of_absence: &[&str],
    ) -> Result<(Vec<Value>, Option<String>), Failure> {
        let url = link.map_or(Some(call.url.clone()), |link| Url::parse(&link).ok());
        // The token must not be sent elsewhere.
        let url = url
            .filter(|url| url.origin() == call.url.origin())
            .ok_or_else(|| Failure::malformed("its next page is on another host"))?;
        let mut page = self
            .get(
                &Call {
                    url,
                    ..call.clone()
                },
                codes_of_absence,
            )
            .await?;
        match page["value"].take() {
            Value::Array(items) => Ok((items, page["nextLink"].as_str().map(str::to_owned))),
            _ => Err(Failure::malformed("a page has no list")),
        }
    }

    pub(super) async fn get_all(
        &self,
        mut call: Call<'_>,
        codes_of_absence: &[&str],
    ) -> Result<Vec<Value>, Failure> {
        call.url.query_pairs_mut().append_pair("$top", PAGE_SIZE);
        all_pages(|link| self.page(&call, link, codes_of_absence)).await
    }

    /// Makes one attempt.
    pub(super) async fn send(
        &self,
        call: &Call<'_>,
        write: Option<&Write<'_>>,
    ) -> Result<ApiResponse, Failure> {
        let body = write.and_then(|write| write.body);
        let method = match (write, body) {
            (None, _) => Method::GET,
            (Some(_), Some(_)) => Method::PUT,
            (Some(_), None) => Method::DELETE,
        };
        let mut request = json_request(method, call.url.clone(), body);
        request
            .headers_mut()
            .extend(write.map(|write| write.condition.clone()));
        set_bearer(
            &mut request,
            &self
                .tokens
                .get(self.access.sign_in.environment()?.resource_manager)
                .await?,
        )?;
        let response = self
            .tokens
            .client()
            .await?
            .send(&call.action, request)
            .await?;
        if response.status == 429 {
            self.pacer(call.subscription).obey(&response).await;
            return Err(Failure::Throttled);
        }
        Ok(response)
    }
}

/// The error in a response. The DNS service's own are not wrapped in `error`.
pub(super) fn error_in(response: &ApiResponse) -> Value {
    let mut body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    body.get_mut("error").map(Value::take).unwrap_or(body)
}

pub(super) fn failure(
    call: &Call<'_>,
    response: &ApiResponse,
    codes_of_absence: &[&str],
) -> Option<Failure> {
    if response.is_success() {
        return None;
    }
    let (error, status) = (error_in(response), response.status);
    let code = error["code"]
        .as_str()
        .filter(|code| code.len() < 80 && code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    let Call {
        action,
        subscription,
        ..
    } = call;
    let failed = format!(
        "{action} failed (HTTP {status}{})",
        code.map_or(String::new(), |code| format!(", {code}"))
    );
    Some(match (status, code) {
        (404, Some(code)) if codes_of_absence.contains(&code) => Failure::NotFound,
        (401, _) | (404, Some("SubscriptionNotFound")) => Failure::Refused(format!(
            "{failed}; sign in to the tenant that has the subscription {subscription}"
        )),
        (403, _) => Failure::Refused(format!(
            "access denied; grant {action}, or set `azure.enabled = false`"
        )),
        (500.., _) => Failure::Transient(failed),
        _ => Failure::Refused(failed),
    })
}

/// A member in any case, since public and private zones spell theirs differently. One may be null beside its twin.
pub(super) fn member<'v>(object: &'v Value, name: &str) -> &'v Value {
    let mut members = object.as_object().into_iter().flatten();
    members
        .find(|(own, value)| own.eq_ignore_ascii_case(name) && !value.is_null())
        .map_or(&Value::Null, |(_, value)| value)
}

pub(super) fn tags(map: &Value) -> Tags {
    map.as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), crate::api_client::text(value)))
        .collect()
}

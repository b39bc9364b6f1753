//! CloudTrail: LookupEvents, by event name.

use axum::http::StatusCode;
use axum::response::Response;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{accounts, acm};
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::paging::Page;
use crate::request::Request;

const LARGEST_PAGE: usize = 50;

pub(crate) fn action(request: &Request) -> Option<&str> {
    request.header("x-amz-target")?.rsplit('.').next()
}

pub(crate) fn answer(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let estate = &catalog.estate;
    action(request)
        .filter(|action| *action == "LookupEvents")
        .ok_or(Failure::Unsupported)?;
    estate.faults.authorize("cloudtrail:LookupEvents")?;
    let input: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let name = &input["LookupAttributes"][0]["AttributeValue"];
    let region = request.signing_scope().map(|scope| scope.region);
    let time = |event: &Value| {
        event["eventTime"]
            .as_str()?
            .parse()
            .ok()
            .map(Timestamp::as_second)
    };
    let mut events = Vec::from_iter(estate.cloudtrail.iter().filter(|event| {
        let account = event["recipientAccountId"]
            .as_str()
            .unwrap_or(&estate.account);
        let is_in_time = input["EndTime"]
            .as_i64()
            .is_none_or(|end| time(event) <= Some(end));
        event["eventName"] == *name
            && event["awsRegion"].as_str() == region
            && account == accounts::caller(estate, request)
            && is_in_time
    }));
    events.sort_by_key(|event| std::cmp::Reverse(time(event)));

    let token = input["NextToken"]
        .as_str()
        .and_then(|token| token.parse().ok());
    let rest = events.into_iter().enumerate().skip(token.unwrap_or(0));
    let page = Page::cut(&estate.faults, token, LARGEST_PAGE, rest)?;
    let wrapped = |event: &Value| json!({"EventId": event["eventID"], "EventTime": time(event), "CloudTrailEvent": event.to_string()});
    let events = Vec::from_iter(page.items.into_iter().map(wrapped));
    Ok(acm::reply(
        StatusCode::OK,
        &json!({"Events": events, "NextToken": page.next.map(|next| next.to_string())}),
    ))
}

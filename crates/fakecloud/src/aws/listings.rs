//! The services of which only one listing is used: Organizations, EC2, Elastic Load Balancing and CloudFront.

use axum::http::StatusCode;
use axum::response::Response;
use serde_json::{Value, json};

use super::{accounts, acm, xml};
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::faults::deny_listed;
use crate::paging::Page;
use crate::request::Request;

pub(crate) fn accounts(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let (estate, action) = (&catalog.estate, "organizations:ListAccounts");
    if request.header("x-amz-target") != Some("AWSOrganizationsV20161128.ListAccounts") {
        return Err(Failure::Unsupported);
    }
    estate.faults.authorize(action)?;
    if accounts::caller(estate, request) != estate.account {
        return Err(Failure::Denied {
            action: action.into(),
        });
    }
    let input: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let page = Page::by_position(
        &estate.faults,
        input["NextToken"].as_str(),
        20,
        &estate.organization,
    )?;
    Ok(acm::reply(
        StatusCode::OK,
        &json!({"Accounts": page.items, "NextToken": page.next}),
    ))
}

pub(crate) fn regions(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    if request.form().get("Action").map(String::as_str) != Some("DescribeRegions") {
        return Err(Failure::Unsupported);
    }
    catalog.estate.faults.authorize("ec2:DescribeRegions")?;
    let regions = Value::from_iter(
        catalog
            .estate
            .regions
            .iter()
            .map(|name| json!({"regionName": name})),
    );
    Ok(xml::success(
        "DescribeRegions",
        &json!({"regionInfo": regions}),
    ))
}

pub(crate) fn load_balancers(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let (estate, form, action) = (
        &catalog.estate,
        request.form(),
        "elasticloadbalancing:DescribeLoadBalancers",
    );
    let field = |name| form.get(name).map(String::as_str);
    let (is_classic, list) = match (field("Action"), field("Version")) {
        (Some("DescribeLoadBalancers"), Some("2012-06-01")) => (true, "LoadBalancerDescriptions"),
        (Some("DescribeLoadBalancers"), Some("2015-12-01")) => (false, "LoadBalancers"),
        _ => return Err(Failure::Unsupported),
    };
    let region = request
        .signing_scope()
        .ok_or(Failure::BadCredentials)?
        .region;
    estate.faults.authorize(action)?;
    deny_listed(&estate.faults.deny_regions, region, action)?;
    let is_here = |each: &&Value| {
        let in_region = each["DNSName"]
            .as_str()
            .is_some_and(|name| name.contains(&format!(".{region}.")));
        in_region
            && (each["Classic"] == true) == is_classic
            && accounts::owns(estate, request, each)
    };
    let listed = estate
        .load_balancers
        .iter()
        .filter(is_here)
        .map(|each| json!({"DNSName": each["DNSName"]}));
    let page = Page::by_position(&estate.faults, field("Marker"), 400, listed)?;
    Ok(xml::success(
        "DescribeLoadBalancers",
        &json!({"DescribeLoadBalancersResult": {list: page.items, "NextMarker": page.next}}),
    ))
}

pub(crate) fn distributions(catalog: &Catalog, request: &Request) -> Result<Response, Failure> {
    let estate = &catalog.estate;
    if request.path != "2020-05-31/distribution" {
        return Err(Failure::Unsupported);
    }
    estate.faults.authorize("cloudfront:ListDistributions")?;
    let own = estate
        .distributions
        .iter()
        .filter(|each| accounts::owns(estate, request, each));
    let page = Page::by_position(
        &estate.faults,
        request.parameter("Marker"),
        100,
        own.map(|each| json!({"DomainName": each["DomainName"]})),
    )?;
    // CloudFront leaves out an empty list.
    let items = Some(page.items).filter(|items| !items.is_empty());
    Ok(xml::document(
        StatusCode::OK,
        "DistributionList",
        &json!({"IsTruncated": page.next.is_some(), "NextMarker": page.next, "Items": items}),
    ))
}

//! Takes in each request: counts it, applies the faults that all clouds share, and passes it on.

use std::collections::HashMap;
use std::time::Instant;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use crate::aws::{acm, route53, s3, sts};
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::google::{self, certificate_manager, cloud_dns, compute};
use crate::request::Request;
use crate::token_bucket::TokenBucket;
use crate::{Estate, Service, slack};

type Answer = fn(&Catalog, &Request) -> Result<Response, Failure>;
type Refuse = fn(&Failure) -> Response;

pub(crate) struct Cloud {
    pub catalog: Catalog,
    pub traffic: Traffic,
    route53_limit: TokenBucket,
}

/// What the clients have done so far.
#[derive(Default)]
pub(crate) struct Traffic {
    pub requests: HashMap<Service, usize>,
    pub throttled: usize,
    pub writes: usize,
    pub slack_messages: Vec<Value>,
}

impl Cloud {
    pub fn new(estate: Estate) -> Self {
        Self {
            catalog: Catalog::new(estate),
            traffic: Traffic::default(),
            route53_limit: TokenBucket::full(Instant::now()),
        }
    }

    /// The response, or `None` if the request is to hang.
    pub fn respond(&mut self, request: &Request) -> Option<Response> {
        let Some(service) = Service::addressed_by(request) else {
            return Some(unsupported());
        };
        *self.traffic.requests.entry(service).or_default() += 1;
        if !service.only_reads(request) {
            self.traffic.writes += 1;
        }

        let (answer, refuse): (Answer, Refuse) = match service {
            Service::Route53 => (route53::answer, route53::refuse),
            Service::Sts => (sts::answer, sts::refuse),
            Service::S3 => (s3::answer, s3::refuse),
            Service::Acm => (acm::answer, acm::refuse),
            Service::CloudDns => (cloud_dns::answer, google::refuse),
            Service::Compute => (compute::answer, google::refuse),
            Service::CertificateManager => {
                (certificate_manager::answer, certificate_manager::refuse)
            }
            Service::Slack => {
                let fault = self.catalog.estate.faults.slack;
                return Some(slack::receive(request, fault, &mut self.traffic.slack_messages));
            }
        };
        if self.catalog.estate.faults.hang {
            return None;
        }
        let outcome = self.admit(service, request).and_then(|()| answer(&self.catalog, request));
        if matches!(outcome, Err(Failure::Throttled)) {
            self.traffic.throttled += 1;
        }
        Some(outcome.unwrap_or_else(|failure| refuse(&failure)))
    }

    fn admit(&mut self, service: Service, request: &Request) -> Result<(), Failure> {
        let faults = &mut self.catalog.estate.faults;
        if faults.bad_credentials || request.header("authorization").is_none() {
            return Err(Failure::BadCredentials);
        }
        if faults.fail_next > 0 {
            faults.fail_next -= 1;
            return Err(Failure::Internal);
        }
        if faults.throttle_next > 0 {
            faults.throttle_next -= 1;
            return Err(Failure::Throttled);
        }
        if let (Service::Route53, Some(rate)) = (service, faults.rate) {
            let burst = faults.burst.unwrap_or(rate.max(1.0));
            if !self.route53_limit.take(rate, burst, Instant::now()) {
                return Err(Failure::Throttled);
            }
        }
        Ok(())
    }
}

/// Not 501, which clients would retry.
fn unsupported() -> Response {
    (StatusCode::BAD_REQUEST, Failure::Unsupported.to_string()).into_response()
}

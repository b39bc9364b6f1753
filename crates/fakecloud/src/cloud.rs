//! Takes in each request: logs it, applies the faults that all clouds share, and passes it on.

use std::collections::HashMap;
use std::time::Instant;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;

use crate::aws::{accounts, acm, cloudtrail, listings, route53, s3, sts};
use crate::catalog::Catalog;
use crate::failure::Failure;
use crate::google::{self, certificate_manager, cloud_dns, compute, logging};
use crate::queues::Queue;
use crate::request::Request;
use crate::token_bucket::TokenBucket;
use crate::traffic::Traffic;
use crate::{
    Estate, LoggedRequest, Service, alertmanager, azure, cloudflare, pagerduty, slack, webhook,
};

type Answer = fn(&Catalog, &Request) -> Result<Response, Failure>;
type Edit = Box<dyn FnOnce(&mut Estate) + Send>;
type Refuse = fn(&Failure) -> Response;

pub(crate) struct Cloud {
    pub catalog: Catalog,
    pub traffic: Traffic,
    pub before_next_write: Option<Edit>,
    /// Those of [`Service::Sqs`] and [`Service::PubSub`].
    pub queues: HashMap<Service, Queue>,
    /// By service and account.
    rate_limits: HashMap<(Service, String), TokenBucket>,
}

impl Cloud {
    pub fn new(estate: Estate) -> Self {
        Self {
            catalog: Catalog::new(estate),
            traffic: Traffic::default(),
            before_next_write: None,
            queues: HashMap::new(),
            rate_limits: HashMap::new(),
        }
    }

    /// The response, or `None` if the request is to hang.
    pub fn respond(&mut self, request: &Request) -> Option<Response> {
        let Some(service) = Service::addressed_by(request) else {
            return Some(unsupported());
        };
        if !service.only_reads(request) {
            self.traffic.writes += 1;
        }
        let at = Timestamp::now();
        let response = self.pass_on(service, request);
        self.traffic.log.push(LoggedRequest {
            at,
            account: service
                .account(&self.catalog.estate, request)
                .map(str::to_owned),
            service,
            action: service.action(request),
            path: request.path.clone(),
            status: response.as_ref().map(|response| response.status().as_u16()),
        });
        response
    }

    fn pass_on(&mut self, service: Service, request: &Request) -> Option<Response> {
        let (faults, traffic) = (&self.catalog.estate.faults, &mut self.traffic);
        let (answer, refuse): (Answer, Refuse) = match service {
            Service::Route53 => (route53::answer, route53::refuse),
            Service::Sts => (sts::answer, sts::refuse),
            Service::S3 => (s3::answer, s3::refuse),
            Service::Acm => (acm::answer, acm::refuse),
            Service::CloudTrail => (cloudtrail::answer, acm::refuse),
            Service::Organizations => (listings::accounts, acm::refuse),
            Service::Ec2 => (listings::regions, sts::refuse),
            Service::LoadBalancing => (listings::load_balancers, sts::refuse),
            Service::CloudFront => (listings::distributions, sts::refuse),
            Service::Logging => (logging::answer, google::refuse),
            Service::CloudDns => (cloud_dns::answer, google::refuse),
            Service::Compute => (compute::answer, google::refuse),
            Service::CertificateManager => {
                (certificate_manager::answer, certificate_manager::refuse)
            }
            Service::Cloudflare => (cloudflare::answer, cloudflare::refuse),
            Service::Azure => (azure::answer, azure::refuse),
            Service::EntraId => return Some(azure::issue_token(request)),
            Service::Sqs => {
                let answer = self
                    .queues
                    .entry(service)
                    .or_default()
                    .answer_as_sqs(faults, request);
                return Some(answer.unwrap_or_else(|failure| acm::refuse(&failure)));
            }
            Service::PubSub => {
                let answer = self
                    .queues
                    .entry(service)
                    .or_default()
                    .answer_as_pubsub(faults, request);
                return Some(
                    answer.unwrap_or_else(|failure| certificate_manager::refuse(&failure)),
                );
            }
            Service::Slack => {
                return Some(slack::receive(request, faults, &mut traffic.slack_messages));
            }
            Service::SlackBot => {
                return Some(slack::web_api::receive(
                    request,
                    faults,
                    &mut traffic.bot_messages,
                ));
            }
            Service::PagerDuty => {
                return Some(pagerduty::receive(request, faults, &mut traffic.incidents));
            }
            Service::Webhook => {
                let attempts = &mut traffic.webhook_attempts;
                return Some(webhook::receive(request, faults, attempts));
            }
            Service::Alertmanager => {
                let alerts = &mut traffic.alertmanager_alerts;
                return Some(alertmanager::receive(request, faults.alertmanager, alerts));
            }
        };
        if faults.hang {
            return None;
        }
        let outcome = self.admit(service, request).and_then(|()| {
            self.write(service, request)
                .unwrap_or_else(|| answer(&self.catalog, request))
        });
        if matches!(outcome, Err(Failure::Throttled)) {
            self.traffic.throttled += 1;
        }
        if service == Service::Cloudflare && request.path.ends_with("/dns_records") {
            cloudflare::delete_between_pages(&mut self.catalog.estate);
        }
        Some(outcome.unwrap_or_else(|failure| refuse(&failure)))
    }

    /// `None` for anything but a change to records.
    fn write(&mut self, service: Service, request: &Request) -> Option<Result<Response, Failure>> {
        let write = match service {
            _ if service.only_reads(request) => return None,
            Service::Route53 => route53::write,
            Service::CloudDns => google::changes::write,
            Service::Cloudflare => cloudflare::write,
            Service::Azure => azure::write,
            _ => return None,
        };
        if let Some(edit) = self.before_next_write.take() {
            self.catalog.edit(edit);
        }
        let outcome = write(&mut self.catalog, request)?;
        let lost = &mut self.catalog.estate.faults.lose_next_answers;
        if outcome.is_ok() && *lost > 0 {
            *lost -= 1;
            return Some(Err(Failure::Internal));
        }
        Some(outcome)
    }

    fn admit(&mut self, service: Service, request: &Request) -> Result<(), Failure> {
        let account = accounts::caller(&self.catalog.estate, request).to_owned();
        let faults = &mut self.catalog.estate.faults;
        if faults.bad_credentials
            || request
                .header("authorization")
                .or(request.header("x-auth-key"))
                .is_none()
        {
            return Err(Failure::BadCredentials);
        }
        accounts::check_session(request, Timestamp::now())?;
        if faults.fail_next > 0 {
            faults.fail_next -= 1;
            return Err(Failure::Internal);
        }
        if faults.throttle_next > 0 {
            faults.throttle_next -= 1;
            return Err(Failure::Throttled);
        }
        if let (Service::Route53 | Service::Cloudflare | Service::Azure, Some(rate)) =
            (service, faults.rate)
        {
            let burst = faults.burst.unwrap_or(rate.max(1.0));
            let now = Instant::now();
            let limit = self
                .rate_limits
                .entry((service, account))
                .or_insert(TokenBucket::full(now));
            if !limit.take(rate, burst, now) {
                return Err(Failure::Throttled);
            }
        }
        google::check_token(&self.catalog.estate, request)
    }
}

/// Not 501, which clients would retry.
fn unsupported() -> Response {
    (StatusCode::BAD_REQUEST, Failure::Unsupported.to_string()).into_response()
}

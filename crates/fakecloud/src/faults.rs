//! The ways in which the services can be told to misbehave.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use axum::http::{HeaderMap, StatusCode, header};
use serde::Deserialize;

use crate::failure::Failure;

/// What goes wrong. By default nothing does. A receiver of alerts heeds only its own field.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Faults {
    /// Caps the pages of every listing.
    pub page_size: Option<usize>,
    /// Every page of a listing but the first is an internal error.
    pub fail_later_pages: bool,
    /// Every page of a listing but the first returns the cursor that it was given.
    pub repeat_cursor: bool,
    /// The ids of Cloudflare records that are deleted once a page of records has been sent.
    pub delete_after_first_page: Vec<String>,
    /// Route 53, Cloudflare or Azure requests a second in one account, beyond which they are throttled.
    pub rate: Option<f64>,
    /// Such requests that may come at once; one second's worth of `rate` if unset.
    pub burst: Option<f64>,
    /// The zones that may not be read: a managed zone by its name, and others by their ids.
    pub deny_zones: Vec<String>,
    /// Another account's hosted zone gives `AccessDenied` instead of `NoSuchHostedZone`.
    pub deny_foreign_zones: bool,
    /// Denies all of ACM.
    pub deny_acm: bool,
    /// Regions in which ACM is denied.
    pub deny_regions: Vec<String>,
    /// Google projects that may not be read.
    pub deny_projects: Vec<String>,
    /// Denied IAM actions, such as `route53:GetHostedZone` or `dns.resourceRecordSets.list`.
    pub deny_actions: Vec<String>,
    /// Every action that was looked for in `deny_actions`.
    #[serde(skip)]
    pub actions_checked: Arc<Mutex<BTreeSet<String>>>,
    /// No service knows the access key or token.
    pub bad_credentials: bool,
    /// This many further requests get an internal error.
    pub fail_next: u32,
    /// This many further requests are throttled, once `fail_next` has run out.
    pub throttle_next: u32,
    /// This many further changes to records are made, and answered with an internal error.
    pub lose_next_answers: u32,
    /// Requests that arrive while this is set get no answer.
    pub hang: bool,
    /// How Slack fails.
    pub slack: Option<ReceiverFault>,
    /// Slack refuses every message that has blocks, as it does those that it finds too long.
    pub slack_refuses_blocks: bool,
    /// Slack refuses every message that holds this text, as `invalid_payload`.
    pub slack_refuses_text: Option<String>,
    /// How the generic webhook fails.
    pub webhook: Option<ReceiverFault>,
    /// The generic webhook answers 413 to a longer body.
    pub webhook_body_limit: Option<usize>,
    /// How PagerDuty fails.
    pub pagerduty: Option<ReceiverFault>,
    /// How Alertmanager fails.
    pub alertmanager: Option<ReceiverFault>,
}

/// How a receiver of alerts fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReceiverFault {
    /// 500.
    Down,
    /// 429, with `Retry-After` in seconds.
    RateLimited { retry_after: u64 },
    /// 404 `no_service` from Slack, 410 from the generic webhook, 401 from Alertmanager.
    Revoked,
}

/// Slack fails as the other receivers do.
pub type SlackFault = ReceiverFault;

impl ReceiverFault {
    /// The status and headers of the answer, given the receiver's own status for `Revoked`.
    pub(crate) fn refusal(self, revoked: StatusCode) -> (StatusCode, HeaderMap) {
        match self {
            Self::Down => (StatusCode::INTERNAL_SERVER_ERROR, HeaderMap::new()),
            Self::Revoked => (revoked, HeaderMap::new()),
            Self::RateLimited { retry_after } => {
                let wait = HeaderMap::from_iter([(header::RETRY_AFTER, retry_after.into())]);
                (StatusCode::TOO_MANY_REQUESTS, wait)
            }
        }
    }
}

impl Faults {
    pub(crate) fn authorize(&self, action: &str) -> Result<(), Failure> {
        self.actions_checked
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(action.into());
        deny_listed(&self.deny_actions, action, action)
    }

    pub(crate) fn authorize_zone(&self, action: &str, zone: &str) -> Result<(), Failure> {
        self.authorize(action)?;
        deny_listed(&self.deny_zones, zone, action)
    }
}

/// Denies `action` if its `subject` is on the list.
pub(crate) fn deny_listed(list: &[String], subject: &str, action: &str) -> Result<(), Failure> {
    if list.iter().any(|denied| denied == subject) {
        return Err(Failure::Denied {
            action: action.to_owned(),
        });
    }
    Ok(())
}

//! The logs that say who changed a record: an account's CloudTrail, or a project's audit log.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use zonedrift_model::{AuditEvent, Placement, ZoneId};

use crate::Clouds;
use crate::aws::Account;
use crate::google::Google;

/// Callers choose their own user agents and session names.
const LONGEST_TEXT: usize = 300;

pub struct AuditLog(Log);

enum Log {
    CloudTrail(Arc<Account>),
    Google(Arc<Google>, String),
}

/// Successful changes to records, the newest first.
pub struct AuditPage {
    pub events: Vec<AuditEvent>,
    pub next: Option<String>,
}

impl Clouds {
    pub async fn audit_log(
        &self,
        zone: &ZoneId,
        placement: &Placement,
    ) -> Result<AuditLog, String> {
        Ok(AuditLog(match zone {
            ZoneId::CloudDns { project, .. } => Log::Google(self.google.clone(), project.clone()),
            ZoneId::Route53(_) => Log::CloudTrail(
                (self.aws.account_of(zone, placement).await)
                    .map_err(|cause| format!("cannot tell which account has the zone: {cause}"))?,
            ),
        }))
    }
}

impl PartialEq for AuditLog {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Log::CloudTrail(ours), Log::CloudTrail(theirs)) => Arc::ptr_eq(ours, theirs),
            (Log::Google(_, ours), Log::Google(_, theirs)) => ours == theirs,
            _ => false,
        }
    }
}

impl AuditLog {
    /// How many pages one search may take, which is some thousands of changes. A project has only
    /// 60 requests a minute for all who read its logs.
    pub fn most_pages(&self) -> usize {
        match self.0 {
            Log::CloudTrail(_) => 40,
            Log::Google(..) => 10,
        }
    }

    pub async fn page(&self, until: Timestamp, token: Option<String>) -> Result<AuditPage, String> {
        let page = match &self.0 {
            Log::CloudTrail(account) => account.audit_page(until, token).await,
            Log::Google(google, project) => google.project(project).audit_page(until, token).await,
        };
        page.map_err(|cause| format!("cannot read the audit log: {cause}"))
    }
}

pub(crate) fn logged_text(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty())?;
    Some(
        text.chars()
            .filter(|each| !each.is_control())
            .take(LONGEST_TEXT)
            .collect(),
    )
}

//! One set of AWS credentials, and the clients that use it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use aws_config::SdkConfig;
use futures_util::TryFutureExt;
use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell};
use zonedrift_model::providers::aws::{HealthCheckId, HostedZoneId};
use zonedrift_model::{Content, ObjectId, Part, Swap, ZoneId};

use super::acm::Acm;
use super::api::Api;
use super::cloudtrail;
use super::route53::Route53;
use super::{Identity, classify, identity};
use crate::budget::{Budget, Gate, Rate};
use crate::cloud::{AuditLog, AuditPage, WriteError, WriteErrorKind};
use crate::failure::Failure;
use crate::pacer::Pacer;

/// The rate for other services than Route 53: half of ACM's limit per account and region.
const SECONDARY_SERVICE_RATE: u32 = 5;
const ID_CACHE_TTL: Duration = Duration::from_secs(5 * 60);

/// The clients for one [`Identity`], each created on first use.
pub struct Account {
    pub identity: Identity,
    gate: Arc<dyn Gate>,
    route53_rate: Rate,
    config: OnceCell<SdkConfig>,
    route53: OnceCell<Route53>,
    api: OnceCell<Api>,
    acm: Mutex<HashMap<String, Arc<Acm>>>,
    id: Mutex<Option<(Instant, Option<String>)>>,
}

impl Account {
    pub(super) fn new(
        identity: Identity,
        simulated_at: Option<&str>,
        gate: Arc<dyn Gate>,
        route53_rate: Rate,
    ) -> Self {
        let config = OnceCell::new_with(simulated_at.map(identity::simulated));
        Self {
            identity,
            gate,
            route53_rate,
            config,
            route53: OnceCell::new(),
            api: OnceCell::new(),
            acm: Mutex::default(),
            id: Mutex::default(),
        }
    }

    pub async fn config(&self) -> &SdkConfig {
        self.config
            .get_or_init(|| Box::pin(self.identity.load()))
            .await
    }

    pub(super) async fn read(&self, part: &Part) -> Result<Content, Failure> {
        use ObjectId::*;
        let content = async {
            Ok(match part {
                Part::Records(ZoneId::Route53(HostedZoneId(id))) => {
                    Content::Records(self.route53().await.records(id).await?)
                }
                Part::Object(Zone(ZoneId::Route53(HostedZoneId(id)))) => {
                    self.route53().await.zone(id).await?.into()
                }
                Part::Signing(ZoneId::Route53(HostedZoneId(id))) => {
                    Content::Signing(self.route53().await.signing(id).await?)
                }
                Part::Tags(Zone(ZoneId::Route53(HostedZoneId(id)))) => {
                    Content::Tags(self.route53().await.zone_tags(id).await?)
                }
                Part::Object(HealthCheck(HealthCheckId(id))) => {
                    self.route53().await.health_check(id).await?.into()
                }
                Part::Tags(HealthCheck(HealthCheckId(id))) => {
                    Content::Tags(self.route53().await.health_check_tags(id).await?)
                }
                Part::Object(AcmCertificate(arn)) => {
                    self.acm(&arn.region).await.certificate(arn).await?.into()
                }
                Part::Tags(AcmCertificate(arn)) => {
                    Content::Tags(self.acm(&arn.region).await.tags(arn).await?)
                }
                _ => return Err(Failure::unsupported_part()),
            })
        };
        content
            .await
            .map_err(|failure| self.with_identity_context(failure))
    }

    pub(crate) async fn swap(&self, zone: &str, swaps: &[Swap]) -> Result<(), WriteError> {
        self.route53()
            .await
            .swap(zone, swaps)
            .await
            .map_err(|error| match &self.identity.role_arn {
                Some(role) if error.kind == WriteErrorKind::Refused => WriteError {
                    cause: format!("as {role}: {}", error.cause),
                    ..error
                },
                _ => error,
            })
    }

    /// The account id, possibly a few minutes old. That is good enough for choosing credentials to
    /// try.
    pub(super) async fn cached_id(&self) -> Option<String> {
        if let Some(id) = self.identity.configured_id() {
            return Some(id.to_owned());
        }
        let mut cached = self.id.lock().await;
        match &*cached {
            Some((fetched_at, id)) if fetched_at.elapsed() < ID_CACHE_TTL => id.clone(),
            _ => {
                let id = self.id().await.ok();
                cached.insert((Instant::now(), id)).1.clone()
            }
        }
    }

    /// The account id from STS. Not cached, since a credentials file may switch to another account.
    pub(super) async fn id(&self) -> Result<String, Failure> {
        let client = aws_sdk_sts::Client::new(self.config().await);
        let ask = || {
            client
                .get_caller_identity()
                .send()
                .map_err(classify("sts:GetCallerIdentity"))
        };
        let answer = self.secondary_pacer("sts", "").call(ask).await?;
        answer
            .account
            .ok_or_else(|| Failure::malformed("it has no account id"))
    }

    pub(super) async fn route53(&self) -> &Route53 {
        let connect = async || {
            Route53::new(
                self.config().await,
                self.pacer("route53", "", self.route53_rate),
            )
        };
        self.route53.get_or_init(connect).await
    }

    pub(super) async fn acm(&self, region: &str) -> Arc<Acm> {
        let config = self.config().await;
        let connect = || {
            Arc::new(Acm::new(
                config,
                region,
                self.secondary_pacer("acm", &format!("/{region}")),
            ))
        };
        self.acm
            .lock()
            .await
            .entry(region.to_owned())
            .or_insert_with(connect)
            .clone()
    }

    pub(super) async fn api(&self) -> Result<&Api, Failure> {
        self.api
            .get_or_try_init(async || Api::new(self.config().await))
            .await
    }

    pub(super) fn secondary_pacer(&self, service: &'static str, owner_suffix: &str) -> Pacer {
        self.pacer(
            service,
            owner_suffix,
            Rate::new(SECONDARY_SERVICE_RATE, SECONDARY_SERVICE_RATE),
        )
    }

    /// The budget's name depends only on the config, so that every replica shares the same budget.
    fn pacer(&self, service: &'static str, owner_suffix: &str, rate: Rate) -> Pacer {
        let account = self
            .identity
            .configured_id()
            .or(self.identity.profile.as_deref());
        let owner = format!("{}{owner_suffix}", account.unwrap_or("default"));
        Pacer::new(
            self.gate.clone(),
            Budget {
                service,
                owner,
                rate,
            },
        )
    }

    /// Adds the role or the profile to a credentials error.
    pub(super) fn with_identity_context(&self, failure: Failure) -> Failure {
        match (failure, &self.identity) {
            (Failure::Credentials(cause), _) if cause == super::SKEWED_CLOCK => {
                Failure::Credentials(cause)
            }
            (
                Failure::Credentials(cause),
                Identity {
                    role_arn: Some(role),
                    ..
                },
            ) => Failure::Credentials(format!(
                "cannot act as {role}; grant sts:AssumeRole, and check the role's trust policy and external id: {cause}"
            )),
            (
                Failure::Credentials(cause),
                Identity {
                    profile: Some(profile),
                    ..
                },
            ) => Failure::Credentials(format!("profile {profile}: {cause}")),
            (failure, _) => failure,
        }
    }
}

#[async_trait]
impl AuditLog for Account {
    /// At 50 events per page, this covers 2,000 changes.
    fn max_pages(&self) -> usize {
        40
    }

    async fn page(&self, until: Timestamp, token: Option<String>) -> Result<AuditPage, Failure> {
        // Half of CloudTrail's limit for an account.
        let pacer = self.pacer("cloudtrail", "", Rate::new(1, 1));
        let page = cloudtrail::page(self.api().await?, &pacer, until, token).await;
        page.map_err(|failure| self.with_identity_context(failure))
    }
}

//! Sends requests to the AWS services that are called without an SDK crate.

use std::sync::atomic::{AtomicI64, Ordering};

use aws_config::SdkConfig;
use jiff::{SignedDuration, Timestamp};
use roxmltree::{Document, Node};
use serde_json::Value;

use super::error::from_service;
use super::signed::{Call, configured_endpoint, error_code};
use super::{CA_BUNDLE, CredentialsCache, Partition, SKEWED_CLOCK};
use crate::Failure;
use crate::api_client::{ApiClient, ApiResponse};

/// AWS accepts a signature that is five minutes off, so a smaller change in skew explains no error.
const SIGNIFICANT_SKEW_SECONDS: u64 = 240;

/// Where a call goes, and what it needs.
pub struct Route<'a> {
    pub permission: &'static str,
    /// As the SDKs spell it in the setting for the service's endpoint.
    pub service_id: &'static str,
    pub region: &'a str,
}

/// Each method makes one attempt. A [`Pacer`](crate::pacer::Pacer) retries it.
pub struct Api {
    client: ApiClient,
    config: SdkConfig,
    credentials: CredentialsCache,
    /// How far AWS's clock is ahead of ours. Signatures are corrected by it, as in the SDKs.
    skew_seconds: AtomicI64,
}

impl Api {
    pub fn new(config: &SdkConfig) -> Result<Self, Failure> {
        Ok(Self {
            client: ApiClient::new(
                "AWS",
                "the network, AWS_ENDPOINT_URL and AWS_CA_BUNDLE",
                CA_BUNDLE.as_deref(),
            )?,
            config: config.clone(),
            credentials: CredentialsCache::new(config),
            skew_seconds: AtomicI64::new(0),
        })
    }

    pub fn global_region(&self) -> &'static str {
        Partition::of_config(&self.config).global_region
    }

    /// The region of the credentials, which their policies are the least likely to deny.
    pub fn own_region(&self) -> &str {
        self.config
            .region()
            .map_or(self.global_region(), AsRef::as_ref)
    }

    pub async fn json(&self, route: &Route<'_>, call: &Call) -> Result<Value, Failure> {
        let response = self.send(route, call).await?;
        let body = response.json(route.permission)?;
        if response.status == 200 {
            return Ok(body);
        }
        let message = body["message"].as_str().or(body["Message"].as_str());
        Err(from_service(
            route.permission,
            error_code(&body).unwrap_or("no code"),
            message.unwrap_or_default(),
            response.status,
        ))
    }

    /// `read` is given the root element. If it finds nothing, the answer is malformed.
    pub async fn xml<T>(
        &self,
        route: &Route<'_>,
        call: &Call,
        read: impl Fn(Node<'_, '_>) -> Option<T>,
    ) -> Result<T, Failure> {
        let response = self.send(route, call).await?;
        let text = String::from_utf8_lossy(&response.body);
        let document = Document::parse(&text).ok();
        let root = document.as_ref().map(Document::root_element);
        if let (200, Some(root)) = (response.status, root) {
            return read(root)
                .ok_or_else(|| Failure::malformed("it lacks the list that was asked for"));
        }
        let field = |name| text_in(root?, name);
        Err(from_service(
            route.permission,
            field("Code").unwrap_or("no code"),
            field("Message").unwrap_or_default(),
            response.status,
        ))
    }

    pub async fn send(&self, route: &Route<'_>, call: &Call) -> Result<ApiResponse, Failure> {
        let credentials = self.credentials.current().await?;
        let assumed_skew = self.skew_seconds.load(Ordering::Relaxed);
        let now = Timestamp::now().checked_add(SignedDuration::from_secs(assumed_skew));
        let now = now.unwrap_or_else(|_| Timestamp::now()).into();
        let (fips, dual_stack) = (
            self.config.use_fips() == Some(true),
            self.config.use_dual_stack() == Some(true),
        );
        let endpoint = configured_endpoint(&self.config, route.service_id)
            .unwrap_or_else(|| default_endpoint(call.service, route.region, fips, dual_stack));
        let request = call
            .sign(&endpoint, route.region, credentials, now)
            .ok_or_else(|| {
                Failure::Refused(format!(
                    "cannot sign a request to {}; check the credentials and AWS_ENDPOINT_URL",
                    route.service_id
                ))
            })?;
        let response = self.client.send(route.permission, request).await?;
        let skew = response.date().map_or(assumed_skew, |date| {
            date.duration_since(Timestamp::now()).as_secs()
        });
        self.skew_seconds.store(skew, Ordering::Relaxed);
        if response.status != 200 && skew.abs_diff(assumed_skew) > SIGNIFICANT_SKEW_SECONDS {
            return Err(Failure::Transient(SKEWED_CLOCK.into()));
        }
        Ok(response)
    }
}

/// The first element of this name, at any depth.
pub fn element<'a, 'x>(parent: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    parent.descendants().find(|node| node.has_tag_name(name))
}

pub fn text_in<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    element(parent, name)?.text()
}

fn default_endpoint(service: &str, region: &str, fips: bool, dual_stack: bool) -> String {
    let partition = Partition::of_region(region);
    // In GovCloud the default endpoints are already the FIPS endpoints.
    let is_fips_anyway = partition.name == "aws-us-gov" && !dual_stack;
    let suffix = if fips && !is_fips_anyway { "-fips" } else { "" };
    let host = match (service, dual_stack) {
        ("cloudfront", false) if partition.is_commercial() => partition.domain.to_owned(),
        ("cloudfront", true) if partition.is_commercial() => {
            format!("global.{}", partition.dual_stack_domain)
        }
        ("s3", true) => format!("dualstack.{region}.{}", partition.domain),
        (_, true) => format!("{region}.{}", partition.dual_stack_domain),
        (_, false) => format!("{region}.{}", partition.domain),
    };
    format!("https://{service}{suffix}.{host}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_endpoint_follows_the_partition_and_the_fips_and_dual_stack_settings() {
        for (region, fips, dual_stack, host) in [
            (
                "eu-west-1",
                false,
                false,
                "cloudtrail.us-east-1.amazonaws.com",
            ),
            (
                "eu-west-1",
                true,
                false,
                "cloudtrail-fips.us-east-1.amazonaws.com",
            ),
            ("eu-west-1", false, true, "cloudtrail.us-east-1.api.aws"),
            (
                "us-gov-east-1",
                true,
                false,
                "cloudtrail.us-gov-west-1.amazonaws.com",
            ),
            (
                "us-gov-east-1",
                true,
                true,
                "cloudtrail-fips.us-gov-west-1.api.aws",
            ),
            (
                "cn-north-1",
                false,
                false,
                "cloudtrail.cn-northwest-1.amazonaws.com.cn",
            ),
        ] {
            let endpoint = default_endpoint(
                "cloudtrail",
                Partition::of_region(region).global_region,
                fips,
                dual_stack,
            );
            assert_eq!(endpoint, format!("https://{host}"));
        }
    }
}

//! Lists accounts, regions, load balancers and distributions, and asks whether a bucket exists.

use std::collections::BTreeSet;

use roxmltree::Node;
use serde_json::json;
use url::form_urlencoded::byte_serialize;
use zonedrift_model::providers::aws::is_region;
use zonedrift_model::{CloudListing, DnsName, Listable, Listed, Memo, Placement};

use super::api::{Route, element, text_in};
use super::error::from_service;
use super::signed::{Call, Operation};
use super::{Account, AccountId, Aws, Identity, Partition};
use crate::Failure;
use crate::listing::{all_pages, deleted_hosts, objects};

const LIST_ACCOUNTS: Operation = Operation {
    service: "organizations",
    content_type: "application/x-amz-json-1.1",
    target: "AWSOrganizationsV20161128.ListAccounts",
};

/// The classic and the later load balancers have separate APIs, and host names of the same shape.
const LOAD_BALANCER_APIS: [(&str, &str, &str); 2] = [
    (
        "Elastic Load Balancing",
        "2012-06-01",
        "LoadBalancerDescriptions",
    ),
    ("Elastic Load Balancing v2", "2015-12-01", "LoadBalancers"),
];

impl Aws {
    pub(super) async fn list(
        &self,
        listing: &CloudListing,
        placement: &Placement,
        memo: &mut Memo,
    ) -> Result<Listed, Failure> {
        let Some(id) = &listing.account else {
            return Ok(Listed::Names(match listing.of {
                Listable::Organization => self.account(&Identity::default()).organization().await?,
                _ => self.configured_accounts().await?,
            }));
        };
        if listing.of == Listable::Regions
            && let Some(regions) = &self.access.regions
        {
            return Ok(Listed::Names(regions.clone()));
        }
        let account = self.credentials_for(id, &self.all_accounts().await).await.ok_or_else(|| {
            Failure::Refused(format!("there are no credentials for account {id}; pass --role-name, or add it under [[aws.account]]"))
        })?;
        let region = listing.region.as_deref().unwrap_or_default();
        let listed = async {
            // Another account's listing would lack everything that this one has.
            let actual = account.id().await?;
            if actual != *id {
                return Err(Failure::Refused(format!(
                    "the credentials for account {id} are for account {actual}; correct [[aws.account]]"
                )));
            }
            Ok(match listing.of {
                Listable::Regions => Listed::Names(account.regions().await?),
                Listable::Zones => objects(account.route53().await.zones().await?),
                Listable::Certificates => objects(account.acm(region).await.certificates().await?),
                Listable::LoadBalancers => {
                    deleted_hosts(account.load_balancers(region).await?, placement, memo)
                }
                Listable::Distributions => {
                    deleted_hosts(account.distributions().await?, placement, memo)
                }
                Listable::Accounts | Listable::Organization | Listable::SslCertificates => {
                    return Err(Failure::unsupported_part());
                }
            })
        };
        listed
            .await
            .map_err(|failure| match account.with_identity_context(failure) {
                Failure::Refused(cause) if !region.is_empty() => Failure::Refused(format!(
                    "{cause}. If you do not use {region}, leave it out of `aws.regions`"
                )),
                failure => failure,
            })
    }

    /// Where roles are assumed, the default credentials often may do nothing else. So their own account
    /// counts only if it is the only one.
    async fn configured_accounts(&self) -> Result<BTreeSet<String>, Failure> {
        let is_alone = self.access.accounts.is_empty() && self.access.role_name.is_none();
        let mut ids = BTreeSet::new();
        for identity in self
            .access
            .accounts
            .iter()
            .cloned()
            .chain(is_alone.then(Identity::default))
        {
            let account = self.account(&identity);
            ids.insert(match identity.configured_id() {
                Some(id) => id.to_owned(),
                None => account
                    .id()
                    .await
                    .map_err(|failure| account.with_identity_context(failure))?,
            });
        }
        Ok(ids)
    }

    /// Any credentials will do, since S3 tells everybody whether a name is taken.
    pub(super) async fn find_bucket(&self, name: &str) -> Result<(), Failure> {
        let mut outcome = Err(Failure::unsupported_part());
        for account in self.all_accounts().await {
            outcome = account
                .head_bucket(name)
                .await
                .map_err(|failure| account.with_identity_context(failure));
            if !matches!(outcome, Err(Failure::Credentials(_))) {
                break;
            }
        }
        outcome
    }
}

impl Account {
    async fn organization(&self) -> Result<BTreeSet<String>, Failure> {
        let (api, pacer) = (
            self.api().await?,
            &self.secondary_pacer("organizations", ""),
        );
        let route = &Route {
            permission: "organizations:ListAccounts",
            service_id: "Organizations",
            region: api.global_region(),
        };
        let ids = all_pages(|token| async move {
            let call =
                LIST_ACCOUNTS.call(&token.map_or(json!({}), |token| json!({"NextToken": token})));
            let page = pacer.call(|| api.json(route, &call)).await?;
            let accounts = page["Accounts"]
                .as_array()
                .ok_or_else(|| Failure::malformed("it has no accounts"))?;
            let active = accounts.iter().filter(|each| {
                each["State"].as_str().or(each["Status"].as_str()) == Some("ACTIVE")
            });
            let ids =
                active.filter_map(|each| AccountId::try_from(each["Id"].as_str()?.to_owned()).ok());
            Ok((
                ids.map(|id| id.0).collect(),
                page["NextToken"].as_str().map(str::to_owned),
            ))
        });
        Ok(BTreeSet::from_iter(ids.await?))
    }

    /// Those that are enabled.
    async fn regions(&self) -> Result<BTreeSet<String>, Failure> {
        let api = self.api().await?;
        let route = Route {
            permission: "ec2:DescribeRegions",
            service_id: "EC2",
            region: api.own_region(),
        };
        let call = Call::query(
            "ec2",
            [("Action", "DescribeRegions"), ("Version", "2016-11-15")],
        );
        let read = |root: Node<'_, '_>| {
            let names = children(element(root, "regionInfo")?, "regionName");
            Some(
                names
                    .filter(|name| is_region(name))
                    .map(str::to_owned)
                    .collect(),
            )
        };
        self.secondary_pacer("ec2", "")
            .call(|| api.xml(&route, &call, read))
            .await
    }

    async fn load_balancers(&self, region: &str) -> Result<Vec<DnsName>, Failure> {
        let (api, pacer) = (
            self.api().await?,
            &self.secondary_pacer("elb", &format!("/{region}")),
        );
        let mut hosts = Vec::new();
        for (service_id, version, list) in LOAD_BALANCER_APIS {
            let route = &Route {
                permission: "elasticloadbalancing:DescribeLoadBalancers",
                service_id,
                region,
            };
            let pages = all_pages(|marker| async move {
                let parameters = [
                    ("Action", "DescribeLoadBalancers"),
                    ("Version", version),
                    ("PageSize", "400"),
                ];
                let call = Call::query(
                    "elasticloadbalancing",
                    parameters
                        .into_iter()
                        .chain(marker.as_deref().map(|marker| ("Marker", marker))),
                );
                pacer
                    .call(|| {
                        api.xml(route, &call, |root| {
                            Some((hosts_in(element(root, list)?, "DNSName"), next_marker(root)))
                        })
                    })
                    .await
            });
            hosts.extend(pages.await?);
        }
        Ok(hosts)
    }

    async fn distributions(&self) -> Result<Vec<DnsName>, Failure> {
        let (api, pacer) = (self.api().await?, &self.secondary_pacer("cloudfront", ""));
        let route = &Route {
            permission: "cloudfront:ListDistributions",
            service_id: "CloudFront",
            region: api.global_region(),
        };
        let read = |root: Node<'_, '_>| {
            let items = root.children().filter(|node| node.has_tag_name("Items"));
            let hosts = items
                .flat_map(|items| hosts_in(items, "DomainName"))
                .collect();
            let is_truncated = text_in(root, "IsTruncated") == Some("true");
            let next = if is_truncated {
                Some(next_marker(root)?)
            } else {
                None
            };
            root.has_tag_name("DistributionList")
                .then_some((hosts, next))
        };
        all_pages(|marker| async move {
            let query = marker.map(|marker| {
                format!(
                    "?Marker={}",
                    String::from_iter(byte_serialize(marker.as_bytes()))
                )
            });
            let call = Call::to(
                "cloudfront",
                "GET",
                format!("/2020-05-31/distribution{}", query.unwrap_or_default()),
            );
            pacer.call(|| api.xml(route, &call, read)).await
        })
        .await
    }

    /// The answer has no body, so its status must tell.
    async fn head_bucket(&self, name: &str) -> Result<(), Failure> {
        if !Partition::of_config(self.config().await).is_commercial() {
            return Err(Failure::Credentials(
                "the bucket is in AWS's commercial partition, and the credentials are not".into(),
            ));
        }
        let api = self.api().await?;
        let route = Route {
            permission: "s3:HeadBucket",
            service_id: "S3",
            region: api.own_region(),
        };
        let call = Call::to("s3", "HEAD", format!("/{name}"));
        let attempt = async || {
            let response = api.send(&route, &call).await?;
            match response.status {
                404 => Err(Failure::NotFound),
                200..400 => Ok(()),
                400 | 403 if response.headers.contains_key("x-amz-bucket-region") => Ok(()),
                // Somebody else has it, unless our credentials are what was refused.
                403 => self.id().await.map(drop),
                status => Err(from_service(route.permission, "no code", "", status)),
            }
        };
        self.secondary_pacer("s3", "").call(attempt).await
    }
}

/// The text of the field `name` of each item of a list.
fn children<'a>(list: Node<'a, '_>, name: &'a str) -> impl Iterator<Item = &'a str> {
    let fields = list.children().flat_map(|item| item.children());
    Vec::from_iter(
        fields
            .filter(|field| field.has_tag_name(name))
            .filter_map(|field| field.text()),
    )
    .into_iter()
}

fn hosts_in(list: Node<'_, '_>, name: &str) -> Vec<DnsName> {
    children(list, name)
        .filter_map(|host| host.parse().ok())
        .collect()
}

fn next_marker(root: Node<'_, '_>) -> Option<String> {
    text_in(root, "NextMarker").map(str::to_owned)
}

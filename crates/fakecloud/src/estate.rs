//! What exists in the fake clouds.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::failure::Failure;
use crate::record_id::RecordId;
use crate::{Faults, Role};

/// The live objects, each in its own API's shape. A conformance case deserializes into one.
///
/// In certificates, a string such as `"+200d"`, `"-3h"` or `"+5m"` is a time, counted from the
/// moment at which the server is given it.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Estate {
    /// The AWS account of every access key, hosted zone and health check that names no other.
    pub account: String,
    /// The accounts of AWS access keys, by key id.
    pub access_keys: BTreeMap<String, String>,
    /// The IAM roles of all accounts.
    pub roles: Vec<Role>,
    /// The only projects that a Google access token may read. A token not listed may read all.
    pub google_tokens: BTreeMap<String, Vec<String>>,
    /// The access keys, names of roles, tokens and Azure clients that may change records.
    pub writers: Vec<String>,
    /// Hosted zones: `Id`, `Name` and `RecordSets`, and optionally `Account`, `Comment`,
    /// `PrivateZone`, `NameServers`, `VPCs`, `LinkedService`, `ServeSignature` and a map of `Tags`.
    pub route53: Vec<Value>,
    /// Route 53 health checks: `Id`, `HealthCheckConfig`, a map of `Tags` and perhaps `Account`.
    pub health_checks: Vec<Value>,
    /// ACM certificate details, each with a map of `Tags`. The ARN gives the account and region.
    pub acm: Vec<Value>,
    /// The contents of S3 objects, by `bucket/key`.
    pub objects: BTreeMap<String, String>,
    /// The names of the S3 buckets that exist, whoever owns them.
    pub buckets: Vec<String>,
    /// Load balancers: a `DNSName` that has the region in it, and perhaps `Account`. With `Classic`, only the older API lists it.
    pub load_balancers: Vec<Value>,
    /// CloudFront distributions: `DomainName`, and perhaps `Account`.
    pub distributions: Vec<Value>,
    /// The accounts of the organization that `account` manages: `Id` and `State`.
    pub organization: Vec<Value>,
    /// The regions that every account has enabled.
    pub regions: Vec<String>,
    /// Cloud DNS managed zones, each with its `project` and `rrsets`.
    pub cloud_dns: Vec<Value>,
    /// Compute SSL certificates, each with its `project`, and its `region` unless it is global.
    pub compute_ssl: Vec<Value>,
    /// Certificate Manager certificates, each with its full resource `name`.
    pub certificate_manager: Vec<Value>,
    /// Certificate Manager DNS authorizations, each with its full resource `name`.
    pub dns_authorizations: Vec<Value>,
    /// Cloudflare zones, each with its `dns_records`, and perhaps `dns_settings`, `universal_ssl` and `dnssec`.
    pub cloudflare: Vec<Value>,
    /// Azure's public and private zones, each with its `recordSets`, and perhaps `virtualNetworkLinks`.
    pub azure_dns: Vec<Value>,
    /// Entries of Cloudflare's audit log, the newest first.
    pub cloudflare_audit_log: Vec<Value>,
    /// Events of Azure's activity log, the newest first.
    pub activity_log: Vec<Value>,
    /// CloudTrail records. Changes to the estate add none.
    pub cloudtrail: Vec<Value>,
    /// Entries of Cloud Audit Logs.
    pub audit_log: Vec<Value>,
    /// How the services misbehave.
    pub faults: Faults,
}

impl Default for Estate {
    fn default() -> Self {
        Self {
            account: "123456789012".to_owned(),
            access_keys: BTreeMap::new(),
            roles: Vec::new(),
            google_tokens: BTreeMap::new(),
            writers: Vec::new(),
            route53: Vec::new(),
            health_checks: Vec::new(),
            acm: Vec::new(),
            objects: BTreeMap::new(),
            buckets: Vec::new(),
            load_balancers: Vec::new(),
            distributions: Vec::new(),
            organization: Vec::new(),
            regions: vec!["eu-west-1".into(), "us-east-1".into()],
            cloud_dns: Vec::new(),
            compute_ssl: Vec::new(),
            certificate_manager: Vec::new(),
            dns_authorizations: Vec::new(),
            cloudflare: Vec::new(),
            azure_dns: Vec::new(),
            cloudflare_audit_log: Vec::new(),
            activity_log: Vec::new(),
            cloudtrail: Vec::new(),
            audit_log: Vec::new(),
            faults: Faults::default(),
        }
    }
}

impl Estate {
    /// Adds a Route 53 record set, or replaces the one of the same name, type and set identifier.
    ///
    /// # Panics
    /// If there is no such zone: a test would otherwise pass without its edit.
    pub fn upsert_record(&mut self, zone_id: &str, record: Value) {
        let key = RecordId::of(&record).sort_key();
        let records = self.record_sets(zone_id);
        match records
            .iter_mut()
            .find(|other| RecordId::of(other).sort_key() == key)
        {
            Some(existing) => *existing = record,
            None => records.push(record),
        }
    }

    /// Removes the Route 53 record sets of this name and type, whatever their set identifier.
    ///
    /// # Panics
    /// If there is no such zone.
    pub fn delete_record(&mut self, zone_id: &str, name: &str, record_type: &str) {
        let key = RecordId {
            name: Some(name),
            record_type: Some(record_type),
            identifier: None,
        }
        .sort_key();
        self.record_sets(zone_id).retain(|record| {
            RecordId {
                identifier: None,
                ..RecordId::of(record)
            }
            .sort_key()
                != key
        });
    }

    pub(crate) fn authorize_write(&self, principal: &str, action: &str) -> Result<(), Failure> {
        self.faults.authorize(action)?;
        let is_writer = self.writers.iter().any(|writer| writer == principal);
        is_writer.then_some(()).ok_or_else(|| Failure::Denied {
            action: action.to_owned(),
        })
    }

    pub(crate) fn record_sets(&mut self, zone_id: &str) -> &mut Vec<Value> {
        self.route53
            .iter_mut()
            .find(|zone| id_of(zone) == bare_id(zone_id))
            .and_then(|zone| zone.get_mut("RecordSets")?.as_array_mut())
            .unwrap_or_else(|| panic!("the estate has no hosted zone {zone_id} with RecordSets"))
    }
}

/// The id of a hosted zone or health check, as it appears in request paths.
pub(crate) fn id_of(resource: &Value) -> &str {
    bare_id(resource["Id"].as_str().unwrap_or_default())
}

fn bare_id(id: &str) -> &str {
    id.trim_start_matches("/hostedzone/")
}

/// The items of a list that may be absent.
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// An object without the keys that the estate adds to the API's own shape.
pub(crate) fn without(object: &Value, keys: &[&str]) -> Value {
    let fields = object.as_object().into_iter().flatten();
    fields
        .filter(|(key, _)| !keys.contains(&key.as_str()))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

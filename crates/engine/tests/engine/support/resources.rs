//! Terraform resources, spelled as a state spells them.

use serde_json::{Value, json};

/// The target of every validation record that [`acm_certificate`] asks for.
pub const ACM_PROOF: &str = "_proof.acm-validations.aws";
/// The target of every record that [`dns_authorization`] asks for.
pub const GOOGLE_PROOF: &str = "proof.authorize.certificatemanager.goog";

#[derive(Clone, Debug)]
pub struct Resource(Value);

impl Resource {
    pub fn new(resource_type: &str, name: &str, attributes: Value) -> Self {
        let instances = json!([{ "attributes": attributes }]);
        Self(json!({ "mode": "managed", "type": resource_type, "instances": instances }))
            .named(name)
    }

    pub fn named(mut self, name: &str) -> Self {
        self.0["name"] = name
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
            .into();
        self
    }

    /// A copy with one attribute set.
    pub fn with(&self, attribute: &str, value: impl Into<Value>) -> Self {
        let mut copy = self.clone();
        copy.0["instances"][0]["attributes"][attribute] = value.into();
        copy
    }

    /// A copy with a block that appears once.
    pub fn with_block(&self, attribute: &str, block: Value) -> Self {
        self.with(attribute, [block])
    }

    /// Sets a field of the instance that is not an attribute, such as `deposed`.
    pub fn marked(mut self, member: &str, value: impl Into<Value>) -> Self {
        self.0["instances"][0][member] = value.into();
        self
    }

    pub fn sensitive(self, attribute: &str) -> Self {
        self.marked(
            "sensitive_attributes",
            json!([[{ "type": "get_attr", "value": attribute }]]),
        )
    }

    /// The same with only these attributes, as Terraform wrote them before 0.12.
    pub fn flat(self, attributes: Value) -> Self {
        self.marked("attributes", Value::Null)
            .marked("attributes_flat", attributes)
    }

    pub fn in_module(mut self, path: &str) -> Self {
        self.0["module"] = path.into();
        self
    }

    pub fn by_provider(mut self, alias: &str) -> Self {
        self.0["provider"] = format!("provider[\"aws\"].{alias}").into();
        self
    }

    pub fn data_source(mut self) -> Self {
        self.0["mode"] = "data".into();
        self
    }

    pub fn weighted(&self, set_identifier: &str, weight: i64) -> Self {
        self.with("set_identifier", set_identifier)
            .with_block("weighted_routing_policy", json!({ "weight": weight }))
            .named(set_identifier)
    }

    pub fn attached_to(&self, vpcs: &[&str]) -> Self {
        self.with(
            "vpc",
            vpcs.iter()
                .map(|id| json!({ "vpc_id": id }))
                .collect::<Value>(),
        )
    }

    /// This zone, of either cloud, made private.
    pub fn private(&self) -> Self {
        if self.is_route53_zone() {
            self.attached_to(&["vpc-1"])
        } else {
            self.with("visibility", "private")
        }
    }

    /// A record in this zone, of either cloud, with a TTL of 300.
    pub fn record(&self, name: &str, record_type: &str, values: &[&str]) -> Self {
        let label = format!("{name}_{record_type}").to_lowercase();
        let record = if self.is_route53_zone() {
            let zone = self.get("zone_id");
            let own = json!({ "zone_id": zone, "fqdn": name, "records": values });
            Self::new("aws_route53_record", &label, own)
        } else {
            let (project, zone) = (self.get("project"), self.get("name"));
            let own = json!({ "project": project, "managed_zone": zone, "rrdatas": values });
            Self::new("google_dns_record_set", &label, own)
        };
        record
            .with("name", name)
            .with("type", record_type)
            .with("ttl", 300)
    }

    /// An A record in this zone, for tests in which the value does not matter.
    pub fn host(&self, name: &str) -> Self {
        self.record(name, "A", &["192.0.2.1"])
    }

    pub fn alias(&self, name: &str, record_type: &str, target: &str, zone_id: &str) -> Self {
        let alias = json!({ "name": target, "zone_id": zone_id, "evaluate_target_health": false });
        self.record(name, record_type, &[])
            .with("ttl", 0)
            .with_block("alias", alias)
    }

    pub fn association(&self, vpc: &str) -> Self {
        let attributes = json!({ "zone_id": self.get("zone_id"), "vpc_id": vpc });
        Self::new("aws_route53_zone_association", vpc, attributes)
    }

    pub fn name_servers(&self) -> Vec<&str> {
        let servers = self.get("name_servers").as_array().expect("a zone");
        servers.iter().filter_map(Value::as_str).collect()
    }

    pub fn get(&self, attribute: &str) -> &Value {
        &self.0["instances"][0]["attributes"][attribute]
    }

    pub fn json(&self) -> &Value {
        &self.0
    }

    fn is_route53_zone(&self) -> bool {
        self.0["type"] == "aws_route53_zone"
    }
}

/// `example.com` in Route 53.
pub fn aws_zone() -> Resource {
    route53_zone("Z1", "example.com")
}

/// `example.com` in Cloud DNS.
pub fn google_zone() -> Resource {
    cloud_dns_zone("main", "example.com")
}

pub fn route53_zone(id: &str, name: &str) -> Resource {
    let attributes = json!({ "zone_id": id, "name": name, "name_servers": servers_of(id) });
    Resource::new("aws_route53_zone", id, attributes)
}

pub fn cloud_dns_zone(id: &str, name: &str) -> Resource {
    let attributes = json!({
        "project": "prod", "name": id, "dns_name": format!("{name}."),
        "name_servers": servers_of(id),
    });
    Resource::new("google_dns_managed_zone", id, attributes)
}

fn servers_of(zone: &str) -> [String; 2] {
    [1, 2].map(|number| format!("ns{number}.{}.example.net", zone.to_lowercase()))
}

/// Each domain is validated by a CNAME at `_token.DOMAIN`, which a wildcard shares with its base.
pub fn acm_certificate(domains: &[&str]) -> Resource {
    let option = |domain: &&str| {
        json!({
            "domain_name": domain,
            "resource_record_name": format!("_token.{}.", domain.trim_start_matches("*.")),
            "resource_record_value": ACM_PROOF,
        })
    };
    let attributes = json!({
        "arn": "arn:aws:acm:eu-west-1:123456789012:certificate/site",
        "domain_name": domains[0],
        "subject_alternative_names": domains,
        "domain_validation_options": domains.iter().map(option).collect::<Value>(),
    });
    Resource::new("aws_acm_certificate", "site", attributes)
}

pub fn compute_certificate(domains: &[&str]) -> Resource {
    let attributes =
        json!({ "project": "prod", "name": "site", "managed": [{ "domains": domains }] });
    Resource::new("google_compute_managed_ssl_certificate", "site", attributes)
}

/// `authorized` lists the domains whose [`dns_authorization`] the certificate uses.
pub fn manager_certificate(domains: &[&str], authorized: &[&str]) -> Resource {
    let path = |domain| format!("projects/prod/locations/global/dnsAuthorizations/{domain}");
    let paths: Vec<_> = authorized.iter().map(path).collect();
    let managed = json!([{ "domains": domains, "dns_authorizations": paths }]);
    let attributes = json!({ "project": "prod", "name": "site", "managed": managed });
    Resource::new("google_certificate_manager_certificate", "site", attributes)
}

/// Asks for a CNAME at `_acme-challenge.DOMAIN`.
pub fn dns_authorization(domain: &str) -> Resource {
    let record = json!([{ "name": format!("_acme-challenge.{domain}."), "data": GOOGLE_PROOF }]);
    let attributes = json!({
        "project": "prod", "name": domain, "domain": domain, "dns_resource_record": record,
    });
    Resource::new(
        "google_certificate_manager_dns_authorization",
        domain,
        attributes,
    )
}

//! Resources that can be written down twice: as Terraform records them, and as their cloud does.

use serde_json::{Value, json};
use zonedrift_fakecloud::Estate;

pub trait Managed {
    /// Its entries in a state's `resources`.
    fn declared(&self) -> Vec<Value>;
    /// Puts it in the cloud.
    fn create(&self, estate: &mut Estate);
}

/// The text of a state file.
pub fn state(resources: Vec<Value>) -> String {
    let state = json!({
        "version": 4,
        "terraform_version": "1.9.8",
        "serial": 1,
        "lineage": "00000000-0000-4000-8000-000000000000",
        "outputs": {},
        "resources": resources,
    });
    format!("{state:#}")
}

pub fn state_of(managed: &[&dyn Managed]) -> String {
    state(managed.iter().flat_map(|each| each.declared()).collect())
}

/// An entry in a state's `resources`, with one instance.
pub fn resource(resource_type: &str, name: &str, attributes: Value) -> Value {
    let provider = resource_type.split('_').next().unwrap_or_default();
    json!({
        "mode": "managed",
        "type": resource_type,
        "name": name,
        "provider": format!("provider[\"registry.terraform.io/hashicorp/{provider}\"]"),
        "instances": [{"schema_version": 0, "attributes": attributes}],
    })
}

/// A Route 53 record set with one value.
#[derive(Clone)]
pub struct Record {
    name: String,
    record_type: &'static str,
    value: String,
    ttl: u32,
    weighted: Option<(String, u32)>,
}

impl Record {
    pub fn new(name: &str, record_type: &'static str, value: &str) -> Self {
        Self {
            name: name.into(),
            record_type,
            value: value.into(),
            ttl: 300,
            weighted: None,
        }
    }

    pub fn a(name: &str, address: &str) -> Self {
        Self::new(name, "A", address)
    }

    pub fn ttl(self, ttl: u32) -> Self {
        Self { ttl, ..self }
    }

    pub fn weighted(self, set_identifier: &str, weight: u32) -> Self {
        Self {
            weighted: Some((set_identifier.into(), weight)),
            ..self
        }
    }

    pub fn live(&self) -> Value {
        let value = match self.record_type {
            "TXT" => format!("\"{}\"", self.value),
            _ => self.value.clone(),
        };
        let mut set = json!({
            "Name": format!("{}.", self.name),
            "Type": self.record_type,
            "TTL": self.ttl,
            "ResourceRecords": [{"Value": value}],
        });
        if let Some((set_identifier, weight)) = &self.weighted {
            set["SetIdentifier"] = json!(set_identifier);
            set["Weight"] = json!(weight);
        }
        set
    }

    /// It is named for its first label: `aws_route53_record.www`.
    fn declared(&self, zone_id: &str) -> Value {
        let mut label = self.name.split('.').next().unwrap_or_default().to_owned();
        let mut attributes = json!({
            "zone_id": zone_id,
            "name": self.name,
            "fqdn": self.name,
            "type": self.record_type,
            "ttl": self.ttl,
            "records": [self.value],
        });
        if let Some((set_identifier, weight)) = &self.weighted {
            label = format!("{label}_{set_identifier}");
            attributes["set_identifier"] = json!(set_identifier);
            attributes["weighted_routing_policy"] = json!([{"weight": weight}]);
        }
        resource("aws_route53_record", &label, attributes)
    }
}

/// A public Route 53 zone and its records.
#[derive(Clone)]
pub struct Zone {
    id: &'static str,
    name: &'static str,
    records: Vec<Record>,
}

impl Zone {
    pub const NAME_SERVERS: [&str; 2] = ["ns-1.awsdns-01.test", "ns-2.awsdns-02.test"];

    pub fn new(id: &'static str, name: &'static str) -> Self {
        Self {
            id,
            name,
            records: Vec::new(),
        }
    }

    pub fn with(mut self, record: Record) -> Self {
        self.records.push(record);
        self
    }
}

impl Managed for Zone {
    fn declared(&self) -> Vec<Value> {
        let attributes =
            json!({"zone_id": self.id, "name": self.name, "name_servers": Self::NAME_SERVERS});
        let zone = resource("aws_route53_zone", &self.name.replace('.', "_"), attributes);
        self.records
            .iter()
            .map(|record| record.declared(self.id))
            .chain([zone])
            .collect()
    }

    fn create(&self, estate: &mut Estate) {
        let soa = "ns-1.awsdns-01.test. hostmaster.test. 1 7200 900 1209600 86400";
        let soa = Record::new(self.name, "SOA", soa).live();
        let mut ns = Record::new(self.name, "NS", "").live();
        ns["ResourceRecords"] = json!(Self::NAME_SERVERS.map(|server| json!({"Value": server})));
        let sets: Vec<_> = self
            .records
            .iter()
            .map(Record::live)
            .chain([soa, ns])
            .collect();
        estate.route53.retain(|zone| zone["Id"] != self.id);
        estate.route53.push(json!({
            "Id": self.id,
            "Name": format!("{}.", self.name),
            "NameServers": Self::NAME_SERVERS,
            "RecordSets": sets,
        }));
    }
}

/// Records in a zone that another state manages.
pub struct RecordsIn(pub &'static str, pub Vec<Record>);

impl Managed for RecordsIn {
    fn declared(&self) -> Vec<Value> {
        self.1
            .iter()
            .map(|record| record.declared(self.0))
            .collect()
    }

    fn create(&self, estate: &mut Estate) {
        self.1
            .iter()
            .for_each(|record| estate.upsert_record(self.0, record.live()));
    }
}

/// The Cloud DNS zone `public`, for example.org, with an address for `www`.
pub struct GoogleZone {
    pub project: &'static str,
}

impl Managed for GoogleZone {
    fn declared(&self) -> Vec<Value> {
        let zone = json!({"project": self.project, "name": "public", "dns_name": "example.org."});
        let record = json!({
            "project": self.project,
            "managed_zone": "public",
            "name": "www.example.org.",
            "type": "A",
            "ttl": 300,
            "rrdatas": ["192.0.2.1"],
        });
        vec![
            resource("google_dns_managed_zone", "public", zone),
            resource("google_dns_record_set", "www", record),
        ]
    }

    fn create(&self, estate: &mut Estate) {
        let set = |name: &str, record_type: &str, value: &str| json!({"name": name, "type": record_type, "ttl": 300, "rrdatas": [value]});
        estate.cloud_dns.push(json!({
            "project": self.project,
            "name": "public",
            "dnsName": "example.org.",
            "visibility": "public",
            "rrsets": [
                set("example.org.", "NS", "ns.google.test."),
                set("example.org.", "SOA", "ns.google.test. hostmaster.test. 1 21600 3600 259200 300"),
                set("www.example.org.", "A", "192.0.2.1"),
            ],
        }));
    }
}

/// An imported ACM certificate for app.example.com, in the fake cloud's default account.
pub struct Certificate {
    pub region: &'static str,
}

impl Certificate {
    fn arn(&self) -> String {
        let id = "11111111-2222-4333-8444-555555555555";
        format!("arn:aws:acm:{}:123456789012:certificate/{id}", self.region)
    }
}

impl Managed for Certificate {
    fn declared(&self) -> Vec<Value> {
        let attributes = json!({
            "arn": self.arn(),
            "domain_name": "app.example.com",
            "subject_alternative_names": ["app.example.com"],
        });
        vec![resource(
            "aws_acm_certificate",
            &self.region.replace('-', "_"),
            attributes,
        )]
    }

    fn create(&self, estate: &mut Estate) {
        estate.acm.push(json!({
            "CertificateArn": self.arn(),
            "DomainName": "app.example.com",
            "SubjectAlternativeNames": ["app.example.com"],
            "Type": "IMPORTED",
            "Status": "ISSUED",
            "NotAfter": "+200d",
        }));
    }
}

/// An issued ACM certificate for a domain, which a CNAME at `_token.DOMAIN` validates.
pub struct ValidatedCertificate(pub &'static str);

impl ValidatedCertificate {
    const TARGET: &str = "_proof.acm-validations.aws";

    pub fn record(&self) -> Record {
        Record::new(&format!("_token.{}", self.0), "CNAME", Self::TARGET)
    }

    fn arn(&self) -> String {
        format!(
            "arn:aws:acm:eu-west-1:123456789012:certificate/{}",
            self.0.replace('.', "-")
        )
    }
}

impl Managed for ValidatedCertificate {
    fn declared(&self) -> Vec<Value> {
        let attributes = json!({"arn": self.arn(), "domain_name": self.0, "subject_alternative_names": [self.0]});
        vec![resource("aws_acm_certificate", "site", attributes)]
    }

    fn create(&self, estate: &mut Estate) {
        let record =
            json!({"Name": format!("_token.{}.", self.0), "Type": "CNAME", "Value": Self::TARGET});
        estate.acm.push(json!({
            "CertificateArn": self.arn(), "DomainName": self.0, "SubjectAlternativeNames": [self.0],
            "Type": "AMAZON_ISSUED", "Status": "ISSUED", "NotAfter": "+200d", "InUseBy": ["a-load-balancer"], "RenewalEligibility": "ELIGIBLE",
            "DomainValidationOptions": [{"DomainName": self.0, "ValidationMethod": "DNS", "ValidationStatus": "SUCCESS", "ResourceRecord": record}],
        }));
    }
}

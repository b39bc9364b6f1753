//! `cert_validation`: public DNS lacks a record that is needed to issue or renew a certificate.

use serde_json::Value;
use zonedrift_model::dialect::ValidationMethod;
use zonedrift_model::{
    Cname, DnsName, Kind, LiveObject, Need, ObjectId, Part, Reading, RecordKey, RecordSet, Role,
    ValidationRecord, listed,
};

use super::certificates::{WatchedCertificate, watched_certificates};
use super::checker::Checker;
use super::draft::Problem;
use crate::estate::{Estate, Sensitivity};
use crate::evaluation::FaultLocation;
use crate::lookup::{CheckResult, Hiding, ListedZone, Needs, Node, PublicDns};

/// A certificate authority may refuse to follow a longer chain.
const MAX_CNAMES: usize = 5;
const ADDRESS_TYPES: &[&str] = &["A", "AAAA", "CNAME", "ALIAS"];

/// The field with the name of a record that is right, but is not what resolvers are given.
pub const HIDDEN_FIELD: &str = "visible_record";

pub fn check(checker: &mut Checker<'_>) {
    for certificate in
        watched_certificates(checker.estate).filter(WatchedCertificate::depends_on_dns)
    {
        for domain in &certificate.live.domains {
            let mut draft = certificate.draft(Kind::CertValidation, Some(domain));
            let result = check_domain(checker, &certificate, domain, &mut draft.needs);
            checker.report_result(draft, result);
        }
    }
}

/// How control of a domain is proved to the certificate authority.
pub enum ValidationProof<'a> {
    /// By this CNAME, with the DNS authorization that requires it, if any.
    Cname(&'a Cname, Option<ObjectId>),
    /// By resolving to the load balancer.
    Address,
    /// By email or HTTP, with no record.
    OutsideDns,
    /// None of these authorizations covers the domain.
    Unauthorized(Vec<ObjectId>),
    /// An authorization that might cover the domain cannot be read.
    Unknown,
}

pub fn proof<'a>(
    estate: &Estate<'a>,
    certificate: &WatchedCertificate<'a>,
    domain: &DnsName,
) -> ValidationProof<'a> {
    let ids = match certificate.validation_method() {
        ValidationMethod::Authorizations(ids) => ids,
        ValidationMethod::Address => return ValidationProof::Address,
        ValidationMethod::OwnRecords => {
            let validation = certificate
                .live
                .validations
                .iter()
                .find(|each| each.domain == *domain);
            return validation.map_or(ValidationProof::OutsideDns, |each| {
                ValidationProof::Cname(&each.record, None)
            });
        }
    };
    let mut unreadable = false;
    for id in &ids {
        match estate.object(id) {
            Reading::Found(LiveObject {
                role: Role::Authorization(validation),
                ..
            }) if validation.domain == domain.without_wildcard() => {
                return ValidationProof::Cname(&validation.record, Some(id.clone()));
            }
            Reading::Unreadable(()) => unreadable = true,
            Reading::Found(_) | Reading::Gone => {}
        }
    }
    if unreadable {
        ValidationProof::Unknown
    } else {
        ValidationProof::Unauthorized(ids)
    }
}

/// Checks one domain, and adds the reads that it used to `needs`.
pub fn check_domain<'a>(
    checker: &Checker<'a>,
    certificate: &WatchedCertificate<'a>,
    domain: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let need = |id| Need::Part(Part::Object(id));
    match proof(checker.estate, certificate, domain) {
        ValidationProof::Cname(record, authorization) => {
            needs.extend(authorization.map(need));
            check_cname(checker, certificate, record, needs)
        }
        ValidationProof::Address => check_address(checker, certificate, domain, needs),
        ValidationProof::OutsideDns => CheckResult::Pass,
        ValidationProof::Unknown => CheckResult::Unreadable,
        ValidationProof::Unauthorized(ids) => {
            needs.extend(ids.into_iter().map(need));
            let cause = format!("none of its DNS authorizations covers {domain}");
            let base = domain.without_wildcard();
            let remedy = format!("Create an authorization for {base}, and replace the certificate");
            CheckResult::Fail(certificate.blocked(checker.now, &cause, &remedy))
        }
    }
}

/// The DNS authorizations that live certificates use, whether or not a state manages them.
pub fn authorizations(estate: &Estate<'_>) -> Vec<Part> {
    let ids = |certificate: WatchedCertificate<'_>| match certificate.validation_method() {
        ValidationMethod::Authorizations(ids) => ids,
        ValidationMethod::OwnRecords | ValidationMethod::Address => Vec::new(),
    };
    watched_certificates(estate)
        .flat_map(ids)
        .map(Part::Object)
        .collect()
}

fn check_cname(
    checker: &Checker<'_>,
    certificate: &WatchedCertificate<'_>,
    wanted: &Cname,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let Cname { name, target } = wanted;
    let without_underscore = target.as_str().strip_prefix('_');
    let also_accepted =
        without_underscore.filter(|_| certificate.dialect.accepts_target_without_underscore);
    let accepts = |host: &DnsName| host == target || also_accepted == Some(host.as_str());
    follow(checker.dns, name, &accepts, MAX_CNAMES, needs).map(|fault| {
        let (authoritative, found) = match fault {
            Fault::Wrong(zone, found) => (zone, found),
            Fault::Hidden(zone, cname, hiding) => {
                return hidden(checker, certificate, zone, cname, hiding);
            }
        };
        let zone = &authoritative.name;
        let sensitivity = checker.estate.sensitivity(name, "CNAME");
        let key = RecordKey::new(name.clone(), "CNAME", None);
        let key = checker.estate.declared_key(authoritative.id, key);
        let claims = checker.estate.claims(authoritative.id, &key);
        let declared_by = claims
            .first()
            .map(|claim| claim.owner.resource.address.to_string());
        let validation_record = (sensitivity == Sensitivity::Plain).then(|| {
            Box::new(ValidationRecord {
                provider: authoritative.id.provider(),
                zone: authoritative.id.clone(),
                name: name.clone(),
                target: target.clone(),
                declared_by,
            })
        });
        let (cause, verb) = match (&found[..], misplaced(checker.estate, name, authoritative)) {
            ([], Some(place)) => (
                format!("its validation record is in {place}, but {zone} answers for it"),
                "Create",
            ),
            ([], None) => (
                format!("its validation record is not in the zone {zone}"),
                "Create",
            ),
            _ => (
                format!(
                    "its validation record points at {}",
                    sensitivity.show(listed(&found))
                ),
                "Set",
            ),
        };
        let target = sensitivity.show(target);
        let remedy = format!("{verb} {name} CNAME {target} in the public zone {zone}");
        let actual = found
            .first()
            .map(|host| format!("{name} CNAME {}", sensitivity.show(host)));
        let problem = Problem {
            validation_record,
            ..certificate.blocked(checker.now, &cause, &remedy)
        };
        problem
            .with_diff(
                "validation_record",
                format!("{name} CNAME {target}"),
                actual,
            )
            .fixed_by(checker.estate.record_owner(authoritative.id, &key))
            .located_at(FaultLocation::records(authoritative.id, name, &["CNAME"]))
    })
}

/// Why a validation record does not lead to its target.
enum Fault<'d> {
    /// The authoritative zone, and the targets of the name's own CNAME.
    Wrong(&'d ListedZone<'d>, Vec<DnsName>),
    /// It would, but resolvers are not given this CNAME.
    Hidden(&'d ListedZone<'d>, &'d RecordSet, Hiding),
}

/// Follows CNAMEs from `name` to an accepted target.
fn follow<'d>(
    dns: &'d PublicDns<'_>,
    name: &DnsName,
    accepts: &impl Fn(&DnsName) -> bool,
    cnames_left: usize,
    needs: &mut Needs,
) -> CheckResult<Fault<'d>> {
    dns.lookup(name, needs, |node, needs| {
        let wrong = || {
            CheckResult::Fail(Fault::Wrong(
                node.zone,
                Vec::from_iter(node.zone.at(name).hosts("CNAME")),
            ))
        };
        let Some(cname) = node.of_type("CNAME").next() else {
            return wrong();
        };
        if cname.data.target_resource().is_some() {
            return CheckResult::Inconclusive;
        }
        let hosts = node.hosts("CNAME");
        if !hosts.iter().any(accepts) {
            let next = hosts.first().filter(|_| cnames_left > 1);
            match next.map(|host| follow(dns, host, accepts, cnames_left - 1, needs)) {
                Some(CheckResult::Pass) => {}
                Some(result @ (CheckResult::Unreadable | CheckResult::Fail(Fault::Hidden(..)))) => {
                    return result;
                }
                Some(CheckResult::Inconclusive | CheckResult::Fail(Fault::Wrong(..))) | None => {
                    return wrong();
                }
            }
        }
        node.by_cname(needs, |hiding, _| {
            hiding.map_or(CheckResult::Pass, |hiding| {
                CheckResult::Fail(Fault::Hidden(node.zone, cname, hiding))
            })
        })
    })
}

fn hidden(
    checker: &Checker<'_>,
    certificate: &WatchedCertificate<'_>,
    zone: &ListedZone<'_>,
    record: &RecordSet,
    hiding: Hiding,
) -> Problem {
    let RecordKey {
        name, record_type, ..
    } = &record.key;
    let cloud = zone.id.provider().dialect().label;
    let (how, remedy) = match hiding {
        Hiding::Apex => ("flattens", "Use a name below the apex".to_owned()),
        Hiding::Proxied => ("proxies", format!("Turn the proxy off for {name}")),
        Hiding::Flattened => ("flattens", format!("Turn flatten_cname off for {name}")),
        Hiding::FlattenedByZone => (
            "flattens",
            format!(
                "Turn off the flattening of all CNAMEs in the zone {}",
                zone.name
            ),
        ),
    };
    let cause =
        format!("{cloud} {how} {name} {record_type}, so the authority does not see its value");
    let owner = checker
        .estate
        .record_owner(zone.id, &record.key)
        .filter(|_| hiding != Hiding::FlattenedByZone);
    certificate
        .blocked(checker.now, &cause, &remedy)
        .with_diff(HIDDEN_FIELD, name.as_str(), Value::Null)
        .fixed_by(owner)
        .located_at(FaultLocation::records(zone.id, name, ADDRESS_TYPES))
}

/// Fails if the name, or one that its CNAMEs lead to, answers with the addresses of a proxy.
fn check_proxy(
    checker: &Checker<'_>,
    certificate: &WatchedCertificate<'_>,
    node: Node<'_>,
    cnames_left: usize,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    if let Some(record) = node.proxied() {
        return CheckResult::Fail(hidden(
            checker,
            certificate,
            node.zone,
            record,
            Hiding::Proxied,
        ));
    }
    let Some(target) = node.hosts("CNAME").pop_first().filter(|_| cnames_left > 0) else {
        return CheckResult::Pass;
    };
    let mut further = Needs::new();
    match checker.dns.lookup(&target, &mut further, |next, needs| {
        check_proxy(checker, certificate, next, cnames_left - 1, needs)
    }) {
        fault @ CheckResult::Fail(_) => {
            needs.extend(further);
            fault
        }
        CheckResult::Unreadable
            if checker
                .estate
                .zones_containing(&target)
                .any(|(id, _)| id.provider().dialect().zones.proxy.is_some()) =>
        {
            CheckResult::Unreadable
        }
        _ => CheckResult::Pass,
    }
}

/// Describes a watched zone that has the record but does not serve it publicly: a private zone, a
/// parent of the authoritative zone, or a zone that is not delegated to.
fn misplaced(
    estate: &Estate<'_>,
    name: &DnsName,
    authoritative: &ListedZone<'_>,
) -> Option<String> {
    estate.zones_containing(name).find_map(|(id, scope)| {
        let records = estate.records(id).found()?;
        records.at(name).iter().find(|set| set.key.is("CNAME"))?;
        let zone = scope.name.as_ref()?;
        Some(
            if estate.zone(id).found().is_some_and(|zone| zone.private) {
                format!("the private zone {zone}")
            } else if zone.is_within(&authoritative.name) {
                format!("the zone {zone} ({id}), which is not delegated to")
            } else {
                format!("the zone {zone}")
            },
        )
    })
}

/// Checks a domain that the cloud validates by connecting to the load balancer.
fn check_address(
    checker: &Checker<'_>,
    certificate: &WatchedCertificate<'_>,
    domain: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    checker.dns.lookup(domain, needs, |node, needs| {
        if ADDRESS_TYPES
            .iter()
            .any(|record_type| node.has(record_type))
        {
            return check_proxy(checker, certificate, node, MAX_CNAMES, needs);
        }
        let cause =
            format!("{domain} has no A, AAAA or CNAME record, and no wildcard answers for it");
        let remedy = format!(
            "Create {domain} A, with the load balancer's address, in the public zone {}",
            node.zone.name
        );
        let owner = checker
            .estate
            .record_owner(node.zone.id, &RecordKey::new(domain.clone(), "A", None));
        let location = FaultLocation::records(node.zone.id, domain, ADDRESS_TYPES);
        CheckResult::Fail(
            certificate
                .blocked(checker.now, &cause, &remedy)
                .fixed_by(owner)
                .located_at(location),
        )
    })
}

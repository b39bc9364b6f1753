//! `cert_validation`: public DNS does not hold what the authority needs in order to issue or renew.

use zonedrift_model::dialect::ValidationMethod;
use zonedrift_model::{
    Cname, DnsName, Kind, LiveObject, Need, ObjectId, Part, Reading, RecordKey, Role,
    ValidationRecord, listed,
};

use super::certificates::{Managed, managed};
use super::draft::Problem;
use super::pass::Pass;
use crate::estate::{Estate, Secrecy};
use crate::lookup::{CheckResult, ListedZone, Needs, PublicDns};

/// An authority may refuse to follow a longer chain.
const MAX_CNAMES: usize = 5;

pub fn check(pass: &mut Pass<'_>) {
    for certificate in managed(pass.estate).filter(Managed::depends_on_dns) {
        for domain in &certificate.live.domains {
            let mut draft = certificate.draft(Kind::CertValidation, Some(domain));
            let verdict = judge(pass, &certificate, domain, &mut draft.needs);
            pass.conclude(draft, verdict);
        }
    }
}

/// How a domain shows its authority who controls it.
pub enum Proof<'a> {
    /// With the authorization that asks for it, if one does.
    Cname(&'a Cname, Option<ObjectId>),
    Address,
    /// By email or HTTP, with no record.
    OutsideDns,
    /// None of these authorizations covers the domain.
    Unauthorized(Vec<ObjectId>),
    Unknown,
}

pub fn proof<'a>(estate: &Estate<'a>, certificate: &Managed<'a>, domain: &DnsName) -> Proof<'a> {
    let ids = match certificate.validation_method() {
        ValidationMethod::Authorizations(ids) => ids,
        ValidationMethod::Address => return Proof::Address,
        ValidationMethod::OwnRecords => {
            let validation = certificate
                .live
                .validations
                .iter()
                .find(|each| each.domain == *domain);
            return validation.map_or(Proof::OutsideDns, |each| Proof::Cname(&each.record, None));
        }
    };
    let mut unreadable = false;
    for id in &ids {
        match estate.object(id) {
            Reading::Found(LiveObject {
                role: Role::Authorization(validation),
                ..
            }) if validation.domain == domain.without_wildcard() => {
                return Proof::Cname(&validation.record, Some(id.clone()));
            }
            Reading::Unreadable(()) => unreadable = true,
            Reading::Found(_) | Reading::Gone => {}
        }
    }
    if unreadable {
        Proof::Unknown
    } else {
        Proof::Unauthorized(ids)
    }
}

pub fn judge<'a>(
    pass: &Pass<'a>,
    certificate: &Managed<'a>,
    domain: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let need = |id| Need::Part(Part::Object(id));
    match proof(pass.estate, certificate, domain) {
        Proof::Cname(record, authorization) => {
            needs.extend(authorization.map(need));
            by_cname(pass, certificate, record, needs)
        }
        Proof::Address => by_address(pass, certificate, domain, needs),
        Proof::OutsideDns => CheckResult::Pass,
        Proof::Unknown => CheckResult::Blind,
        Proof::Unauthorized(ids) => {
            needs.extend(ids.into_iter().map(need));
            let cause = format!("none of its DNS authorizations covers {domain}");
            let base = domain.without_wildcard();
            let remedy = format!("Create an authorization for {base}, and replace the certificate");
            CheckResult::Fail(certificate.blocked(pass.now, &cause, &remedy))
        }
    }
}

/// The DNS authorizations that live certificates use, whether or not a state manages them.
pub fn authorizations(estate: &Estate<'_>) -> Vec<Part> {
    let ids = |certificate: Managed<'_>| match certificate.validation_method() {
        ValidationMethod::Authorizations(ids) => ids,
        ValidationMethod::OwnRecords | ValidationMethod::Address => Vec::new(),
    };
    managed(estate).flat_map(ids).map(Part::Object).collect()
}

fn by_cname(
    pass: &Pass<'_>,
    certificate: &Managed<'_>,
    wanted: &Cname,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let Cname { name, target } = wanted;
    let without_underscore = target.as_str().strip_prefix('_');
    let also_accepted =
        without_underscore.filter(|_| certificate.dialect.accepts_target_without_underscore);
    let accepts = |host: &DnsName| host == target || also_accepted == Some(host.as_str());
    follow(pass.dns, name, &accepts, MAX_CNAMES, needs).map(|(answering, found)| {
        let (zone, secrecy) = (&answering.name, pass.estate.secrecy(name, "CNAME"));
        let key = RecordKey::new(name.clone(), "CNAME", None);
        let claims = pass.estate.claims(answering.id, &key);
        let declared_by = claims
            .first()
            .map(|claim| claim.owner.resource.address.to_string());
        let validation_record = (secrecy == Secrecy::Plain).then(|| {
            Box::new(ValidationRecord {
                provider: answering.id.provider(),
                zone: answering.id.clone(),
                name: name.clone(),
                target: target.clone(),
                declared_by,
            })
        });
        let (cause, verb) = match (&found[..], misplaced(pass.estate, name, answering)) {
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
                    secrecy.show(listed(&found))
                ),
                "Set",
            ),
        };
        let target = secrecy.show(target);
        let remedy = format!("{verb} {name} CNAME {target} in the public zone {zone}");
        let actual = found
            .first()
            .map(|host| format!("{name} CNAME {}", secrecy.show(host)));
        let problem = Problem {
            validation_record,
            ..certificate.blocked(pass.now, &cause, &remedy)
        };
        problem
            .comparing(
                "validation_record",
                format!("{name} CNAME {target}"),
                actual,
            )
            .fixed_by(pass.estate.record_owner(answering.id, &key))
    })
}

/// On failure, gives the zone that answers for `name` and the targets of the name's own CNAME.
fn follow<'d, 'a>(
    dns: &'d PublicDns<'a>,
    name: &DnsName,
    accepts: &impl Fn(&DnsName) -> bool,
    cnames_left: usize,
    needs: &mut Needs,
) -> CheckResult<(&'d ListedZone<'d>, Vec<DnsName>)> {
    dns.lookup(name, needs, |node, needs| {
        let hosts = node.hosts("CNAME");
        if hosts.iter().any(accepts) {
            return CheckResult::Pass;
        }
        let onward = hosts.first().filter(|_| cnames_left > 1);
        match onward.map(|host| follow(dns, host, accepts, cnames_left - 1, needs)) {
            Some(CheckResult::Pass) => CheckResult::Pass,
            Some(CheckResult::Blind) => CheckResult::Blind,
            Some(CheckResult::Elsewhere | CheckResult::Fail(_)) | None => {
                CheckResult::Fail((node.zone, Vec::from_iter(node.zone.at(name).hosts("CNAME"))))
            }
        }
    })
}

/// A watched zone that holds the record to no effect: a private one, a parent left behind, or one
/// that is not delegated to.
fn misplaced(estate: &Estate<'_>, name: &DnsName, answering: &ListedZone<'_>) -> Option<String> {
    estate.zones_over(name).find_map(|(id, scope)| {
        let records = estate.records(id).found()?;
        records.at(name).iter().find(|set| set.key.is("CNAME"))?;
        let zone = scope.name.as_ref()?;
        Some(
            if estate.zone(id).found().is_some_and(|zone| zone.private) {
                format!("the private zone {zone}")
            } else if zone.is_within(&answering.name) {
                format!("the zone {zone} ({id}), which is not delegated to")
            } else {
                format!("the zone {zone}")
            },
        )
    })
}

/// Here the cloud validates by reaching the load balancer at the domain.
fn by_address(
    pass: &Pass<'_>,
    certificate: &Managed<'_>,
    domain: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    pass.dns.lookup(domain, needs, |node, _| {
        if ["A", "AAAA", "CNAME", "ALIAS"]
            .iter()
            .any(|record_type| node.has(record_type))
        {
            return CheckResult::Pass;
        }
        let cause =
            format!("{domain} has no A, AAAA or CNAME record, and no wildcard answers for it");
        let remedy = format!(
            "Create {domain} A, with the load balancer's address, in the public zone {}",
            node.zone.name
        );
        let owner = pass
            .estate
            .record_owner(node.zone.id, &RecordKey::new(domain.clone(), "A", None));
        CheckResult::Fail(
            certificate
                .blocked(pass.now, &cause, &remedy)
                .fixed_by(owner),
        )
    })
}
